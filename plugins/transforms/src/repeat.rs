use samovar_sdk::{Batch, Fields, Output, Plan, Result, Setup, Spread, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::amount::Amount;
use crate::expander::{Cursor, Expansion};
use crate::naming;

/// Emits each row a number of times.
///
/// ```yaml
/// type: repeat-rows
/// config:
///   times: { field: quantity }
///   number: label_no
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    /// How many times. 0 drops the row.
    times: Amount,
    /// A field to add, which numbers each row's copies from 1.
    #[schemars(length(min = 1))]
    number: Option<String>,
}

impl Step for Repeat {
    type Config = Self;

    fn new(config: Self, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = naming::add_number(Fields::carried(setup.fields()), config.number.as_ref());
        Ok((Plan::transform(config.times.reads(setup, "/times")?, Spread::Any, fields), config))
    }
}

impl Expansion for Repeat {
    fn next(&self, batch: &Batch, cursor: &mut Cursor, output: &mut Output) -> Result<bool> {
        if cursor.emitted == self.times.of(batch, cursor.row) {
            return Ok(false);
        }
        let number = self.number.as_ref().map(|_| Value::Integer(cursor.emitted as i64 + 1));
        output.emit_row(0, Some(cursor.row), number.as_slice()).map(|()| true)
    }
}
