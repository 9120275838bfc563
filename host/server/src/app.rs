use std::fmt::Display;
use std::io;
use std::path::Path;

use samovar_sandbox::{HttpClient, Level, Log, Registry};
use tokio::runtime::Handle;

use crate::error::at_path;
use crate::metrics::Metrics;
use crate::resources::plugins::Plugins;
use crate::resources::tokens::Tokens;
use crate::runs::Runs;
use crate::store::{Catalog, DataFolder, Vault};
use crate::{Allowance, Settings};

/// All that requests, runs and schedules share.
pub struct App {
    pub settings: Settings,
    pub folder: DataFolder,
    pub catalog: Catalog,
    pub vault: Vault,
    pub tokens: Tokens,
    pub plugins: Plugins,
    pub runs: Runs,
    pub schedules_changed: tokio::sync::Notify,
    pub metrics: Metrics,
    /// The runtime that plugins run on.
    pub workers: Handle,
    pub http: HttpClient,
    pub log: Log,
}

impl App {
    pub fn open(mut settings: Settings, registry: Registry, workers: Handle, log: Log) -> io::Result<Self> {
        let folder = DataFolder::open(&settings.data)?;
        // This takes the folder's lock, so it comes before anything in it is changed.
        let catalog = Catalog::open(&folder.catalog())?;
        folder.clear_incoming()?;
        let key = settings.key.clone().unwrap_or_else(|| folder.key());
        if !catalog.is_new() && !key.exists() {
            let consequence = "so a new one is made; secrets that were stored before cannot be used with it";
            log(Level::Warn, None, &format!("there is no key at {}, {consequence}", key.display()));
        }
        let vault = Vault::open(&key)?;
        let private = [folder.root(), &key].into_iter().chain(registry.cache_folder());
        keep_apart(&mut settings.folders, &private.collect::<Vec<_>>())?;
        Ok(Self {
            runs: Runs::new(&settings),
            plugins: Plugins::new(registry),
            tokens: Tokens::default(),
            schedules_changed: Default::default(),
            metrics: Metrics::default(),
            http: HttpClient::default(),
            settings,
            folder,
            catalog,
            vault,
            workers,
            log,
        })
    }

    pub fn warn(&self, message: impl Display) {
        (self.log)(Level::Warn, None, &message.to_string());
    }
}

/// Resolves the folders that runs may reach, and refuses one that would expose the server's own files.
fn keep_apart(folders: &mut [Allowance<std::path::PathBuf>], private: &[&Path]) -> io::Result<()> {
    for Allowance { allowed, .. } in folders {
        *allowed = allowed.canonicalize().map_err(at_path(allowed))?;
        for path in private {
            let path = path.canonicalize()?;
            if path.starts_with(&allowed) || allowed.starts_with(&path) {
                let (allowed, path) = (allowed.display(), path.display());
                return Err(io::Error::other(format!(
                    "cannot allow {allowed}: it would let runs reach the server's own files in {path}"
                )));
            }
        }
    }
    Ok(())
}
