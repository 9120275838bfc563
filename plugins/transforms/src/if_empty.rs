use samovar_sdk::{Field, Fields, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread, Step, Value};
use schemars::JsonSchema;
use serde::Deserialize;

/// Emits one row of nulls if no row reaches it, and otherwise nothing.
///
/// Connect it to `abort` to fail a run whose input is empty.
///
/// ```yaml
/// type: if-empty
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {}

pub struct IfEmpty {
    /// None once a row has arrived.
    nulls: Option<Vec<Value<'static>>>,
}

impl Step for IfEmpty {
    type Config = Config;

    fn new(_: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let fields: Vec<Field> = setup.fields().into();
        let nulls = Some(vec![Value::Null; fields.len()]);
        Ok((Plan::transform([], Spread::Single, Fields::produced(fields)).blocks(), Self { nulls }))
    }
}

impl RowTransform for IfEmpty {
    fn row(&mut self, _: Row, _: &mut RowOutput) -> Result<()> {
        self.nulls = None;
        Ok(())
    }

    fn end(&mut self, output: &mut RowOutput) -> Result<()> {
        self.nulls.take().map_or(Ok(()), |nulls| output.emit(&nulls))
    }
}
