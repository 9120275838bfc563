//! A file written beside its target, and renamed over it when the run commits.
//!
//! The run holds a lock on it. The system drops that lock when the process dies, so a staged file
//! that is not locked was abandoned.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use sha2::{Digest, Sha256};

const PREFIX: &str = ".samovar-staged-";
const WRITE_BACK_BYTES: u64 = 8 << 20;

pub struct Staged {
    file: File,
    path: PathBuf,
    target: PathBuf,
    size: AtomicU64,
    /// Set once a write fails, so that a guest cannot commit a file with a hole by ignoring that.
    damaged: AtomicBool,
}

impl Staged {
    pub fn create(target: &Path, append: bool) -> io::Result<Self> {
        // One name for each target, so that two runs which write the same file meet at its lock.
        let digest = format!("{:x}", Sha256::digest(target.file_name().unwrap_or_default().as_bytes()));
        let path = target.with_file_name(format!("{PREFIX}{}", &digest[..24]));
        let old = fs::metadata(target).ok();
        if old.is_some() {
            // A rename would replace even a file that this user may not write.
            rustix::fs::access(target, rustix::fs::Access::WRITE_OK)?;
        }
        let file = create_locked(&path, old.as_ref().map_or(0o666, |old| old.mode() & 0o777))?;
        let staged = Self { file, path, target: target.to_owned(), size: 0.into(), damaged: false.into() };
        // Looked at again under the lock, since another run may have just committed it.
        if let Ok(old) = fs::metadata(target) {
            // Only a privileged user can give a file away; for others it becomes their own.
            _ = std::os::unix::fs::fchown(&staged.file, Some(old.uid()), Some(old.gid()));
            staged.file.set_permissions(old.permissions())?;
            if append {
                staged.size.store(io::copy(&mut File::open(target)?, &mut &staged.file)?, Relaxed);
            }
        }
        Ok(staged)
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    pub fn size(&self) -> u64 {
        self.size.load(Relaxed)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.file).write_all(bytes).inspect_err(|_| self.damaged.store(true, Relaxed))?;
        let start = self.size.fetch_add(bytes.len() as u64, Relaxed);
        let [from, to] =
            [start, start + bytes.len() as u64].map(|size| size / WRITE_BACK_BYTES * WRITE_BACK_BYTES);
        if to > from {
            self.write_back(from, to);
        }
        Ok(())
    }

    /// Starts the disk on these bytes, so that the commit has little left to wait for, and frees the
    /// pages of those just before. Reusing pages costs less than filling the cache with fresh ones.
    fn write_back(&self, from: u64, to: u64) {
        let from = from.saturating_sub(3 * WRITE_BACK_BYTES);
        // This advice evicts only pages that are on disk already, and starts writing the others.
        #[cfg(target_os = "linux")]
        let _ =
            rustix::fs::fadvise(&self.file, from, (to - from).try_into().ok(), rustix::fs::Advice::DontNeed);
    }

    /// The part of committing that can fail for want of space.
    pub fn sync(&self) -> io::Result<()> {
        if self.damaged.load(Relaxed) {
            return Err(io::Error::other("an earlier write to it failed"));
        }
        self.file.sync_data()
    }

    pub fn publish(&self) -> io::Result<()> {
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if names(&self.path, &self.file) {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether `path` still leads to this open file.
pub fn names(path: &Path, file: &File) -> bool {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    matches!((path.symlink_metadata().map(identity), file.metadata().map(identity)), (Ok(a), Ok(b)) if a == b)
}

fn create_locked(path: &Path, mode: u32) -> io::Result<File> {
    loop {
        match File::options().write(true).create_new(true).mode(mode).open(path) {
            Ok(file) => {
                file.lock()?;
                // Another run may have taken it for abandoned just before it was locked.
                if names(path, &file) {
                    return Ok(file);
                }
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => remove_abandoned(path)?,
            Err(error) => return Err(error),
        }
    }
}

fn remove_abandoned(path: &Path) -> io::Result<()> {
    let flags = rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK;
    let file = match File::options().read(true).custom_flags(flags.bits() as i32).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    match file.try_lock() {
        Ok(()) if names(path, &file) => fs::remove_file(path),
        Ok(()) => Ok(()),
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another run is writing it")),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Removes what killed runs left in a folder.
pub fn clear_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_bytes().starts_with(PREFIX.as_bytes()) {
            _ = remove_abandoned(&entry.path());
        }
    }
}
