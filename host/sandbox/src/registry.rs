use std::sync::Arc;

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
    loaded: OnceCell<Result<Arc<Plugin>, LoadError>>,
}

/// The step types that a run can use, and the plugins that hold them.
#[derive(Clone)]
pub struct Registry {
    sandbox: Arc<Sandbox>,
    packs: Vec<Arc<Pack>>,
}

impl Registry {
    pub fn new(sandbox: Sandbox, built_ins: &[BuiltIn]) -> Self {
        let packs = built_ins.iter().map(|&built_in| Arc::new(Pack { built_in, loaded: OnceCell::new() }));
        Self { sandbox: Arc::new(sandbox), packs: packs.collect() }
    }

    /// The names that a pipeline can give as a step's `type`.
    pub fn step_types(&self) -> impl Iterator<Item = &str> {
        self.packs.iter().flat_map(|pack| pack.built_in.step_types.iter().copied())
    }

    /// The plugin that holds a step type, loaded on first use. None if there is no such type.
    pub async fn plugin(&self, step_type: &str, log: &Log) -> Option<Result<Arc<Plugin>, LoadError>> {
        let pack = self.packs.iter().find(|pack| pack.built_in.step_types.contains(&step_type))?;
        let BuiltIn { name, digest, wasm, .. } = pack.built_in;
        let compiling =
            || log(Level::Info, None, &format!("compiling the `{name}` pack, which happens only once"));
        let load = async || self.sandbox.load(wasm, digest, compiling).await.map(Arc::new);
        Some(pack.loaded.get_or_init(load).await.clone())
    }
}
