use std::mem;

use samovar_expression::{Evaluation, Expression, Scope};
use samovar_sdk::rows::same_name;
use samovar_sdk::{Column, Error, Field, Fields, Kind, Plan, Result, Setup, Spread, Sql, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};
use crate::naming::free_name;
use crate::typing::Typing;

/// Adds fields, or replaces them, with the values of expressions.
///
/// A row for which an expression fails, by overflow, division by zero or a bad cast, is rejected.
///
/// ```yaml
/// type: calculate
/// config:
///   fields:
///     - { name: total, expression: quantity * price }
///     - { name: tax, expression: total * 0.19, precision: 2 }
///     - { name: sku, expression: upper(trim(sku)) }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The fields, in order. Each can use those before it.
    #[serde(default)]
    fields: Vec<Calculation>,
    /// Changes to every input field, or to those of one type. They are made before `fields`.
    #[serde(default)]
    each: Vec<Each>,
    /// Input fields to leave out of the output. Expressions can still use them.
    #[serde(default)]
    drop: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Each {
    /// The type of the fields to change. Without it, all are changed.
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// The field's new value, in which `value` stands for its old one: `trim(value)`.
    expression: Sql,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Calculation {
    /// The field's name. One that exists is replaced where it stands, and keeps its `format` if it keeps its type; a new one goes last.
    #[schemars(length(min = 1))]
    name: String,
    /// Its value, in SQL's syntax.
    expression: Sql,
    /// Leaves alone a field that has this name, and adds this one as `name_1`, `name_2` and so on.
    #[serde(default)]
    new: bool,
    /// Leaves the field out of the output. Later expressions can still use it.
    #[serde(default)]
    temporary: bool,
    /// The input field to put it in front of, if it replaces none.
    before: Option<String>,
    #[serde(flatten)]
    typing: Typing,
}

/// A place in the output.
struct Slot {
    field: Field,
    origin: Origin,
    /// The input field that first stood here.
    input: Option<usize>,
    dropped: bool,
}

enum Origin {
    Input(usize),
    Expression(usize),
}

struct Layout<'s> {
    setup: &'s Setup,
    scope: Scope,
    slots: Vec<Slot>,
    expressions: Vec<Expression>,
}

impl Layout<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.slots.iter().position(|slot| !slot.dropped && same_name(&slot.field.name, name))
    }

    fn drop(&mut self, name: &str, pointer: &str) -> Result<()> {
        self.slots[self.setup.field(name, pointer)?].dropped = true;
        Ok(())
    }

    fn define(&mut self, name: &str, expression: Expression) -> (Field, Origin) {
        let expression = self.scope.define(name, expression);
        let defined = (expression.field().clone(), Origin::Expression(self.expressions.len()));
        self.expressions.push(expression);
        defined
    }

    /// A field that is replaced by a value of its own type keeps its mask and symbols.
    fn spelled_as(&self, expression: Expression, old: &Field) -> Result<Expression, String> {
        let is_spelled =
            |field: &Field| field.format.is_some() || field.decimal.is_some() || field.grouping.is_some();
        let new = expression.field();
        if new.kind == Kind::String || !new.shares_layout(old) || is_spelled(new) || !is_spelled(old) {
            return Ok(expression);
        }
        let field = Field { length: new.length, zone: new.zone.clone(), ..old.clone() };
        self.scope.convert(expression, &field)
    }

    fn change_each(&mut self, each: &Each, pointer: &str) -> Result<()> {
        for (at, field) in self.setup.fields().iter().enumerate() {
            if each.kind.is_none_or(|kind| kind == field.kind) {
                let fault = |message| Error::config(pointer, format!("for `{}`: {message}", field.name));
                let expression = self.scope.compile_for(&field.name, &each.expression).map_err(fault)?;
                let expression = self.spelled_as(expression, field).map_err(fault)?;
                (self.slots[at].field, self.slots[at].origin) = self.define(&field.name, expression);
            }
        }
        Ok(())
    }

    fn calculate(&mut self, calculation: &Calculation, pointer: &str) -> Result<()> {
        let fault = |message| Error::config(format!("{pointer}/expression"), message);
        let mut expression = self.scope.compile(&calculation.expression).map_err(fault)?;
        if calculation.typing != Typing::default() {
            let field = calculation.typing.apply(expression.field(), pointer)?;
            expression = self.scope.convert(expression, &field).map_err(fault)?;
        } else if let Some(at) = self.find(&calculation.name).filter(|_| !calculation.new) {
            expression = self.spelled_as(expression, &self.slots[at].field).map_err(fault)?;
        }
        let name = match calculation.new {
            true => free_name(&calculation.name, |name| self.find(name).is_some()),
            false => calculation.name.clone(),
        };
        let (field, origin) = self.define(&name, expression);
        if calculation.temporary {
            return Ok(());
        }
        if let Some(at) = self.find(&name) {
            (self.slots[at].field, self.slots[at].origin) = (field, origin);
            return Ok(());
        }
        let find = |name: &String| self.setup.field(name, &format!("{pointer}/before"));
        let before = calculation.before.as_ref().map(find).transpose()?;
        let place = before.and_then(|before| self.slots.iter().position(|slot| slot.input == Some(before)));
        self.slots
            .insert(place.unwrap_or(self.slots.len()), Slot { field, origin, input: None, dropped: false });
        Ok(())
    }
}

