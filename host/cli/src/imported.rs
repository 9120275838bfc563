//! A Kettle or Hop file, translated, and faults shown at their lines in it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use samovar_engine::Load;
use samovar_kettle::{Finding, FindingKind, Imported, Settings, import, is_importable};
use samovar_model::{Document, Pipeline, Problem};
use samovar_sandbox::Registry;

use crate::console::{note, printable};
use crate::exit::Exit;

pub struct Translation {
    name: String,
    pub pipeline: Pipeline,
    /// Without the missing types that a plugin supplies.
    pub findings: Vec<Finding>,
    lines: Vec<usize>,
}

impl Translation {
    pub fn read(path: &Path, settings: &Settings, registry: &Registry) -> Result<Self, String> {
        Self::read_among(path, settings, &registry.step_types().collect::<Vec<_>>())
    }

    fn read_among(path: &Path, settings: &Settings, step_types: &[impl AsRef<str>]) -> Result<Self, String> {
        let name = path.display().to_string();
        let Imported { pipeline, mut findings, lines } =
            import(path, settings).map_err(|error| format!("cannot read {name}: {error}"))?;
        findings.retain(|finding| match &finding.kind {
            FindingKind::MissingType { plugin_type, .. } => {
                step_types.iter().all(|known| known.as_ref() != plugin_type)
            }
            _ => true,
        });
        Ok(Self { name, pipeline, findings, lines })
    }

    fn place(&self, line: usize, step: Option<&str>, message: impl Display) -> String {
        let step = step.map(|step| format!("step `{step}`: ")).unwrap_or_default();
        format!("{}:{line}: {step}{message}", self.name)
    }

    pub fn describe(&self, finding: &Finding) -> String {
        self.place(finding.line, finding.step.as_deref(), &finding.message)
    }

    /// All that keeps the file from running, a line for each.
    pub fn verdict(&self) -> Result<(), String> {
        let refusals = self.findings.iter().filter(|finding| finding.kind != FindingKind::Note);
        let lines: Vec<_> = refusals.map(|finding| self.describe(finding)).collect();
        if lines.is_empty() { Ok(()) } else { Err(lines.join("\n")) }
    }

    /// Shows every finding, and fails if any keeps the file from running.
    pub fn report_findings(&self) -> Result<(), Exit> {
        self.findings
            .iter()
            .for_each(|finding| show(finding.kind != FindingKind::Note, &self.describe(finding)));
        self.verdict().map_err(|_| Exit::BadInput)
    }

    /// Shows the planner's problems.
    pub fn report(&self, problems: &[Problem]) {
        for problem in problems {
            let step = problem.at.step_index();
            let name = step.map(|step| &*self.pipeline.steps[step].name);
            show(problem.is_error(), &self.place(step.map_or(1, |step| self.lines[step]), name, problem));
        }
    }
}

fn show(is_error: bool, line: &str) {
    note(printable(&format!("{}: {line}", if is_error { "error" } else { "warning" })));
}

/// Reads the pipelines that others call, of any kind.
pub fn loader(registry: &Registry) -> Load {
    let step_types: Vec<_> = registry.step_types().map(str::to_owned).collect();
    Arc::new(move |path, variables| {
        if !is_importable(path) {
            return read_native(path);
        }
        let settings = Settings { variables: std::mem::take(variables), ..Settings::default() };
        let translation = Translation::read_among(path, &settings, &step_types)?;
        translation.verdict()?;
        translation.findings.iter().for_each(|finding| show(false, &translation.describe(finding)));
        Ok(translation.pipeline)
    })
}

pub fn read_native(path: &Path) -> Result<Pipeline, String> {
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (document, mut problems) = (Document::parse(&text), Vec::new());
    Pipeline::read(&document, &mut problems).filter(|_| problems.is_empty()).ok_or_else(|| {
        let lines = problems
            .iter()
            .map(|problem| format!("{}:{}: {problem}", path.display(), document.line(&problem.at)));
        lines.collect::<Vec<_>>().join("\n")
    })
}
