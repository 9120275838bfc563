use samovar_sdk::rows::{ColumnBuilder, same_name};
use samovar_sdk::{
    Batch, Column, Field, Fields, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform, Value,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Gives rows the fields that arrive at its `like` input, in that order, so that the two can meet in one step.
///
/// A field that the rows lack is null, and those that only they have go last. The rows of `like` are dropped.
///
/// ```yaml
/// type: align
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {}

pub struct Align {
    missing: Vec<Field>,
}

impl Step for Align {
    type Config = Config;
    const INPUTS: &[Port] = &[Port::new("main"), Port::new("like")];

    fn new(_: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (own, like) = (setup.fields(), setup.fields_at("like"));
        let place = |field: &Field, among: &[Field]| {
            among.iter().position(|known| same_name(&known.name, &field.name))
        };
        let all = like.iter().chain(own.iter().filter(|field| place(field, like).is_none()));
        let fields = all.fold(Fields::default(), |fields, field| match place(field, own) {
            Some(at) => fields.carry(at, own[at].clone()),
            None => fields.produce(field.clone()),
        });
        let missing = fields.produced_fields().cloned().collect();
        Ok((Plan::transform([], Spread::Single, fields).input("like", [], Spread::Single), Self { missing }))
    }
}

impl Transform for Align {
    fn push(&mut self, Input { port, batch, .. }: Input, output: &mut Output) -> Result<()> {
        let nulls = |field: &Field| -> Column {
            let mut column = ColumnBuilder::new(field);
            (0..batch.rows).for_each(|_| column.push_checked(&Value::Null));
            column.finish()
        };
        if port == 0 {
            output.emit(0, Batch { rows: batch.rows, columns: self.missing.iter().map(nulls).collect() });
        }
        Ok(())
    }
}
