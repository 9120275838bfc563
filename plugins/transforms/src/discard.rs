use samovar_sdk::{Batch, Output, Plan, Result, Setup, Step, Writer};
use schemars::JsonSchema;
use serde::Deserialize;

/// Drops every row, on purpose.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {}

pub struct Discard;

impl Step for Discard {
    type Config = Config;

    fn new(_: Config, _: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::writer([]), Discard))
    }
}

impl Writer for Discard {
    fn write(&mut self, _: Batch, _: &mut Output) -> Result<()> {
        Ok(())
    }
}
