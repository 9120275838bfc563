use samovar_sdk::{Batch, Field, Kind, Result, Setup, Value};
use schemars::JsonSchema;
use serde::Deserialize;

/// A whole number, or the integer field that holds one for each row.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Amount {
    Fixed(u64),
    PerRow {
        /// The field. Null, or a value below 0, counts as 0.
        field: String,
    },
}

impl Amount {
    /// The field that the step must read as its only column, if any.
    pub fn reads(&self, setup: &Setup, pointer: &str) -> Result<Option<usize>> {
        let Self::PerRow { field } = self else { return Ok(None) };
        setup.field_of(Kind::Integer, field, &format!("{pointer}/field")).map(Some)
    }

    pub fn of(&self, batch: &Batch, row: usize) -> u64 {
        match self {
            Self::Fixed(amount) => *amount,
            Self::PerRow { .. } => match batch.columns[0].value(&Field::new("", Kind::Integer), row) {
                Value::Integer(amount) => amount.try_into().unwrap_or(0),
                _ => 0,
            },
        }
    }
}
