//! Which of a folder's Kettle and Hop files are ready, and what keeps the others from running.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use samovar_kettle::{FindingKind, Settings, is_importable};
use samovar_sandbox::Registry;
use walkdir::WalkDir;

use crate::console::printable;
use crate::exit::{Exit, print};
use crate::imported::Translation;
use crate::table::table;

pub fn report(folder: &Path, variables: Vec<(String, String)>, registry: &Registry) -> Result<(), Exit> {
    let settings = Settings { variables, ..Settings::default() };
    let (mut files, mut ready) = (0, 0);
    // For each missing type, the files that use it, and those that nothing else blocks.
    let mut missing = BTreeMap::<String, (usize, usize)>::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry.map_err(|error| Exit::BadInput.because(error))?.into_path();
        let is_job = path.extension().is_some_and(|extension| extension == "kjb" || extension == "hwf");
        let (types, faults) = match is_importable(&path) {
            true => obstacles(&path, &settings, registry),
            false if is_job => (BTreeSet::new(), vec!["jobs and workflows are not supported".to_owned()]),
            false => continue,
        };
        for id in &types {
            let (blocked, alone) = missing.entry(id.clone()).or_default();
            *blocked += 1;
            *alone += usize::from(types.len() == 1 && faults.is_empty());
        }
        let lacks =
            (!types.is_empty()).then(|| format!("missing types: {}", Vec::from_iter(types).join(", ")));
        let reasons: String =
            lacks.into_iter().chain(faults).map(|reason| format!("\n         {reason}")).collect();
        (files, ready) = (files + 1, ready + usize::from(reasons.is_empty()));
        let name = path.strip_prefix(folder).unwrap_or(&path).display();
        print(printable(&format!(
            "{}  {name}{reasons}",
            if reasons.is_empty() { "ready  " } else { "blocked" }
        )))?;
    }
    if files == 0 {
        return Err(Exit::BadInput.because(format_args!("{} has no Kettle or Hop files", folder.display())));
    }
    if !missing.is_empty() {
        let mut missing = Vec::from_iter(missing);
        missing.sort_by_key(|(_, counts)| std::cmp::Reverse(*counts));
        let rows = missing
            .into_iter()
            .map(|(id, (blocked, alone))| vec![id, blocked.to_string(), alone.to_string()]);
        print(format_args!(
            "\n{}",
            table(&["missing type", "files it blocks", "files it alone blocks"], rows, |column| column > 0)
        ))?;
    }
    print(format_args!("\n{ready} of {files} files are ready"))?;
    if ready == files { Ok(()) } else { Err(Exit::BadInput) }
}

/// A file's missing types, and its other faults.
fn obstacles(path: &Path, settings: &Settings, registry: &Registry) -> (BTreeSet<String>, Vec<String>) {
    let (mut types, mut faults) = (BTreeSet::new(), Vec::new());
    let findings = Translation::read(path, settings, registry).map(|translation| translation.findings);
    for finding in findings.map_err(|error| faults.push(error)).unwrap_or_default() {
        let step = finding.step.map(|step| format!("step `{step}`: ")).unwrap_or_default();
        match finding.kind {
            FindingKind::Note => {}
            FindingKind::Refusal => faults.push(format!("line {}: {step}{}", finding.line, finding.message)),
            FindingKind::MissingType { id, .. } => _ = types.insert(id),
        }
    }
    (types, faults)
}
