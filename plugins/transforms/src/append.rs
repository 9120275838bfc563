use samovar_sdk::rows::same_name;
use samovar_sdk::{
    Error, Field, Fields, Flow, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Emits all the rows of its `main` input, and then those of `tail`.
///
/// Both must have the same fields. Where order does not matter, connect both to the next step instead.
///
/// ```yaml
/// type: append-rows
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {}

pub struct Append {
    port: usize,
}

impl Step for Append {
    type Config = Config;
    const INPUTS: &[Port] = &[Port::new("main"), Port::new("tail")];

    fn new(_: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (head, tail) = (setup.fields(), setup.fields_at("tail"));
        let agree = |(a, b): (&Field, &Field)| same_name(&a.name, &b.name) && a.shares_layout(b);
        if head.len() != tail.len() || !head.iter().zip(tail).all(agree) {
            let spell = |fields: &[Field]| {
                fields
                    .iter()
                    .map(|field| format!("{}: {}", field.name, field.kind))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            return Err(Error::config(
                "",
                format!("`main` has ({}), but `tail` has ({})", spell(head), spell(tail)),
            ));
        }
        let widest = |(a, b): (&Field, &Field)| Field {
            length: a.length.zip(b.length).map(|(a, b)| a.max(b)),
            ..a.clone()
        };
        let plan = Plan::transform(
            0..head.len(),
            Spread::Single,
            Fields::produced(head.iter().zip(tail).map(widest)),
        );
        Ok((plan.input("tail", 0..tail.len(), Spread::Single).holds_rows(), Self { port: 0 }))
    }
}

impl Transform for Append {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        output.emit(0, input.batch);
        Ok(())
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.port = 1;
        Ok(())
    }

    fn advance(&mut self, _: &mut Output) -> Result<Flow> {
        Ok(Flow::Inputs(vec![self.port]))
    }
}
