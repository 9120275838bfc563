//! Well-behaved steps that use each part of the plugin contract, for the engine's tests.

mod edges;
mod holding;
mod joining;
mod streaming;

use samovar_sdk::StepType;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Count {
    count: usize,
}

samovar_sdk::pack! {
    "numbers" => StepType::reader::<edges::Numbers>(),
    "odd-only" => StepType::writer::<edges::OddOnly>(),
    "echo" => StepType::transform::<streaming::Echo>(),
    "head" => StepType::transform::<streaming::Head>(),
    "kettle-topn" => StepType::transform::<streaming::Head>(),
    "repeat" => StepType::transform::<streaming::Repeat>(),
    "occurrence" => StepType::transform::<streaming::Occurrence>(),
    "tally" => StepType::transform::<holding::Tally>(),
    "add-tallies" => StepType::transform::<holding::AddTallies>().internal(),
    "table-size" => StepType::transform::<joining::TableSize>(),
}
