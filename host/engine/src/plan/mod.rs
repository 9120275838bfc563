//! Turns a pipeline into nodes with known fields, finding every fault that it can on the way.

mod graph;
mod node;
mod planner;
mod ports;
mod stage;
mod tune;
mod wiring;

use std::sync::Arc;

use samovar_model::{Pipeline, Problem};
use samovar_rows::Field;
use samovar_sandbox::{Registry, RunFiles};

pub(crate) use self::node::{Copies, Deal, InputPort, Interface, Node, Origin, OutputPort, Target};
use self::planner::Planner;
use crate::{Options, Progress};

/// What a plan is for.
#[derive(Clone, Debug)]
pub enum Goal {
    Run,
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
    /// The fields of the rows that a preview shows.
    pub(crate) tapped: Vec<Field>,
    pub(crate) files: Arc<RunFiles>,
    pub(crate) batch_bytes: usize,
    progress: Progress,
}

pub struct Planned {
    /// None if any problem is an error.
    pub plan: Option<Plan>,
    pub problems: Vec<Problem>,
}

impl Plan {
    /// Plans a pipeline. Steps may read, but nothing is written.
    pub async fn make(pipeline: &Pipeline, registry: &Registry, options: &Options, goal: &Goal) -> Planned {
        Planner::new(pipeline, registry, options, goal).plan().await
    }

    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }
}
