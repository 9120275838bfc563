use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};
use tokio::task::spawn_blocking;

use super::Opened;
use super::pipe::{InputPipe, OutputPipe};
use super::staged::{self, Staged};
use crate::grants::Target;

/// Each stays open until the run commits.
const MOST_WRITTEN: usize = 50_000;

/// What becomes of the files that a run writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    Stage,
    Discard,
}

/// The files of one run. What it wrote appears at [`commit`](Self::commit), or never.
pub struct RunFiles {
    writes: Writes,
    state: Mutex<State>,
    /// Read-locked while a file is being staged, which goes on even if its step is stopped.
    is_rolled_back: RwLock<bool>,
}

#[derive(Default)]
struct State {
    /// Each regular input's size, and how far it has been read.
    inputs: HashMap<PathBuf, (u64, Arc<AtomicU64>)>,
    pipes: HashMap<Target, Arc<InputPipe>>,
    written: HashSet<PathBuf>,
    cleared_folders: HashSet<PathBuf>,
    staged: Vec<Arc<Staged>>,
}

impl RunFiles {
    pub fn new(writes: Writes) -> Self {
        Self { writes, state: Mutex::default(), is_rolled_back: RwLock::new(false) }
    }

    /// Removes what killed runs left staged in a folder.
    pub fn clear_abandoned(folder: &Path) {
        staged::clear_abandoned(folder);
    }

    /// The bytes of input read so far, and in all. None if that is not known, as with a pipe.
    pub fn progress(&self) -> Option<(u64, u64)> {
        let state = self.state.lock();
        let add = |(read, total), (size, furthest): &(u64, Arc<AtomicU64>)| {
            (read + furthest.load(Relaxed), total + size)
        };
        (state.pipes.is_empty() && !state.inputs.is_empty()).then(|| state.inputs.values().fold((0, 0), add))
    }

    /// Counts a file towards the run's progress. None if it is not a regular file.
    pub(super) fn expect(&self, target: Target) -> io::Result<Option<(PathBuf, Arc<AtomicU64>)>> {
        let (Target::Path(path) | Target::Inherited(path)) = target else { return Ok(None) };
        let metadata = fs::metadata(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::new(error.kind(), format!("there is no file {}", path.display()))
            }
            _ => error,
        })?;
        if metadata.is_dir() {
            return Err(io::Error::other(
                "it is a folder; name a file, or use a pattern such as `folder/*.csv`",
            ));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let inputs = &mut self.state.lock().inputs;
        let (_, furthest) = inputs.entry(path.clone()).or_insert((metadata.len(), Arc::default()));
        Ok(Some((path, furthest.clone())))
    }

    pub(super) fn open(&self, target: Target) -> io::Result<Opened> {
        if let Some((path, furthest_read)) = self.expect(target.clone())? {
            let file = File::open(path)?;
            return Ok(Opened::Input { size: file.metadata()?.len(), file, furthest_read });
        }
        let mut state = self.state.lock();
        let pipe = state.pipes.entry(target.clone()).or_insert_with(|| Arc::new(InputPipe::new(target)));
        Ok(Opened::InputPipe(pipe.clone()))
    }

    pub(super) async fn create(self: &Arc<Self>, target: Target, append: bool) -> io::Result<Opened> {
        let files = self.clone();
        spawn_blocking(move || match &target {
            _ if files.writes == Writes::Discard => Ok(Opened::Discarded { size: 0 }),
            Target::Path(path) if path.is_file() || !path.exists() => files.stage(path, append),
            _ => OutputPipe::open(&target).map(Opened::OutputPipe),
        })
        .await?
    }

    fn stage(&self, path: &Path, append: bool) -> io::Result<Opened> {
        let is_rolled_back = self.is_rolled_back.read();
        if *is_rolled_back {
            return Err(io::Error::other("the run has ended"));
        }
        let folder = folder_of(path);
        if !folder.is_dir() {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("there is no folder {}", folder.display()),
            ));
        }
        if self.state.lock().written.len() >= MOST_WRITTEN {
            return Err(io::Error::other(format!("a run may write at most {MOST_WRITTEN} files")));
        }
        if !self.state.lock().written.insert(path.to_owned()) {
            return Err(io::Error::other("this run writes it already"));
        }
        if self.state.lock().cleared_folders.insert(folder.to_owned()) {
            staged::clear_abandoned(folder);
        }
        let staged = Arc::new(Staged::create(path, append)?);
        self.state.lock().staged.push(staged.clone());
        Ok(Opened::Staged(staged))
    }

    /// Puts every written file in place, once all of them are safely on disk.
    pub async fn commit(&self) -> io::Result<()> {
        let staged = std::mem::take(&mut self.state.lock().staged);
        spawn_blocking(move || {
            for step in [Staged::sync, Staged::publish] {
                for file in &staged {
                    let named = |error| {
                        io::Error::other(format!("cannot write {}: {error}", file.target().display()))
                    };
                    step(file).map_err(named)?;
                }
            }
            for folder in staged.iter().map(|file| folder_of(file.target())).collect::<BTreeSet<_>>() {
                // The files are in place, and a folder that cannot be synced must not undo that.
                _ = File::open(folder).and_then(|folder| folder.sync_all());
            }
            Ok(())
        })
        .await?
    }

    /// Removes what the run staged.
    pub async fn roll_back(self: &Arc<Self>) {
        let files = self.clone();
        let removing = spawn_blocking(move || {
            *files.is_rolled_back.write() = true;
            files.state.lock().staged.clear();
        });
        // If that did not finish, the next run in the folder clears what is left.
        _ = removing.await;
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
