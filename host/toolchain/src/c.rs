//! C, compiled by Zig: one download that holds Clang, a linker and a C library for WASI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{Announce, Error, python, reactor};

const ZIG: &str = "ziglang==0.15.2";
/// The project's own options, a line each, in the file where clangd also looks for them.
const FLAGS: &str = "compile_flags.txt";

/// Builds every C file under `project`, and the SDK.
pub fn build(project: &Path, announce: Announce) -> Result<Vec<u8>, Error> {
    let mut zig = zig(announce)?;
    zig.args(["cc", "--target=wasm32-wasi", "-mexec-model=reactor", "-O2", "-msimd128", "-s"]);
    zig.args(["-I.samovar/sdk/c/include", "-o", reactor::MODULE]);
    zig.args(fs::read_to_string(project.join(FLAGS))?.lines().map(str::trim).filter(|flag| !flag.is_empty()));
    zig.args(sources(project, Path::new("."))?).args(sources(project, Path::new(".samovar/sdk/c/src"))?);
    reactor::build(project, &mut zig)
}

/// The C files under one of a project's folders, but not in hidden ones, sorted.
fn sources(project: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(project.join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type()?.is_dir() {
            found.extend(sources(project, &path)?);
        } else if path.extension().is_some_and(|extension| extension == "c") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// The Zig that `ZIG` names, or else its makers' release on PyPI.
fn zig(announce: Announce) -> Result<Command, Error> {
    if let Some(zig) = env::var_os("ZIG") {
        return Ok(Command::new(zig));
    }
    let mut zig = Command::new(python::environment(ZIG, announce)?.join("bin/python"));
    zig.args(["-I", "-m", "ziglang"]);
    Ok(zig)
}
