//! Plans one step, as one node or, with a second stage, two.

use std::sync::Arc;

use samovar_model::{Pointer, Problem, Severity, Step};
use samovar_rows::did_you_mean;
use samovar_sandbox::{Context, Fault, Plugin, Role, Setup, Spread, StepError, StepPlan};

use super::ports::{self, Arrival};
use super::{Copies, Deal, Interface, Node};
use crate::progress::Meter;

/// A step whose type, config and grants are settled.
pub struct Configured {
    pub index: usize,
    pub plugin: Arc<Plugin>,
    pub meter: Arc<Meter>,
    pub step_type: String,
    pub config: String,
    /// Its `copies` is the most that the step may have.
    pub context: Context,
}

impl Configured {
    pub async fn stages(&self, arrivals: &[Arrival]) -> Result<Vec<Node>, Vec<Problem>> {
        let mut first = self.stage(&self.step_type, &self.config, arrivals, false).await?;
        let Some((step_type, config)) = first.plan.second_stage.clone() else { return Ok(vec![first]) };
        let output = &mut first.outputs[0];
        let ports = if first.plan.holds_rows {
            output.deal = Deal::ByCopy;
            (0..first.copies.count()).map(|copy| copy.to_string()).collect()
        } else {
            vec!["main".to_owned()]
        };
        // Fields that passed around the first stage stay hidden from the second.
        let arrival = |port| Arrival { port, fields: output.fields.clone(), visible: output.planned.clone() };
        let arrivals: Vec<_> = ports.into_iter().map(arrival).collect();
        let second = self.stage(&step_type, &config, &arrivals, true).await?;
        if second.plan.second_stage.is_some() {
            return Err(vec![self.problem(StepError::breach("its second stage names a third"))]);
        }
        Ok(vec![first, second])
    }

    async fn stage(
        &self,
        step_type: &str,
        config: &str,
        arrivals: &[Arrival],
        is_second_stage: bool,
    ) -> Result<Node, Vec<Problem>> {
        let mut setup = Setup {
            step_type: step_type.to_owned(),
            config: config.to_owned(),
            inputs: arrivals.iter().map(Arrival::shown).collect(),
            context: self.context.clone(),
        };
        let prepared = self.plugin.prepare(&setup, self.meter.scope.clone()).await;
        let plan = prepared
            .map_err(|errors| errors.into_iter().map(|error| self.problem(error)).collect::<Vec<_>>())?;
        let mistake = |message| vec![Problem::mistake(&Pointer::step(self.index), message)];
        let arrivals = in_plan_order(&plan, arrivals).map_err(mistake)?;

        let role = self.plugin.step_type(step_type).map(|step_type| step_type.role);
        let interface = match role {
            Some(Role::Reader) => Interface::Reader,
            Some(Role::Writer) if plan.second_stage.is_none() => Interface::Writer,
            _ => Interface::Transform,
        };
        let copies =
            if is_second_stage { Copies::One } else { copies(&plan, interface, self.context.copies) };
        setup.context.copies = copies.count();
        Ok(Node {
            step: self.index,
            meter: self.meter.clone(),
            plugin: self.plugin.clone(),
            inputs: arrivals
                .iter()
                .zip(&plan.inputs)
                .map(|(arrival, input)| arrival.input_port(input))
                .collect(),
            outputs: ports::output_ports(&plan, arrivals.first().copied()).map_err(mistake)?,
            interface,
            setup,
            plan,
            copies,
            is_second_stage,
        })
    }

    fn problem(&self, error: StepError) -> Problem {
        match error {
            StepError::Reported(report) if report.fault == Fault::Config => {
                Problem::mistake(&Step::config_at(self.index).join(&report.at), report.message)
            }
            error => Problem {
                severity: if error.is_crash() { Severity::Crash } else { Severity::Failure },
                ..Problem::failure(&Pointer::step(self.index), error)
            },
        }
    }
}

/// Matches what is connected to what the plan takes.
fn in_plan_order<'a>(plan: &StepPlan, arrivals: &'a [Arrival]) -> Result<Vec<&'a Arrival>, String> {
    let planned = || plan.inputs.iter().map(|input| &input.port);
    if let Some(Arrival { port, .. }) =
        arrivals.iter().find(|arrival| !planned().any(|port| *port == arrival.port))
    {
        return Err(format!("this step has no input `{port}`; {}", did_you_mean(port, planned())));
    }
    planned()
        .map(|port| arrivals.iter().find(|arrival| arrival.port == *port).ok_or_else(|| unconnected(port)))
        .collect()
}

pub fn unconnected(port: &str) -> String {
    match port {
        "main" => "no rows reach this step; add it to another step's `connections`".to_owned(),
        _ => format!("no rows reach this step's `{port}` input; connect a step to it with `as: {port}`"),
    }
}

fn copies(plan: &StepPlan, interface: Interface, most: usize) -> Copies {
    if interface == Interface::Reader {
        return Copies::InTurn(most);
    }
    let spreads = || plan.inputs.iter().map(|input| &input.spread);
    match spreads().next() {
        None => Copies::One,
        _ if spreads().any(|spread| matches!(spread, Spread::Single)) => Copies::One,
        _ if plan.holds_rows && plan.second_stage.is_none() => Copies::One,
        _ if plan.holds_rows => Copies::Apart(most),
        Some(Spread::ByKey(_)) => Copies::Keyed(most),
        Some(_) => Copies::InTurn(most),
    }
}
