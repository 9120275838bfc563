//! What one step may reach: what the pipeline's author granted, under the operator's ceiling.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use samovar_model::schema::{Access, Mark};
use samovar_model::{Grants, Pointer, Problem, Syntax, Variables};

use crate::{Endpoint, Report, Role};

/// The most that any grant can give.
#[derive(Clone, Debug, Default)]
pub enum Ceiling {
    /// Whatever the process itself may do: for a user at the command line.
    #[default]
    OwnRights,
    /// These folders, given as real paths, and these hosts. No standard input or output.
    Within { folders: Vec<PathBuf>, hosts: Vec<Endpoint> },
}

impl Ceiling {
    fn admits(&self, target: &Target) -> bool {
        match (self, target) {
            (Ceiling::OwnRights, _) => true,
            (Ceiling::Within { .. }, Target::Standard) => false,
            (Ceiling::Within { folders, .. }, Target::Path(real)) => {
                folders.iter().any(|folder| real.starts_with(folder))
            }
        }
    }
}

/// What a path that a guest gave stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// Standard input or output.
    Standard,
    /// An absolute path with no link in it.
    Path(PathBuf),
}

#[derive(Debug, Default)]
struct Paths {
    /// As the author wrote them, or as a glob found them. Such a path may lead anywhere.
    files: HashSet<PathBuf>,
    /// What each glob found when the step started.
    globs: HashMap<String, Vec<String>>,
    /// As written, and real. A path inside may not lead out.
    folders: Vec<(PathBuf, PathBuf)>,
}

/// A step's grants, resolved.
#[derive(Debug, Default)]
pub struct Granted {
    /// Where relative paths start.
    base: PathBuf,
    ceiling: Ceiling,
    read: Paths,
    write: Paths,
    hosts: HashSet<Endpoint>,
    variables: HashMap<String, Option<String>>,
}

impl Granted {
    pub fn new(base: &Path, ceiling: &Ceiling) -> Self {
        Self { base: base.to_owned(), ceiling: ceiling.clone(), ..Self::default() }
    }

    /// Adds what a step's config names and what its `grants`, which stand at `at`, say.
    pub fn resolve(
        mut self,
        role: Role,
        mut marks: Vec<Mark>,
        grants: &Grants,
        at: &Pointer,
        variables: &Variables,
    ) -> Result<Self, Vec<Problem>> {
        let mut problems = Vec::new();
        for (key, access, written) in [
            ("read", Access::Read, &grants.read),
            ("write", Access::Write, &grants.write),
            ("hosts", Access::Url, &grants.hosts),
        ] {
            for (index, text) in written.iter().enumerate() {
                let at = at.child(key).child(index);
                match variables.expand(text, Syntax::Plain) {
                    Ok(text) => marks.push(Mark { access, at, text }),
                    Err(message) => problems.push(Problem::mistake(&at, message)),
                }
            }
        }
        for Mark { access, at, text } in marks {
            let added = match access {
                _ if text.is_empty() => Err("this cannot be empty".to_owned()),
                Access::Write if role == Role::Reader => {
                    Err("a reader cannot be granted a file to write".to_owned())
                }
                Access::Read | Access::Write => self.add_path(access, &text),
                Access::Url => self.add_host(&text),
                Access::Connection => Ok(()),
            };
            problems.extend(added.err().map(|message| Problem::mistake(&at, message)));
        }
        let value = |name: &String| (name.clone(), variables.get(name).map(str::to_owned));
        self.variables = grants.variables.iter().map(value).collect();
        if problems.is_empty() { Ok(self) } else { Err(problems) }
    }

    fn add_path(&mut self, access: Access, text: &str) -> Result<(), String> {
        let path = self.locate(text);
        let is_glob = access == Access::Read && is_glob(text, &path);
        self.under_ceiling(text, self.target(if is_glob { glob_root(text) } else { text }))
            .map_err(|report| report.message)?;
        let found = if is_glob { self.expand(text).map_err(|report| report.message)? } else { Vec::new() };
        let files: Vec<_> = found.iter().map(|found| self.locate(found)).collect();
        let paths = if access == Access::Read { &mut self.read } else { &mut self.write };
        if is_glob {
            paths.files.extend(files);
            paths.globs.insert(text.to_owned(), found);
        } else if text != "-" && path.is_dir() {
            paths.folders.push((path.clone(), real_path(&path)));
        } else {
            paths.files.insert(path);
        }
        Ok(())
    }

    fn add_host(&mut self, text: &str) -> Result<(), String> {
        let endpoint = text.parse()?;
        if matches!(&self.ceiling, Ceiling::Within { hosts, .. } if !hosts.contains(&endpoint)) {
            return Err(format!("`{endpoint}` is not among the hosts that the operator allows"));
        }
        self.hosts.insert(endpoint);
        Ok(())
    }

    pub(crate) fn reachable(&self, endpoint: &Endpoint) -> Result<(), Report> {
        if self.hosts.contains(endpoint) {
            return Ok(());
        }
        Err(Report::denied(format_args!("connect to `{endpoint}`"), "hosts", &endpoint.to_string()))
    }

