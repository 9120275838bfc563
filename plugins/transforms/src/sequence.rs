use samovar_sdk::{Error, Fields, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::naming;

/// Numbers the rows, in the order that they arrive.
///
/// ```yaml
/// type: sequence
/// config:
///   field: line_no
///   restart_on: [order_id]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The integer field to add.
    #[schemars(length(min = 1))]
    field: String,
    /// The first number.
    #[serde(default = "one")]
    start: i64,
    /// What is added for each row.
    #[serde(default = "one")]
    increment: i64,
    /// The number past which it starts again.
    until: Option<i64>,
    /// It starts again at each row that differs from the one before in any of these fields.
    #[serde(default)]
    restart_on: Vec<String>,
}

fn one() -> i64 {
    1
}

pub struct Sequence {
    config: Config,
    /// None once it has overflowed.
    next: Option<i64>,
    previous: Vec<Value<'static>>,
}

impl Step for Sequence {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let find = |(at, name): (usize, &String)| setup.field(name, &format!("/restart_on/{at}"));
        let reads = Error::collect(config.restart_on.iter().enumerate().map(find))?;
        let fields = naming::add_number(Fields::carried(setup.fields()), Some(&config.field));
        let sequence = Self { next: Some(config.start), previous: Vec::new(), config };
        Ok((Plan::transform(reads, Spread::Single, fields), sequence))
    }
}

impl RowTransform for Sequence {
    fn row(&mut self, row: Row, output: &mut RowOutput) -> Result<()> {
        let Config { field, start, increment, until, .. } = &self.config;
        if !row.values().eq(self.previous.iter().cloned()) {
            (self.previous, self.next) = (row.values().map(Value::into_owned).collect(), Some(*start));
        }
        let number = self.next.ok_or_else(|| {
            Error::row(field, "the number is too large for an integer").with_code("overflow")
        })?;
        let is_past = |until| match number.checked_add(*increment) {
            Some(next) if *increment < 0 => next < until,
            next => next.is_none_or(|next| next > until),
        };
        self.next = if until.is_some_and(is_past) { Some(*start) } else { number.checked_add(*increment) };
        output.emit(&[number.into()])
    }
}
