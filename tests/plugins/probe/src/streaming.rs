use std::collections::HashMap;

use samovar_sdk::{
    Field, Fields, Flow, Input, Kind, Output, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread,
    Step, Transform,
};

use crate::{Count, Key, Nothing};

/// Reads every column that it can see, and returns it.
pub struct Echo;

impl Step for Echo {
    type Config = Nothing;

    fn new(_: Nothing, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = setup.fields();
        Ok((Plan::transform(0..fields.len(), Spread::Any, Fields::produced(fields.to_vec())), Self))
    }
}

impl Transform for Echo {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        output.emit(0, input.batch);
        Ok(())
    }
}

/// Passes on the first `count` rows, and ends.
pub struct Head(usize);

impl Step for Head {
    type Config = Count;

    fn new(config: Count, setup: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::transform([], Spread::Single, Fields::carried(setup.fields())), Self(config.count)))
    }
}

impl Transform for Head {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let rows = input.batch.rows.min(self.0);
        self.0 -= rows;
        output.emit_continuing(0, (0..rows as u32).collect(), Vec::new());
        Ok(())
    }

    fn advance(&mut self, _: &mut Output) -> Result<Flow> {
        Ok(if self.0 == 0 { Flow::End } else { Flow::AnyInput })
    }
}

/// Emits each row `count` times, numbered.
pub struct Repeat(usize);

impl Step for Repeat {
    type Config = Count;

    fn new(config: Count, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = Fields::carried(setup.fields()).produce(Field::new("turn", Kind::Integer));
        Ok((Plan::transform([], Spread::Any, fields), Self(config.count)))
    }
}

impl RowTransform for Repeat {
    fn row(&mut self, _: Row, output: &mut RowOutput) -> Result<()> {
        (1..=self.0 as i64).try_for_each(|turn| output.emit(&[turn.into()]))
    }
}

/// Adds how many rows so far have had this row's `key`.
#[derive(Default)]
pub struct Occurrence(HashMap<Option<String>, i64>);

impl Step for Occurrence {
    type Config = Key;

    fn new(config: Key, setup: &Setup) -> Result<(Plan, Self)> {
        let key = setup.field(&config.key, "/key")?;
        let fields = Fields::carried(setup.fields()).produce(Field::new("occurrence", Kind::Integer));
        Ok((Plan::transform([key], Spread::ByKey(vec![key]), fields), Self::default()))
    }
}

impl RowTransform for Occurrence {
    fn row(&mut self, row: Row, output: &mut RowOutput) -> Result<()> {
        let count = self.0.entry(row.get::<Option<&str>>(0)?.map(str::to_owned)).or_default();
        *count += 1;
        output.emit(&[(*count).into()])
    }
}
