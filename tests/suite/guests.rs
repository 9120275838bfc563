//! The plugins in `tests/plugins`, built on first use.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use samovar_toolchain::{WasmRust, componentize};

use crate::project::repository;

/// The core module that a crate builds to.
pub fn module(package: &str) -> Vec<u8> {
    // The folder that the built-in packs were built in, where the SDK is compiled already.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("packs");
    let rust = WasmRust::find_or_install(&|message| eprintln!("{message}")).unwrap();
    let modules =
        rust.build(&repository().join("plugins"), &target, &["--quiet", "--locked", "--package", package]);
    fs::read(modules.unwrap().join(package.replace('-', "_")).with_extension("wasm")).unwrap()
}

/// The path of a crate's component.
pub fn guest(package: &'static str) -> String {
    static BUILT: LazyLock<Mutex<HashMap<&str, String>>> = LazyLock::new(Mutex::default);
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let path = format!("{}/{package}.wasm", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&path, componentize(&module(package)).unwrap()).unwrap();
        path
    };
    built.entry(package).or_insert_with(build).clone()
}
