//! Components from WASI preview 1 modules, which is what Go and C compile to.

use std::fs;
use std::path::Path;
use std::process::Command;

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::{Error, run};

/// Where a compiler leaves its module, from the project's folder.
pub const MODULE: &str = ".samovar/build/module.wasm";

/// Runs a compiler that writes [`MODULE`], and wraps that as a component of the `plugin` world.
pub fn build(project: &Path, compiler: &mut Command) -> Result<Vec<u8>, Error> {
    fs::create_dir_all(project.join(".samovar/build"))?;
    run(compiler.current_dir(project))?;
    let mut module = fs::read(project.join(MODULE))?;
    let mut resolve = Resolve::default();
    let encoded = resolve.push_dir(project.join(".samovar/wit")).and_then(|(package, _)| {
        let world = resolve.select_world(&[package], Some("plugin"))?;
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().validate(true).module(&module)?.adapter(NAME, ADAPTER)?.encode()
    });
    encoded.map_err(|error| Error::Component(format!("{error:#}")))
}