pub struct Calculate {
    expressions: Vec<Expression>,
    /// For each produced field that is used downstream, the last expression to define it.
    produced: Vec<Option<usize>>,
}

impl Step for Calculate {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let slot = |(at, field): (usize, &Field)| Slot {
            field: field.clone(),
            origin: Origin::Input(at),
            input: Some(at),
            dropped: false,
        };
        let slots = setup.fields().iter().enumerate().map(slot).collect();
        let mut layout = Layout { setup, scope: evaluator::scope(setup), slots, expressions: Vec::new() };
        let mut checks = Vec::new();
        checks.extend((0..).zip(&config.drop).map(|(at, name)| layout.drop(name, &format!("/drop/{at}"))));
        checks.extend(
            (0..)
                .zip(&config.each)
                .map(|(at, each)| layout.change_each(each, &format!("/each/{at}/expression"))),
        );
        checks.extend(config.fields.iter().enumerate().filter_map(|(at, calculation)| {
            let compiled = layout.calculate(calculation, &format!("/fields/{at}"));
            // An earlier field can be missing only through a fault of its own, which is enough to show.
            let lacks = |error: &Error, earlier: &Calculation| {
                error.message.starts_with(&format!("there is no field `{}`", earlier.name))
            };
            let follows = |error: &Error| config.fields[..at].iter().any(|earlier| lacks(error, earlier));
            (!compiled.as_ref().is_err_and(follows)).then_some(compiled)
        }));
        Error::collect(checks)?;

        let (mut fields, mut produced) = (Fields::default(), Vec::new());
        for (at, slot) in layout.slots.into_iter().filter(|slot| !slot.dropped).enumerate() {
            fields = match slot.origin {
                Origin::Input(from) => fields.carry(from, slot.field),
                Origin::Expression(last) => {
                    produced.push(setup.is_used(0, at).then_some(last));
                    fields.produce(slot.field)
                }
            };
        }
        let plan = Plan::transform(layout.scope.reads(), Spread::Any, fields);
        Ok((plan, Self { expressions: layout.expressions, produced }))
    }
}

impl Rule for Calculate {
    fn evaluate(&self, evaluation: &mut Evaluation, rows: usize) -> Vec<Vec<u32>> {
        self.expressions.iter().for_each(|expression| evaluation.define(expression));
        vec![(0..rows as u32).collect()]
    }

    fn produce(&self, mut defined: Vec<Column>) -> Vec<Column> {
        let take = |at: &Option<usize>| {
            at.map_or(Column::SKIPPED, |at| mem::replace(&mut defined[at], Column::SKIPPED))
        };
        self.produced.iter().map(take).collect()
    }
}
