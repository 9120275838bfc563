use samovar_expression::Expression;
use samovar_sdk::rows::text::{Formatter, Parser, excerpt};
use samovar_sdk::rows::{ColumnBuilder, same_name};
use samovar_sdk::{
    Batch, Column, Culprit, Error, Field, Fields, Flow, Input, Output, Plan, Port, Result, Setup, Spread,
    Step, Transform, Value,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::BUSY;
use crate::config::{NameOr, check_unused, each, key, paired};
use crate::evaluate::{evaluate, scope};
use crate::key::{Key, Keys};
use crate::matching::{FALLBACK, Index, Matches};
use crate::spill::Budget;

/// Adds to each row the values of the row that matches it in another input, `lookup`.
///
/// Rows keep their order, and none is repeated. Neither input need be sorted. The `lookup` input is
/// read first, and goes to disk if it does not fit in memory.
///
/// ```yaml
/// type: lookup
/// config:
///   keys: [{ field: customer_id, lookup: id }]
///   values: [name, { field: city, name: customer_city, default: unknown }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields that must be equal, each a name that both inputs have, or settings. With none,
    /// every row matches.
    keys: Vec<NameOr<LookupKey>>,
    /// The fields of `lookup` to add, each a name or settings.
    #[serde(default)]
    values: Vec<NameOr<LookupValue>>,
    /// When several rows of `lookup` match: take the first or the last, or reject the row.
    #[serde(default)]
    duplicates: Duplicates,
    /// When none matches: keep the row, with nulls or defaults; drop it; or reject it.
    #[serde(default)]
    missing: Missing,
    /// Lets a null key match a null key.
    #[serde(default)]
    nulls_match: bool,
    /// Casts each key to the type that it has in `lookup`. One that does not cast rejects its row.
    #[serde(default)]
    convert_keys: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LookupKey {
    /// The field of the main input.
    field: String,
    /// The field of `lookup`, if it has another name.
    lookup: Option<String>,
    /// Takes upper and lower case for the same.
    #[serde(default)]
    ignore_case: bool,
}

impl From<String> for LookupKey {
    fn from(field: String) -> Self {
        Self { field, lookup: None, ignore_case: false }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LookupValue {
    /// The field of `lookup`.
    field: String,
    /// Its name in the output. Give this to replace a field that the rows have.
    #[schemars(length(min = 1))]
    name: Option<String>,
    /// Its value when no row matches.
    default: Option<String>,
}

impl From<String> for LookupValue {
    fn from(field: String) -> Self {
        Self { field, name: None, default: None }
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Duplicates {
    #[default]
    First,
    Last,
    Reject,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Missing {
    #[default]
    Keep,
    Drop,
    Reject,
}

/// A value's column in `lookup`, its field in the output, and its default.
struct Added(usize, Field, Column);

impl LookupValue {
    fn resolve(self, setup: &Setup, pointer: &str) -> Result<Added> {
        let Key { column, field, .. } = key(setup.fields_at("lookup"), &self.field, pointer)?;
        if self.name.is_none() {
            check_unused(setup.fields(), &field.name, pointer)?;
        }
        let mut default = ColumnBuilder::new(&field);
        let value = self.default.as_ref().map_or(Ok(Value::Null), |text| Parser::new(&field)?.parse(text));
        value
            .and_then(|value| default.push(&value))
            .map_err(|bad| Error::config(format!("{pointer}/default"), bad))?;
        Ok(Added(column, Field { name: self.name.unwrap_or(field.name), ..field }, default.finish()))
    }
}

/// The most bytes of values that one call gathers.
const MOST_GATHERED: usize = 16 << 20;

pub struct Lookup {
    /// Each key's value, and how those compare.
    key_values: Vec<Expression>,
    keys: Keys,
    index: Index,
    duplicates: Duplicates,
    missing: Missing,
    has_table: bool,
    matches: Matches,
}

impl Step for Lookup {
    type Config = Config;
    const INPUTS: &[Port] = &[Port::new("main"), Port::new("lookup")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (mut scope, mut key_values) = (scope(setup), Vec::new());
        let pairs = each(config.keys, "/keys", |entry, pointer| {
            let LookupKey { field, lookup, ignore_case } = entry.settings();
            let held = key(setup.fields_at("lookup"), lookup.as_ref().unwrap_or(&field), pointer)?;
            let mut value = scope.field(&field).map_err(|message| Error::config(pointer, message))?;
            if config.convert_keys && value.field().kind != held.field.kind {
                let to = Field { zone: held.field.zone.clone(), ..Field::new(&field, held.field.kind) };
                value = scope.convert(value, &to).map_err(|message| Error::config(pointer, message))?;
            }
            let sought = Key::new(key_values.len(), value.field());
            key_values.push(value);
            paired([sought, held].map(|key| Key { ignore_case, ..key }), pointer)
        })?;
        let (keys, held): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();

        let mut named = Vec::new();
        let mut added = each(config.values, "/values", |value, pointer| {
            let added = value.settings().resolve(setup, pointer)?;
            check_unused(&named, &added.1.name, pointer)?;
            named.push(added.1.clone());
            Ok(added)
        })?;
        let fields = named.into_iter().fold(Fields::carried(setup.fields()), Fields::produce);
        added.sort_by_cached_key(|added| {
            fields.iter().position(|field| same_name(&field.name, &added.1.name))
        });

        let (held, values) = (Keys(held), fields.produced_fields().cloned().collect());
        let reads: Vec<_> = added.iter().map(|added| added.0).chain(held.columns()).collect();
        let defaults = Batch { rows: 1, columns: added.into_iter().map(|added| added.2).collect() };
        let lookup = Self {
            key_values,
            keys: Keys(keys),
            index: Index::new(values, &held, defaults, config.nulls_match, Budget::of(setup)),
            duplicates: config.duplicates,
            missing: config.missing,
            has_table: false,
            matches: Matches::default(),
        };
        Ok((
            Plan::transform(scope.reads(), Spread::Any, fields).input("lookup", reads, Spread::Broadcast),
            lookup,
        ))
    }
}

impl Lookup {
    #[cold]
    fn refusal(&self, keys: &Batch, row: usize, matches: usize) -> Error {
        let spell = |key: &Key| match keys.columns[key.column].value(&key.field, row) {
            Value::Null => format!("{} = null", key.field.name),
            Value::String(text) => format!("{} = {}", key.field.name, excerpt(&text)),
            value => format!("{} = {}", key.field.name, Formatter::iso(&key.field).to_string(&value)),
        };
        let sought = self.keys.0.iter().map(spell).collect::<Vec<_>>().join(", ");
        let field = self.keys.0.first().map_or("", |key| &key.field.name);
        match matches {
            0 => Error::row(field, format!("no row of `lookup` matches {sought}")).with_code("no-match"),
            _ => {
                Error::row(field, format!("{matches} rows of `lookup` match {sought}")).with_code("ambiguous")
            }
        }
    }
}

impl Transform for Lookup {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        if input.port == 1 {
            return self.index.push(input.batch);
        }
        let (keys, failures) = evaluate(&self.key_values, &input.batch);
        let mut found = self.index.find(&self.keys, &keys)?;
        let mut failures = failures.into_iter().peekable();
        for (row, places) in found.iter_mut().enumerate() {
            let mut reject = |error| {
                output.reject(Culprit::Row(row), error);
                0..0
            };
            *places = match (places.len(), self.missing, self.duplicates) {
                _ if let Some(failure) = failures.next_if(|failure| failure.row == row) => {
                    reject(Error::bad_value(failure.field, failure.error))
                }
                (1, ..) | (0, Missing::Drop, _) => continue,
                (0, Missing::Keep, _) => FALLBACK,
                (2.., _, Duplicates::First) => places.start..places.start + 1,
                (2.., _, Duplicates::Last) => places.end - 1..places.end,
                (matches, ..) => reject(self.refusal(&keys, row, matches)),
            };
        }
        self.matches = Matches::new(found);
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.has_table |= port == 1;
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if !self.has_table {
            return Ok(Flow::Inputs(vec![1]));
        } else if !self.index.build()? {
            return Ok(BUSY);
        }
        let Some((rows, places)) = self.matches.next(MOST_GATHERED / self.index.widest_row()) else {
            return Ok(Flow::AnyInput);
        };
        output.emit_continuing(0, rows, self.index.take(&places)?.columns);
        Ok(Flow::More)
    }
}
