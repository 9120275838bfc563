use samovar_sdk::{Batch, Fields, Flow, Input, Output, Plan, Result, Setup, Spread, Step, Transform, host};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::amount::Amount;

/// Pauses before each row, as for a service that limits its callers.
///
/// ```yaml
/// type: delay
/// config:
///   milliseconds: 250
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The pause.
    milliseconds: Amount,
}

pub struct Delay {
    milliseconds: Amount,
    batch: Batch,
    row: usize,
    /// When the pause before `row` began, in microseconds.
    since: Option<i64>,
}

impl Step for Delay {
    type Config = Config;

    fn new(Config { milliseconds }: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let plan = Plan::transform(
            milliseconds.reads(setup, "/milliseconds")?,
            Spread::Single,
            Fields::carried(setup.fields()),
        );
        Ok((plan, Self { milliseconds, batch: Batch::default(), row: 0, since: None }))
    }
}

impl Transform for Delay {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        (self.batch, self.row) = (input.batch, 0);
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if self.row == self.batch.rows {
            return Ok(Flow::AnyInput);
        }
        let now = host::now_micros();
        let waited = now.abs_diff(*self.since.get_or_insert(now)) / 1000;
        if let left @ 1.. = self.milliseconds.of(&self.batch, self.row).saturating_sub(waited) {
            return Ok(Flow::Idle(left.try_into().unwrap_or(u32::MAX)));
        }
        output.emit_continuing(0, vec![self.row as u32], Vec::new());
        (self.row, self.since) = (self.row + 1, None);
        Ok(Flow::More)
    }
}
