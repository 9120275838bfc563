//! The format of `.test.yaml`.

use std::path::Path;

use indexmap::IndexMap;
use samovar_kettle::{Settings, StandIn};
use samovar_model::schema;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Runner;
use crate::exit::Exit;
use crate::source::Source;
use crate::testing::case::{Expected, Given};
use crate::testing::{Tally, compare};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tests {
    /// Relative to this file.
    pipeline: String,
    #[schemars(length(min = 1))]
    tests: Vec<Test>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Test {
    name: String,
    #[serde(default)]
    variables: IndexMap<String, String>,
    /// Rows that stand in for these steps.
    #[serde(default)]
    given: IndexMap<String, Given>,
    /// The rows that leave these steps, or reach these writers.
    expect: IndexMap<String, Expected>,
}

pub fn is_test(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".test.yaml")
}

pub async fn run(path: &Path, runner: &Runner<'_>, tally: &mut Tally) -> Result<(), Exit> {
    let (source, mut problems) = (Source::read(path)?, Vec::new());
    let tests: Option<Tests> = schema::read(&source.document, &mut problems);
    source.report(None, &problems);
    let Tests { pipeline, tests } = tests.filter(|_| problems.is_empty()).ok_or(Exit::BadInput)?;
    for test in tests {
        tally.record(
            &format!("{}: {}", path.display(), test.name),
            verdict(&test, &path.with_file_name(&pipeline), runner).await,
        )?;
    }
    Ok(())
}

async fn verdict(test: &Test, pipeline: &Path, runner: &Runner<'_>) -> Result<(), String> {
    let stand_in = |(step, given): (&String, &Given)| {
        (step.clone(), StandIn::Rows(json!({ "fields": given.fields, "rows": given.rows })))
    };
    let variables = test.variables.clone().into_iter().collect();
    let settings =
        Settings { variables, stand_ins: test.given.iter().map(stand_in).collect(), ..Settings::default() };
    if test.expect.is_empty() {
        return Err("it expects nothing".into());
    }
    for (step, expected) in &test.expect {
        let sample = runner.rows(pipeline, step, settings.clone()).await?;
        compare::rows(expected, &sample).map_err(|difference| format!("at `{step}`: {difference}"))?;
    }
    Ok(())
}
