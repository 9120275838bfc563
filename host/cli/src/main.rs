//! The `samovar` command.

mod allocator;
mod commands;
mod console;
mod exit;
mod imported;
mod migration;
mod plugins;
mod reference;
mod remote;
mod scaffold;
mod source;
mod table;
mod testing;
mod unit_tests;

use clap::{Parser, Subcommand};
use samovar_sandbox::{BuiltIn, Registry, Sandbox};

use crate::commands::{check, import, pan, plugin, preview, run, serve, steps, test};
use crate::exit::Exit;

const BUILT_INS: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

/// Runs data pipelines whose steps are sandboxed WebAssembly components.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a pipeline. Its files are written whole, or not at all
    Run(run::Args),
    /// Report every fault that can be found without running; for a folder, which Kettle and Hop files are ready
    Check(check::Args),
    /// Show a step's rows, running only the steps upstream of it and writing nothing
    Preview(preview::Args),
    /// Run pipelines' unit tests, or a Hop project's. Nothing is written
    Test(test::Args),
    /// Print a Kettle or Hop file as a native pipeline
    Import(import::Args),
    /// Run a Kettle file, with the flags and exit codes of Kettle's pan.sh
    #[command(disable_help_flag = true)]
    Pan(pan::Args),
    /// List the step types, or show one's reference
    Steps(steps::Args),
    /// Write, build, test and inspect plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Serve the API. SAMOVAR_ADMIN_TOKEN sets the token called `admin`
    Serve(serve::Args),
    /// Make a new data folder for `serve` from a backup
    Restore(serve::RestoreArgs),
    /// Drive a server: upload plugins, push projects, start and follow runs
    Remote(remote::Args),
    #[command(name = samovar_sandbox::COMPILE_COMMAND, hide = true)]
    Compile,
}

#[tokio::main]
async fn main() {
    let outcome = execute(pan::Args::of_link().map_or_else(|| Cli::parse().command, Command::Pan)).await;
    // Not by returning, which would wait for a thread that may be blocked on standard input.
    std::process::exit(outcome.map_or_else(|exit| exit as i32, |()| 0));
}

async fn execute(command: Command) -> Result<(), Exit> {
    let registry =
        || Ok(Registry::new(Sandbox::new().map_err(|error| Exit::Failed.because(error))?, BUILT_INS));
    match command {
        Command::Run(args) => run::execute(args, registry()?).await,
        Command::Check(args) => check::execute(args, registry()?).await,
        Command::Preview(args) => preview::execute(args, registry()?).await,
        Command::Test(args) => test::execute(args, registry()?).await,
        Command::Import(args) => import::execute(args, registry()?).await,
        Command::Pan(args) => pan::execute(args, registry()?).await,
        Command::Steps(args) => steps::execute(args, registry()?).await,
        Command::Plugin(command) => plugin::execute(command, registry()?).await,
        Command::Serve(args) => serve::execute(args, registry()?).await,
        Command::Restore(args) => serve::restore(args),
        Command::Remote(args) => remote::execute(args).await,
        Command::Compile => {
            samovar_sandbox::compile_standard_input().map_err(console::note).map_err(|()| Exit::Failed)
        }
    }
}
