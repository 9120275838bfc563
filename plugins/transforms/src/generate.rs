use samovar_sdk::rows::text::Parser;
use samovar_sdk::rows::{ColumnBuilder, same_name};
use samovar_sdk::{Batch, Column, Error, Field, Flow, Output, Plan, Reader, Result, Setup, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::typing::check_spelling;

/// Emits rows that are written in the pipeline, once or many times.
///
/// ```yaml
/// type: generate
/// config:
///   fields:
///     - { name: sku }
///     - { name: price, type: bignumber, precision: 2 }
///   rows:
///     - [tea, 4.50]
///     - [jam, null]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The rows' fields.
    fields: Vec<Field>,
    /// The rows, each with a value or `null` for every field. Values are read as text is, with the
    /// field's `format` if it has one.
    rows: Vec<Vec<Option<String>>>,
    /// How many times to emit the rows.
    #[serde(default = "once")]
    repeat: u64,
}

fn once() -> u64 {
    1
}

impl Config {
    fn check_row(&self, at: usize) -> Result<()> {
        let (values, fields) = (self.rows[at].len(), self.fields.len());
        if values != fields {
            let message = format!("the row needs a value for each field: {fields}, not {values}");
            return Err(Error::config(format!("/rows/{at}"), message));
        }
        Ok(())
    }

    fn column(&self, at: usize) -> Result<Column> {
        let (field, pointer) = (&self.fields[at], format!("/fields/{at}"));
        if self.fields[..at].iter().any(|earlier| same_name(&earlier.name, &field.name)) {
            return Err(Error::config(pointer + "/name", format!("two fields are named `{}`", field.name)));
        }
        check_spelling(field, &pointer)?;
        let parser = Parser::new(field).map_err(|bad| Error::config(pointer, bad))?;
        let mut column = ColumnBuilder::new(field);
        Error::collect(self.rows.iter().enumerate().map(|(row, values)| {
            let value =
                values.get(at).and_then(Option::as_deref).map_or(Ok(Value::Null), |text| parser.parse(text));
            let fault = |bad| Error::config(format!("/rows/{row}/{at}"), format!("`{}`: {bad}", field.name));
            value.map(|value| column.push_checked(&value)).map_err(fault)
        }))?;
        Ok(column.finish())
    }
}

pub struct Generate {
    rows: Batch,
    batch_rows: u64,
    emitted: u64,
    total: u64,
}

impl Step for Generate {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let rows = (0..config.rows.len()).map(|at| config.check_row(at).map(|()| None));
        let columns = (0..config.fields.len()).map(|at| config.column(at).map(Some));
        let columns = Error::collect(columns.chain(rows))?.into_iter().flatten().enumerate();
        let columns = columns.map(|(at, column)| if setup.is_used(0, at) { column } else { Column::SKIPPED });
        let rows = Batch { rows: config.rows.len(), columns: columns.collect() };
        let row_bytes = (rows.size() / rows.rows.max(1)).max(8);
        let batch_rows = (setup.context.batch_bytes / row_bytes).max(1) as u64;
        let total = config.repeat.saturating_mul(rows.rows as u64);
        Ok((Plan::reader(config.fields), Self { rows, batch_rows, emitted: 0, total }))
    }
}

impl Reader for Generate {
    fn read(&mut self, output: &mut Output) -> Result<Flow> {
        if self.emitted == self.total {
            return Ok(Flow::End);
        }
        let count = self.batch_rows.min(self.total - self.emitted);
        let first = (self.emitted % self.rows.rows as u64) as usize;
        let rows: Vec<u32> = (0..self.rows.rows as u32).cycle().skip(first).take(count as usize).collect();
        output.emit(0, self.rows.take(&rows));
        self.emitted += count;
        Ok(Flow::More)
    }
}
