//! Builds the built-in packs from source, and embeds them in the binary.

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use samovar_toolchain::{WasmRust, componentize};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

const PACKS: &[&str] = &["text", "transforms"];

fn main() {
    if let Err(error) = embed_packs() {
        eprintln!("cannot build the built-in steps: {error}");
        std::process::exit(1);
    }
}

fn embed_packs() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for sources in ["wit", "sdk/rust", "plugins"] {
        watch(&root.join(sources))?;
    }

    // `target/release/build/samovar-*/out` differs between a build and a lint; `target` does not.
    let target = out.ancestors().nth(4).unwrap_or(&out).join("packs");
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
    Ok(fs::write(out.join("packs.rs"), list + "]")?)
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
