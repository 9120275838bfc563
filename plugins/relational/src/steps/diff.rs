use samovar_sdk::rows::Values;
use samovar_sdk::{
    Batch, Field, Fields, Flow, Input, Kind, Output, Plan, Port, Result, Setup, Spread, Step, Transform,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::BUSY;
use crate::batches::{NONE, concat, numbered, numbered_fields, unnumbered};
use crate::config::{check_unused, each, key, same_fields};
use crate::key::{Key, Keys};
use crate::matching::{Pairing, Zipped, Zipper};
use crate::spill::{Budget, Sorter};

/// Compares two versions of a table, `old` and `new`, and marks each row `identical`, `changed`, `new`
/// or `deleted`.
///
/// The inputs must have the same fields, and need not be sorted. Rows come out in key order: the `new`
/// row, or the `old` one if it was deleted. Null equals null, and rows that share a key pair off in turn.
///
/// ```yaml
/// type: diff
/// config:
///   keys: [sku]
///   also: [{ from: old, field: price, name: old_price }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that tell which row is which.
    keys: Vec<String>,
    /// The fields whose change counts. By default, all.
    compare: Option<Vec<String>>,
    /// The name of the field that holds the mark.
    #[serde(default = "change")]
    #[schemars(length(min = 1))]
    flag: String,
    /// Fields of one version to add after the mark. They are null where it has no such row.
    #[serde(default)]
    also: Vec<Also>,
    /// Trusts that both inputs ascend by the keys, nulls first, and does not sort them.
    #[serde(default)]
    sorted: bool,
    /// Orders text by UTF-16 unit, as Java does.
    #[serde(default)]
    utf16: bool,
}

fn change() -> String {
    "change".into()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Also {
    /// The input to take it from.
    from: Version,
    /// The field's name there.
    field: String,
    /// Its name in the output.
    #[schemars(length(min = 1))]
    name: String,
}

/// In the order of the inputs.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Version {
    Old,
    New,
}

pub struct Diff {
    fields: Vec<Field>,
    compared: Keys,
    also: Vec<(Version, usize)>,
    sorters: Option<[Sorter; 2]>,
    open_inputs: usize,
    zipper: Zipper,
    batch_bytes: usize,
}

impl Step for Diff {
    type Config = Config;
    const INPUTS: &[Port] = &[Port::new("old"), Port::new("new")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (fields, old_reads) = (setup.fields_at("new"), same_fields(setup, "old", "new")?);
        let keys_on = |names: Vec<String>, pointer: &str| {
            let resolve =
                |name: String, pointer: &str| Ok(Key { utf16: config.utf16, ..key(fields, &name, pointer)? });
            each(names, pointer, resolve).map(Keys)
        };
        let keys = keys_on(config.keys, "/keys")?;
        let compared =
            config.compare.unwrap_or_else(|| fields.iter().map(|field| field.name.clone()).collect());
        let compared = keys_on(compared, "/compare")?;
        // A deleted row's values are those of `old`, which may be longer.
        let either = |(new, &old): (&Field, &usize)| Field {
            length: new.length.zip(setup.fields_at("old")[old].length).map(|(new, old)| new.max(old)),
            ..new.clone()
        };
        let mut output: Vec<_> = fields.iter().zip(&old_reads).map(either).collect();
        check_unused(&output, &config.flag, "/flag")?;
        output.push(Field::new(config.flag, Kind::String));
        let also = each(config.also, "/also", |Also { from, field, name }, pointer| {
            let column = key(fields, &field, pointer)?.column;
            check_unused(&output, &name, pointer)?;
            output.push(Field { name, ..output[column].clone() });
            Ok((from, column))
        })?;

        let plan = Plan::default()
            .input("old", old_reads, Spread::Single)
            .input("new", 0..fields.len(), Spread::Single)
            .output("main", Fields::produced(output));
        let budget = Budget::of(setup).share(2);
        let diff = Self {
            fields: fields.to_vec(),
            compared,
            also,
            sorters: (!config.sorted)
                .then(|| [(); 2].map(|()| Sorter::new(&numbered_fields(fields), &keys, budget))),
            open_inputs: 2,
            zipper: Zipper::new([(); 2].map(|()| (fields.to_vec(), keys.clone())), Pairing::InTurn),
            batch_bytes: budget.batch,
        };
        Ok((if config.sorted { plan.holds_rows() } else { plan.blocks() }, diff))
    }
}

impl Diff {
    fn mark(&self, pairs: &[[u32; 2]]) -> Batch {
        let versions = [0, 1].map(|side| self.zipper.take(side, pairs));
        let [old, new] = versions.each_ref().map(|version| self.compared.encode(version));
        let flag = |(row, pair): (usize, &[u32; 2])| match *pair {
            [NONE, _] => "new",
            [_, NONE] => "deleted",
            _ if old.get(row) == new.get(row) => "identical",
            _ => "changed",
        };
        let shown =
            |(row, pair): (usize, &[u32; 2])| (if pair[1] == NONE { row } else { pairs.len() + row }) as u32;
        let shown: Vec<_> = pairs.iter().enumerate().map(shown).collect();
        let mut batch = concat(&self.fields, &versions).take(&shown);
        batch.columns.push(Values::Spans(pairs.iter().enumerate().map(flag).collect()).into());
        batch
            .columns
            .extend(self.also.iter().map(|&(from, column)| versions[from as usize].columns[column].clone()));
        batch
    }
}

impl Transform for Diff {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        match &mut self.sorters {
            Some(sorters) => sorters[input.port].push(numbered(input))?,
            None => self.zipper.feed(input.port, Some(input.batch)),
        }
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.open_inputs -= 1;
        if self.sorters.is_none() {
            self.zipper.feed(port, None);
        }
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        match (self.zipper.next(self.batch_bytes), &mut self.sorters) {
            (Zipped::Pairs(pairs), _) => output.emit(0, self.mark(&pairs)),
            (Zipped::Done, _) => return Ok(Flow::End),
            (Zipped::Wants(side), None) => return Ok(Flow::Inputs(vec![side])),
            (Zipped::Wants(_), Some(_)) if self.open_inputs > 0 => return Ok(Flow::AnyInput),
            (Zipped::Wants(side), Some(sorters)) => {
                self.zipper.feed(side, sorters[side].next()?.map(unnumbered))
            }
        }
        Ok(BUSY)
    }
}
