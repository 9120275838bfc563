//! `plugin test`: an author's cases, and the conformance checks that are derived from them.

pub mod case;
pub mod compare;
mod conformance;
mod trial;

use std::path::Path;

use samovar_model::schema;
use samovar_sandbox::{Plugin, Registry};

use self::case::Cases;
use self::trial::{Bench, Pace};
use crate::console::printable;
use crate::exit::{Exit, print};
use crate::source::Source;

#[derive(Default)]
pub struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    pub fn finish(self) -> Result<(), Exit> {
        print(format_args!("\n{} passed, {} failed", self.passed, self.failed))?;
        if self.failed == 0 { Ok(()) } else { Err(Exit::Failed) }
    }

    pub fn record(&mut self, name: &str, verdict: Result<(), String>) -> Result<(), Exit> {
        *(if verdict.is_ok() { &mut self.passed } else { &mut self.failed }) += 1;
        print(printable(&match verdict {
            Ok(()) => format!("ok      {name}"),
            Err(reason) => format!("FAILED  {name}\n        {}", reason.replace('\n', "\n        ")),
        }))
    }
}

/// Runs a file of cases. Each step type of `plugin` must have one that succeeds.
pub async fn test(
    path: &Path,
    registry: &Registry,
    plugin: Option<&Plugin>,
    variables: Vec<(String, String)>,
) -> Result<(), Exit> {
    let source = Source::read(path)?;
    let mut problems = Vec::new();
    let cases: Option<Cases> = schema::read(&source.document, &mut problems);
    source.report(None, &problems);
    let cases = cases.filter(|_| problems.is_empty()).ok_or(Exit::BadInput)?.cases;

    let (bench, mut tally) = (Bench { registry, variables }, Tally::default());
    let mut models = Vec::new();
    for case in &cases {
        let verdict = compare::verdict(case, &bench.run(case, Pace::default()).await);
        if verdict.is_ok() && case.error.is_none() {
            models.push(case);
        }
        tally.record(&format!("{}: {}", case.step_type, case.name), verdict)?;
    }

    let mut step_types: Vec<_> =
        plugin.into_iter().flat_map(Plugin::public_step_types).map(|step| &step.name).collect();
    for case in &cases {
        if !step_types.contains(&&case.step_type) {
            step_types.push(&case.step_type);
        }
    }
    for step_type in step_types {
        let models: Vec<_> = models.iter().copied().filter(|case| case.step_type == *step_type).collect();
        if models.is_empty() {
            let reason = "it needs a case that passes and expects no error, from which to derive the checks";
            tally.record(&format!("{step_type} conforms"), Err(reason.into()))?;
        }
        for (check, verdict) in conformance::check(&bench, &models).await {
            tally.record(&format!("{step_type} conforms: {check}"), verdict)?;
        }
    }
    tally.finish()
}
