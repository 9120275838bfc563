use samovar_sdk::{Batch, Error, Field, Fields, Kind, Output, Plan, Result, Setup, Spread, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::expander::{Cursor, Expansion};
use crate::naming;

/// Turns fields into rows: each input row gives a row for each label.
///
/// The fields that `rows` names are dropped, and the others are repeated.
///
/// ```yaml
/// type: unpivot
/// config:
///   label: quarter
///   values: [sales, returns]
///   rows:
///     - { label: Q1, fields: [sales_q1, returns_q1] }
///     - { label: Q2, fields: [sales_q2, returns_q2] }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The string field to add for each row's label.
    #[schemars(length(min = 1))]
    label: String,
    /// The fields to add for the values.
    values: Vec<String>,
    /// The rows to make of each input row.
    #[schemars(length(min = 1))]
    rows: Vec<Row>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Row {
    /// The label's value.
    label: Option<String>,
    /// For each of `values`, the input field that holds it, or null. Those for one value must have one type.
    fields: Vec<Option<String>>,
}

pub struct Unpivot {
    labels: Vec<Option<String>>,
    /// For each label and value, the column that holds it.
    columns: Vec<Vec<Option<usize>>>,
    read: Vec<Field>,
}

impl Step for Unpivot {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let mut reads = Vec::new();
        let mut values: Vec<Option<&Field>> = vec![None; config.values.len()];
        let columns = Error::collect(config.rows.iter().enumerate().map(|(at, row)| {
            let pointer = format!("/rows/{at}/fields");
            if row.fields.len() != values.len() {
                return Err(Error::config(
                    pointer,
                    format!("give a field or null for each of the {} `values`", values.len()),
                ));
            }
            Error::collect(row.fields.iter().zip(&mut values).map(|(name, value)| {
                let Some(name) = name else { return Ok(None) };
                let from = setup.field(name, &pointer)?;
                let first = value.get_or_insert(&setup.fields()[from]);
                if !first.shares_layout(&setup.fields()[from]) {
                    return Err(Error::config(
                        &pointer,
                        format!("`{name}` and `{}` differ in type; cast one of them", first.name),
                    ));
                }
                Ok(Some(reads.iter().position(|&read| read == from).unwrap_or_else(|| {
                    reads.push(from);
                    reads.len() - 1
                })))
            }))
        }))?;
        let kept = setup.fields().iter().enumerate().filter(|(at, _)| !reads.contains(at));
        let fields = kept.fold(Fields::default(), |fields, (at, field)| fields.carry(at, field.clone()));
        let value = |(name, first): (String, Option<&Field>)| Field {
            name,
            length: None,
            ..first.cloned().unwrap_or_default()
        };
        let added = [Field::new(config.label, Kind::String)]
            .into_iter()
            .chain(config.values.into_iter().zip(values).map(value));
        let read = reads.iter().map(|&at| setup.fields()[at].clone()).collect();
        let labels = config.rows.into_iter().map(|row| row.label).collect();
        Ok((
            Plan::transform(reads, Spread::Any, added.fold(fields, naming::add)),
            Self { labels, columns, read },
        ))
    }
}

impl Expansion for Unpivot {
    fn next(&self, batch: &Batch, cursor: &mut Cursor, output: &mut Output) -> Result<bool> {
        let at = cursor.emitted as usize;
        let Some(columns) = self.columns.get(at) else { return Ok(false) };
        let value = |column: &Option<usize>| {
            column.map_or(Value::Null, |at| batch.columns[at].value(&self.read[at], cursor.row))
        };
        let values: Vec<_> =
            [self.labels[at].as_deref().into()].into_iter().chain(columns.iter().map(value)).collect();
        output.emit_row(0, Some(cursor.row), &values).map(|()| true)
    }
}
