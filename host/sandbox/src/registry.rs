use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use crate::{Level, LoadError, Log, Plugin, Sandbox};

/// A pack that is embedded in the binary.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub name: &'static str,
    /// Known ahead, so that a run compiles only the packs that it uses.
    pub step_types: &'static [&'static str],
    pub digest: &'static str,
    pub wasm: &'static [u8],
}

struct Pack {
    built_in: BuiltIn,
    loaded: OnceCell<Arc<Plugin>>,
}

/// The step types that a run can use, and the plugins that hold them. A clone is cheap, and keeps
/// its plugins whatever is added to the original.
#[derive(Clone)]
pub struct Registry {
    sandbox: Arc<Sandbox>,
    packs: Arc<[Pack]>,
    /// Each under the name that messages call it by.
    added: Vec<(String, Arc<Plugin>)>,
}

/// A component's SHA-256, in hexadecimal.
pub fn digest(wasm: &[u8]) -> String {
    format!("{:x}", Sha256::digest(wasm))
}

impl Registry {
    pub fn new(sandbox: Sandbox, built_ins: &[BuiltIn]) -> Self {
        let packs = built_ins.iter().map(|&built_in| Pack { built_in, loaded: OnceCell::new() });
        Self { sandbox: Arc::new(sandbox), packs: packs.collect(), added: Vec::new() }
    }

    /// The names that a pipeline can give as a step's `type`.
    pub fn step_types(&self) -> impl Iterator<Item = &str> {
        let built_in = self.packs.iter().flat_map(|pack| pack.built_in.step_types.iter().copied());
        built_in.chain(
            self.added
                .iter()
                .flat_map(|(_, plugin)| plugin.public_step_types())
                .map(|step| step.name.as_str()),
        )
    }

    /// The plugin that holds a step type, loaded on first use. None if there is no such type.
    pub async fn plugin(&self, step_type: &str, log: &Log) -> Option<Result<Arc<Plugin>, LoadError>> {
        if let Some((_, plugin)) = self.added_with(step_type) {
            return Some(Ok(plugin.clone()));
        }
        let pack = self.pack_with(step_type)?;
        let BuiltIn { name, digest, wasm, .. } = pack.built_in;
        let name = format!("the `{name}` pack");
        Some(pack.loaded.get_or_try_init(|| self.load_as(&name, wasm, digest, log)).await.cloned())
    }

    /// Compiles and validates a component, without adding it.
    pub async fn load(&self, name: &str, wasm: &[u8], log: &Log) -> Result<Arc<Plugin>, LoadError> {
        self.load_as(name, wasm, &digest(wasm), log).await
    }

    async fn load_as(
        &self,
        name: &str,
        wasm: &[u8],
        digest: &str,
        log: &Log,
    ) -> Result<Arc<Plugin>, LoadError> {
        let compiling = || log(Level::Info, None, &format!("compiling {name}, which happens only once"));
        self.sandbox.load(wasm, digest, compiling).await.map(Arc::new)
    }

    /// Adds a plugin's step types, unless another plugin holds one of them.
    pub fn add(&mut self, name: &str, plugin: Arc<Plugin>) -> Result<(), LoadError> {
        if self.added.iter().any(|(_, added)| added.digest() == plugin.digest()) {
            return Ok(());
        }
        for step_type in plugin.public_step_types().map(|step| &step.name) {
            let built_in = self.pack_with(step_type).map(|_| "is built in".to_owned());
            if let Some(holder) =
                built_in.or_else(|| Some(format!("is in {} too", self.added_with(step_type)?.0)))
            {
                return Err(LoadError::Conflict { step_type: step_type.clone(), holder });
            }
        }
        self.added.push((name.to_owned(), plugin));
        Ok(())
    }

    /// Takes out the plugin that was added under this name, if there is one.
    pub fn remove(&mut self, name: &str) {
        self.added.retain(|(added, _)| added != name);
    }

    /// The plugins that were added, each with its name.
    pub fn added(&self) -> &[(String, Arc<Plugin>)] {
        &self.added
    }

    /// Where compiled plugins are kept. Whoever can write there can run code as this process.
    pub fn cache_folder(&self) -> Option<&Path> {
        self.sandbox.cache.folder.as_deref()
    }

    fn pack_with(&self, step_type: &str) -> Option<&Pack> {
        self.packs.iter().find(|pack| pack.built_in.step_types.contains(&step_type))
    }

    fn added_with(&self, step_type: &str) -> Option<&(String, Arc<Plugin>)> {
        self.added.iter().find(|(_, plugin)| plugin.public_step_types().any(|step| step.name == step_type))
    }
}
