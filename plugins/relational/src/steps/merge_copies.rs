//! The second stage of a step whose copies each emit numbered rows in order.

use samovar_sdk::{Field, Fields, Flow, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::numbered_fields;
use crate::key::Keys;
use crate::spill::Merger;

/// The plan of a first stage that emits `fields` and a row number, in the order of `keys`.
pub fn plan(reads: Vec<usize>, spread: Spread, fields: &[Field], keys: &Keys) -> Plan {
    let plan = Plan::transform(reads, spread, Fields::produced(numbered_fields(fields)));
    plan.blocks().then("merge-copies", &Config { keys: keys.clone() })
}

/// Merges what the copies of a step emit.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    #[schemars(with = "Vec<()>")]
    keys: Keys,
}

pub struct MergeCopies {
    merger: Merger,
    batch_bytes: usize,
}

impl Step for MergeCopies {
    type Config = Config;
    const INPUTS: &[Port] = &[];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let numbered = setup.fields_at("0");
        let plan = Plan::default().output("main", Fields::produced(numbered[..numbered.len() - 1].to_vec()));
        let plan = setup
            .inputs
            .iter()
            .fold(plan, |plan, (port, _)| plan.input(port, 0..numbered.len(), Spread::Single));
        let batch_bytes = setup.context.batch_bytes;
        let merger = Merger::new(numbered, &config.keys, setup.inputs.len(), 2 * batch_bytes);
        Ok((plan.holds_rows(), Self { merger, batch_bytes }))
    }
}

impl Transform for MergeCopies {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        self.merger.feed(Some(input.batch));
        Ok(())
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.merger.feed(None);
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        Ok(self.merger.emit(self.batch_bytes, output))
    }
}
