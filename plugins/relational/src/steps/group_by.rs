use samovar_expression::Aggregation;
use samovar_sdk::{Error, Result, Setup, Sql};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aggregate::{Draft, Grouping, GroupingConfig};
use crate::config::{GroupKey, NameOr, check_unused, each, group_keys};

/// Makes one row of each group of rows with the same keys: its keys, then its totals.
///
/// The input need not be sorted. Groups come out in the order that they were first seen, and null is
/// a key like any other. A row for which an expression fails is rejected, and counts for no total.
///
/// ```yaml
/// type: group-by
/// config:
///   keys: [customer_id]
///   aggregates:
///     - { name: orders, expression: count(*) }
///     - { name: spent, expression: sum(quantity * price) }
///     - { name: typical, expression: spent / orders }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that make a group, each a name or settings. With none, all rows are one group.
    #[serde(default)]
    keys: Vec<NameOr<GroupKey>>,
    /// The fields to compute for each group.
    #[serde(default)]
    aggregates: Vec<Total>,
    /// Groups only neighbouring rows, and emits each group as soon as the keys change.
    #[serde(default)]
    adjacent: bool,
    /// Whether an empty input gives one row, of nulls and zero counts. By default it does if there
    /// are no keys.
    row_if_empty: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Total {
    /// The field's name.
    #[schemars(length(min = 1))]
    name: String,
    /// Its value, from aggregates such as `sum(x)`, the keys, and the fields before it.
    expression: Sql,
}

impl GroupingConfig for Config {
    fn grouping(self, setup: &Setup) -> Result<Grouping> {
        if self.keys.is_empty() && self.aggregates.is_empty() {
            return Err(Error::config("", "give `keys`, `aggregates` or both"));
        }
        let keys = group_keys(self.keys, setup.fields())?;
        let mut draft = Draft::new(setup, keys.columns(), Aggregation::EachGroup);
        each(self.aggregates, "/aggregates", |Total { name, expression }, pointer| {
            check_unused(&draft.fields, &name, &format!("{pointer}/name"))?;
            draft.add(&name, &expression, &format!("{pointer}/expression"))
        })?;
        let layout = (0..draft.fields.len()).collect();
        let row_if_empty = self.row_if_empty.unwrap_or(keys.0.is_empty());
        Ok(Grouping { keys, formulas: draft.finish(layout), adjacent: self.adjacent, row_if_empty })
    }
}
