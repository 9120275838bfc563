//! Records as JSON in sled. No other module knows of sled.
//!
//! A write is atomic, and visible at once. It is on disk once [`Catalog::durable`] has returned,
//! which all who wait at the same time share.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use super::sync_folder;

const CACHE_BYTES: u64 = 8 << 20;

/// What the catalog holds. A key's parts are joined by `/`, which no name has.
pub trait Record: Serialize + DeserializeOwned {
    /// Also what messages call one.
    const KIND: &str;
}

fn full_key<R: Record>(key: &str) -> String {
    format!("{}/{key}", R::KIND)
}

fn decode<R: Record>(bytes: &[u8]) -> io::Result<R> {
    serde_json::from_slice(bytes).map_err(|error| io::Error::other(format!("a damaged {}: {error}", R::KIND)))
}

pub struct Catalog {
    db: sled::Db,
    folder: PathBuf,
    writing: Mutex<()>,
    /// How many batches have been written, and how many of them are on disk.
    written: AtomicU64,
    synced: AtomicU64,
    /// The files of large pages that are on disk. Held by the one who syncs.
    synced_blobs: tokio::sync::Mutex<HashSet<PathBuf>>,
    /// For good: after one failed sync, the system may report success for data that it has dropped.
    failure: OnceLock<String>,
}

