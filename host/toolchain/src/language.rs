use std::path::Path;

use crate::{Announce, Error, c, go, javascript, python, rust};

/// A language that plugins can be written in.
#[derive(Clone, Copy)]
pub struct Language {
    /// Also its folder in `sdk/`.
    pub name: &'static str,
    /// The file that marks a project as written in it.
    pub marker: &'static str,
    /// Builds a project, whose `.samovar` folder holds the SDK, into a component.
    pub build: fn(project: &Path, Announce) -> Result<Vec<u8>, Error>,
}

pub const LANGUAGES: &[Language] = &[
    // One language a line.
    Language { name: "rust", marker: "Cargo.toml", build: rust::build },
    Language { name: "python", marker: "plugin.py", build: python::build },
    Language { name: "javascript", marker: "package.json", build: javascript::build },
    Language { name: "go", marker: "go.mod", build: go::build },
    Language { name: "c", marker: "compile_flags.txt", build: c::build },
];
