//! Tools that Samovar installs for itself, each in its own folder in the user's cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::Error;

const COMPLETE: &str = ".complete";

fn root() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("samovar/toolchains"))
}

/// The tool's folder, if it was installed to the end.
pub fn find(name: &str) -> Option<PathBuf> {
    Some(root()?.join(name)).filter(|folder| folder.join(COMPLETE).exists())
}

/// The tool's folder, which `install` makes unless this or another process already has.
pub fn find_or_install(
    name: &str,
    install: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    if let Some(folder) = find(name) {
        return Ok(folder);
    }
    let root = root().ok_or_else(|| io::Error::other("there is no cache folder to install in; set HOME"))?;
    fs::create_dir_all(&root)?;
    let lock = File::create(root.join(".lock"))?;
    lock.lock()?;
    let folder = root.join(name);
    if find(name).is_none() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder)?;
        File::create(folder.join(COMPLETE))?;
    }
    Ok(folder)
}
