//! The files in a project's folder, where its pipelines' relative paths start.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use tempfile::NamedTempFile;
use tokio::task::block_in_place;
use walkdir::WalkDir;

use crate::error::{ApiError, Result};
use crate::http::{Call, Download, Json, NoContent, Query, Upload};
use crate::moment::Moment;
use crate::store::{put_in_place, sync_folder};

#[derive(Serialize, JsonSchema)]
pub struct FileEntry {
    /// A folder's ends in `/`.
    pub path: String,
    /// In bytes. A folder has none.
    size: Option<u64>,
    modified: Option<Moment>,
}

/// The files and folders below `root`, in order. Hidden ones, such as staged output, are left out.
pub fn walk(root: &Path, depth: usize) -> impl Iterator<Item = FileEntry> {
    let entries = WalkDir::new(root).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let visible = entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    // One that cannot be looked at has just been removed.
    visible.flatten().filter_map(move |entry| {
        let (metadata, path) = (entry.metadata().ok()?, entry.path().strip_prefix(root).ok()?.to_str()?);
        let modified = metadata.modified().ok().and_then(|time| time.try_into().ok()).map(Moment);
        match metadata.is_dir() {
            true => Some(FileEntry { path: format!("{path}/"), size: None, modified }),
            false => metadata.is_file().then(|| FileEntry {
                path: path.into(),
                size: Some(metadata.len()),
                modified,
            }),
        }
    })
}

fn locate(call: &Call) -> PathBuf {
    call.app.folder.project(&call.project).join(&call.name)
}

fn refusal(call: &Call, error: io::Error) -> ApiError {
    match error.kind() {
        ErrorKind::NotFound => ApiError::missing("file", &call.name),
        ErrorKind::DirectoryNotEmpty => {
            ApiError::conflict(format!("the folder `{}` is not empty", call.name))
        }
        ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            ApiError::conflict(format!("`{}` has a file where a folder is, or the reverse", call.name))
        }
        _ => error.into(),
    }
}

/// Makes the folders of the path that a call names, and puts `file` there unless it names a folder.
pub fn place(call: &Call, file: NamedTempFile) -> Result<()> {
    let place = || {
        let mut folder = call.app.folder.project(&call.project);
        for name in call.name.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/')) {
            let inner = folder.join(name);
            if !inner.is_dir() {
                fs::create_dir_all(&inner)?;
                sync_folder(&folder)?;
            }
            folder = inner;
        }
        if call.name.ends_with('/') { Ok(()) } else { put_in_place(file, &locate(call)) }
    };
    block_in_place(place).map_err(|error| refusal(call, error))
}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Where {
    /// The folder to list. By default, the project's own.
    folder: Option<String>,
}

pub async fn list(call: Call, Query(Where { folder }): Query<Where>) -> Result<Json<Vec<FileEntry>>> {
    folder.as_deref().map(super::names::check_path).transpose()?;
    let call = call.about(&folder.unwrap_or_default());
    let folder = locate(&call);
    block_in_place(|| match folder.is_dir() {
        true => Ok(Json(walk(&folder, 1).collect())),
        false => Err(ApiError::missing("folder", &call.name)),
    })
}

pub async fn read(call: Call) -> Result<Download> {
    let path = locate(&call);
    let open =
        || if path.is_file() { Download::new(File::open(&path)?) } else { Err(ErrorKind::NotFound.into()) };
    block_in_place(open).map_err(|error| refusal(&call, error))
}

pub async fn write(call: Call, Upload(file): Upload) -> Result<NoContent> {
    if call.name.ends_with('/') && file.as_file().metadata()?.len() > 0 {
        return Err(ApiError::invalid("a path that ends in `/` makes a folder, and takes no body"));
    }
    place(&call, file).map(|()| NoContent)
}

pub async fn delete(call: Call) -> Result<NoContent> {
    let path = locate(&call);
    let delete = || {
        if path.is_dir() { fs::remove_dir(&path) } else { fs::remove_file(&path) }?;
        path.parent().map_or(Ok(()), sync_folder)
    };
    block_in_place(delete).map(|()| NoContent).map_err(|error| refusal(&call, error))
}
