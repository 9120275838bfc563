use samovar_sdk::rows::Values;
use samovar_sdk::{
    Batch, Field, Fields, Flow, Input, Kind, Output, Plan, Port, Result, Setup, Spread, Step, Transform,
};

use crate::Nothing;

const TABLE: usize = 1;

/// Shaped like a lookup: takes all of `table` first, then adds its size to each row of `main`.
#[derive(Default)]
pub struct TableSize {
    size: i64,
    has_table: bool,
}

impl Step for TableSize {
    type Config = Nothing;

    const INPUTS: &[Port] = &[Port::new("main"), Port::new("table")];

    fn new(_: Nothing, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = Fields::carried(setup.fields()).produce(Field::new("table_size", Kind::Integer));
        Ok((Plan::transform([], Spread::Any, fields).input("table", [], Spread::Broadcast), Self::default()))
    }
}

impl Transform for TableSize {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let rows = input.batch.rows;
        match input.port {
            TABLE => self.size += rows as i64,
            _ => output.emit(0, Batch { rows, columns: vec![Values::Ints(vec![self.size; rows]).into()] }),
        }
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.has_table |= port == TABLE;
        Ok(())
    }

    fn advance(&mut self, _: &mut Output) -> Result<Flow> {
        Ok(if self.has_table { Flow::AnyInput } else { Flow::Inputs(vec![TABLE]) })
    }
}
