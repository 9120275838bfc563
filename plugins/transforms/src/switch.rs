use samovar_expression::{Evaluation, Expression};
use samovar_sdk::{Error, Fields, Plan, Port, Result, Setup, Spread, Sql, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evaluator::{self, Rule};

/// Sends each row to the output of the first case that is true for it.
///
/// Rows that match no case leave by the output `default`. Rows for an output with nothing connected
/// are dropped.
///
/// ```yaml
/// type: switch
/// config:
///   cases:
///     - { when: total >= 1000, output: large }
///     - { when: "region in ('DE', 'FR')", output: europe }
/// connections:
///   - { from: large, to: review }
///   - { from: europe, to: add-vat }
///   - { from: default, to: ship }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The cases, tried in order.
    #[schemars(length(min = 1))]
    cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The condition, as in SQL's `where`.
    when: Sql,
    /// The output's name. Several cases may share one, and `default` may be among them.
    output: String,
}

pub struct Switch {
    conditions: Vec<Expression>,
    /// Each case's output, then that of the other rows.
    routes: Vec<usize>,
    outputs: usize,
}

impl Step for Switch {
    type Config = Config;
    const OUTPUTS: &[Port] = &[Port::optional("default")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let mut scope = evaluator::scope(setup);
        let conditions = Error::collect(config.cases.iter().enumerate().map(|(at, case)| {
            if matches!(&*case.output, "" | "error") {
                let message = "an output needs a name other than `error`, which is for rejected rows";
                return Err(Error::config(format!("/cases/{at}/output"), message));
            }
            scope.condition(&case.when).map_err(|message| Error::config(format!("/cases/{at}/when"), message))
        }))?;
        let mut ports = vec!["default"];
        let route = |name| {
            ports.iter().position(|port| *port == name).unwrap_or_else(|| {
                ports.push(name);
                ports.len() - 1
            })
        };
        let routes = config.cases.iter().map(|case| &*case.output).chain(["default"]).map(route).collect();
        let plan = Plan::default().input("main", scope.reads(), Spread::Any);
        let plan = ports.iter().fold(plan, |plan, port| plan.output(port, Fields::carried(setup.fields())));
        Ok((plan, Self { conditions, routes, outputs: ports.len() }))
    }
}

impl Rule for Switch {
    fn evaluate(&self, evaluation: &mut Evaluation, _: usize) -> Vec<Vec<u32>> {
        let mut outputs = vec![Vec::new(); self.outputs];
        for (rows, &port) in evaluation.partition(&self.conditions).into_iter().zip(&self.routes) {
            outputs[port].extend(rows);
        }
        // A stable sort merges the runs of cases that share an output.
        outputs.iter_mut().for_each(|rows| rows.sort());
        outputs
    }
}
