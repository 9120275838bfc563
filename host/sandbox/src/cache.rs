//! Compiled components on disk, by digest.
//!
//! Loading one runs its machine code unchecked, which is why that is `unsafe`, and why the folder
//! must be one that only this user can write.

use std::fs::DirBuilder;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

pub struct Cache {
    folder: PathBuf,
    /// Differs between Wasmtime versions, settings and processors.
    compiler: u64,
}

impl Cache {
    /// None if there is no folder that is safe to use.
    pub fn open(engine: &Engine) -> Option<Self> {
        let chosen = std::env::var_os("SAMOVAR_CACHE_DIR").map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("samovar")))?.join("compiled");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        is_private(&folder.metadata().ok()?).then(|| Self { folder, compiler: hasher.finish() })
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}-{:016x}.cwasm", self.compiler))
    }

    #[allow(unsafe_code)]
    pub fn load(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let path = self.path(digest);
        if !is_private(&Path::metadata(&path).ok()?) {
            return None;
        }
        // SAFETY: only this user can write the file, and `store` puts it in place whole and never
        // changes it afterwards.
        unsafe { Component::deserialize_file(engine, path) }.ok()
    }

    pub fn store(&self, component: &Component, digest: &str) -> wasmtime::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&component.serialize()?)?;
        file.as_file().sync_data()?;
        file.persist(self.path(digest))?;
        Ok(())
    }
}

fn is_private(metadata: &std::fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}
