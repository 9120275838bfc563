//! A module for each command, and what those that take a pipeline share.

pub mod check;
pub mod plugin;
pub mod preview;
pub mod run;
pub mod serve;
pub mod steps;

use std::num::NonZero;
use std::path::PathBuf;

use samovar_engine::{Goal, Options, Plan};
use samovar_model::{Bytes, Pipeline, Problem, Severity};
use samovar_sandbox::Registry;
use tokio::signal::unix::{SignalKind, signal};

use crate::console::Console;
use crate::exit::Exit;
use crate::plugins::PluginArgs;
use crate::source::{Source, read_connections};

#[derive(clap::Args)]
pub struct PipelineArgs {
    /// The pipeline, as YAML or JSON
    file: PathBuf,
    /// Set a parameter
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    #[command(flatten)]
    plugins: PluginArgs,
    /// Named connections [default: connections.yaml beside the pipeline]
    #[arg(long, value_name = "FILE", env = "SAMOVAR_CONNECTIONS")]
    connections: Option<PathBuf>,
    /// The zone for "now" and for converting times, such as Europe/Paris [default: the machine's]
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    timezone: Option<String>,
    /// What steps that hold rows may use together, before they spill to disk
    #[arg(long, value_name = "SIZE", default_value_t = Bytes(Options::DEFAULT_MEMORY))]
    memory: Bytes,
    /// The most copies of a step [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// About how many bytes travel together. It changes no result
    #[arg(long, value_name = "BYTES", hide = true)]
    batch_size: Option<NonZero<u32>>,
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn zone(name: &str) -> Result<String, samovar_rows::BadValue> {
    samovar_rows::Zone::new(name).map(|_| name.to_owned())
}

/// Its IANA name, or where it has none its present offset.
fn machine_zone() -> String {
    let now = jiff::ZonedDateTime::now();
    now.time_zone().iana_name().map_or_else(|| now.strftime("%:z").to_string(), str::to_owned)
}

impl PipelineArgs {
    /// Reads and plans the pipeline, and shows its problems.
    async fn plan(self, mut registry: Registry, console: &Console, goal: &Goal) -> Result<Plan, Exit> {
        let source = Source::read(&self.file)?;
        self.plugins.add_to(&mut registry, Some(&source.folder), &console.log()).await?;
        let defaults = Options::new(source.folder.clone(), console.log());
        let options = Options {
            variables: self.variables,
            connections: read_connections(self.connections, &source.folder)?.into(),
            timezone: self.timezone.unwrap_or_else(machine_zone),
            memory: self.memory.0,
            threads: self.threads.map_or(defaults.threads, usize::from),
            batch_bytes: self.batch_size.map_or(defaults.batch_bytes, |bytes| bytes.get() as usize),
            ..defaults
        };
        let mut problems = Vec::new();
        let pipeline = Pipeline::read(&source.document, &mut problems);
        let mut plan = None;
        if let Some(pipeline) = &pipeline {
            let planned = Plan::make(pipeline, &registry, &options, goal).await;
            problems.extend(planned.problems);
            plan = planned.plan.filter(|_| !problems.iter().any(Problem::is_error));
        }
        source.report(pipeline.as_ref(), &problems);
        let is_mistaken = problems.iter().any(|problem| problem.severity == Severity::Mistake);
        plan.ok_or(if is_mistaken { Exit::BadInput } else { Exit::Failed })
    }
}

/// Completes on Ctrl-C or a request to terminate, from now on.
fn interrupted() -> Result<impl Future<Output = ()>, Exit> {
    let listen = |kind| signal(kind).map_err(|error| Exit::Failed.because(error));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
