use std::collections::BTreeMap;

use samovar_expression::{Evaluation, Expression, Scope};
use samovar_sdk::rows::same_name;
use samovar_sdk::{Error, Field, Fields, Plan, Result, Setup, Spread, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};
use crate::typing::Typing;

/// Keeps, drops, reorders, renames and retypes fields.
///
/// Every setting names fields as they arrive, before any is renamed.
///
/// ```yaml
/// type: select
/// config:
///   drop: [notes]
///   rename: { qty: quantity }
///   retype:
///     - { name: qty, type: integer }
///     - { name: shipped, type: date, format: dd/MM/yyyy }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The only fields to keep, in this order. Without it, all are kept.
    keep: Option<Vec<String>>,
    /// What becomes of the fields that `keep` does not list. Without it, they are dropped.
    others: Option<Others>,
    /// Fields to drop.
    #[serde(default)]
    drop: Vec<String>,
    /// New names, by old name.
    #[serde(default)]
    rename: BTreeMap<String, String>,
    /// Lets `rename` name fields that do not arrive.
    #[serde(default)]
    if_present: bool,
    /// Fields whose type or spelling changes.
    #[serde(default)]
    retype: Vec<Retype>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Others {
    /// They follow, in the order that they arrive.
    Follow,
    /// They follow, in the order of their names.
    Sorted,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Retype {
    /// The field's name as it arrives.
    name: String,
    #[serde(flatten)]
    typing: Typing,
}

/// What becomes of an input field that is kept.
struct Kept {
    from: usize,
    field: Field,
    /// None if its values stay as they are.
    conversion: Option<Expression>,
    /// Where the config renames it.
    renamed_at: Option<String>,
    retyped: bool,
}

struct Selection<'s> {
    setup: &'s Setup,
    scope: Scope,
    kept: Vec<Kept>,
}

impl Selection<'_> {
    fn keep(&mut self, name: &str, pointer: &str) -> Result<()> {
        let from = self.setup.field(name, pointer)?;
        if self.kept.iter().any(|kept| kept.from == from) {
            return Err(Error::config(
                pointer,
                format!("`{name}` is listed twice; copy it with `calculate`"),
            ));
        }
        self.add(from);
        Ok(())
    }

    fn add_others(&mut self, others: Others) {
        let is_other = |from: &usize| self.kept.iter().all(|kept| kept.from != *from);
        let mut rest: Vec<_> = (0..self.setup.fields().len()).filter(is_other).collect();
        if others == Others::Sorted {
            rest.sort_by_key(|&from| &self.setup.fields()[from].name);
        }
        rest.into_iter().for_each(|from| self.add(from));
    }

    fn add(&mut self, from: usize) {
        let field = self.setup.fields()[from].clone();
        self.kept.push(Kept { from, field, conversion: None, renamed_at: None, retyped: false });
    }

    fn find(&self, name: &str, pointer: &str) -> Result<usize> {
        let from = self.setup.field(name, pointer)?;
        let place = self.kept.iter().position(|kept| kept.from == from);
        place.ok_or_else(|| Error::config(pointer, format!("`{name}` is not among the fields that are kept")))
    }

    fn drop(&mut self, name: &str, pointer: &str) -> Result<()> {
        let from = self.setup.field(name, pointer)?;
        self.kept.retain(|kept| kept.from != from);
        Ok(())
    }

    fn retype(&mut self, Retype { name, typing }: &Retype, pointer: &str) -> Result<()> {
        let place = self.find(name, &format!("{pointer}/name"))?;
        let kept = &mut self.kept[place];
        if std::mem::replace(&mut kept.retyped, true) {
            return Err(Error::config(format!("{pointer}/name"), format!("`{name}` is retyped twice")));
        }
        let field = typing.apply(&kept.field, pointer)?;
        if field.shares_layout(&kept.field) && field.length == kept.field.length {
            kept.field = field;
            return Ok(());
        }
        let conversion = self.scope.field(name).and_then(|value| self.scope.convert(value, &field));
        let conversion = conversion.map_err(|message| Error::config(pointer, message))?.named(&field.name);
        kept.field = conversion.field().clone();
        kept.conversion = Some(conversion);
        Ok(())
    }

    fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let pointer = format!("/rename/{}", old.replace('~', "~0").replace('/', "~1"));
        let place = self.find(old, &pointer)?;
        if new.is_empty() {
            return Err(Error::config(pointer, "a field's name cannot be empty"));
        }
        self.kept[place].field.name = new.into();
        self.kept[place].renamed_at = Some(pointer);
        Ok(())
    }

    fn check_name(&self, Kept { from, field, renamed_at, .. }: &Kept) -> Result<()> {
        let clashes = |other: &Kept| other.from != *from && same_name(&other.field.name, &field.name);
        match renamed_at {
            Some(pointer) if self.kept.iter().any(clashes) => {
                Err(Error::config(pointer, format!("two fields would be named `{}`", field.name)))
            }
            _ => Ok(()),
        }
    }
}

pub struct Select {
    conversions: Vec<Expression>,
}

impl Step for Select {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let mut selection = Selection { setup, scope: evaluator::scope(setup), kept: Vec::new() };
        let mut checks = Vec::new();
        let listed = (0..).zip(config.keep.iter().flatten());
        checks.extend(listed.map(|(at, name)| selection.keep(name, &format!("/keep/{at}"))));
        if let Some(others) = config.others.or(config.keep.is_none().then_some(Others::Follow)) {
            selection.add_others(others);
        }
        checks.extend((0..).zip(&config.drop).map(|(at, name)| selection.drop(name, &format!("/drop/{at}"))));
        checks
            .extend((0..).zip(&config.retype).map(|(at, to)| selection.retype(to, &format!("/retype/{at}"))));
        let renamed =
            config.rename.iter().filter(|(old, _)| !config.if_present || setup.field(old, "").is_ok());
        checks.extend(renamed.map(|(old, new)| selection.rename(old, new)));
        checks.extend(selection.kept.iter().map(|kept| selection.check_name(kept)));
        Error::collect(checks)?;

        let fields = selection.kept.iter().fold(Fields::default(), |fields, kept| match kept.conversion {
            Some(_) => fields.produce(kept.field.clone()),
            None => fields.carry(kept.from, kept.field.clone()),
        });
        let conversions = selection.kept.into_iter().filter_map(|kept| kept.conversion).collect();
        Ok((Plan::transform(selection.scope.reads(), Spread::Any, fields), Self { conversions }))
    }
}

impl Rule for Select {
    fn evaluate(&self, evaluation: &mut Evaluation, rows: usize) -> Vec<Vec<u32>> {
        self.conversions.iter().for_each(|conversion| evaluation.define(conversion));
        vec![(0..rows as u32).collect()]
    }
}
