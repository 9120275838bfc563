//! What one step may reach: what the pipeline's author granted, under the operator's ceiling.

mod ceiling;
mod paths;
mod pattern;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_model::schema::{Access, Mark};
use samovar_model::{Connections, Grants, Pointer, Problem, Syntax, Variables};
use samovar_rows::did_you_mean;

pub use self::ceiling::Ceiling;
pub(crate) use self::paths::Target;
use self::paths::{Folder, Paths, climbs};
use crate::net::connection_in;
use crate::{Endpoint, Report, Role, Service};

/// The system's own limit, checked before the host spends anything on a guest's path.
const LONGEST_PATH: usize = 4096;

/// A step's grants, resolved.
#[derive(Debug, Default)]
pub struct Granted {
    /// Where relative paths start.
    base: PathBuf,
    ceiling: Ceiling,
    read: Paths,
    write: Paths,
    hosts: HashSet<Endpoint>,
    /// All that the run has, and those of them that are granted.
    connections: Arc<Connections>,
    services: HashMap<String, Service>,
    variables: HashMap<String, Option<String>>,
}

impl Granted {
    pub fn new(base: &Path, ceiling: &Ceiling) -> Self {
        Self { base: base.to_owned(), ceiling: ceiling.clone(), ..Self::default() }
    }

    /// Gives it the named connections that grants can choose from.
    #[must_use]
    pub fn among(self, connections: &Arc<Connections>) -> Self {
        Self { connections: connections.clone(), ..self }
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
            ("connections", Access::Connection, &grants.connections),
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
                Access::Read | Access::Write => self.add_path(access, &text).map_err(|report| report.message),
                Access::Url => match connection_in(&text) {
                    Some((name, _)) => self.add_service(&name),
                    None => self.add_host(&text),
                },
                Access::Connection => self.add_service(&text),
            };
            problems.extend(added.err().map(|message| Problem::mistake(&at, message)));
        }
        let value = |name: &String| (name.clone(), variables.get(name).map(str::to_owned));
        self.variables = grants.variables.iter().map(value).collect();
        if problems.is_empty() { Ok(self) } else { Err(problems) }
    }

    fn add_path(&mut self, access: Access, text: &str) -> Result<(), Report> {
        let path = self.locate(text);
        if access == Access::Read && pattern::is_pattern(text, &path) {
            self.under_ceiling(text, &self.base.join(pattern::split(text).0))?;
            let found = self.find(text, |folder| self.ceiling.admits(&Target::of(folder)))?;
            self.read.files.extend(found.iter().map(|found| self.base.join(found)));
            self.read.globs.insert(text.to_owned(), found);
            return Ok(());
        }
        let target = self.under_ceiling(text, &path)?;
        let paths = if access == Access::Read { &mut self.read } else { &mut self.write };
        match target {
            Target::Path(real) if real.is_dir() => {
                paths.folders.push(Folder { text: text.to_owned(), absolute: path, real });
            }
            _ => _ = paths.files.insert(path),
        }
        Ok(())
    }

    fn add_host(&mut self, text: &str) -> Result<(), String> {
        let endpoint = text.parse()?;
        if !self.ceiling.admits_host(&endpoint) {
            return Err(format!("`{endpoint}` is not among the hosts that the operator allows"));
        }
        self.hosts.insert(endpoint);
        Ok(())
    }

    /// The operator wrote the connections, so they need no place under the ceiling.
    fn add_service(&mut self, name: &str) -> Result<(), String> {
        let connection = self.connections.get(name).ok_or_else(|| match self.connections.len() {
            0 => format!("there is no connection `{name}`; none has been defined"),
            _ => format!("there is no connection `{name}`; {}", did_you_mean(name, self.connections.keys())),
        })?;
        let service = Service::open(connection).map_err(|why| format!("the connection `{name}`: {why}"))?;
        self.services.insert(name.to_owned(), service);
        Ok(())
    }

    pub(crate) fn service(&self, name: &str) -> Result<&Service, Report> {
        let denied = || Report::denied(format_args!("use the connection `{name}`"), "connections", name);
        self.services.get(name).ok_or_else(denied)
    }

    pub(crate) fn reachable(&self, endpoint: &Endpoint) -> Result<(), Report> {
        if self.hosts.contains(endpoint) {
            return Ok(());
        }
        Err(Report::denied(format_args!("connect to `{endpoint}`"), "hosts", &endpoint.to_string()))
    }

    /// Whether any port of this host is granted.
    pub(crate) fn knows(&self, host: &url::Host) -> bool {
        self.hosts.iter().any(|endpoint| endpoint.host == *host)
    }

    pub(crate) fn readable_folders(&self) -> &[Folder] {
        &self.read.folders
    }

    /// Each file that one of its patterns found, as a real path, with that pattern.
    pub fn matched_files(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let real = |found: &String| paths::real_path(&self.base.join(found));
        self.read
            .globs
            .iter()
            .flat_map(move |(pattern, found)| found.iter().map(move |found| (pattern.as_str(), real(found))))
    }

    /// Whether the step may leave anything behind it.
    pub fn can_write(&self) -> bool {
        !self.write.files.is_empty() || !self.write.folders.is_empty()
    }

    /// The real paths of the files that it may write, other than those in folders.
    pub fn written_files(&self) -> impl Iterator<Item = PathBuf> {
        self.write.files.iter().filter_map(|path| match Target::of(path) {
            Target::Path(real) => Some(real),
            Target::Standard | Target::Inherited(_) => None,
        })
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
        let path = self.locate(within_length(text)?);
        if paths.files.contains(&path) || paths.in_folder(&path) {
            return self.under_ceiling(text, &path);
        }
        Err(Report::denied(format_args!("{verb} `{text}`"), verb, text))
    }

    fn under_ceiling(&self, text: &str, path: &Path) -> Result<Target, Report> {
        let target = Target::of(path);
        if self.ceiling.admits(&target) {
            return Ok(target);
        }
        Err(Report::refused(format_args!("`{text}` is outside the folders that the operator allows")))
    }

    /// The readable files that a path or pattern names.
    pub(crate) fn glob(&self, text: &str) -> Result<Vec<String>, Report> {
        let root = self.base.join(pattern::split(within_length(text)?).0);
        let mut found = match self.read.globs.get(text) {
            Some(found) => found.clone(),
            None if !pattern::is_pattern(text, &self.locate(text)) => {
                return self.readable(text).map(|_| vec![text.to_owned()]);
            }
            None if !climbs(Path::new(text)) && self.read.in_folder(&root) => {
                self.find(text, |folder| self.read.in_folder(folder))?
            }
            None => return Err(Report::denied(format_args!("read `{text}`"), "read", text)),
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

    fn find(&self, text: &str, may_list: impl Fn(&Path) -> bool) -> Result<Vec<String>, Report> {
        pattern::find(&self.base, text, &may_list)
            .map_err(|error| Report::fatal("bad-pattern", format!("cannot list `{text}`: {error}")))
    }

    /// An absolute path, or `-` itself.
    pub(crate) fn locate(&self, text: &str) -> PathBuf {
        if text == "-" { text.into() } else { self.base.join(text) }
    }
}

fn within_length(path: &str) -> Result<&str, Report> {
    if path.len() > LONGEST_PATH {
        return Err(Report::fatal("bad-path", format!("a path may be at most {LONGEST_PATH} bytes long")));
    }
    Ok(path)
}
