use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A place in a document, as a JSON pointer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Pointer(String);

impl Pointer {
    /// The place of a pipeline's step.
    pub fn step(index: usize) -> Self {
        Self::default().child("steps").child(index)
    }

    #[must_use]
    pub fn child(&self, key: impl Display) -> Self {
        Self(format!("{}/{}", self.0, key.to_string().replace('~', "~0").replace('/', "~1")))
    }

    /// The place that `pointer` names, starting here.
    #[must_use]
    pub fn join(&self, pointer: &str) -> Self {
        if pointer.starts_with('/') { Self(format!("{}{pointer}", self.0)) } else { self.clone() }
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The index of the step that this place lies in.
    pub fn step_index(&self) -> Option<usize> {
        self.0.strip_prefix("/steps/")?.split('/').next()?.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The pipeline runs, but perhaps not as meant.
    Warning,
    /// The pipeline may be right, but something that it needs is not there, such as a file.
    Failure,
    /// A plugin trapped, passed a limit or broke its contract.
    Crash,
    /// The pipeline is wrong.
    Mistake,
}

/// Something wrong at one place in a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub at: Pointer,
    pub message: String,
}

impl Problem {
    pub fn mistake(at: &Pointer, message: impl Display) -> Self {
        Self { severity: Severity::Mistake, at: at.clone(), message: message.to_string() }
    }

    pub fn failure(at: &Pointer, message: impl Display) -> Self {
        Self { severity: Severity::Failure, ..Self::mistake(at, message) }
    }

    pub fn warning(at: &Pointer, message: impl Display) -> Self {
        Self { severity: Severity::Warning, ..Self::mistake(at, message) }
    }

    /// Drops the value that a fault of type quotes, for documents where it may be a misplaced secret.
    #[must_use]
    pub fn without_value(mut self) -> Self {
        self.message.truncate(self.message.find(", not `").unwrap_or(self.message.len()));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity > Severity::Warning
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
