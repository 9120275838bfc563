use std::sync::Arc;

use samovar_rows::Field;
use samovar_sandbox::{Plugin, Setup, Spread, StepPlan};

use crate::progress::Meter;

/// One stage of one step: what the engine runs copies of.
pub struct Node {
    /// The step's index in the pipeline.
    pub step: usize,
    pub meter: Arc<Meter>,
    pub plugin: Arc<Plugin>,
    pub interface: Interface,
    pub setup: Setup,
    pub plan: StepPlan,
    pub copies: Copies,
    pub is_second_stage: bool,
    pub inputs: Vec<InputPort>,
    /// The plan's outputs, and last the error hop's.
    pub outputs: Vec<OutputPort>,
}

impl Node {
    pub fn error_port(&self) -> usize {
        self.outputs.len() - 1
    }

    /// Whether rows at this port are ones that the step passed on, unlike those that a filter drops.
    pub fn counts_as_output(&self, port: usize) -> bool {
        let outputs = &self.outputs[..self.error_port()];
        let is_end = port == 0 && !outputs.iter().any(OutputPort::is_connected);
        self.plan.second_stage.is_none()
            && outputs.get(port).is_some_and(|output| is_end || output.is_connected())
    }

    /// The setup of one copy.
    pub fn setup_for(&self, copy: usize) -> Setup {
        let mut setup = self.setup.clone();
        setup.context.copy = copy;
        setup
    }

    pub fn fed_inputs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.outputs.iter().flat_map(|output| &output.targets).filter_map(|target| match *target {
            Target::Input { node, port } => Some((node, port)),
            _ => None,
        })
    }
}

/// Which of the contract's resources a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    Reader,
    Writer,
    Transform,
}

/// How a node's copies share its work, and how many there may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    One,
    /// They take whole batches or splits, and their output is put back in that order.
    InTurn(usize),
    /// Each takes part of every batch, and their output is merged row by row.
    Keyed(usize),
    /// Each feeds an input of its own on the second stage.
    Apart(usize),
}

impl Copies {
    pub fn count(self) -> usize {
        match self {
            Copies::One => 1,
            Copies::InTurn(count) | Copies::Keyed(count) | Copies::Apart(count) => count,
        }
    }
}

pub struct InputPort {
    pub name: String,
    /// All that arrive, whether or not the step may see them.
    pub fields: Vec<Field>,
    /// These, and a spread's keys, are indices into `fields`.
    pub reads: Vec<usize>,
    pub spread: Spread,
    /// Whether waiting for room here could deadlock the run.
    pub may_spill: bool,
}

pub struct OutputPort {
    pub name: String,
    pub fields: Vec<Field>,
    pub origins: Vec<Origin>,
    /// For each of the plan's fields, its index in `fields`, which also has those around the step.
    pub planned: Vec<usize>,
    /// Whether anything downstream needs each field.
    pub used: Vec<bool>,
    pub deal: Deal,
    pub targets: Vec<Target>,
    /// The tap that gets all of its rows, whatever the targets get.
    pub tap: Option<usize>,
}

impl OutputPort {
    pub fn is_connected(&self) -> bool {
        !self.targets.is_empty() || self.tap.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From this field of the first input.
    Carried(usize),
    /// The next of the columns that the step emits.
    Produced,
}

/// How an output's rows are shared among its targets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deal {
    Copy,
    InTurn,
    ByKey(Vec<usize>),
    /// Each copy sends to the target of its own number.
    ByCopy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Input {
        node: usize,
        port: usize,
    },
    /// The first tap, in the place of a writer that is previewed.
    Tap,
    /// A step that a preview leaves out. It keeps its place, so that rows are dealt as in a run.
    Nowhere,
}
