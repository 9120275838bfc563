//! `samovar remote`: commands that drive a server.

mod client;
mod follow;

use std::fs;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use hyper::{Method, StatusCode};
use samovar_model::Time;
use serde_json::{Map, Value, json};
use url::Url;
use walkdir::WalkDir;

use self::client::{Client, accept, with_header};
use self::follow::follow;
use crate::commands::variable;
use crate::console::{note, printable};
use crate::exit::{Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// The server's address. Its token comes from SAMOVAR_TOKEN
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "SAMOVAR_SERVER",
        default_value = "http://127.0.0.1:8080"
    )]
    server: Url,
    #[arg(long, global = true, value_name = "NAME", env = "SAMOVAR_PROJECT", default_value = "default")]
    project: String,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Upload a plugin, or a new version of one
    Upload {
        name: String,
        #[arg(value_name = "WASM")]
        file: PathBuf,
    },
    /// Add or replace the pipelines, connections, schedules and files that a folder holds
    Push {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Write a project into a folder as plain files, without its secrets
    Pull {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Write into a folder that is not empty, replacing files of the same names
        #[arg(long)]
        overwrite: bool,
    },
    /// Start a run, print its id, and follow it to its end
    Run(RunArgs),
    /// Follow a run to its end
    Follow { id: String },
    /// Cancel a run, and wait for it to stop
    Cancel { id: String },
    /// Write a backup of all the server's data but its key
    Backup { file: PathBuf },
}

#[derive(clap::Args)]
struct RunArgs {
    pipeline: String,
    /// Set a parameter
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// The time that each attempt may take
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// How many more attempts may follow one that fails
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// An idempotency key: a repeat with the same key gets the same run
    #[arg(long)]
    key: Option<String>,
    /// Do not follow the run
    #[arg(long)]
    detach: bool,
}

pub async fn execute(Args { server, project, command }: Args) -> Result<(), Exit> {
    let client = &Client::new(server)?;
    match command {
        Command::Upload { name, file } => {
            let wasm = fs::read(&file).map_err(unusable(&file))?;
            let plugin = client.json(client.request(Method::PUT, &["plugins", &name], wasm)).await?;
            print(printable(&format!("{name} is at {}", plugin["digest"].as_str().unwrap_or_default())))
        }
        Command::Push { folder } => push(client, &project, &folder).await,
        Command::Pull { folder, overwrite } => pull(client, &project, &folder, overwrite).await,
        Command::Run(args) => run(client, &project, args).await,
        Command::Follow { id } => follow(client, &id).await,
        Command::Cancel { id } => {
            let mut request = client.request(Method::POST, &["runs", &id, "cancel"], "");
            request.url.set_query(Some("wait=true"));
            print(printable(client.json(request).await?["status"].as_str().unwrap_or_default()))
        }
        Command::Backup { file } => {
            // Renamed once it is whole, so that a failure leaves the last backup as it was.
            let folder = std::path::absolute(&file).map_err(unusable(&file))?.with_file_name("");
            let mut partial = tempfile::NamedTempFile::new_in(folder).map_err(unusable(&file))?;
            client.download(&["backup"], &mut partial).await?;
            let keep = partial.as_file().sync_all().and_then(|()| Ok(partial.persist(&file)?));
            keep.map(drop).map_err(unusable(&file))
        }
    }
}

fn unusable(path: &Path) -> impl FnOnce(io::Error) -> Exit {
    move |error| Exit::BadInput.because(format_args!("{}: {error}", path.display()))
}

async fn push(client: &Client, project: &str, folder: &Path) -> Result<(), Exit> {
    let archive = pack(folder).map_err(unusable(folder))?;
    let created = client.fetch(client.request(Method::PUT, &["projects", project], "")).await;
    let created = created.map_err(|error| Exit::Failed.because(error))?;
    if created.status() != StatusCode::PRECONDITION_REQUIRED {
        drop(accept(created).await?);
    }
    let imported =
        client.json(client.request(Method::PUT, &["projects", project, "archive"], archive)).await?;
    let count = |kind| format!("{kind}: {}", imported[kind].as_array().map_or(0, Vec::len));
    print(["pipelines", "connections", "schedules", "files"].map(count).join(", "))
}

fn pack(folder: &Path) -> io::Result<Vec<u8>> {
    let plugins = folder.join("plugins");
    if plugins.is_dir() {
        note("the plugins folder is left out; send each plugin with `samovar remote upload`");
    }
    folder.read_dir()?;
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut archive = tar::Builder::new(Vec::new());
    archive.sparse(false);
    for entry in entries.filter_entry(|entry| !is_hidden(entry) && entry.path() != plugins) {
        let path = entry?.into_path();
        archive.append_path_with_name(&path, path.strip_prefix(folder).unwrap_or(&path))?;
    }
    archive.into_inner()
}

async fn pull(client: &Client, project: &str, folder: &Path, overwrite: bool) -> Result<(), Exit> {
    if !overwrite && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let folder = folder.display();
        return Err(
            Exit::BadInput.because(format_args!("{folder} is not empty; to write there, add --overwrite"))
        );
    }
    let mut archive = tempfile::tempfile().map_err(unusable(&std::env::temp_dir()))?;
    client.download(&["projects", project, "archive"], &mut archive).await?;
    archive.rewind().map_err(unusable(folder))?;
    let mut archive = tar::Archive::new(archive);
    archive.set_preserve_mtime(false);
    archive.unpack(folder).map_err(unusable(folder))
}

async fn run(client: &Client, project: &str, args: RunArgs) -> Result<(), Exit> {
    let vars: Map<_, _> =
        args.variables.into_iter().map(|(name, value)| (name, Value::from(value))).collect();
    let body = json!({"vars": vars, "timeout": args.timeout, "retries": args.retries}).to_string();
    let mut request =
        client.request(Method::POST, &["projects", project, "pipelines", &args.pipeline, "runs"], body);
    if let Some(key) = &args.key {
        request = with_header(request, "idempotency-key", key)?;
    }
    let run = client.json(request).await?;
    let id = run["id"].as_str().unwrap_or_default();
    print(printable(id))?;
    if args.detach { Ok(()) } else { follow(client, id).await }
}
