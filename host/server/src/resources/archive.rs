//! A project as plain files, laid out so that `samovar run` can use them as they are.
//!
//! At the top, `NAME.yaml` is a pipeline, and three files hold the rest of the catalog's part. All
//! else is data.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};

use samovar_model::{Connections, Document, NamedConnection, Pipeline, Secret};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use tokio::task::block_in_place;

use super::pipelines::{self, Outline, Parsed};
use super::projects::{self, Project};
use super::schedules::{self, Schedule};
use super::{connections, files, names, secrets};
use crate::error::{ApiError, Finding, Result};
use crate::http::{Call, Download, Json, MOST_DOCUMENT_BYTES, Upload, fit};
use crate::store::{Batch, Record, Saved};

const PROJECT: &str = "project.yaml";
const SCHEDULES: &str = "schedules.yaml";
const MOST_ENTRIES: usize = 10_000;

/// Whether a pipeline of this name would take the place of one of the three files.
pub fn is_reserved(name: &str) -> bool {
    [PROJECT, SCHEDULES, NamedConnection::FILE].contains(&format!("{}.yaml", name.to_lowercase()).as_str())
}

pub async fn export(call: Call) -> Result<Download> {
    block_in_place(|| {
        let documents = documents(&call)?;
        let mut archive = tar::Builder::new(tempfile::tempfile_in(call.app.folder.incoming())?);
        for (name, text) in &documents {
            append(&mut archive, name, text.len() as u64, text.as_bytes())?;
        }
        let root = call.app.folder.project(&call.project);
        for files::FileEntry { path, .. } in files::walk(&root, usize::MAX) {
            if documents.contains_key(&path) {
                return Err(ApiError::conflict(format!(
                    "the data file `{path}` has a name that the export needs"
                )));
            } else if path.ends_with('/') {
                append(&mut archive, &path, 0, io::empty())?;
            } else {
                let file = File::open(root.join(&path))?;
                append(&mut archive, &path, file.metadata()?.len(), file)?;
            }
        }
        Ok(Download::new(archive.into_inner()?)?)
    })
}

fn documents(call: &Call) -> Result<BTreeMap<String, String>> {
    fn yaml(value: &impl Serialize) -> io::Result<String> {
        yaml_serde::to_string(value).map_err(io::Error::other)
    }
    fn by_name<T: Record>(call: &Call) -> io::Result<BTreeMap<String, T>> {
        let saved = call.app.catalog.list::<Saved<T>>(&call.prefix())?;
        Ok(saved.into_iter().map(|saved| (saved.name, saved.value)).collect())
    }
    let mut project = projects::find(&call.app, &call.project)?.value;
    let mut connections = by_name::<NamedConnection>(call)?;
    let of_connections =
        connections.values_mut().flat_map(NamedConnection::secrets).map(|(_, secret)| secret);
    of_connections.chain(&mut project.webhook).for_each(secrets::hide);
    let mut documents = BTreeMap::from([
        (PROJECT.to_owned(), yaml(&project)?),
        (NamedConnection::FILE.to_owned(), yaml(&connections)?),
        (SCHEDULES.to_owned(), yaml(&by_name::<Schedule>(call)?)?),
    ]);
    for name in by_name::<Outline>(call)?.into_keys() {
        documents.insert(
            format!("{name}.yaml"),
            pipelines::source(&call.app, &call.project, &name, None)?.value.text,
        );
    }
    Ok(documents)
}

/// With no owner or time, so that the same project gives the same archive.
pub fn append(archive: &mut tar::Builder<File>, path: &str, size: u64, bytes: impl Read) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    let is_folder = path.ends_with('/');
    header.set_entry_type(if is_folder { tar::EntryType::Directory } else { tar::EntryType::Regular });
    header.set_mode(if is_folder { 0o755 } else { 0o644 });
    header.set_size(size);
    archive.append_data(&mut header, path, bytes.take(size))
}

/// What an archive holds, read and checked but not yet in effect.
#[derive(Default)]
struct Contents {
    project: Option<Project>,
    connections: Connections,
    schedules: BTreeMap<String, Schedule>,
    pipelines: BTreeMap<String, (String, Pipeline)>,
    /// Closed, since there may be more of them than a process can have open.
    files: Vec<(String, tempfile::TempPath)>,
}

/// The names of all that was added or replaced.
#[derive(Serialize, JsonSchema)]
pub struct Imported {
    pipelines: Vec<String>,
    connections: Vec<String>,
    schedules: Vec<String>,
    files: Vec<String>,
}

pub async fn import(call: Call, Upload(upload): Upload) -> Result<Json<Imported>> {
    block_in_place(|| {
        let mut contents = Contents::read(&call, upload)?;
        let imported = Imported {
            pipelines: contents.pipelines.keys().cloned().collect(),
            connections: contents.connections.keys().cloned().collect(),
            schedules: contents.schedules.keys().cloned().collect(),
            files: contents.files.iter().map(|(path, _)| path.clone()).collect(),
        };
        let files = std::mem::take(&mut contents.files);
        call.app.catalog.write(|batch| contents.stage(&call, batch))?;
        call.app.schedules_changed.notify_one();
        for (name, path) in files {
            files::place(&call.about(&name), NamedTempFile::from_parts(File::open(&path)?, path))?;
        }
        Ok(Json(imported))
    })
}

