//! A pipeline's steps and hops, before anything is known of their types.

use std::collections::HashMap;

use samovar_model::{Pipeline, Pointer, Problem};
use samovar_rows::did_you_mean;

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: usize,
    /// None is the first output.
    pub output: Option<String>,
    pub to: usize,
    pub input: String,
    pub at: Pointer,
}

pub struct Graph {
    pub edges: Vec<Edge>,
    /// The steps, each after all that feed it. Those on or after a loop are left out.
    pub order: Vec<usize>,
    /// Whether some connection leads to no step, so that another step may lack its input.
    pub has_stray_edge: bool,
}

impl Graph {
    pub fn new(pipeline: &Pipeline, problems: &mut Vec<Problem>) -> Self {
        let mut indices = HashMap::new();
        for (index, step) in pipeline.steps.iter().enumerate() {
            if *indices.entry(step.name.as_str()).or_insert(index) != index {
                let at = Pointer::step(index).child("name");
                problems.push(Problem::mistake(&at, format!("another step is called `{}`", step.name)));
            }
        }
        let mut graph = Self { edges: Vec::new(), order: Vec::new(), has_stray_edge: false };
        for (from, step) in pipeline.steps.iter().enumerate() {
            for (index, connection) in step.connections.iter().enumerate() {
                let (hop, at) = (connection.hop(), Pointer::step(from).child("connections").child(index));
                let Some(&to) = indices.get(hop.to.as_str()) else {
                    problems.push(Problem::mistake(&at, no_such_step(pipeline, &hop.to)));
                    graph.has_stray_edge = true;
                    continue;
                };
                if step.connections[..index].contains(connection) {
                    problems.push(Problem::mistake(
                        &at,
                        "this connection is given twice, which would double its rows",
                    ));
                }
                let input = hop.input.unwrap_or_else(|| "main".into());
                graph.edges.push(Edge { from, output: hop.from, to, input, at });
            }
        }
        graph.sort(pipeline, problems);
        graph
    }

    pub fn edges_into(&self, step: usize) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.to == step)
    }

    pub fn edges_from(&self, step: usize) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.from == step)
    }

    fn sort(&mut self, pipeline: &Pipeline, problems: &mut Vec<Problem>) {
        let mut waiting = vec![0; pipeline.steps.len()];
        self.edges.iter().for_each(|edge| waiting[edge.to] += 1);
        let mut order: Vec<_> = (0..waiting.len()).filter(|&step| waiting[step] == 0).collect();
        let mut next = 0;
        while let Some(&step) = order.get(next) {
            next += 1;
            for edge in self.edges_from(step) {
                waiting[edge.to] -= 1;
                if waiting[edge.to] == 0 {
                    order.push(edge.to);
                }
            }
        }
        self.order = order;

        // Walking upstream among the steps left over must end up going round a loop.
        let upstream = |step: usize| self.edges_into(step).find(|edge| waiting[edge.from] > 0);
        let start = waiting.iter().position(|&count| count > 0).and_then(upstream);
        if let Some(edge) = std::iter::successors(start, |edge| upstream(edge.from)).nth(waiting.len()) {
            let (from, to) = (&pipeline.steps[edge.from].name, &pipeline.steps[edge.to].name);
            let message =
                format!("the connection from `{from}` to `{to}` closes a loop; rows must flow one way");
            problems.push(Problem::mistake(&edge.at, message));
        }
    }

    /// Whether each step is `step` or feeds it, however indirectly.
    pub fn upstream_of(&self, step: Option<usize>, steps: usize) -> Vec<bool> {
        let mut upstream = vec![false; steps];
        let mut frontier = Vec::from_iter(step);
        while let Some(step) = frontier.pop() {
            if !std::mem::replace(&mut upstream[step], true) {
                frontier.extend(self.edges_into(step).map(|edge| edge.from));
            }
        }
        upstream
    }
}

pub fn find_step(pipeline: &Pipeline, name: &str) -> Result<usize, String> {
    pipeline.steps.iter().position(|step| step.name == name).ok_or_else(|| no_such_step(pipeline, name))
}

fn no_such_step(pipeline: &Pipeline, name: &str) -> String {
    format!("there is no step `{name}`; {}", did_you_mean(name, pipeline.steps.iter().map(|step| &step.name)))
}
