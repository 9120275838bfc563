//! A module for each command, and what those that take a pipeline share.

pub mod check;
pub mod import;
pub mod pan;
pub mod plugin;
pub mod preview;
pub mod run;
pub mod serve;
pub mod steps;
pub mod test;

use std::num::NonZero;
use std::path::PathBuf;

use samovar_engine::{Goal, Options, Plan};
use samovar_kettle::{REPOSITORY, Settings, is_importable};
use samovar_model::{Bytes, Pipeline, Problem, Severity};
use samovar_sandbox::Registry;
use tokio::signal::unix::{SignalKind, signal};

use crate::console::Console;
use crate::exit::Exit;
use crate::imported::{self, Translation};
use crate::plugins::PluginArgs;
use crate::source::{Source, folder_of, read_connections};

#[derive(clap::Args)]
pub struct PipelineArgs {
    /// The pipeline: YAML, JSON, or Kettle's .ktr or Hop's .hpl
    file: PathBuf,
    #[command(flatten)]
    variables: VariableArgs,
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

#[derive(clap::Args)]
pub struct VariableArgs {
    /// Set a parameter
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// The folder in which a Kettle file's references by repository name resolve
    #[arg(long, value_name = "FOLDER", value_parser = |path: &str| std::path::absolute(path))]
    repository: Option<PathBuf>,
}

impl VariableArgs {
    fn values(self) -> Vec<(String, String)> {
        let repository = self.repository.map(|folder| (REPOSITORY.to_owned(), folder.display().to_string()));
        self.variables.into_iter().chain(repository).collect()
    }
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn zone(name: &str) -> Result<String, samovar_rows::BadValue> {
    samovar_rows::Zone::new(name).map(|_| name.to_owned())
}

/// Its IANA name, or where it has none its present offset.
pub fn machine_zone() -> String {
    let now = jiff::ZonedDateTime::now();
    now.time_zone().iana_name().map_or_else(|| now.strftime("%:z").to_string(), str::to_owned)
}

impl PipelineArgs {
    /// Reads and plans the pipeline, and shows its problems.
    async fn plan(self, mut registry: Registry, console: &Console, goal: &Goal) -> Result<Plan, Exit> {
        let folder = folder_of(&self.file)?;
        self.plugins.add_to(&mut registry, Some(&folder), &console.log()).await?;
        let defaults = Options::new(folder.clone(), console.log());
        let mut options = Options {
            variables: self.variables.values(),
            load: Some(imported::loader(&registry)),
            connections: read_connections(self.connections, &folder)?.into(),
            timezone: self.timezone.unwrap_or_else(machine_zone),
            memory: self.memory.0,
            threads: self.threads.map_or(defaults.threads, usize::from),
            batch_bytes: self.batch_size.map_or(defaults.batch_bytes, |bytes| bytes.get() as usize),
            ..defaults
        };
        if is_importable(&self.file) {
            let focus = if let Goal::Preview { step, .. } = goal { Some(step.clone()) } else { None };
            let settings =
                Settings { variables: std::mem::take(&mut options.variables), focus, ..Settings::default() };
            let translation = Translation::read(&self.file, &settings, &registry)
                .map_err(|error| Exit::BadInput.because(error))?;
            translation.report_findings()?;
            let planned = Plan::make(&translation.pipeline, &registry, &options, goal).await;
            translation.report(&planned.problems);
            return planned.plan.ok_or(exit_for(&planned.problems));
        }
        let source = Source::read(&self.file)?;
        let mut problems = Vec::new();
        let pipeline = Pipeline::read(&source.document, &mut problems);
        let mut plan = None;
        if let Some(pipeline) = &pipeline {
            let planned = Plan::make(pipeline, &registry, &options, goal).await;
            problems.extend(planned.problems);
            plan = planned.plan.filter(|_| !problems.iter().any(Problem::is_error));
        }
        source.report(pipeline.as_ref(), &problems);
        plan.ok_or(exit_for(&problems))
    }
}

fn exit_for(problems: &[Problem]) -> Exit {
    let is_mistaken = problems.iter().any(|problem| problem.severity == Severity::Mistake);
    if is_mistaken { Exit::BadInput } else { Exit::Failed }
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
