use samovar_sdk::{Error, Fields, Flow, Input, Output, Plan, Port, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::batches::{integers, numbered_fields};
use crate::config::{NameOr, OrderKey, each, order_keys, same_fields};
use crate::key::Keys;
use crate::spill::Merger;

/// Weaves inputs that are each in order into one that is.
///
/// The inputs must have the same fields. One that is out of order fails the run. To order rows that
/// are not, connect them all to a `sort`.
///
/// ```yaml
/// type: merge
/// config:
///   inputs: [web, shop]
///   by: [ordered_at]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// A name for each input, which its connection gives with `as`. The earlier wins a tie.
    #[schemars(length(min = 1))]
    inputs: Vec<String>,
    /// The fields by which every input is ordered, as for `sort`.
    #[schemars(length(min = 1))]
    by: Vec<NameOr<OrderKey>>,
    /// Orders text by UTF-16 unit, as Java does.
    #[serde(default)]
    utf16: bool,
}

/// A row's number holds its input above this bit, so that the input settles ties first.
const INPUT_BIT: u32 = 52;

pub struct Merge {
    merger: Merger,
    keys: Keys,
    /// Each one's name, and the last key that it gave.
    inputs: Vec<(String, Vec<u8>)>,
    batch_bytes: usize,
}

impl Step for Merge {
    type Config = Config;
    const INPUTS: &[Port] = &[];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let first = config.inputs.first().map_or("", String::as_str);
        let fields = setup.fields_at(first);
        let mut named = Vec::new();
        let inputs = each(config.inputs.iter().collect(), "/inputs", |port, pointer| {
            if setup.inputs.iter().all(|(connected, _)| connected != port) {
                let message = format!("no rows reach `{port}`; connect a step to it with `as: {port}`");
                return Err(Error::config(pointer, message));
            } else if named.contains(&port) {
                return Err(Error::config(pointer, format!("`{port}` is an input already")));
            }
            named.push(port);
            Ok(port)
        })?;
        let mut plan = Plan::default().output("main", Fields::produced(fields.to_vec())).holds_rows();
        for port in inputs {
            plan = plan.input(port, same_fields(setup, port, first)?, Spread::Single);
        }
        let keys = order_keys(config.by, fields, config.utf16, "/by")?;
        let merger = Merger::new(&numbered_fields(fields), &keys, config.inputs.len(), 0);
        let inputs = config.inputs.into_iter().map(|port| (port, Vec::new())).collect();
        Ok((plan, Self { merger, keys, inputs, batch_bytes: setup.context.batch_bytes }))
    }
}

impl Transform for Merge {
    fn push(&mut self, mut input: Input, _: &mut Output) -> Result<()> {
        let (keys, (port, last)) = (self.keys.encode(&input.batch), &mut self.inputs[input.port]);
        let before = [&last[..]].into_iter().chain(keys.iter());
        if let Some(row) = keys.iter().zip(before).position(|(key, before)| key < before) {
            let row = input.row_number(row) + 1;
            let message =
                format!("row {row} of `{port}` belongs before the row above it; `sort` that input first");
            return Err(Error::fatal(message).with_code("unsorted"));
        }
        *last = keys.get(keys.len() - 1).to_vec();
        let number = |row| (input.port as i64) << INPUT_BIT | input.row_number(row).cast_signed();
        let numbers = integers((0..input.batch.rows).map(number));
        input.batch.columns.push(numbers);
        self.merger.feed(Some(input.batch));
        Ok(())
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.merger.feed(None);
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        Ok(self.merger.emit(self.batch_bytes, output))
    }
}
