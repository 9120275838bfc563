//! A step that says which version of it ran, for tests that swap plugins.

use std::hint::black_box;

use samovar_sdk::host::File;
use samovar_sdk::{
    Field, Fields, Kind, Plan, ReadPath, Result, Row, RowOutput, RowTransform, Setup, Spread, Step, StepType,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Tests make other versions by changing these digits in the component.
static VERSION: &str = "version-0000";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stamp {
    /// Each row waits until this file exists.
    gate: Option<ReadPath>,
    /// Never return.
    #[serde(default)]
    spin: bool,
}

impl Step for Stamp {
    type Config = Self;

    fn new(config: Self, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = Fields::carried(setup.fields()).produce(Field::new("stamp", Kind::String));
        Ok((Plan::transform([], Spread::Single, fields), config))
    }
}

impl RowTransform for Stamp {
    fn row(&mut self, _: Row, output: &mut RowOutput) -> Result<()> {
        while black_box(self.spin) || self.gate.as_ref().is_some_and(|gate| File::open(gate).is_err()) {}
        output.emit(&[black_box(VERSION).into()])
    }
}

samovar_sdk::pack! {
    "stamp" => StepType::transform::<Stamp>(),
}
