//! A pipeline together with all that it takes from its project, fixed at one moment.

use std::collections::BTreeMap;

use samovar_engine::{Goal, Options, Plan, Planned, StepFields};
use samovar_model::{PluginFile, Pointer, Problem};
use samovar_sandbox::{Ceiling, Log, Registry, Service};

use super::RunRequest;
use crate::Allowance;
use crate::app::App;
use crate::error::{Finding, Result};
use crate::resources::pipelines::Parsed;
use crate::resources::{connections, projects};

pub struct Work {
    parsed: Parsed,
    registry: Registry,
    pub options: Options,
}

pub struct Prepared {
    /// None if any problem is an error.
    pub plan: Option<Plan>,
    pub problems: Vec<Finding>,
    pub fields: Vec<StepFields>,
}

impl Work {
    pub fn new(
        app: &App,
        project: &str,
        parsed: Parsed,
        vars: BTreeMap<String, String>,
        log: Log,
    ) -> Result<Self> {
        let settings = &app.settings;
        let mut variables = projects::find(app, project)?.value.variables;
        variables.retain(|name, _| parsed.pipeline.uses_variable(name));
        variables.extend(vars);

        // Nothing in the pipeline or the request has a say in the ceiling.
        let (folder, connections) = (app.folder.project(project), connections::unsealed(app, project)?);
        let named = connections.values().flat_map(Service::endpoint_of);
        let ceiling = Ceiling::Within {
            folders: Allowance::of(&settings.folders, project).chain([folder.clone()]).collect(),
            hosts: Allowance::of(&settings.hosts, project).chain(named).collect(),
        };
        let share = settings.memory / settings.concurrency as u64;
        let options = Options {
            variables: variables.into_iter().collect(),
            connections: connections.into(),
            timezone: settings.timezone.clone(),
            // In whole MiB, as the budget is counted, so that equal shares always fit.
            memory: (share >> 20).max(1) << 20,
            ceiling,
            ..Options::new(folder, log)
        };
        Ok(Self { parsed, registry: app.plugins.registry(), options })
    }

    pub(super) fn with(mut self, request: &RunRequest) -> Self {
        let options = &mut self.options;
        options.memory = request.memory.map_or(options.memory, |memory| memory.0);
        if let Some(timezone) = &request.timezone {
            options.timezone.clone_from(timezone);
        }
        self
    }

    /// The digest of each uploaded plugin that the pipeline uses.
    pub(super) fn plugins(&self) -> BTreeMap<String, String> {
        let steps = &self.parsed.pipeline.steps;
        let added = self.registry.added().iter();
        let used =
            added.filter(|(_, plugin)| steps.iter().any(|step| plugin.step_type(&step.step_type).is_some()));
        used.map(|(name, plugin)| (name.clone(), plugin.digest().to_owned())).collect()
    }

    pub async fn plan(&self, goal: &Goal) -> Prepared {
        let Parsed { document, pipeline } = &self.parsed;
        let Planned { plan, problems, fields } = match self.unpinned_plugin() {
            Some(problem) => Planned { plan: None, problems: vec![problem], fields: Vec::new() },
            None => Plan::make(pipeline, &self.registry, &self.options, goal).await,
        };
        Prepared { plan, problems: Finding::all(problems, document, Some(pipeline)), fields }
    }

    /// Operators and runs can replace a project's files, and must not thereby choose its code.
    fn unpinned_plugin(&self) -> Option<Problem> {
        let mut listed = self.parsed.pipeline.plugins.iter();
        let index = listed.position(|file| !matches!(file, PluginFile::Pinned { sha256: Some(_), .. }))?;
        let message = "on a server, give this plugin's `sha256`, or upload it and take it off this list";
        Some(Problem::mistake(&Pointer::default().child("plugins").child(index), message))
    }
}
