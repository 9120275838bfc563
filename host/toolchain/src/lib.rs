//! Finds or fetches the tools that build plugins, for Samovar's own build and for plugin authors.

mod c;
mod conda;
mod go;
mod javascript;
mod language;
mod python;
mod reactor;
mod rust;
mod tools;

use std::io;
use std::process::{Command, Stdio};

pub use conda::Environment;
pub use language::{LANGUAGES, Language};
pub use rust::WasmRust;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{tool} is missing. Install it with:\n\n    {command}\n")]
    Missing { tool: &'static str, command: String },
    #[error("`{0}` failed")]
    Failed(String),
    #[error("cannot make a component: {0}")]
    Component(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Tells the user of something slow that is about to happen.
pub type Announce<'a> = &'a dyn Fn(&str);

/// Runs a command with its output on standard error.
pub fn run(command: &mut Command) -> Result<(), Error> {
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status()?;
    let words =
        [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    if status.success() { Ok(()) } else { Err(Error::Failed(words.collect::<Vec<_>>().join(" "))) }
}

/// What a command prints, if it is installed and succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Wraps a core module that was built against the contract as a component.
pub fn componentize(module: &[u8]) -> Result<Vec<u8>, Error> {
    let encoded = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(module)
        .and_then(|mut encoder| encoder.encode());
    encoded.map_err(|error| Error::Component(format!("{error:#}")))
}
