use std::time::Duration;

use wasmtime::Engine;

use crate::cache::Cache;
use crate::capability::Capabilities;
use crate::{LoadError, Plugin, compiler};

/// How often a running guest gives way to other tasks, and so how soon it can be stopped.
const TICK: Duration = Duration::from_millis(10);

/// Compiles plugins and offers them the host's capabilities. A process needs one.
pub struct Sandbox {
    capabilities: Capabilities,
    pub(crate) cache: Cache,
}

impl Sandbox {
    pub const MOST_PLUGIN_BYTES: usize = 256 << 20;

    pub fn new() -> Result<Self, LoadError> {
        let engine = compiler::engine().map_err(|error| LoadError::Compile(format!("{error:#}")))?;
        let capabilities = Capabilities::new(&engine).map_err(LoadError::contract)?;

        let ticking = engine.weak();
        std::thread::spawn(move || {
            while ticking.upgrade().inspect(Engine::increment_epoch).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Ok(Self { cache: Cache::open(engine), capabilities })
    }

    /// Loads a component whose SHA-256 is `digest`. `compiling` is called if it is not in the cache.
    pub(crate) async fn load(
        &self,
        wasm: &[u8],
        digest: &str,
        compiling: impl FnOnce(),
    ) -> Result<Plugin, LoadError> {
        let component = match self.cache.load(digest) {
            Some(component) => component,
            None => {
                match wasm {
                    _ if wasm.len() > Self::MOST_PLUGIN_BYTES => return Err(LoadError::TooLarge),
                    [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
                    [0, b'a', b's', b'm', ..] => compiling(),
                    _ => return Err(LoadError::NotWasm),
                }
                self.cache.compile(wasm, digest).await?
            }
        };
        Plugin::new(&component, &self.capabilities, digest).await
    }
}
