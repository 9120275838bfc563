//! Paths as the system will follow them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

/// What a path that a guest gave stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// Standard input or output.
    Standard,
    /// Another stream that the shell opened. Even if a file is behind it, it must not be replaced.
    Inherited(PathBuf),
    /// An absolute path with no link in it.
    Path(PathBuf),
}

impl Target {
    /// `path` is absolute, or `-`.
    pub(super) fn of(path: &Path) -> Self {
        match path.to_str() {
            Some("-" | "/dev/stdin" | "/dev/stdout") => Self::Standard,
            Some("/dev/stderr") => Self::Inherited(path.to_owned()),
            _ if path.parent() == Some(Path::new("/dev/fd")) => Self::Inherited(path.to_owned()),
            _ => Self::Path(real_path(path)),
        }
    }
}

/// The paths that a step may read, or those that it may write.
#[derive(Debug, Default)]
pub(super) struct Paths {
    /// As the author wrote them, or as a glob found them. Such a path may lead anywhere.
    pub files: HashSet<PathBuf>,
    /// What each glob found when the step started.
    pub globs: HashMap<String, Vec<String>>,
    pub folders: Vec<Folder>,
}

/// A granted folder. A path inside may not lead out.
#[derive(Debug)]
pub(crate) struct Folder {
    /// As the author wrote it.
    pub text: String,
    pub absolute: PathBuf,
    pub real: PathBuf,
}

impl Paths {
    pub fn in_folder(&self, path: &Path) -> bool {
        self.folders.iter().any(|Folder { absolute, real, .. }| {
            let inside = path.strip_prefix(absolute).or_else(|_| path.strip_prefix(real));
            inside.is_ok_and(|rest| !climbs(rest)) && lies_within(&real_path(path), real)
        })
    }
}

pub(super) fn climbs(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

/// Whether a result of [`real_path`] is inside a folder, and was resolved all the way.
pub(super) fn lies_within(real: &Path, folder: &Path) -> bool {
    real.starts_with(folder)
        && !climbs(real)
        && !real.ancestors().take_while(|&path| path != folder).any(Path::is_symlink)
}

/// Resolves every link that it can, also in a path whose end does not exist yet.
pub(super) fn real_path(path: &Path) -> PathBuf {
    /// Links to nothing, and folders that are missing.
    const MOST_STEPS: usize = 64;
    fn resolve(path: &Path, steps_left: &mut usize) -> io::Result<PathBuf> {
        path.canonicalize().or_else(|error| {
            let (Some(parent), Some(name), 1..) = (path.parent(), path.file_name(), *steps_left) else {
                return Err(error);
            };
            *steps_left -= 1;
            let parent = resolve(parent, steps_left)?;
            match (path.read_link(), path.exists()) {
                (Ok(dangling), false) => resolve(&parent.join(dangling), steps_left),
                // Nothing is there, or a link to a pipe that has no path.
                _ => Ok(parent.join(name)),
            }
        })
    }
    // Opening a path that cannot be resolved will say why.
    resolve(path, &mut { MOST_STEPS }).unwrap_or_else(|_| path.to_owned())
}
