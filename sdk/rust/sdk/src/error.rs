use std::fmt::{self, Display};
use std::io;

use samovar_rows::BadValue;

pub use crate::bindings::samovar::plugin::types::Fault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and whose fault it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub fault: Fault,
    /// A stable word for programs to match.
    pub code: String,
    /// A JSON pointer into the config, or the name of a row's field.
    pub at: String,
    pub message: String,
    pub(crate) others: Vec<Error>,
}

impl Error {
    pub(crate) fn new(fault: Fault, code: &str, at: impl Into<String>, message: impl Display) -> Self {
        Self { fault, code: code.into(), at: at.into(), message: message.to_string(), others: Vec::new() }
    }

    /// A mistake in the step's config, at a JSON pointer such as `/fields/2/name`.
    pub fn config(pointer: impl Into<String>, message: impl Display) -> Self {
        Self::new(Fault::Config, "bad-config", pointer, message)
    }

    /// A bad row. From a row-at-a-time step it rejects that row alone.
    pub fn row(field: impl Into<String>, message: impl Display) -> Self {
        Self::new(Fault::Row, "bad-value", field, message)
    }

    pub fn bad_value(field: impl Into<String>, bad: BadValue) -> Self {
        Self::new(Fault::Row, bad.code, field, bad.message)
    }

    /// A failure that may pass.
    pub fn retry(message: impl Display) -> Self {
        Self::new(Fault::Retry, "unavailable", "", message)
    }

    pub fn fatal(message: impl Display) -> Self {
        Self::new(Fault::Fatal, "failed", "", message)
    }

    #[must_use]
    pub fn with_code(self, code: &str) -> Self {
        Self { code: code.into(), ..self }
    }

    /// Every value, or every error, so that `check` can show all of a config's faults at once.
    pub fn collect<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut first) = (Vec::new(), None::<Error>);
        for result in results {
            match (result, &mut first) {
                (Ok(value), _) => values.push(value),
                (Err(error), Some(first)) => first.others.extend(error.flatten()),
                (Err(error), None) => first = Some(error),
            }
        }
        first.map_or(Ok(values), Err)
    }

    pub(crate) fn flatten(mut self) -> Vec<Error> {
        let others = std::mem::take(&mut self.others);
        std::iter::once(self).chain(others).collect()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Unwraps the host's own error, so that a denial keeps its code through `Read` and `Write`.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Error::fatal)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        io::Error::other(error)
    }
}

/// A row that leaves by the step's error hop, or without one fails the run.
#[derive(Clone, Debug, PartialEq)]
pub struct Reject {
    pub culprit: Culprit,
    pub error: Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Culprit {
    /// This row of the latest batch.
    Row(usize),
    /// From a reader, or a step that holds rows. Lines count from 1; 0 is unknown.
    Source { file: String, line: u64, raw: String },
}
