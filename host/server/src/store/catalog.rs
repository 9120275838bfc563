//! Records as JSON in sled. No other module knows of sled.
//!
//! A write is atomic, and visible at once. It is on disk once [`Catalog::durable`] has returned,
//! which all who wait at the same time share.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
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
    syncing: tokio::sync::Mutex<Syncing>,
}

#[derive(Default)]
struct Syncing {
    blobs: HashSet<PathBuf>,
    /// For good: after one failure, the system may report success for data that it has dropped.
    failure: Option<String>,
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
        let (written, synced, writing, syncing) = Default::default();
        Ok(Self { db, folder: folder.to_owned(), writing, written, synced, syncing })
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

    /// The last `limit` records that are `wanted` and whose keys sort before `before`, last first.
    pub fn page<R: Record>(
        &self,
        before: Option<&str>,
        limit: usize,
        mut wanted: impl FnMut(&R) -> bool,
    ) -> io::Result<Vec<R>> {
        let range = full_key::<R>("")..full_key::<R>(before.unwrap_or("\u{10ffff}"));
        let records = self.db.range(range).rev().map(|entry| decode(&entry?.1));
        block_in_place(|| {
            records.filter(|record| record.as_ref().map_or(true, &mut wanted)).take(limit).collect()
        })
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
            self.db.apply_batch(changes).map_err(io::Error::from)?;
            self.written.fetch_add(1, SeqCst);
            Ok(result)
        })
    }

    /// Waits until all that has been written would survive a loss of power.
    pub async fn durable(&self) -> io::Result<()> {
        let wanted = self.written.load(SeqCst);
        if self.synced.load(SeqCst) >= wanted {
            return Ok(());
        }
        let mut syncing = self.syncing.lock().await;
        if syncing.failure.is_none() && self.synced.load(SeqCst) < wanted {
            let written = self.written.load(SeqCst);
            match block_in_place(|| self.sync(&mut syncing.blobs)) {
                Ok(()) => self.synced.store(written, SeqCst),
                Err(error) => syncing.failure = Some(format!("cannot write the catalog: {error}")),
            }
        }
        syncing.failure.clone().map_or(Ok(()), |failure| Err(io::Error::other(failure)))
    }

    /// On Linux sled's flush is only `sync_file_range`, and it never syncs the files of large pages.
    fn sync(&self, synced_blobs: &mut HashSet<PathBuf>) -> io::Result<()> {
        self.db.flush()?;
        let folder = self.folder.join("blobs");
        let blobs = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<HashSet<_>>>()?;
        if !blobs.is_subset(synced_blobs) {
            // One that cannot be opened has just been replaced.
            blobs.difference(synced_blobs).flat_map(File::open).try_for_each(|blob| blob.sync_data())?;
            sync_folder(&folder)?;
        }
        *synced_blobs = blobs;
        File::open(self.folder.join("db"))?.sync_data()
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
