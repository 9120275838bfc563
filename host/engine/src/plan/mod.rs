//! Turns a pipeline into nodes with known fields, finding every fault that it can on the way.

mod calls;
mod fields;
mod graph;
mod node;
mod planner;
mod plugins;
mod ports;
mod stage;
mod tune;
mod wiring;

use std::sync::Arc;

use samovar_model::{Pipeline, Problem, Variables};
use samovar_sandbox::{Registry, RunFiles};

use self::calls::Inlined;
pub use self::fields::{PortFields, StepFields};
pub(crate) use self::node::{Copies, Deal, InputPort, Interface, Node, Origin, OutputPort, Target};
use self::planner::Planner;
use crate::{Options, Progress, Sample};

/// What a plan is for.
#[derive(Clone, Debug)]
pub enum Goal {
    Run,
    /// A run that also keeps every row that leaves these steps, for a test to compare.
    Observe(Vec<String>),
    /// One output of one step, by default its first, or a writer's input. Nothing is written.
    Preview {
        step: String,
        port: Option<String>,
    },
}

/// A pipeline that is ready to run, once.
pub struct Plan {
    /// Each after all that feed it.
    pub(crate) nodes: Vec<Node>,
    /// What the goal asked to see, as yet without rows.
    pub(crate) taps: Vec<Sample>,
    pub(crate) files: Arc<RunFiles>,
    pub(crate) batch_bytes: usize,
    progress: Progress,
}

pub struct Planned {
    /// None if any problem is an error.
    pub plan: Option<Plan>,
    pub problems: Vec<Problem>,
    /// For each step that could be planned, even if others could not.
    pub fields: Vec<StepFields>,
}

impl Plan {
    /// Plans a pipeline. Steps may read, but nothing is written.
    pub async fn make(pipeline: &Pipeline, registry: &Registry, options: &Options, goal: &Goal) -> Planned {
        let mut problems = Vec::new();
        let variables = Variables::resolve(pipeline, &options.variables, &mut problems);
        match plugins::add_listed(pipeline, registry, options, &variables).await {
            Ok(registry) => {
                let Some(inlined) = Inlined::new(pipeline, variables, options, &mut problems) else {
                    return Planned { plan: None, problems, fields: Vec::new() };
                };
                let mut planned = Planner::new(&inlined, &registry, options, goal).plan().await;
                problems.extend(planned.problems.into_iter().map(|problem| inlined.trace(problem)));
                planned.plan = planned.plan.filter(|_| !problems.iter().any(Problem::is_error));
                Planned { problems, ..planned }
            }
            Err(problem) => {
                Planned { plan: None, problems: [problems, vec![problem]].concat(), fields: Vec::new() }
            }
        }
    }

    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }
}
