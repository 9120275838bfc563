use samovar_expression::{Evaluation, Expression};
use samovar_sdk::{Error, Fields, Plan, Port, Result, Setup, Spread, Sql, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};

/// Keeps the rows for which a condition is true.
///
/// Rows for which it is false or null leave by the output `false`, or are dropped if nothing is
/// connected there.
///
/// ```yaml
/// type: filter
/// config:
///   where: status <> 'cancelled' and quantity > 0
/// connections: [ship, { from: "false", to: review }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The condition, as in SQL's `where`.
    #[serde(rename = "where")]
    condition: Sql,
}

pub struct Filter {
    condition: Expression,
}

impl Step for Filter {
    type Config = Config;
    const OUTPUTS: &[Port] = &[Port::new("main"), Port::optional("false")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let mut scope = evaluator::scope(setup);
        let condition =
            scope.condition(&config.condition).map_err(|message| Error::config("/where", message))?;
        let fields = Fields::carried(setup.fields());
        Ok((
            Plan::transform(scope.reads(), Spread::Any, fields.clone()).output("false", fields),
            Self { condition },
        ))
    }
}

impl Rule for Filter {
    fn evaluate(&self, evaluation: &mut Evaluation, _: usize) -> Vec<Vec<u32>> {
        let kept = evaluation.matches(&self.condition);
        vec![kept.ones(), kept.inverted().ones()]
    }
}
