//! Embeds in the binary the built-in packs, built from source, and the SDKs that `plugin new` needs.

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use samovar_toolchain::{WasmRust, componentize};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};
use wasmparser::{Parser, Payload};

const PACKS: &[&str] = &["relational", "text", "transforms"];

fn main() {
    if let Err(error) = embed() {
        eprintln!("cannot build the built-in steps: {error}");
        std::process::exit(1);
    }
}

fn embed() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for sources in ["wit", "sdk", "plugins"] {
        watch(&root.join(sources))?;
    }
    fs::write(out.join("sdk.rs"), sdk_files(&root)?)?;
    Ok(fs::write(out.join("packs.rs"), packs(&root, &out)?)?)
}

/// A Rust list of each file's path and text.
fn sdk_files(root: &Path) -> Result<String, Box<dyn Error>> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_left_out =
            name.starts_with('.') || ["target", "tests", "node_modules", "__pycache__"].contains(&&*name);
        !(entry.file_type().is_dir() && is_left_out || name.ends_with(".wasm"))
    };
    let mut list = String::from("&[");
    for folder in ["wit", "sdk"] {
        for entry in WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().filter_entry(is_source) {
            let path = entry?.into_path();
            if path.is_file() {
                write!(list, "({:?}, include_str!({path:?})),", path.strip_prefix(root)?)?;
            }
        }
    }
    Ok(list + "]")
}

/// A Rust list of `BuiltIn`.
fn packs(root: &Path, out: &Path) -> Result<String, Box<dyn Error>> {
    // `target/release/build/samovar-*/out` differs between a build and a lint; `target` does not.
    let target = out.ancestors().nth(4).unwrap_or(out).join("packs");
    let packages: Vec<_> = PACKS.iter().map(|pack| format!("--package=samovar-{pack}")).collect();
    let options: Vec<_> = packages.iter().map(String::as_str).chain(["--locked"]).collect();
    let modules = WasmRust::find_or_install(&announce)?.build(&root.join("plugins"), &target, &options)?;

    let mut list = String::from("&[");
    for name in PACKS {
        let module = fs::read(modules.join(format!("samovar_{name}.wasm")))?;
        let step_types = inspect(&module).map_err(|error| format!("the `{name}` pack: {error}"))?;
        let (component, path) = (componentize(&module)?, out.join(format!("{name}.wasm")));
        fs::write(&path, &component)?;
        let digest = format!("{:x}", Sha256::digest(&component));
        let fields = format!("name: {name:?}, step_types: &{step_types:?}, digest: {digest:?}");
        write!(list, "samovar_sandbox::BuiltIn {{ {fields}, wasm: include_bytes!({path:?}) }},")?;
    }
    Ok(list + "]")
}

/// Rebuilds when anything in a folder changes, other than its own build output.
fn watch(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !path.ends_with("target") {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    Ok(())
}

/// A module's step types. A built-in must need nothing but the plugin contract.
fn inspect(module: &[u8]) -> Result<Vec<&str>, Box<dyn Error>> {
    let mut step_types = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(section) if section.name() == "samovar-step-types" => {
                step_types.extend(str::from_utf8(section.data())?.split_whitespace());
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let from = import?.module;
                    if !from.trim_start_matches("[export]").starts_with("samovar:plugin/") {
                        return Err(format!("it imports from `{from}`, outside the plugin contract").into());
                    }
                }
            }
            _ => {}
        }
    }
    Ok(step_types)
}

/// Cargo shows a build script's output only afterwards, so this also goes straight to the terminal.
fn announce(message: &str) {
    println!("cargo::warning={message}");
    if let Ok(mut terminal) = fs::File::options().write(true).open("/dev/tty") {
        _ = writeln!(terminal, "\nsamovar: {message}");
    }
}
