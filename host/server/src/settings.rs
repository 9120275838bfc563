use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use samovar_sandbox::Endpoint;

/// What whoever runs the server decides. Nothing here can be changed through the API.
pub struct Settings {
    pub data: PathBuf,
    /// The file whose key encrypts secrets. By default, `key` in the data folder.
    pub key: Option<PathBuf>,
    pub listen: SocketAddr,
    /// The PEM files of a certificate chain and its private key.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Becomes the token called `admin`.
    pub admin_token: Option<String>,
    /// The zone of runs and schedules that name none.
    pub timezone: String,
    /// The most runs at once.
    pub concurrency: usize,
    /// The most runs that may wait.
    pub queue: usize,
    /// The bytes that all running runs may share before they spill.
    pub memory: u64,
    /// Requests a second for each token.
    pub rate: u32,
    /// The most bytes in an uploaded file or archive.
    pub upload: u64,
    pub keep_runs: Duration,
    pub most_runs: usize,
    pub keep_audit: Duration,
    /// How long runs may go on after a request to stop.
    pub grace: Duration,
    pub folders: Vec<Allowance<PathBuf>>,
    pub hosts: Vec<Allowance<Endpoint>>,
}

/// Something added to one project's ceiling, written as `PROJECT=WHAT`.
#[derive(Clone)]
pub struct Allowance<T> {
    pub(crate) project: String,
    pub(crate) allowed: T,
}

impl<T: FromStr<Err: ToString>> FromStr for Allowance<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (project, allowed) = text.split_once('=').ok_or("put a project first, as in `default=...`")?;
        let allowed = allowed.parse().map_err(|error: T::Err| error.to_string())?;
        Ok(Self { project: project.to_owned(), allowed })
    }
}

impl<T: Clone> Allowance<T> {
    pub(crate) fn of(all: &[Self], project: &str) -> impl Iterator<Item = T> {
        all.iter().filter(move |each| each.project == project).map(|each| each.allowed.clone())
    }
}
