use std::fmt::Display;
use std::io::{self, Write};

use crate::console::{note, printable};

/// How a command ends when it does not succeed. The user has been told why.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// A run failed.
    Failed = 1,
    /// The file or the call is wrong.
    BadInput = 2,
    /// For `pan`: the pipeline could not be prepared.
    Unprepared = 3,
    /// For `pan`: the file could not be loaded.
    Unloaded = 7,
    /// For `pan`: the call is wrong.
    Usage = 9,
}

impl Exit {
    #[must_use]
    pub fn because(self, error: impl Display) -> Self {
        note(format_args!("error: {}", printable(&error.to_string())));
        self
    }
}

/// Prints a command's result. A reader that stops early, such as `head`, is no failure.
pub fn print(result: impl Display) -> Result<(), Exit> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match writeln!(out, "{result}").and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Exit::Failed.because(error)),
        _ => Ok(()),
    }
}
