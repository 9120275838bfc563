//! A plugin project's files, from the templates and SDKs embedded in the binary.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use samovar_toolchain::Language;
use walkdir::WalkDir;

use crate::plugins::BUILT_PLUGIN;

/// `wit/` and `sdk/`: each file's path in the repository, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
const PLACEHOLDER: &str = "my-plugin";

/// A step type's name made from a folder's.
pub fn step_name(folder_name: &str) -> String {
    let lower = folder_name.to_lowercase();
    let name = lower
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { PLACEHOLDER.to_owned() }
}

pub fn write_template(project: &Path, language: &Language, name: &str) -> io::Result<()> {
    let templates = ["sdk/template/".to_owned(), format!("sdk/{}/template/", language.name)];
    for (path, text) in FILES {
        if let Some(path) = templates.iter().find_map(|template| path.strip_prefix(template)) {
            write(&project.join(path), &text.replace(PLACEHOLDER, name))?;
        }
    }
    Ok(())
}

/// Mirrors the contract and one SDK in the project's `.samovar`, so that nothing need be published.
pub fn write_sdk(project: &Path, language: &Language) -> io::Result<()> {
    let (mirror, sdk) = (project.join(".samovar"), Path::new("sdk").join(language.name));
    let is_mirrored = |path: &Path| {
        path.starts_with("wit") || (path.starts_with(&sdk) && !path.starts_with(sdk.join("template")))
    };
    let files = || FILES.iter().filter(|(path, _)| is_mirrored(Path::new(path)));
    // Rewriting an SDK that has not changed would make the language's tools rebuild it.
    if files().all(|(path, text)| fs::read_to_string(mirror.join(path)).is_ok_and(|old| old == *text)) {
        return Ok(());
    }
    if mirror.join(&sdk).exists() {
        fs::remove_dir_all(mirror.join(&sdk))?;
    }
    write(&mirror.join(".gitignore"), "*\n")?;
    files().try_for_each(|(path, text)| write(&mirror.join(path), text))
}

/// Whether the project's code has changed since it was last built, or it never was.
pub fn is_stale(project: &Path) -> bool {
    let modified = |path: &Path| {
        path.metadata().and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
    };
    let built = modified(&project.join(BUILT_PLUGIN));
    let entries = WalkDir::new(project).min_depth(1).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !(name.starts_with('.') || name == "target" || name == "node_modules" || name.ends_with(".yaml"))
    });
    entries.flatten().any(|entry| entry.file_type().is_file() && modified(entry.path()) > built)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)
}