impl Catalog {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let db = sled::Config::new().path(folder).cache_capacity(CACHE_BYTES).open().map_err(|error| {
            let folder = folder.display();
            io::Error::other(match error.to_string().contains("could not acquire lock") {
                true => format!("another server is using {folder}"),
                false => format!("cannot open the catalog in {folder}: {error}"),
            })
        })?;
        sync_folder(folder)?;
        let (written, synced, writing, synced_blobs, failure) = Default::default();
        Ok(Self { db, folder: folder.to_owned(), writing, written, synced, synced_blobs, failure })
    }

    pub fn is_new(&self) -> bool {
        self.db.is_empty()
    }

    pub fn get<R: Record>(&self, key: &str) -> io::Result<Option<R>> {
        block_in_place(|| self.db.get(full_key::<R>(key))?.map(|bytes| decode(&bytes)).transpose())
    }

    /// The records whose keys start with `prefix`, in the order of their keys.
    pub fn list<R: Record>(&self, prefix: &str) -> io::Result<Vec<R>> {
        block_in_place(|| self.db.scan_prefix(full_key::<R>(prefix)).map(|entry| decode(&entry?.1)).collect())
    }

    /// Goes backwards through the records whose keys start with `prefix` and go on with less than
    /// `before`, until `pick` has given `limit` things.
    pub fn page<R: Record, T>(
        &self,
        prefix: &str,
        before: Option<&str>,
        limit: usize,
        mut pick: impl FnMut(R) -> io::Result<Option<T>>,
    ) -> io::Result<Vec<T>> {
        let start = full_key::<R>(prefix);
        let end = format!("{start}{}", before.unwrap_or("\u{10ffff}"));
        let picked = self.db.range(start..end).rev().map(|entry| pick(decode(&entry?.1)?));
        block_in_place(|| picked.filter_map(Result::transpose).take(limit).collect())
    }

    /// The first of the last `count` keys, if there are so many.
    pub fn key_from_end<R: Record>(&self, count: usize) -> io::Result<Option<String>> {
        let prefix = full_key::<R>("");
        let key = block_in_place(|| self.db.scan_prefix(&prefix).keys().rev().nth(count.saturating_sub(1)));
        Ok(key.transpose()?.map(|key| String::from_utf8_lossy(&key[prefix.len()..]).into_owned()))
    }

    /// Applies all that `change` puts in its batch, or if it fails nothing. Changes run one at a time.
    pub fn write<T, E: From<io::Error>>(
        &self,
        change: impl FnOnce(&mut Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        block_in_place(|| {
            let _alone = self.writing.lock();
            let mut batch = Batch { catalog: self, changes: BTreeMap::new() };
            let result = change(&mut batch)?;
            let mut changes = sled::Batch::default();
            for (key, value) in batch.changes {
                match value {
                    Some(value) => changes.insert(key.as_str(), value),
                    None => changes.remove(key.as_str()),
                }
            }
            // Counted first, so that whoever sees the batch also waits for it.
            self.written.fetch_add(1, SeqCst);
            self.db.apply_batch(changes).map_err(|error| self.fail(error))?;
            Ok(result)
        })
    }

    /// Waits until all that has been written would survive a loss of power.
    pub async fn durable(&self) -> io::Result<()> {
        let wanted = self.written.load(SeqCst);
        if self.synced.load(SeqCst) >= wanted {
            return Ok(());
        }
        let mut synced_blobs = self.synced_blobs.lock().await;
        if self.synced.load(SeqCst) < wanted {
            block_in_place(|| self.sync(&mut synced_blobs))?;
        }
        Ok(())
    }

    /// Why nothing more can be made durable, if that is so.
    pub fn failure(&self) -> Option<&String> {
        self.failure.get()
    }

    /// On Linux sled's flush is only `sync_file_range`, and it never syncs the files of large pages.
    fn sync(&self, synced_blobs: &mut HashSet<PathBuf>) -> io::Result<()> {
        let written = {
            let _applied = self.writing.lock();
            self.written.load(SeqCst)
        };
        self.db.flush().map_err(|error| self.fail(error))?;
        let folder = self.folder.join("blobs");
        let blobs = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<HashSet<_>>>()?;
        let folder = (!blobs.is_subset(synced_blobs)).then_some(&folder);
        for path in blobs.difference(synced_blobs).chain(folder).chain([&self.folder.join("db")]) {
            match File::open(path) {
                // A blob that has just been replaced.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                file => file?.sync_data().map_err(|error| self.fail(error))?,
            }
        }
        if let Some(failure) = self.failure() {
            return Err(io::Error::other(failure.clone()));
        }
        *synced_blobs = blobs;
        self.synced.store(written, SeqCst);
        Ok(())
    }

    fn fail(&self, error: impl Display) -> io::Error {
        let message = || format!("cannot write the catalog, so the server must be restarted: {error}");
        io::Error::other(self.failure.get_or_init(message).clone())
    }

    /// Writes every record as it is at one moment, a line each: its key, a tab and its JSON.
    pub fn dump(&self, out: &mut impl Write) -> io::Result<()> {
        let _alone = self.writing.lock();
        self.db.iter().try_for_each(|entry| {
            let (key, value) = entry?;
            out.write_all(&[&key[..], b"\t", &value[..], b"\n"].concat())
        })
    }

    /// Adds the records that [`dump`](Self::dump) wrote.
    pub fn load(&self, dump: impl BufRead) -> io::Result<()> {
        for line in dump.lines() {
            let line = line?;
            let (key, value) = line.split_once('\t').ok_or(io::ErrorKind::InvalidData)?;
            self.db.insert(key, value)?;
        }
        self.sync(&mut HashSet::new())
    }
}

/// Changes that will be applied together.
pub struct Batch<'a> {
    catalog: &'a Catalog,
    changes: BTreeMap<String, Option<Vec<u8>>>,
}

impl Batch<'_> {
    /// Sees this batch's own changes.
    pub fn get<R: Record>(&self, key: &str) -> io::Result<Option<R>> {
        match self.changes.get(&full_key::<R>(key)) {
            Some(changed) => changed.as_deref().map(decode).transpose(),
            None => self.catalog.get(key),
        }
    }

    pub fn put<R: Record>(&mut self, key: &str, record: &R) -> io::Result<()> {
        self.changes.insert(full_key::<R>(key), Some(serde_json::to_vec(record)?));
        Ok(())
    }

    pub fn remove<R: Record>(&mut self, key: &str) {
        self.changes.insert(full_key::<R>(key), None);
    }

    /// Removes the records whose keys start with `prefix`.
    pub fn clear<R: Record>(&mut self, prefix: &str) -> io::Result<()> {
        for key in self.catalog.db.scan_prefix(full_key::<R>(prefix)).keys() {
            self.changes.insert(String::from_utf8_lossy(&key?).into_owned(), None);
        }
        Ok(())
    }
}
