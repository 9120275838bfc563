//! A backup is a tar file of the data folder, with the catalog as text and without the key.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::Path;

use tokio::task::block_in_place;

use super::{archive, files};
use crate::error::{Result, at_path};
use crate::http::{Call, Download};
use crate::store::{Catalog, DataFolder, sync_folder};

/// It comes last, so that a backup that was cut short lacks it or ends inside it.
const RECORDS: &str = "catalog.txt";

pub async fn take(Call { app, .. }: Call) -> Result<Download> {
    // So that every version that the records name is still there to copy.
    let _plugins = app.plugins.changing.lock().await;
    Ok(block_in_place(|| {
        let scratch = || tempfile::tempfile_in(app.folder.incoming());
        let mut records = BufWriter::new(scratch()?);
        app.catalog.dump(&mut records)?;
        let mut records = records.into_inner()?;

        let (mut backup, root) = (tar::Builder::new(scratch()?), app.folder.root());
        let mut add = |path: &str| match File::open(root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Ok(_) if path.ends_with('/') => archive::append(&mut backup, path, 0, io::empty()),
            file => file.and_then(|file| archive::append(&mut backup, path, file.metadata()?.len(), file)),
        };
        add(DataFolder::FORMAT_FILE)?;
        for part in DataFolder::PLAIN_PARTS {
            let folder = root.join(part);
            files::walk(&folder, usize::MAX).try_for_each(|entry| add(&format!("{part}/{}", entry.path)))?;
        }
        records.rewind()?;
        archive::append(&mut backup, RECORDS, records.metadata()?.len(), records)?;
        Download::new(backup.into_inner()?)
    })?)
}

/// Makes a new data folder from a backup.
pub fn restore(backup: &Path, data: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(BufReader::new(File::open(backup).map_err(at_path(backup))?));
    DataFolder::create(data)?;
    if !DataFolder::is_unused(data)? {
        return Err(at_path(data)("it is not empty; restore into a new folder"));
    }
    // Apart at first, so that a bad backup leaves nothing that a server would start on.
    let unpacked = tempfile::tempdir_in(data)?;
    let (root, records) = (unpacked.path(), unpacked.path().join(RECORDS));
    if archive.unpack(root).is_err() || !records.exists() {
        return Err(at_path(backup)("it is not a whole Samovar backup"));
    }
    let folder = DataFolder::open(root)?;
    Catalog::open(&folder.catalog())?.load(BufReader::new(File::open(&records)?))?;
    for entry in walkdir::WalkDir::new(root) {
        File::open(entry?.path())?.sync_all()?;
    }
    for part in DataFolder::PLAIN_PARTS.into_iter().chain([DataFolder::CATALOG, DataFolder::FORMAT_FILE]) {
        fs::rename(root.join(part), data.join(part))?;
    }
    sync_folder(data)
}
