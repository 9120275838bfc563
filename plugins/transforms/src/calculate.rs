use std::mem;

use samovar_expression::{Evaluation, Expression, Scope};
use samovar_sdk::rows::same_name;
use samovar_sdk::{Column, Error, Field, Fields, Plan, Result, Setup, Spread, Sql, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};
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
    fields: Vec<Calculation>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Calculation {
    /// The field's name. One that exists is replaced where it stands; a new one goes last.
    #[schemars(length(min = 1))]
    name: String,
    /// Its value, in SQL's syntax.
    expression: Sql,
    #[serde(flatten)]
    typing: Typing,
}

impl Calculation {
    fn compile(&self, scope: &mut Scope, pointer: &str) -> Result<Expression> {
        let fault = |message| Error::config(format!("{pointer}/expression"), message);
        let mut expression = scope.compile(&self.expression).map_err(fault)?;
        if self.typing != Typing::default() {
            let field = self.typing.apply(expression.field(), pointer)?;
            expression = scope.convert(expression, &field).map_err(fault)?;
        }
        Ok(scope.define(&self.name, expression))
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
        let mut scope = evaluator::scope(setup);
        let expressions =
            Error::collect(config.fields.iter().enumerate().filter_map(|(at, calculation)| {
                let compiled = calculation.compile(&mut scope, &format!("/fields/{at}"));
                // An earlier field can be missing only through a fault of its own, which is enough to show.
                let lacks = |error: &Error, earlier: &Calculation| {
                    error.message.starts_with(&format!("there is no field `{}`", earlier.name))
                };
                let follows = |error: &Error| config.fields[..at].iter().any(|earlier| lacks(error, earlier));
                (!compiled.as_ref().is_err_and(follows)).then_some(compiled)
            }))?;
        let defined = || expressions.iter().map(Expression::field);
        let fields = defined().cloned().fold(Fields::carried(setup.fields()), Fields::produce);
        let source = |(at, field): (usize, &Field)| {
            let last = defined().rposition(|defined| same_name(&defined.name, &field.name))?;
            Some(setup.is_used(0, at).then_some(last))
        };
        let produced = fields.iter().enumerate().filter_map(source).collect();
        Ok((Plan::transform(scope.reads(), Spread::Any, fields), Self { expressions, produced }))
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
