//! The data folder's layout. Of all that it holds, a run can reach only its own project's files.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::at_path;

/// Changes when an older program could no longer use the folder.
const FORMAT: &str = "1";

pub struct DataFolder(PathBuf);

impl DataFolder {
    pub const FORMAT_FILE: &str = "format";
    pub const CATALOG: &str = "catalog";
    /// The folders that a backup takes as they are.
    pub const PLAIN_PARTS: [&str; 3] = ["plugins", "projects", "logs"];

    /// Makes a folder that only this user can enter, unless it is there.
    pub fn create(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let open = || {
            Self::create(path)?;
            let folder = Self(path.canonicalize()?);
            folder.check_format()?;
            for part in Self::PLAIN_PARTS.into_iter().chain([Self::CATALOG, "incoming"]) {
                Self::create(&folder.0.join(part))?;
            }
            sync_folder(&folder.0).map(|()| folder)
        };
        open().map_err(at_path(path))
    }

    /// Whether a folder holds nothing but what a new volume or an early key would put there.
    pub fn is_unused(path: &Path) -> io::Result<bool> {
        Ok(path
            .read_dir()?
            .flatten()
            .all(|entry| entry.file_name() == "lost+found" || entry.file_name() == "key"))
    }

    fn check_format(&self) -> io::Result<()> {
        let path = self.0.join(Self::FORMAT_FILE);
        if Self::is_unused(&self.0)? {
            let mut file = File::create(&path)?;
            writeln!(file, "{FORMAT}").and_then(|()| file.sync_all())?;
        }
        let fault = match fs::read_to_string(path) {
            Ok(found) if found.trim() == FORMAT => return Ok(()),
            Ok(found) => {
                format!("its data has format {}, and this Samovar reads only {FORMAT}", found.trim())
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(_) => "it holds other files; choose a new or empty folder for the server's data".into(),
        };
        Err(io::Error::other(fault))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn catalog(&self) -> PathBuf {
        self.0.join(Self::CATALOG)
    }

    pub fn key(&self) -> PathBuf {
        self.0.join("key")
    }

    pub fn plugin(&self, digest: &str) -> PathBuf {
        self.0.join(format!("plugins/{digest}.wasm"))
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects")
    }

    pub fn project(&self, name: &str) -> PathBuf {
        self.projects().join(name)
    }

    pub fn log(&self, run: &str) -> PathBuf {
        self.0.join(format!("logs/{run}.jsonl"))
    }

    /// Where uploads lie until they are whole.
    pub fn incoming(&self) -> PathBuf {
        self.0.join("incoming")
    }

    pub fn clear_incoming(&self) -> io::Result<()> {
        fs::remove_dir_all(self.incoming())?;
        Self::create(&self.incoming())
    }
}

/// Renames a finished file to `path`, so that after a crash it is there whole or not at all.
pub fn put_in_place(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_all()?;
    file.persist(path)?;
    path.parent().map_or(Ok(()), sync_folder)
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
