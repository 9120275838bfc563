use samovar_rows::text::Formatter;
use samovar_rows::{Field, Value};
use serde::Serialize;

use super::launch::{Launched, launch};
use super::{RunError, finish};
use crate::Plan;

/// The first rows of one output, as JSON that loses nothing: integers and bignumbers are strings,
/// times are ISO 8601, and binary is base64.
#[derive(Clone, Debug, Serialize)]
pub struct Preview {
    pub fields: Vec<Field>,
    pub rows: Vec<Vec<serde_json::Value>>,
}

impl Plan {
    /// Runs a plan that was made for a preview, until it has `limit` rows or there are no more.
    pub async fn preview(
        self,
        limit: usize,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Preview, RunError> {
        let fields = self.tapped;
        let formatters: Vec<_> = fields.iter().map(Formatter::iso).collect();
        let Launched { mut tasks, tap } = launch(self.nodes, self.batch_bytes);
        let gather = async {
            let mut rows = Vec::new();
            while rows.len() < limit
                && let (_, Some(numbered)) = tap.take(&[0], |_| {}).await.map_err(RunError::Spill)?
            {
                let cell = |row, column: usize| {
                    json(&numbered.parcel.columns[column].value(&fields[column], row), &formatters[column])
                };
                let wanted = numbered.parcel.rows.min(limit - rows.len());
                rows.extend(
                    (0..wanted).map(|row| (0..fields.len()).map(|column| cell(row, column)).collect()),
                );
            }
            Ok(rows)
        };
        let rows = tokio::select! {
            biased;
            () = cancelled => Err(RunError::Cancelled),
            rows = gather => rows,
            Err(error) = finish(&mut tasks) => Err(error),
        }?;
        Ok(Preview { fields, rows })
    }
}

fn json(value: &Value, formatter: &Formatter) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Number(number) if number.is_finite() => (*number).into(),
        _ => formatter.to_string(value).into(),
    }
}
