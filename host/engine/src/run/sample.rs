use samovar_rows::text::Formatter;
use samovar_rows::{Field, Value};
use schemars::JsonSchema;
use serde::Serialize;

use super::RunError;
use super::inbox::Taker;

/// Rows of one output, as JSON that loses nothing: integers and bignumbers are strings, times are
/// ISO 8601, and binary is base64.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Sample {
    #[serde(skip)]
    pub step: String,
    #[serde(skip)]
    pub port: String,
    pub fields: Vec<Field>,
    pub rows: Vec<Vec<serde_json::Value>>,
}

impl Sample {
    pub(crate) fn new(step: &str, port: &str, fields: Vec<Field>) -> Self {
        Self { step: step.to_owned(), port: port.to_owned(), fields, rows: Vec::new() }
    }

    /// A value as a sample holds it, given its field's [`Formatter::iso`].
    pub fn cell(value: &Value, formatter: &Formatter) -> serde_json::Value {
        match value {
            Value::Null => serde_json::Value::Null,
            Value::Boolean(boolean) => (*boolean).into(),
            Value::Number(number) if number.is_finite() => (*number).into(),
            _ => formatter.to_string(value).into(),
        }
    }
}

/// Takes rows from each tap until all have ended, or one's sample has `limit`.
pub(super) async fn fill(samples: &mut [Sample], taps: &Taker, limit: usize) -> Result<(), RunError> {
    let mut open: Vec<_> = (0..samples.len()).collect();
    while !open.is_empty() {
        let (tap, numbered) = taps.take(&open, |_| {}).await.map_err(RunError::Spill)?;
        let Sample { fields, rows, .. } = &mut samples[tap];
        if let Some(parcel) = numbered.as_ref().map(|numbered| &numbered.parcel) {
            let formatters: Vec<_> = fields.iter().map(Formatter::iso).collect();
            let cell =
                |row, at: usize| Sample::cell(&parcel.columns[at].value(&fields[at], row), &formatters[at]);
            let wanted = parcel.rows.min(limit - rows.len());
            rows.extend((0..wanted).map(|row| (0..fields.len()).map(|at| cell(row, at)).collect()));
        }
        if rows.len() == limit {
            break;
        } else if numbered.is_none() {
            open.retain(|&other| other != tap);
        }
    }
    Ok(())
}
