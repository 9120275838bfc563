use samovar_expression::Aggregation;
use samovar_sdk::{Error, Field, Result, Setup, Sql};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aggregate::{Draft, Grouping, GroupingConfig};
use crate::config::{GroupKey, NameOr, check_unused, each, group_keys};

/// Turns rows into columns: one row for each group, with a field for each value of one field.
///
/// The input need not be sorted. Rows with a value that `columns` does not list fill no column.
///
/// ```yaml
/// type: pivot
/// config:
///   keys: [customer_id]
///   field: status
///   aggregate: sum(price)
///   columns: [paid, open, { value: cancelled, name: cancellations, aggregate: count(*) }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that make a group, each a name or settings.
    #[serde(default)]
    keys: Vec<NameOr<GroupKey>>,
    /// The field whose value picks a row's column.
    field: String,
    /// What a column holds, as for `group-by`, unless it says otherwise.
    aggregate: Option<Sql>,
    /// The columns, each a value of `field` or settings.
    #[schemars(length(min = 1))]
    columns: Vec<NameOr<PivotColumn>>,
    /// Groups only neighbouring rows, and emits each group as soon as the keys change.
    #[serde(default)]
    adjacent: bool,
    /// What becomes of the fields that are no key and fill no column: they are dropped, or kept from
    /// the group's first or last row.
    #[serde(default)]
    others: Others,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PivotColumn {
    /// The value of `field` whose rows fill it. Left out: null.
    value: Option<String>,
    /// Its name, if not the value.
    name: Option<String>,
    /// What it holds.
    aggregate: Option<Sql>,
}

impl From<String> for PivotColumn {
    fn from(value: String) -> Self {
        Self { value: Some(value), name: None, aggregate: None }
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Others {
    #[default]
    Drop,
    First,
    Last,
}

fn quoted(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace(quote, &format!("{quote}{quote}")))
}

impl PivotColumn {
    fn add(self, draft: &mut Draft, field: &Field, aggregate: Option<&Sql>, pointer: &str) -> Result<usize> {
        let name = self.name.as_ref().or(self.value.as_ref()).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| Error::config(pointer, "give this column a `name`"))?;
        let test = self.value.as_ref().map_or("is null".into(), |value| format!("= {}", quoted(value, '\'')));
        let condition = format!("{} {test}", quoted(&field.name, '"'));
        draft.scope.restrict(Some(&condition)).map_err(|message| Error::config(pointer, message))?;
        match (&self.aggregate, aggregate) {
            (Some(own), _) => draft.add(name, own, &format!("{pointer}/aggregate")),
            (None, Some(shared)) => draft.add(name, shared, "/aggregate"),
            (None, None) => Err(Error::config(pointer, "give an `aggregate`, such as `sum(amount)`")),
        }
    }
}

impl GroupingConfig for Config {
    fn grouping(self, setup: &Setup) -> Result<Grouping> {
        let (fields, pivoted) = (setup.fields(), setup.field(&self.field, "/field")?);
        let keys = group_keys(self.keys, fields)?;
        let key_columns = keys.columns();
        let mut draft = Draft::new(setup, key_columns.clone(), Aggregation::EachGroup);
        let columns = each(self.columns, "/columns", |column, pointer| {
            column.settings().add(&mut draft, &fields[pivoted], self.aggregate.as_ref(), pointer)
        })?;
        draft.scope.restrict(None).map_err(Error::fatal)?;

        let mut layout: Vec<_> = (0..key_columns.len()).collect();
        if let Others::First | Others::Last = self.others {
            let function = if matches!(self.others, Others::First) { "first_value" } else { "last_value" };
            let spent = draft.scope.row_reads();
            let keep = |(at, field): (usize, &Field)| match key_columns.iter().position(|&key| key == at) {
                Some(key) => Some(Ok(key)),
                None if spent.contains(&at) => None,
                None => Some(draft.add(
                    &field.name,
                    &format!("{function}({})", quoted(&field.name, '"')),
                    "/others",
                )),
            };
            layout = fields.iter().enumerate().filter_map(keep).collect::<Result<_>>()?;
        }
        let mut named: Vec<_> = layout.iter().map(|&at| draft.fields[at].clone()).collect();
        each(columns, "/columns", |column, pointer| {
            check_unused(&named, &draft.fields[column].name, pointer)?;
            named.push(draft.fields[column].clone());
            layout.push(column);
            Ok(())
        })?;
        Ok(Grouping { keys, formulas: draft.finish(layout), adjacent: self.adjacent, row_if_empty: false })
    }
}
