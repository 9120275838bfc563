use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::conda::Environment;
use crate::{Announce, Error, componentize, output, run};

const TARGET: &str = "wasm32-unknown-unknown";
/// The sandbox checks its clock on every turn of a loop, so vector loops do four turns in one.
const FLAGS: [&str; 2] = ["-Ctarget-feature=+simd128", "-Cllvm-args=-force-vector-interleave=4"];
const CONDA_RUST: Environment =
    Environment { name: "rust-1.96.0", packages: &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"] };

/// A Rust toolchain that can build for WebAssembly.
pub struct WasmRust {
    cargo: OsString,
    rustc: OsString,
}

impl WasmRust {
    /// The Rust in use if it has the target. Otherwise rustup adds it, or micromamba fetches a Rust.
    pub fn find_or_install(announce: Announce) -> Result<Self, Error> {
        let tool = |variable, name: &str| env::var_os(variable).unwrap_or_else(|| name.into());
        let in_use = Self { cargo: tool("CARGO", "cargo"), rustc: tool("RUSTC", "rustc") };
        let in_folder =
            |bin: PathBuf| Self { cargo: bin.join("cargo").into(), rustc: bin.join("rustc").into() };
        if in_use.has_target() {
            return Ok(in_use);
        }
        if let Some(bin) = CONDA_RUST.find() {
            return Ok(in_folder(bin));
        }
        let add_target = format!("rustup target add {TARGET}");
        if output(Command::new("rustup").arg("--version")).is_some() {
            announce(&format!("running `{add_target}`"));
            if run(Command::new("rustup").args(["target", "add", TARGET])).is_ok() && in_use.has_target() {
                return Ok(in_use);
            }
        }
        let missing = Error::Missing { tool: "Rust's WebAssembly target", command: add_target };
        CONDA_RUST.install(announce)?.map(in_folder).ok_or(missing)
    }

    fn has_target(&self) -> bool {
        let libraries =
            output(Command::new(&self.rustc).args(["--print", "target-libdir", "--target", TARGET]));
        libraries.is_some_and(|folder| Path::new(&folder).is_dir())
    }

    /// Builds the crate or workspace in `folder`, and returns the folder that holds its modules.
    pub fn build(&self, folder: &Path, target_folder: &Path, options: &[&str]) -> Result<PathBuf, Error> {
        let mut cargo = Command::new(&self.cargo);
        // What an outer build chose for the host, such as clippy or a processor, is wrong here.
        for (name, _) in env::vars_os() {
            let prefixes = [
                "CARGO_BUILD_TARGET",
                "CARGO_BUILD_RUSTFLAGS",
                "CARGO_INCREMENTAL",
                "CARGO_PROFILE_",
                "RUSTC_WORKSPACE_WRAPPER",
            ];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        cargo
            .current_dir(folder)
            .env("RUSTC", &self.rustc)
            .env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
        run(cargo
            .args(["build", "--release", "--target", TARGET, "--target-dir"])
            .arg(target_folder)
            .args(options))?;
        Ok(target_folder.join(TARGET).join("release"))
    }
}

/// Builds a plugin author's crate.
pub fn build(project: &Path, announce: Announce) -> Result<Vec<u8>, Error> {
    let rust = WasmRust::find_or_install(announce)?;
    let target =
        env::var_os("CARGO_TARGET_DIR").map_or_else(|| project.join(".samovar/build"), PathBuf::from);
    let modules = rust.build(project, &std::path::absolute(target)?, &[])?;
    let ask_name = ["tree", "--quiet", "--depth", "0", "--format", "{lib}"];
    let name =
        output(Command::new(&rust.cargo).args(ask_name).current_dir(project).env("RUSTC", &rust.rustc));
    let module = fs::read(modules.join(name.unwrap_or_default()).with_extension("wasm"));
    componentize(&module.map_err(|_| Error::Component("the crate needs `crate-type = [\"cdylib\"]`".into()))?)
}
