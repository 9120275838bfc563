//! Tools from conda-forge, installed by micromamba into the user's cache folder.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::{Announce, Error, output, run};

/// A set of packages with a folder of its own.
pub struct Environment {
    pub name: &'static str,
    pub packages: &'static [&'static str],
}

impl Environment {
    fn folder(&self) -> Option<PathBuf> {
        Some(dirs::cache_dir()?.join("samovar/toolchains").join(self.name))
    }

    /// The folder of its programs, if it was installed to the end.
    pub fn find(&self) -> Option<PathBuf> {
        self.folder().filter(|folder| folder.join(".complete").exists()).map(|folder| folder.join("bin"))
    }

    /// As [`find`](Self::find), after installing it. None without micromamba.
    pub fn install(&self, announce: Announce) -> Result<Option<PathBuf>, Error> {
        let (Some(folder), Some(_)) = (self.folder(), output(Command::new("micromamba").arg("--version")))
        else {
            return Ok(None);
        };
        let toolchains = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(toolchains)?;
        let lock = File::create(toolchains.join(".lock"))?;
        lock.lock()?;
        if self.find().is_none() {
            announce(&format!(
                "installing {} into {} with micromamba",
                self.packages.join(" "),
                folder.display()
            ));
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            let options =
                ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
            run(Command::new("micromamba").args(options).arg(&folder).args(self.packages))?;
            File::create(folder.join(".complete"))?;
        }
        Ok(self.find())
    }
}