    /// Whether the step may leave anything behind it.
    pub fn can_write(&self) -> bool {
        !self.write.files.is_empty() || !self.write.folders.is_empty()
    }

    /// The real paths of the files that it may write, other than those in folders.
    pub fn written_files(&self) -> impl Iterator<Item = PathBuf> {
        self.write.files.iter().filter(|path| path.is_absolute()).map(|path| real_path(path))
    }

    pub(crate) fn variable(&self, name: &str) -> Result<Option<String>, Report> {
        let denied = || Report::denied(format_args!("read the variable `{name}`"), "variables", name);
        self.variables.get(name).cloned().ok_or_else(denied)
    }

    pub(crate) fn readable(&self, text: &str) -> Result<Target, Report> {
        self.permit(&self.read, "read", text)
    }

    pub(crate) fn writable(&self, text: &str) -> Result<Target, Report> {
        self.permit(&self.write, "write", text)
    }

    fn permit(&self, paths: &Paths, verb: &str, text: &str) -> Result<Target, Report> {
        let path = self.locate(text);
        if paths.files.contains(&path) || paths.in_folder(&path) {
            return self.under_ceiling(text, self.target(text));
        }
        Err(Report::denied(format_args!("{verb} `{text}`"), verb, text))
    }

    fn under_ceiling(&self, text: &str, target: Target) -> Result<Target, Report> {
        if self.ceiling.admits(&target) {
            return Ok(target);
        }
        Err(Report::fatal("denied", format!("`{text}` is outside the folders that the operator allows")))
    }

    /// The readable files that a path or pattern names.
    pub(crate) fn glob(&self, text: &str) -> Result<Vec<String>, Report> {
        let mut found = match self.read.globs.get(text) {
            Some(found) => found.clone(),
            None if !is_glob(text, &self.locate(text)) => {
                return self.readable(text).map(|_| vec![text.to_owned()]);
            }
            None if !text.contains("..") && self.read.in_folder(&self.locate(glob_root(text))) => {
                self.expand(text)?
            }
            None => return Err(Report::denied(format_args!("list `{text}`"), "read", text)),
        };
        found.retain(|path| self.readable(path).is_ok());
        if found.is_empty() {
            return Err(Report::fatal(
                "not-found",
                format!("no file matches `{text}` in `{}`", self.base.display()),
            ));
        }
        Ok(found)
    }

    fn expand(&self, pattern: &str) -> Result<Vec<String>, Report> {
        let failed = |error: &dyn std::fmt::Display| {
            Report::fatal("bad-pattern", format!("cannot list `{pattern}`: {error}"))
        };
        let absolute = Path::new(&glob::Pattern::escape(&self.base.to_string_lossy())).join(pattern);
        // Hidden files, such as other runs' staged output, match only when asked for.
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let mut found = Vec::new();
        for path in
            glob::glob_with(&absolute.to_string_lossy(), options).map_err(|error| failed(&error.msg))?
        {
            let path = path.map_err(|error| failed(&error))?;
            if !path.is_dir() {
                found.push(path.strip_prefix(&self.base).unwrap_or(&path).to_string_lossy().into_owned());
            }
        }
        found.sort();
        Ok(found)
    }

    /// An absolute path, or `-` itself.
    fn locate(&self, text: &str) -> PathBuf {
        if text == "-" { text.into() } else { self.base.join(text) }
    }

    fn target(&self, text: &str) -> Target {
        match text {
            // Resolved, these could be a file that the shell opened, which must not be replaced.
            "-" | "/dev/stdin" | "/dev/stdout" => Target::Standard,
            _ => Target::Path(real_path(&self.locate(text))),
        }
    }
}

impl Paths {
    fn in_folder(&self, path: &Path) -> bool {
        self.folders.iter().any(|(written, real)| {
            let inside = path.strip_prefix(written).or_else(|_| path.strip_prefix(real));
            inside.is_ok_and(|rest| !rest.components().any(|part| part == Component::ParentDir))
                && real_path(path).starts_with(real)
        })
    }
}

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A file that is really called `report[1].csv` is not a pattern.
fn is_glob(text: &str, path: &Path) -> bool {
    text.contains(WILDCARDS) && !path.exists()
}

/// The folder that a pattern's search starts in.
fn glob_root(pattern: &str) -> &str {
    let literal = pattern.split(WILDCARDS).next().unwrap_or("");
    literal.rfind('/').map_or(".", |slash| &pattern[..=slash])
}

/// Resolves every link, also in a path whose end does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    fn resolve(path: &Path, links_left: usize) -> io::Result<PathBuf> {
        path.canonicalize().or_else(|error| {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Err(error) };
            let parent = resolve(parent, links_left)?;
            match (path.read_link(), path.exists()) {
                (Ok(dangling), false) => {
                    resolve(&parent.join(dangling), links_left.checked_sub(1).ok_or(error)?)
                }
                // Such as `/dev/fd/63`, a link to a pipe that has no path.
                _ => Ok(parent.join(name)),
            }
        })
    }
    // A path that cannot be resolved cannot be opened either, and opening it will say why.
    resolve(path, MOST_LINKS).unwrap_or_else(|_| path.to_owned())
}
