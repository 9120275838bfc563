//! Translates Kettle's and Hop's files to Samovar's model. It runs nothing and connects to nothing.
//!
//! Nothing that changes a result is dropped in silence: the reader in `xml` notes each setting that
//! a translator looks at, and reports all the others.

mod assemble;
mod condition;
mod environment;
mod formula;
mod graph;
mod sql;
mod step;
mod steps;
mod transformation;
mod values;
mod variables;
mod xml;

use std::path::Path;

use samovar_model::Pipeline;

pub use environment::{hop_project, hop_variables, repository_folder};
pub use steps::{StepType, step_types};

/// The variable that holds the folder in which references by repository name resolve.
pub const REPOSITORY: &str = "repository";

/// What an import takes from outside its file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Values that come before all others.
    pub variables: Vec<(String, String)>,
    /// Leaves variables as references to parameters, rather than putting in their present values.
    pub keeps_references: bool,
    /// Limits the findings to this step and those that feed it.
    pub focus: Option<String>,
    /// Steps to replace, for a test.
    pub stand_ins: Vec<(String, StandIn)>,
}

#[derive(Clone, Debug)]
pub enum StandIn {
    /// It passes on the rows that reach it.
    Nothing,
    /// It emits the rows of this `generate` config.
    Rows(serde_json::Value),
}

pub struct Imported {
    pub pipeline: Pipeline,
    pub findings: Vec<Finding>,
    /// For each of the pipeline's steps, the line of the file that it comes from.
    pub lines: Vec<usize>,
}

/// Something in a file that its translation does not do as Kettle does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: usize,
    pub step: Option<String>,
    pub message: String,
    pub kind: FindingKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FindingKind {
    /// The file may run.
    Note,
    /// A setting cannot be honoured.
    Refusal,
    /// The file may run only if a plugin has the step type `plugin_type`.
    MissingType { id: String, plugin_type: String },
}

/// Whether a file's name is that of a Kettle transformation or a Hop pipeline.
pub fn is_importable(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["ktr", "hpl"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Translates as much of a file as it can. An error means that the file could not be read at all.
pub fn import(path: &Path, settings: &Settings) -> Result<Imported, String> {
    let path = std::path::absolute(path).map_err(|error| error.to_string())?;
    let text = std::fs::read_to_string(&path).map_err(|error| error.to_string())?;
    transformation::translate(&xml::parse(&text)?, &path, settings)
}
