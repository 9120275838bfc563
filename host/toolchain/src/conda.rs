//! Tools from conda-forge, installed by micromamba into the user's cache folder.

use std::path::PathBuf;
use std::process::Command;

use crate::{Announce, Error, output, run, tools};

/// A set of packages with a folder of its own.
pub struct Environment {
    pub name: &'static str,
    pub packages: &'static [&'static str],
}

impl Environment {
    /// The folder of its programs, if it was installed to the end.
    pub fn find(&self) -> Option<PathBuf> {
        tools::find(self.name).map(|folder| folder.join("bin"))
    }

    /// As [`find`](Self::find), after installing it. None without micromamba.
    pub fn install(&self, announce: Announce) -> Result<Option<PathBuf>, Error> {
        if output(Command::new("micromamba").arg("--version")).is_none() {
            return Ok(None);
        }
        tools::find_or_install(self.name, |folder| {
            let packages = self.packages.join(" ");
            announce(&format!("installing {packages} into {} with micromamba", folder.display()));
            let options =
                ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
            run(Command::new("micromamba").args(options).arg(folder).args(self.packages))
        })?;
        Ok(self.find())
    }
}
