//! Finds the files that a pattern names, a level at a time.
//!
//! Patterns may come from a guest. A library's walk would list folders outside the grant on its
//! way, and can be made to take exponential time.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

const WILDCARDS: [char; 3] = ['*', '?', '['];
const MOST_MATCHES: usize = 1_000_000;

/// A file that is really called `report[1].csv` is not a pattern.
pub fn is_pattern(text: &str, path: &Path) -> bool {
    text.contains(WILDCARDS) && !path.exists()
}

/// The folder that a pattern's search starts in, and the rest of the pattern.
pub fn split(pattern: &str) -> (&str, &str) {
    let literal = pattern.split(WILDCARDS).next().unwrap_or("");
    pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1))
}

/// The files that match, sorted, and relative to `base` if they are under it. Looks only into
/// folders that `may_list` allows.
pub fn find(base: &Path, pattern: &str, may_list: &dyn Fn(&Path) -> bool) -> io::Result<Vec<String>> {
    let (root, rest) = split(pattern);
    let mut parts: Vec<_> = rest.split('/').filter(|part| !part.is_empty()).collect();
    if parts.last() == Some(&"**") {
        parts.push("*");
    }
    let mut paths = BTreeSet::from([base.join(root)]);
    for part in parts {
        paths = match part {
            "**" => with_subfolders(paths, may_list)?,
            _ if part.contains(WILDCARDS) => matching(&paths, part, may_list)?,
            _ => paths
                .iter()
                .map(|path| path.join(part))
                .filter(|path| path.symlink_metadata().is_ok())
                .collect(),
        };
    }
    let name = |path: &PathBuf| match path.strip_prefix(base).unwrap_or(path).to_string_lossy() {
        // A file of this name is not standard input.
        name if name == "-" => "./-".to_owned(),
        name => name.into_owned(),
    };
    let mut found: Vec<_> = paths.iter().filter(|path| !path.is_dir()).map(name).collect();
    found.sort();
    Ok(found)
}

fn matching(
    folders: &BTreeSet<PathBuf>,
    part: &str,
    may_list: &dyn Fn(&Path) -> bool,
) -> io::Result<BTreeSet<PathBuf>> {
    let pattern = Pattern::new(part).map_err(|error| io::Error::other(error.msg))?;
    // Hidden files, such as other runs' staged output, match only when asked for.
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = BTreeSet::new();
    for folder in folders {
        for entry in entries(folder, may_list)? {
            if pattern.matches_with(&entry.file_name().to_string_lossy(), options) {
                add(&mut found, entry.path())?;
            }
        }
    }
    Ok(found)
}

/// As in a shell, `**` enters neither hidden folders nor links, which may loop.
fn with_subfolders(
    mut found: BTreeSet<PathBuf>,
    may_list: &dyn Fn(&Path) -> bool,
) -> io::Result<BTreeSet<PathBuf>> {
    let mut unlisted: Vec<_> = found.iter().cloned().collect();
    while let Some(folder) = unlisted.pop() {
        for entry in entries(&folder, may_list)? {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if !is_hidden && entry.file_type()?.is_dir() && add(&mut found, entry.path())? {
                unlisted.push(entry.path());
            }
        }
    }
    Ok(found)
}

fn entries(folder: &Path, may_list: &dyn Fn(&Path) -> bool) -> io::Result<Vec<DirEntry>> {
    match may_list(folder).then(|| fs::read_dir(folder)) {
        Some(Ok(entries)) => entries.collect(),
        Some(Err(error)) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(io::Error::other(format!("{}: {error}", folder.display())))
        }
        _ => Ok(Vec::new()),
    }
}

fn add(found: &mut BTreeSet<PathBuf>, path: PathBuf) -> io::Result<bool> {
    if found.len() == MOST_MATCHES {
        return Err(io::Error::other(format!("it matches over {MOST_MATCHES} paths")));
    }
    Ok(found.insert(path))
}
