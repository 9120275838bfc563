//! Plugins from files.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_sandbox::{Log, Plugin, Registry};

use crate::exit::Exit;

/// What `plugin build` leaves in a project.
pub const BUILT_PLUGIN: &str = "plugin.wasm";

#[derive(clap::Args)]
pub struct PluginArgs {
    /// Load a plugin's step types
    #[arg(long = "plugin", value_name = "WASM")]
    files: Vec<PathBuf>,
}

impl PluginArgs {
    /// Adds these plugins, and those in the `plugins` folder that is in `folder`.
    pub async fn add_to(
        &self,
        registry: &mut Registry,
        folder: Option<&Path>,
        log: &Log,
    ) -> Result<(), Exit> {
        let entries =
            folder.and_then(|folder| folder.join("plugins").read_dir().ok()).into_iter().flatten().flatten();
        let paths = entries
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path());
        let mut found: Vec<_> =
            paths.map(|path| if path.is_dir() { path.join(BUILT_PLUGIN) } else { path }).collect();
        found.retain(|path| path.extension().is_some_and(|extension| extension == "wasm") && path.exists());
        found.sort();
        for path in self.files.iter().chain(&found) {
            add(registry, path, log).await?;
        }
        Ok(())
    }
}

pub async fn load(registry: &Registry, path: &Path, log: &Log) -> Result<Arc<Plugin>, Exit> {
    let path = if path.is_dir() { &path.join(BUILT_PLUGIN) } else { path };
    let wasm = std::fs::read(path).map_err(|error| unusable(path, error))?;
    registry.load(&path.display().to_string(), &wasm, log).await.map_err(|error| unusable(path, error))
}

pub async fn add(registry: &mut Registry, path: &Path, log: &Log) -> Result<Arc<Plugin>, Exit> {
    let plugin = load(registry, path, log).await?;
    registry.add(&path.display().to_string(), plugin.clone()).map_err(|error| unusable(path, error))?;
    Ok(plugin)
}

fn unusable(path: &Path, reason: impl Display) -> Exit {
    Exit::BadInput.because(format_args!("cannot load {}: {reason}", path.display()))
}
