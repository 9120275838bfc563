use samovar_sdk::{Batch, Fields, Flow, Input, Output, Plan, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

/// Passes on the rows of `main` only once all its other inputs have ended.
///
/// Connect each step to wait for under a name of your choice, as in `{ to: hold, as: customers }`.
/// Those rows are dropped.
///
/// ```yaml
/// type: wait
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {}

pub struct Wait {
    awaited: Vec<usize>,
}

impl Step for Wait {
    type Config = Config;

    fn new(_: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let plan = Plan::transform([], Spread::Single, Fields::carried(setup.fields()));
        let others = setup.inputs.iter().filter(|(port, _)| port != "main");
        let plan = others.fold(plan, |plan, (port, _)| plan.input(port, [], Spread::Single));
        Ok((plan, Self { awaited: (1..setup.inputs.len()).collect() }))
    }
}

impl Transform for Wait {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        if input.port == 0 {
            output.emit(0, Batch { rows: input.batch.rows, columns: Vec::new() });
        }
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.awaited.retain(|&awaited| awaited != port);
        Ok(())
    }

    fn advance(&mut self, _: &mut Output) -> Result<Flow> {
        Ok(if self.awaited.is_empty() { Flow::AnyInput } else { Flow::Inputs(self.awaited.clone()) })
    }
}
