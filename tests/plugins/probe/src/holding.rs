//! A count of rows for each key, in first-seen order, in two stages.

use std::collections::BTreeMap;

use samovar_sdk::{
    Field, Fields, Input, Kind, Output, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread, Step,
    Transform, Value,
};

use crate::{Key, Nothing};

/// For each key, the number of its first row and its count.
#[derive(Default)]
struct Tallies(BTreeMap<Option<String>, (i64, i64)>);

impl Tallies {
    fn add(&mut self, key: Option<&str>, first: i64, count: i64) {
        let tally = self.0.entry(key.map(str::to_owned)).or_insert((first, 0));
        *tally = (tally.0.min(first), tally.1 + count);
    }
}

fn fields(names: &[&str]) -> Fields {
    let field = |name: &&str| Field::new(*name, if *name == "key" { Kind::String } else { Kind::Integer });
    Fields::produced(names.iter().map(field))
}

pub struct Tally(Tallies);

impl Step for Tally {
    type Config = Key;

    fn new(config: Key, setup: &Setup) -> Result<(Plan, Self)> {
        let plan = Plan::transform(
            [setup.field(&config.key, "/key")?],
            Spread::Any,
            fields(&["key", "first", "count"]),
        );
        Ok((plan.blocks().then("add-tallies", &Nothing {}), Self(Tallies::default())))
    }
}

impl Transform for Tally {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        let field = Field::new("key", Kind::String);
        for row in 0..input.batch.rows {
            let key = input.batch.columns[0].value(&field, row);
            self.0.add(
                if let Value::String(key) = &key { Some(key) } else { None },
                input.row_number(row) as i64,
                1,
            );
        }
        Ok(())
    }

    fn close(&mut self, _: usize, output: &mut Output) -> Result<()> {
        let mut tallies = self.0.0.iter();
        tallies.try_for_each(|(key, &(first, count))| {
            output.emit_row(0, None, &[key.as_deref().into(), first.into(), count.into()])
        })
    }
}

pub struct AddTallies(Tallies);

impl Step for AddTallies {
    type Config = Nothing;

    fn new(_: Nothing, setup: &Setup) -> Result<(Plan, Self)> {
        let plan = setup
            .inputs
            .iter()
            .fold(Plan::default(), |plan, (port, _)| plan.input(port, 0..3, Spread::Single));
        Ok((plan.output("main", fields(&["key", "count"])).blocks(), Self(Tallies::default())))
    }
}

impl RowTransform for AddTallies {
    fn row(&mut self, row: Row, _: &mut RowOutput) -> Result<()> {
        self.0.add(row.get(0)?, row.get(1)?, row.get(2)?);
        Ok(())
    }

    fn end(&mut self, output: &mut RowOutput) -> Result<()> {
        let mut tallies: Vec<_> = self.0.0.iter().collect();
        tallies.sort_by_key(|(_, (first, _))| first);
        tallies
            .into_iter()
            .try_for_each(|(key, &(_, count))| output.emit(&[key.as_deref().into(), count.into()]))
    }
}
