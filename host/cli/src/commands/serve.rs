use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;

use samovar_model::{Bytes, Time};
use samovar_sandbox::{Endpoint, Registry};
use samovar_server::{Allowance, Server, Settings};

use super::{interrupted, machine_zone, zone};
use crate::console::{Console, note};
use crate::exit::{Exit, print};

#[derive(clap::Args)]
struct Data {
    /// The folder that holds the server's catalog, plugins, files and logs
    #[arg(long, value_name = "DIR", env = "SAMOVAR_DATA", default_value = ".samovar")]
    data: PathBuf,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", env = "SAMOVAR_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Serve HTTPS with this certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The key that encrypts secrets, made if it is missing [default: `key` in the data folder]
    #[arg(long, value_name = "FILE", env = "SAMOVAR_KEY_FILE")]
    key_file: Option<PathBuf>,
    /// Let a project's steps be granted files in another folder
    #[arg(long, value_name = "PROJECT=DIR")]
    allow_folder: Vec<Allowance<PathBuf>>,
    /// Let a project's steps be granted a host that none of its connections names
    #[arg(long, value_name = "PROJECT=HOST:PORT")]
    allow_host: Vec<Allowance<Endpoint>>,
    /// The zone of runs and schedules that name none [default: the machine's]
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    timezone: Option<String>,
    /// The most runs at once
    #[arg(long, value_name = "N", default_value = "8")]
    concurrency: NonZero<u16>,
    /// The most runs that may wait for their turn
    #[arg(long, value_name = "N", default_value_t = 1000)]
    queue: u32,
    /// What all running runs may hold together, before they spill to disk
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = budget)]
    memory: Bytes,
    /// The requests that a token may make each second
    #[arg(long, value_name = "N", default_value = "2000")]
    rate: NonZero<u32>,
    /// The largest file, archive or plugin that may be uploaded
    #[arg(long, value_name = "SIZE", default_value = "4GiB")]
    max_upload: Bytes,
    /// How long runs and their logs are kept
    #[arg(long, value_name = "TIME", default_value = "30days")]
    keep_runs: Time,
    /// The most runs that are kept
    #[arg(long, value_name = "N", default_value = "100000")]
    max_runs: NonZero<usize>,
    /// How long the audit log is kept
    #[arg(long, value_name = "TIME", default_value = "1year")]
    keep_audit: Time,
    /// How long runs may go on after a signal to stop
    #[arg(long, value_name = "TIME", default_value = "25s")]
    grace: Time,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut found| found.next());
    found.ok_or("expected an address and a port, such as 127.0.0.1:8080")
}

fn budget(text: &str) -> Result<Bytes, String> {
    Some(text.parse()?).filter(|bytes| *bytes >= Bytes(1 << 20)).ok_or("expected at least 1MiB".into())
}

pub async fn execute(args: Args, registry: Registry) -> Result<(), Exit> {
    crate::allocator::return_memory_promptly();
    let settings = Settings {
        data: args.data.data,
        key: args.key_file,
        listen: args.listen,
        tls: args.tls_cert.zip(args.tls_key),
        admin_token: std::env::var("SAMOVAR_ADMIN_TOKEN").ok(),
        timezone: args.timezone.unwrap_or_else(machine_zone),
        concurrency: args.concurrency.get().into(),
        queue: args.queue as usize,
        memory: args.memory.0,
        rate: args.rate.get(),
        upload: args.max_upload.0,
        keep_runs: args.keep_runs.0,
        most_runs: args.max_runs.get(),
        keep_audit: args.keep_audit.0,
        grace: args.grace.0,
        folders: args.allow_folder,
        hosts: args.allow_host,
    };
    let scheme = if settings.tls.is_some() { "https" } else { "http" };
    if settings.tls.is_none() && !args.listen.ip().is_loopback() {
        note(
            "warning: tokens will cross the network in the clear; give --tls-cert and --tls-key, or use a proxy",
        );
    }
    let server = Server::open(settings, registry, Console::new(false).log()).await;
    let server = server.map_err(|error| Exit::BadInput.because(error))?;
    let (stop, failed) = (interrupted()?, |error| Exit::Failed.because(error));
    if let Some(token) = server.first_token() {
        print(format_args!("The admin token, which will not be shown again: {token}"))?;
    }
    note(format_args!("listening on {scheme}://{}", server.address().map_err(failed)?));
    server.serve(stop).await.map_err(failed)
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// What `samovar remote backup` wrote
    #[arg(value_name = "FILE")]
    backup: PathBuf,
    #[command(flatten)]
    data: Data,
}

pub fn restore(RestoreArgs { backup, data: Data { data } }: RestoreArgs) -> Result<(), Exit> {
    samovar_server::restore(&backup, &data).map_err(|error| Exit::BadInput.because(error))?;
    let key = data.join("key");
    print(format_args!(
        "Restored. A backup has no key: put the server's at {}, or give --key-file.",
        key.display()
    ))
}
