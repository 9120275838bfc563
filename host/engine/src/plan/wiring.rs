//! Joins planned nodes by the pipeline's connections.

use std::ops::Range;

use samovar_model::{Pipeline, Pointer, Problem, Send};
use samovar_rows::{did_you_mean, find_field};
use samovar_sandbox::Role;

use super::graph::{Graph, find_step};
use super::{Deal, Goal, Node, Target};
use crate::Sample;

pub struct Wiring<'a> {
    pub pipeline: &'a Pipeline,
    pub graph: &'a Graph,
    /// For each step that could be planned, its nodes.
    pub stages: &'a [Option<Range<usize>>],
    pub nodes: &'a mut Vec<Node>,
    pub problems: &'a mut Vec<Problem>,
}

/// The node and port of a step's output. Rejects leave its first stage, and rows its last.
pub fn find_output(
    nodes: &[Node],
    stages: &Range<usize>,
    name: Option<&str>,
) -> Result<(usize, usize), String> {
    let (first, last) = (stages.start, stages.end - 1);
    let names = || nodes[last].outputs.iter().map(|output| &output.name);
    match name {
        Some("error") => Ok((first, nodes[first].error_port())),
        None if nodes[last].error_port() == 0 => {
            Err("this step has no output; only `from: error` can leave it".into())
        }
        None => Ok((last, 0)),
        Some(name) => match names().position(|known| known == name) {
            Some(port) => Ok((last, port)),
            None => Err(format!("this step has no output `{name}`; {}", did_you_mean(name, names()))),
        },
    }
}

impl Wiring<'_> {
    /// Gives every output its targets. Returns the taps that the goal asks for.
    pub fn connect(&mut self, goal: &Goal) -> Vec<Sample> {
        for (step, stages) in self.stages.iter().enumerate() {
            let Some(stages) = stages else { continue };
            if stages.len() == 2 {
                let inputs = &self.nodes[stages.start + 1].inputs;
                // In the order of the copies that feed them, whose numbers are their names.
                let mut ports: Vec<_> = (0..inputs.len()).collect();
                ports.sort_by_key(|&port| inputs[port].name.parse::<usize>().ok());
                let targets = ports.into_iter().map(|port| Target::Input { node: stages.start + 1, port });
                self.nodes[stages.start].outputs[0].targets = targets.collect();
            }
            self.connect_step(step, stages);
            if matches!(goal, Goal::Run)
                && self.graph.edges_from(step).count() == self.pipeline.steps[step].connections.len()
            {
                self.warn_of_loose_ends(step, stages.end - 1);
            }
        }
        let mut taps = Vec::new();
        match goal {
            Goal::Run => {}
            Goal::Observe(steps) => steps.iter().for_each(|step| self.observe(step, &mut taps)),
            Goal::Preview { step, port } => taps.extend(self.preview(step, port.as_deref())),
        }
        taps
    }

    fn connect_step(&mut self, step: usize, stages: &Range<usize>) {
        for edge in self.graph.edges_from(step) {
            let (node, port) = match find_output(self.nodes, stages, edge.output.as_deref()) {
                Ok(found) => found,
                Err(message) => {
                    self.problems.push(Problem::mistake(&edge.at, message));
                    continue;
                }
            };
            let target = self.stages[edge.to].as_ref().and_then(|to| {
                let port = self.nodes[to.start].inputs.iter().position(|input| input.name == edge.input)?;
                Some(Target::Input { node: to.start, port })
            });
            let is_error_hop = port == self.nodes[node].error_port();
            let output = &mut self.nodes[node].outputs[port];
            output.targets.push(target.unwrap_or(Target::Nowhere));
            output.deal = match &self.pipeline.steps[step].send {
                _ if is_error_hop => Deal::Copy,
                Send::Copy => Deal::Copy,
                Send::Distribute => Deal::InTurn,
                Send::Partition(keys) => {
                    match keys.iter().map(|key| find_field(&output.fields, key)).collect() {
                        Ok(keys) => Deal::ByKey(keys),
                        Err(message) => {
                            return self
                                .problems
                                .push(Problem::mistake(&Pointer::step(step).child("send"), message));
                        }
                    }
                }
            };
        }
    }

    fn warn_of_loose_ends(&mut self, step: usize, node: usize) {
        let node = &self.nodes[node];
        let described = node.plugin.step_type(&self.pipeline.steps[step].step_type);
        let is_optional = |name: &str| {
            described.is_some_and(|step| step.outputs.iter().any(|port| port.optional && port.name == name))
        };
        for output in &node.outputs[..node.error_port()] {
            if output.targets.is_empty() && !is_optional(&output.name) {
                let message =
                    format!("the `{}` output is not connected, so its rows are dropped", output.name);
                self.problems.push(Problem::warning(&Pointer::step(step), message));
            }
        }
    }

    /// A step's index and its nodes, if it exists and could be planned.
    fn planned(&mut self, name: &str) -> Option<(usize, Range<usize>)> {
        let unknown = |message| self.problems.push(Problem::mistake(&Pointer::default(), message));
        let step = find_step(self.pipeline, name).map_err(unknown).ok()?;
        Some((step, self.stages[step].clone()?))
    }

    fn observe(&mut self, name: &str, taps: &mut Vec<Sample>) {
        let Some((_, stages)) = self.planned(name) else { return };
        let (first, last) = (stages.start, stages.end - 1);
        let outputs = (0..self.nodes[last].error_port()).map(|port| (last, port));
        for (node, port) in outputs.chain([(first, self.nodes[first].error_port())]) {
            taps.push(self.tap(node, port, taps.len()));
        }
    }

    fn preview(&mut self, name: &str, port: Option<&str>) -> Option<Sample> {
        let (step, stages) = self.planned(name)?;
        if self.nodes[stages.start].meter.role == Role::Writer {
            return self.tap_writer(step, stages.start, port);
        }
        let unknown = |message| self.problems.push(Problem::mistake(&Pointer::step(step), message));
        let (node, port) = find_output(self.nodes, &stages, port).map_err(unknown).ok()?;
        // As if it were connected, so that rejects can be previewed before they have a hop.
        self.nodes[node].outputs[port].targets.push(Target::Nowhere);
        Some(self.tap(node, port, 0))
    }

    fn tap(&mut self, node: usize, port: usize, tap: usize) -> Sample {
        let node = &mut self.nodes[node];
        let output = &mut node.outputs[port];
        output.tap = Some(tap);
        Sample::new(&node.meter.name, &output.name, output.fields.clone())
    }

    /// A writer is not run: the tap takes its place. Being downstream of all else, it is last.
    fn tap_writer(&mut self, step: usize, writer: usize, port: Option<&str>) -> Option<Sample> {
        if port.is_some() {
            let message = "a preview does not run a writer, so it can show only the rows that reach it";
            self.problems.push(Problem::mistake(&Pointer::step(step), message));
        }
        let fields = self.nodes.drain(writer..).next()?.inputs.swap_remove(0).fields;
        for target in
            self.nodes.iter_mut().flat_map(|node| &mut node.outputs).flat_map(|output| &mut output.targets)
        {
            if let Target::Input { node, port } = *target
                && node == writer
            {
                *target = if port == 0 { Target::Tap } else { Target::Nowhere };
            }
        }
        Some(Sample::new(&self.pipeline.steps[step].name, "main", fields))
    }
}