/// Viewers can read data files, so another file of connections must not become one.
fn refuse_secrets(document: &Document) -> Result<()> {
    let mut connections = NamedConnection::read_all(document).unwrap_or_default();
    let mut secrets = connections.values_mut().flat_map(NamedConnection::secrets);
    if secrets.any(|(_, secret)| matches!(secret, Secret::Text(_))) {
        let file = NamedConnection::FILE;
        return Err(ApiError::invalid(format!(
            "as data, its secrets would be open to viewers; move them to `{file}` at the top"
        )));
    }
    Ok(())
}

impl Contents {
    fn read(call: &Call, upload: NamedTempFile) -> Result<Self> {
        let unreadable = |_| ApiError::invalid("the body is not a whole, uncompressed tar file");
        let (mut archive, mut contents) = (tar::Archive::new(BufReader::new(upload)), Self::default());
        for (count, entry) in archive.entries().map_err(unreadable)?.enumerate() {
            let mut entry = entry.map_err(unreadable)?;
            let (path, kind) =
                (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.header().entry_type());
            let path = path.trim_start_matches("./").trim_end_matches('/');
            let is_hidden = path.split('/').any(|part| part.starts_with('.') && part != "..");
            if count == MOST_ENTRIES {
                return Err(ApiError::invalid(format!("an archive may hold {MOST_ENTRIES} files")));
            } else if path.is_empty() || is_hidden || kind.is_pax_global_extensions() {
                continue;
            } else if !kind.is_file() && !kind.is_dir() {
                return Err(ApiError::invalid("only files and folders can be imported").within(path));
            }
            let mut file = NamedTempFile::new_in(call.app.folder.incoming())?;
            if io::copy(&mut entry, &mut file)? != entry.size() {
                return Err(unreadable(io::ErrorKind::UnexpectedEof.into()));
            }
            let path = if kind.is_dir() { format!("{path}/") } else { path.to_owned() };
            contents.add(call, &path, file).map_err(|error| error.within(&path))?;
        }
        Ok(contents)
    }

    fn add(&mut self, call: &Call, path: &str, file: NamedTempFile) -> Result<()> {
        names::check_path(path)?;
        let name = path.strip_suffix(".yaml").or(path.strip_suffix(".yml"));
        if let Some(name) = name
            && file.as_file().metadata()?.len() <= MOST_DOCUMENT_BYTES
        {
            let text = std::fs::read_to_string(file.path()).map_err(ApiError::invalid)?;
            let document = Document::parse(&text);
            if !name.contains('/') && self.add_document(name, text, &document)? {
                return Ok(());
            }
            refuse_secrets(&document)?;
        }
        let target = call.app.folder.project(&call.project).join(path.trim_end_matches('/'));
        if target.exists() && target.is_dir() != path.ends_with('/') {
            return Err(ApiError::conflict("the project has a folder where this has a file, or the reverse"));
        }
        self.files.push((path.to_owned(), file.into_temp_path()));
        Ok(())
    }

    /// False if it is only data that happens to be YAML.
    fn add_document(&mut self, name: &str, text: String, document: &Document) -> Result<bool> {
        fn settings<T: DeserializeOwned + JsonSchema>(document: &Document) -> Result<T> {
            let faulty =
                |problem: &samovar_model::Problem| Finding::all(vec![problem.clone()], document, None);
            fit(document.value().map_err(|problem| ApiError::faulty(faulty(problem)))?.clone())
        }
        match format!("{name}.yaml").as_str() {
            PROJECT => self.project = Some(settings(document)?),
            SCHEDULES => self.schedules = settings(document)?,
            NamedConnection::FILE => self.connections = settings(document)?,
            _ if document.value().is_ok_and(|value| value.get("steps").is_none()) => return Ok(false),
            _ => {
                let Parsed { pipeline, .. } = Parsed::new(&text)?;
                if self.pipelines.insert(name.to_owned(), (text, pipeline)).is_some() {
                    return Err(ApiError::invalid(format!("another file holds the pipeline `{name}` too")));
                }
            }
        }
        Ok(true)
    }

    fn stage(self, call: &Call, batch: &mut Batch) -> Result<()> {
        let each = |kind: &str, name: &str, stage: &mut dyn FnMut(&Call) -> Result<()>| {
            let staged = names::check(name).and_then(|()| stage(&call.about(name)));
            staged.map_err(|error| error.within(format_args!("the {kind} `{name}`")))
        };
        if let Some(project) = self.project {
            projects::stage(call, project, batch).map_err(|error| error.within(PROJECT))?;
        }
        for (name, (text, pipeline)) in &self.pipelines {
            each(Outline::KIND, name, &mut |call| match pipelines::source(
                &call.app,
                &call.project,
                name,
                None,
            ) {
                Ok(current) if current.value.text == *text => Ok(()),
                _ => pipelines::stage(call, text.clone(), pipeline, batch).map(drop),
            })?;
        }
        for (name, connection) in &self.connections {
            each(NamedConnection::KIND, name, &mut |call| {
                connections::stage(call, connection.clone(), batch).map(drop)
            })?;
        }
        for (name, schedule) in &self.schedules {
            each(Schedule::KIND, name, &mut |call| {
                schedules::stage(call, schedule.clone(), batch).map(drop)
            })?;
        }
        Ok(())
    }
}
