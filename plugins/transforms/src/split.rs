use regex::bytes::Regex;
use samovar_sdk::rows::Values;
use samovar_sdk::{Batch, Error, Field, Fields, Kind, Output, Plan, Result, Setup, Spread, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::expander::{Cursor, Expansion};
use crate::naming;

/// Splits a string, and emits a row for each part.
///
/// Empty parts are kept, and null gives one row with a null part. To split into fields, use
/// `split_part` in `calculate`.
///
/// ```yaml
/// type: split-rows
/// config:
///   field: tags
///   separator: ","
///   into: tag
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The string to split.
    field: String,
    /// What stands between the parts.
    #[schemars(length(min = 1))]
    separator: String,
    /// Takes `separator` as a regular expression.
    #[serde(default)]
    regex: bool,
    /// The field to add for the part.
    #[schemars(length(min = 1))]
    into: String,
    /// A field to add, which numbers each row's parts from 1.
    #[schemars(length(min = 1))]
    number: Option<String>,
}

pub struct Split {
    separator: Regex,
    is_numbered: bool,
}

impl Step for Split {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let read = setup.field_of(Kind::String, &config.field, "/field")?;
        let pattern = if config.regex { config.separator } else { regex::escape(&config.separator) };
        let separator = Regex::new(&pattern).map_err(|error| Error::config("/separator", error))?;
        if separator.is_match(b"") {
            return Err(Error::config("/separator", "the separator must match at least one character"));
        }
        let fields = naming::add(Fields::carried(setup.fields()), Field::new(config.into, Kind::String));
        let fields = naming::add_number(fields, config.number.as_ref());
        Ok((
            Plan::transform([read], Spread::Any, fields),
            Self { separator, is_numbered: config.number.is_some() },
        ))
    }
}

impl Expansion for Split {
    fn next(&self, batch: &Batch, cursor: &mut Cursor, output: &mut Output) -> Result<bool> {
        let Values::Spans(spans) = &batch.columns[0].values else { return Ok(false) };
        let (text, start) = (spans.get(cursor.row), cursor.offset);
        if start > text.len() {
            return Ok(false);
        }
        let found = self.separator.find_at(text, start).filter(|found| !found.is_empty());
        let end;
        (end, cursor.offset) =
            found.map_or((text.len(), text.len() + 1), |found| (found.start(), found.end()));
        let part = str::from_utf8(&text[start..end]).map_err(Error::fatal)?;
        let part = if batch.columns[0].is_null(cursor.row) { Value::Null } else { part.into() };
        let values = [part, Value::Integer(cursor.emitted as i64 + 1)];
        output.emit_row(0, Some(cursor.row), &values[..1 + usize::from(self.is_numbered)]).map(|()| true)
    }
}
