use samovar_expression::{Evaluation, Expression};
use samovar_sdk::{Column, Error, Fields, Plan, Result, Setup, Spread, Sql, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};

/// Rejects the rows that break a rule, and says which.
///
/// They leave by the `error` output, or fail the run if nothing is connected there.
///
/// ```yaml
/// type: validate
/// config:
///   rules:
///     - { check: quantity > 0, field: quantity, message: must be positive }
///     - { check: email is null or email like '%@%', field: email, code: bad-email }
/// connections: [ship, { from: error, to: review }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The rules, in order.
    rules: Vec<Check>,
    /// What is reported of a row that breaks several. Without it, `first`.
    report: Option<Report>,
    /// What `joined` puts between fields, codes and messages. Without it, `; `.
    separator: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// What must be true of a row. False and null break the rule.
    check: Sql,
    /// The reject's `error_field`.
    field: Option<String>,
    /// The reject's `error_code`. Without it, `invalid`.
    code: Option<String>,
    /// The reject's `error_message`. Without it, one that quotes the check.
    message: Option<String>,
}

impl Check {
    fn error(&self) -> Error {
        let message =
            self.message.clone().unwrap_or_else(|| format!("the row breaks the rule `{}`", &*self.check));
        Error::row(self.field.as_deref().unwrap_or_default(), message)
            .with_code(self.code.as_deref().unwrap_or("invalid"))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Report {
    /// One reject, for the first rule.
    First,
    /// A reject for each rule.
    Each,
    /// One reject that lists them all.
    Joined,
}

pub struct Validate {
    config: Config,
    checks: Vec<Expression>,
}

impl Step for Validate {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let mut scope = evaluator::scope(setup);
        let checks = Error::collect(config.rules.iter().enumerate().map(|(at, rule)| {
            let check = scope
                .condition(&rule.check)
                .map_err(|message| Error::config(format!("/rules/{at}/check"), message));
            Ok(check?.named(rule.field.as_deref().unwrap_or_default()))
        }))?;
        Ok((
            Plan::transform(scope.reads(), Spread::Any, Fields::carried(setup.fields())),
            Self { config, checks },
        ))
    }
}

impl Rule for Validate {
    fn evaluate(&self, evaluation: &mut Evaluation, rows: usize) -> Vec<Vec<u32>> {
        self.checks.iter().for_each(|check| evaluation.define(check));
        vec![(0..rows as u32).collect()]
    }

    fn faults(&self, defined: &[Column], rows: usize) -> Vec<(usize, Error)> {
        let separator = self.config.separator.as_deref().unwrap_or("; ");
        let join = |a: Error, b: Error| {
            Error::row([a.at, b.at].join(separator), [a.message, b.message].join(separator))
                .with_code(&[a.code, b.code].join(separator))
        };
        let mut faults = Vec::new();
        for row in 0..rows {
            let is_broken = |&at: &usize| defined[at].value(self.checks[at].field(), row) != true.into();
            let mut errors = (0..self.checks.len()).filter(is_broken).map(|at| self.config.rules[at].error());
            match self.config.report.unwrap_or(Report::First) {
                Report::First => faults.extend(errors.next().map(|error| (row, error))),
                Report::Each => faults.extend(errors.map(|error| (row, error))),
                Report::Joined => faults.extend(errors.reduce(join).map(|error| (row, error))),
            }
        }
        faults
    }

    fn produce(&self, _: Vec<Column>) -> Vec<Column> {
        Vec::new()
    }
}
