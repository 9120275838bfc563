//! The folder that WASI may write in, held to the step's scratch limit.
//!
//! Every write is charged as if it were new. Overwriting and deleting are found out later, by
//! measuring the folder.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, Weak};

use bytes::Bytes;
use parking_lot::Mutex;
use tempfile::TempDir;
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::Scope;
use crate::capability::files::names;

const PREFIX: &str = "samovar-scratch-";
/// Bounds the time that measuring takes, and the depth that removing recurses to.
const MOST_ENTRIES: usize = 4096;
/// What a disk may spend on a single byte.
const BLOCK: u64 = 4096;

pub struct ScratchFolder {
    folder: TempDir,
    /// The system drops this lock when the process dies, so a folder without one was abandoned.
    _lock: File,
    scope: Arc<Scope>,
    account: Mutex<Account>,
}

#[derive(Default)]
struct Account {
    bytes: u64,
    entries: usize,
    /// Measured again at this size, so that other copies get back what this one has freed.
    due_at: u64,
    /// A file that is deleted takes space for as long as it is open.
    opened: Vec<Weak<File>>,
}

impl ScratchFolder {
    pub fn new(scope: Arc<Scope>) -> io::Result<Self> {
        static CLEARED: Once = Once::new();
        CLEARED.call_once(clear_abandoned);
        loop {
            let folder = tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o700))
                .tempdir()?;
            // Another run may take it for abandoned just before it is locked.
            let lock = match File::open(&folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            lock.lock()?;
            if names(folder.path(), &lock) {
                return Ok(Self { folder, _lock: lock, scope, account: Mutex::default() });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn watch(&self, file: &Arc<File>) {
        let opened = &mut self.account.lock().opened;
        opened.retain(|file| file.strong_count() > 0);
        opened.push(Arc::downgrade(file));
    }

    /// Pays for a write before it is made.
    pub fn charge(&self, bytes: u64) -> wasmtime::Result<()> {
        let (mut account, bytes) = (self.account.lock(), bytes.saturating_add(BLOCK));
        if account.bytes >= account.due_at || self.scope.take_scratch(bytes).is_err() {
            self.settle(&mut account);
            self.scope.take_scratch(bytes)?;
        }
        account.bytes += bytes;
        Ok(())
    }

    /// Pays for a file or folder before it is made.
    pub fn charge_entry(&self) -> wasmtime::Result<()> {
        self.charge(0)?;
        let mut account = self.account.lock();
        if account.entries >= MOST_ENTRIES {
            self.settle(&mut account);
        }
        account.entries += 1;
        wasmtime::ensure!(
            account.entries <= MOST_ENTRIES,
            "it keeps over {MOST_ENTRIES} files and folders in /tmp"
        );
        Ok(())
    }

    /// Gives back what is no longer used. A folder that cannot be measured gets nothing back.
    fn settle(&self, account: &mut Account) {
        if let Ok(sizes) = measure(self.path(), &account.opened) {
            let freed = account.bytes.saturating_sub(sizes.values().copied().fold(0, u64::saturating_add));
            self.scope.return_scratch(freed);
            (account.bytes, account.entries) = (account.bytes - freed, sizes.len());
        }
        account.due_at = account.bytes.saturating_mul(2).saturating_add(self.scope.limits.scratch.0 / 64);
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        self.scope.return_scratch(self.account.get_mut().bytes);
    }
}

/// The space that each inode takes.
fn measure(folder: &Path, opened: &[Weak<File>]) -> io::Result<HashMap<u64, u64>> {
    let mut sizes = HashMap::new();
    let mut count =
        |metadata: fs::Metadata| sizes.insert(metadata.ino(), metadata.len().max(metadata.blocks() * 512));
    for file in opened.iter().filter_map(Weak::upgrade) {
        count(file.metadata()?);
    }
    let mut unlisted: Vec<PathBuf> = vec![folder.to_owned()];
    while let Some(folder) = unlisted.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            unlisted.extend(metadata.is_dir().then(|| entry.path()));
            count(metadata);
        }
    }
    Ok(sizes)
}

/// Removes the folders that this user's killed runs left.
fn clear_abandoned() {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user)
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Writes to a file in the folder, at once, so that the host buffers nothing for the guest.
pub struct ScratchStream {
    pub folder: Arc<ScratchFolder>,
    pub file: Arc<File>,
    /// None appends.
    pub offset: Option<u64>,
}

impl OutputStream for ScratchStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.folder.charge(bytes.len() as u64).map_err(StreamError::Trap)?;
        let offset = self.offset.map_or_else(|| self.file.metadata().map(|metadata| metadata.len()), Ok);
        offset
            .and_then(|offset| self.file.write_all_at(&bytes, offset))
            .map_err(|error| StreamError::LastOperationFailed(error.into()))?;
        self.offset = self.offset.map(|offset| offset + bytes.len() as u64);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for ScratchStream {
    async fn ready(&mut self) {}
}
