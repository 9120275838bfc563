//! Compiled components on disk, by digest.
//!
//! Loading one runs its machine code unchecked, which is why that is `unsafe`, and why the folder
//! must be one that only this user can write.

#![allow(unsafe_code)]

use std::fs::{DirBuilder, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::{LoadError, compiler};

pub struct Cache {
    engine: Engine,
    /// None if there is no folder that is safe to use.
    pub folder: Option<PathBuf>,
}

impl Cache {
    pub fn open(engine: Engine) -> Self {
        let chosen = std::env::var_os("SAMOVAR_CACHE_DIR").map(PathBuf::from);
        let folder =
            chosen.or_else(|| Some(dirs::cache_dir()?.join("samovar"))).map(|cache| cache.join("compiled"));
        let make = |folder: &Path| {
            DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.metadata())
        };
        Self { engine, folder: folder.filter(|folder| make(folder).is_ok_and(is_private)) }
    }

    fn path(&self, digest: &str) -> Option<PathBuf> {
        // Differs between Wasmtime versions, settings and processors.
        let mut compiler = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut compiler);
        Some(self.folder.as_ref()?.join(format!("{digest}-{:016x}.cwasm", compiler.finish())))
    }

    pub fn load(&self, digest: &str) -> Option<Component> {
        let path = self.path(digest).filter(|path| path.metadata().is_ok_and(is_private))?;
        // SAFETY: only this user can write the file, and `store` puts it in place whole and never
        // changes it afterwards.
        unsafe { Component::deserialize_file(&self.engine, path) }.ok()
    }

    pub async fn compile(&self, wasm: &[u8], digest: &str) -> Result<Component, LoadError> {
        let code = compiler::compile(wasm).await?;
        let (engine, path) = (self.engine.clone(), self.path(digest));
        let loading = tokio::task::spawn_blocking(move || {
            // A cache that cannot be written costs time and nothing else.
            _ = path.map(|path| store(&code, &path));
            // SAFETY: this is the whole output of Wasmtime's compiler, run by this same program.
            unsafe { Component::deserialize(&engine, code) }
        });
        let loaded = loading.await.map_err(wasmtime::Error::from).flatten();
        loaded.map_err(|error| LoadError::Compile(format!("{error:#}")))
    }
}

fn store(code: &[u8], path: &Path) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(code)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

fn is_private(metadata: Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}
