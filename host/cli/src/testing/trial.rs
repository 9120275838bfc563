//! Runs one case, as a pipeline like any other.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use samovar_engine::{Goal, Options, Plan, RunError, Sample};
use samovar_model::{Connection, Hop, Pipeline, Severity, Step};
use samovar_sandbox::{Level, Log, Registry};
use serde_json::Map;
use walkdir::WalkDir;

use super::case::Case;
use crate::console::Console;

/// How rows are cut into batches and shared among copies, which must change no result.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub batch_bytes: usize,
    pub threads: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { batch_bytes: Options::DEFAULT_BATCH_BYTES, threads: 1 }
    }
}

pub enum Trial {
    Succeeded {
        /// Each output, and last the rejects.
        outputs: Vec<Sample>,
        files: BTreeMap<String, Vec<u8>>,
    },
    /// With an error that the step or the host meant to give.
    Refused(String),
    /// The plugin trapped, passed a limit or broke its contract.
    Crashed(String),
}

pub struct Bench<'a> {
    pub registry: &'a Registry,
    pub variables: Vec<(String, String)>,
}

impl Bench<'_> {
    pub async fn run(&self, case: &Case, pace: Pace) -> Trial {
        self.try_run(case, pace)
            .await
            .unwrap_or_else(|error| Trial::Crashed(format!("the case's files: {error}")))
    }

    async fn try_run(&self, case: &Case, Pace { batch_bytes, threads }: Pace) -> io::Result<Trial> {
        let folder = tempfile::tempdir()?;
        for (name, text) in &case.files {
            if !Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
                return Err(io::Error::other(format!("`{name}` is outside the case's folder")));
            }
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, text)?;
        }
        // A panic's message reaches the host as a log line, and nothing else is of interest.
        let console = Console::new(true).log();
        let log: Log = Arc::new(move |level, step, message| {
            if level == Level::Error {
                console(level, step, message)
            }
        });
        let variables = self.variables.clone();
        let options =
            Options { batch_bytes, threads, variables, ..Options::new(folder.path().to_owned(), log) };
        let goal = Goal::Observe(vec![case.step_type.clone()]);
        let planned = Plan::make(&pipeline(case), self.registry, &options, &goal).await;
        let Some(plan) = planned.plan else {
            let errors = planned.problems.iter().filter(|problem| problem.is_error());
            let message = errors.clone().map(ToString::to_string).collect::<Vec<_>>().join("\n");
            let crashed = errors.clone().any(|problem| problem.severity == Severity::Crash);
            return Ok(if crashed { Trial::Crashed(message) } else { Trial::Refused(message) });
        };
        Ok(match plan.observe(std::future::pending()).await {
            Ok(outputs) => Trial::Succeeded { outputs, files: files_in(folder.path())? },
            Err(
                error @ (RunError::Step { fault: Some(_), .. }
                | RunError::Commit(_)
                | RunError::TooManyRows(_)),
            ) => Trial::Refused(error.to_string()),
            Err(error) => Trial::Crashed(error.to_string()),
        })
    }
}

/// The step, fed by `generate`, with its rejects set aside.
fn pipeline(case: &Case) -> Pipeline {
    let step = |name: &str, step_type: &str, config, hop: Option<Hop>| Step {
        name: name.to_owned(),
        step_type: step_type.to_owned(),
        config,
        connections: hop.map(Connection::Ports).into_iter().collect(),
        ..Step::default()
    };
    let sources = case.given().map(|(port, given)| {
        // The rows are data, not text to expand variables in.
        let literal = |row: &Vec<Option<String>>| {
            row.iter().map(|value| Some(value.as_ref()?.replace("${", "$${"))).collect()
        };
        let rows: Vec<Vec<_>> = given.rows.iter().map(literal).collect();
        let config = Map::from_iter([
            ("fields".into(), serde_json::json!(given.fields)),
            ("rows".into(), serde_json::json!(rows)),
        ]);
        let hop = Hop { to: case.step_type.clone(), from: None, input: Some(port.to_owned()) };
        step(&format!("input {port}"), "generate", config, Some(hop))
    });
    let rejects = Hop { to: "its rejects".into(), from: Some("error".into()), input: None };
    let sink = step(&rejects.to, "discard", Map::new(), None);
    let tested = Step {
        grants: case.grants.clone(),
        ..step(&case.step_type, &case.step_type, case.config.clone(), Some(rejects))
    };
    Pipeline { steps: sources.chain([tested, sink]).collect(), ..Pipeline::default() }
}

fn files_in(folder: &Path) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).display().to_string();
    files.map(|entry| Ok((name(entry.path()), fs::read(entry.path())?))).collect()
}
