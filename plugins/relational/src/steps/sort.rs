use samovar_sdk::{Flow, Input, Output, Plan, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::merge_copies;
use crate::BUSY;
use crate::batches::{numbered, numbered_fields};
use crate::config::{NameOr, OrderKey, order_keys};
use crate::spill::{Budget, Sorter};

/// Puts rows in order. Those that tie stay in the order that they came.
///
/// Text is ordered by code point, so `Z` comes before `a`. Rows that do not fit in memory go to disk.
///
/// ```yaml
/// type: sort
/// config:
///   by: [region, { field: ordered_at, descending: true }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields to order by, each a name or settings. The first that differs decides.
    #[schemars(length(min = 1))]
    by: Vec<NameOr<OrderKey>>,
    /// Orders text by UTF-16 unit, as Java does, which puts emoji before U+E000 to U+FFFF.
    #[serde(default)]
    utf16: bool,
}

pub struct Sort {
    sorter: Sorter,
    has_ended: bool,
}

impl Step for Sort {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = setup.fields();
        let keys = order_keys(config.by, fields, config.utf16, "/by")?;
        let sort = Self {
            sorter: Sorter::new(&numbered_fields(fields), &keys, Budget::of(setup)),
            has_ended: false,
        };
        Ok((merge_copies::plan((0..fields.len()).collect(), Spread::Any, fields, &keys), sort))
    }
}

impl Transform for Sort {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        self.sorter.push(numbered(input))
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if !self.has_ended {
            return Ok(Flow::AnyInput);
        }
        let Some(batch) = self.sorter.next()? else { return Ok(Flow::End) };
        output.emit(0, batch);
        Ok(BUSY)
    }
}
