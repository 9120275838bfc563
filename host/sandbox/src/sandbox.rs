use std::time::Duration;

use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine, ProfilingStrategy};

use crate::cache::Cache;
use crate::capability::{self, Host};
use crate::{LoadError, Plugin};

/// How often a running guest gives way to other tasks, and so how soon it can be stopped.
const TICK: Duration = Duration::from_millis(10);

/// Compiles plugins and offers them the host's capabilities. A process needs one.
pub struct Sandbox {
    engine: Engine,
    linker: Linker<Host>,
    cache: Option<Cache>,
}

impl Sandbox {
    pub fn new() -> Result<Self, LoadError> {
        let mut config = Config::new();
        config.epoch_interruption(true);
        if std::env::var_os("SAMOVAR_PERF_MAP").is_some() {
            config.profiler(ProfilingStrategy::PerfMap);
        }
        let engine = Engine::new(&config).map_err(compile_error)?;
        let mut linker = Linker::new(&engine);
        capability::link(&mut linker).map_err(LoadError::contract)?;

        let ticking = engine.weak();
        std::thread::spawn(move || {
            while ticking.upgrade().inspect(Engine::increment_epoch).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Ok(Self { cache: Cache::open(&engine), engine, linker })
    }

    /// Loads a component whose SHA-256 is `digest`. `compiling` is called if it is not in the cache.
    pub(crate) async fn load(
        &self,
        wasm: &'static [u8],
        digest: &str,
        compiling: impl FnOnce(),
    ) -> Result<Plugin, LoadError> {
        let cached = self.cache.as_ref().and_then(|cache| cache.load(&self.engine, digest));
        let component = match cached {
            Some(component) => component,
            None => {
                compiling();
                let engine = self.engine.clone();
                let compiled = tokio::task::spawn_blocking(move || Component::new(&engine, wasm)).await;
                let component = compiled.map_err(compile_error)?.map_err(compile_error)?;
                if let Some(cache) = &self.cache {
                    // A cache that cannot be written costs time and nothing else.
                    _ = cache.store(&component, digest);
                }
                component
            }
        };
        Plugin::new(self.linker.instantiate_pre(&component).map_err(LoadError::contract)?).await
    }
}

fn compile_error(error: impl std::fmt::Display) -> LoadError {
    LoadError::Compile(format!("{error:#}"))
}
