//! Pipelines' unit tests: rows given at some steps, and expected at others.

pub mod hop;
pub mod native;

use std::path::Path;

use samovar_engine::{Goal, Options, Plan, Sample};
use samovar_kettle::{Settings, StandIn, is_importable};
use samovar_model::{Pipeline, Step};
use samovar_sandbox::Registry;
use serde_json::Value;

use crate::console::Console;
use crate::imported::{Translation, loader, read_native};

pub struct Runner<'a> {
    pub registry: &'a Registry,
    /// They come before a test's own.
    pub variables: Vec<(String, String)>,
}

impl Runner<'_> {
    /// The rows of a step. As in a preview, nothing is written.
    async fn rows(&self, path: &Path, step: &str, mut settings: Settings) -> Result<Sample, String> {
        settings.variables.extend(self.variables.iter().cloned());
        settings.focus = Some(step.to_owned());
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        let mut options = Options::new(path.parent().unwrap_or(&path).to_owned(), Console::new(true).log());
        options.load = Some(loader(self.registry));
        let pipeline = if is_importable(&path) {
            let translation = Translation::read(&path, &settings, self.registry)?;
            translation.verdict()?;
            translation.pipeline
        } else {
            options.variables = settings.variables;
            with_rows(read_native(&path)?, &settings.stand_ins)
        };
        if let Some((name, _)) =
            settings.stand_ins.iter().find(|(name, _)| pipeline.steps.iter().all(|step| step.name != *name))
        {
            return Err(format!("the pipeline has no step `{name}`"));
        }
        let planned = Plan::make(
            &pipeline,
            self.registry,
            &options,
            &Goal::Preview { step: step.to_owned(), port: None },
        )
        .await;
        let errors =
            planned.problems.iter().filter(|problem| problem.is_error()).map(|problem| {
                match problem.at.step_index() {
                    Some(index) => format!("step `{}`: {problem}", pipeline.steps[index].name),
                    None => problem.to_string(),
                }
            });
        let plan = planned.plan.ok_or_else(|| errors.collect::<Vec<_>>().join("\n"))?;
        plan.preview(usize::MAX, std::future::pending()).await.map_err(|error| error.to_string())
    }
}

/// Puts a `generate` in the place of each step whose rows are given.
fn with_rows(mut pipeline: Pipeline, stand_ins: &[(String, StandIn)]) -> Pipeline {
    for (name, stand_in) in stand_ins {
        // The rows are data, not text to expand variables in.
        let StandIn::Rows(rows) = stand_in else { continue };
        let Ok(Value::Object(config)) = rows.to_string().replace("${", "$${").parse() else { continue };
        for step in &mut pipeline.steps {
            step.connections.retain(|connection| connection.hop().to != *name);
            if step.name == *name {
                step.connections
                    .retain(|connection| connection.hop().from.is_none_or(|output| output == "main"));
                let Step { name, connections, send, .. } = std::mem::take(step);
                *step = Step {
                    name,
                    connections,
                    send,
                    step_type: "generate".into(),
                    config: config.clone(),
                    ..Step::default()
                };
            }
        }
    }
    pipeline
}
