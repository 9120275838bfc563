use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use futures::future::join_all;
use samovar_model::{Pipeline, Pointer, Problem, Step, schema};
use samovar_rows::{Field, did_you_mean, find_field};
use samovar_sandbox::{Context, Granted, Plugin, Registry, Role, RunFiles, Scope, StepType, Writes};

use super::calls::{Home, Inlined};
use super::graph::{Graph, find_step};
use super::ports::{Arrival, difference};
use super::stage::{Configured, unconnected};
use super::wiring::{Wiring, find_output};
use super::{Copies, Goal, Node, Plan, Planned, StepFields, tune};
use crate::progress::Meter;
use crate::{Options, Progress};

pub struct Planner<'a> {
    pipeline: &'a Pipeline,
    registry: &'a Registry,
    options: &'a Options,
    goal: &'a Goal,
    graph: Graph,
    inlined: &'a Inlined,
    files: Arc<RunFiles>,
    started: i64,
    problems: Vec<Problem>,
    nodes: Vec<Node>,
    /// For each step that has been planned, its nodes.
    stages: Vec<Option<Range<usize>>>,
    /// The step that writes each file.
    writers: HashMap<PathBuf, usize>,
}

impl<'a> Planner<'a> {
    pub fn new(inlined: &'a Inlined, registry: &'a Registry, options: &'a Options, goal: &'a Goal) -> Self {
        let (pipeline, mut problems) = (&inlined.pipeline, Vec::new());
        let writes = if matches!(goal, Goal::Preview { .. }) { Writes::Discard } else { Writes::Stage };
        Self {
            pipeline,
            registry,
            options,
            goal,
            graph: Graph::new(pipeline, &mut problems),
            inlined,
            files: Arc::new(RunFiles::new(writes)),
            started: UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as i64),
            problems,
            nodes: Vec::new(),
            stages: vec![None; pipeline.steps.len()],
            writers: HashMap::new(),
        }
    }

    pub async fn plan(mut self) -> Planned {
        let steps = &self.pipeline.steps;
        let wanted = match self.goal {
            Goal::Run | Goal::Observe(_) => vec![true; steps.len()],
            // Wiring reports a step that does not exist.
            Goal::Preview { step, .. } => {
                self.graph.upstream_of(find_step(self.pipeline, step).ok(), steps.len())
            }
        };
        let order: Vec<_> = self.graph.order.iter().copied().filter(|&index| wanted[index]).collect();
        let (registry, log) = (self.registry, &self.options.log);
        let plugins =
            join_all(order.iter().map(|&index| registry.plugin(&steps[index].step_type, log))).await;
        for (index, plugin) in order.into_iter().zip(plugins) {
            let (name, at) = (&steps[index].step_type, Pointer::step(index).child("type"));
            match plugin {
                Some(Ok(plugin)) => self.plan_step(index, plugin).await,
                Some(Err(error)) => {
                    self.problems.push(Problem::failure(&at, format!("the plugin for `{name}`: {error}")))
                }
                None => self.no_such_type(index),
            }
        }
        self.check_patterns();

        let Self { pipeline, goal, graph, mut problems, mut nodes, stages, files, options, .. } = self;
        let fields =
            stages.iter().flatten().filter_map(|stages| StepFields::of(&nodes[stages.clone()])).collect();
        let mut wiring =
            Wiring { pipeline, graph: &graph, stages: &stages, nodes: &mut nodes, problems: &mut problems };
        let taps = wiring.connect(goal);
        if problems.iter().any(Problem::is_error) {
            return Planned { plan: None, problems, fields };
        }
        tune::mark_used_fields(&mut nodes);
        tune::mark_hops_at_risk(&mut nodes);
        tune::share_memory(&mut nodes, options.memory);
        let meters =
            stages.iter().flatten().filter_map(|stages| Some(nodes.get(stages.start)?.meter.clone()));
        let progress = Progress { steps: meters.collect(), files: files.clone() };
        Planned {
            plan: Some(Plan { nodes, taps, files, batch_bytes: options.batch_bytes, progress }),
            problems,
            fields,
        }
    }

    fn no_such_type(&mut self, index: usize) {
        let name = &self.pipeline.steps[index].step_type;
        let message =
            format!("there is no step type `{name}`; {}", did_you_mean(name, self.registry.step_types()));
        self.problems.push(Problem::mistake(&Pointer::step(index).child("type"), message));
    }

    async fn plan_step(&mut self, index: usize, plugin: Arc<Plugin>) {
        let step = &self.pipeline.steps[index];
        let Some(step_type) = plugin.step_type(&step.step_type).filter(|step_type| !step_type.internal)
        else {
            return self.no_such_type(index);
        };
        let configured = self.configure(index, &plugin, step_type);
        let (Some(configured), Some(arrivals)) = (configured, self.arrivals(index, step_type)) else {
            return;
        };
        match configured.stages(&arrivals).await {
            Ok(nodes) => {
                if nodes[0].copies == Copies::One && step.copies > Some(1) {
                    let message = "this step must see every row in order, so it runs as one copy";
                    self.problems.push(Problem::mistake(&Pointer::step(index).child("copies"), message));
                }
                self.stages[index] = Some(self.nodes.len()..self.nodes.len() + nodes.len());
                self.nodes.extend(nodes);
            }
            Err(problems) => self.problems.extend(problems),
        }
    }

    /// Checks a step's config against its schema, and resolves its grants.
    fn configure(&mut self, index: usize, plugin: &Arc<Plugin>, step_type: &StepType) -> Option<Configured> {
        let (step, at, options) = (&self.pipeline.steps[index], Pointer::step(index), self.options);
        let Home { folder, variables } = self.inlined.home(index);
        let mut config = step.config.clone().into();
        let findings =
            schema::conform(&mut config, &step_type.config, &Step::config_at(index), Some(variables));
        if !findings.problems.is_empty() {
            self.problems.extend(findings.problems);
            return None;
        }
        let granted = Granted::new(folder, &options.ceiling)
            .among(&options.connections)
            .resolve(step_type.role, findings.marks, &step.grants, &at.child("grants"), variables)
            .map_err(|problems| self.problems.extend(problems))
            .ok()?;
        if !matches!(self.goal, Goal::Preview { .. }) {
            self.check_written_files(index, &granted);
        }
        let scope = Scope::new(&step.name, step.limits, granted, self.files.clone(), options.log.clone());
        Some(Configured {
            index,
            plugin: plugin.clone(),
            meter: Arc::new(Meter::new(&step.name, step_type.role, scope)),
            step_type: step.step_type.clone(),
            config: config.to_string(),
            context: Context {
                batch_bytes: options.batch_bytes,
                memory: options.memory,
                timezone: options.timezone.clone(),
                started: self.started,
                copy: 0,
                copies: step.copies.unwrap_or(options.threads),
                used: None,
            },
        })
    }

    fn check_written_files(&mut self, index: usize, granted: &Granted) {
        let at = Step::config_at(index);
        for path in granted.written_files().filter(|path| path.is_file() || !path.exists()) {
            if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
                let message = format!("there is no folder {} to write in; create it first", folder.display());
                self.problems.push(Problem::failure(&at, message));
            }
            if let Some(other) = self.writers.insert(path.clone(), index).filter(|&other| other != index) {
                let (other, path) = (&self.pipeline.steps[other].name, path.display());
                self.problems.push(Problem::mistake(
                    &at,
                    format!("`{other}` writes {path} too; connect both to one writer"),
                ));
            }
        }
    }

    /// A pattern that matches an earlier run's output would take those rows in again.
    fn check_patterns(&mut self) {
        for node in self.nodes.iter().filter(|node| !node.is_second_stage && !self.writers.is_empty()) {
            for (pattern, path) in node.meter.scope.granted().matched_files() {
                let Some(&writer) = self.writers.get(&path).filter(|&&writer| writer != node.step) else {
                    continue;
                };
                let (path, writer) = (path.display(), &self.pipeline.steps[writer].name);
                let message =
                    format!("`{pattern}` matches {path}, which `{writer}` writes; write it elsewhere");
                self.problems.push(Problem::mistake(&Step::config_at(node.step), message));
            }
        }
    }

    /// The fields at each connected input. None if they are unknown or at fault.
    fn arrivals(&mut self, index: usize, step_type: &StepType) -> Option<Vec<Arrival>> {
        let (step, at) = (&self.pipeline.steps[index], Pointer::step(index));
        let mut arrivals: Vec<Arrival> = Vec::new();
        for edge in self.graph.edges_into(index) {
            if step_type.role == Role::Reader {
                self.problems.push(Problem::mistake(
                    &edge.at,
                    format!("`{}` is a reader, and takes no rows", step.name),
                ));
                return None;
            }
            // Wiring reports an output that does not exist.
            let (node, port) =
                find_output(&self.nodes, self.stages[edge.from].as_ref()?, edge.output.as_deref()).ok()?;
            let fields = &self.nodes[node].outputs[port].fields;
            let Some(earlier) = arrivals.iter().find(|arrival| arrival.port == edge.input) else {
                arrivals.push(Arrival::new(&edge.input, fields, step.sees.as_deref()));
                continue;
            };
            if let Some(difference) = difference(&earlier.fields, fields) {
                let message = format!("another connection brings `{}` other fields: {difference}", step.name);
                self.problems.push(Problem::mistake(&edge.at, message));
                return None;
            }
        }

        let is_connected = |port: &str| arrivals.iter().any(|arrival| arrival.port == port);
        if let Some(port) = step_type.inputs.iter().find(|port| !port.optional && !is_connected(&port.name)) {
            let ports = || step_type.inputs.iter().map(|port| &port.name);
            match self.graph.edges_into(index).find(|edge| !ports().any(|port| *port == edge.input)) {
                Some(edge) => {
                    let message = format!(
                        "`{}` has no input `{}`; {}",
                        step.name,
                        edge.input,
                        did_you_mean(&edge.input, ports())
                    );
                    self.problems.push(Problem::mistake(&edge.at, message));
                }
                None if self.graph.has_stray_edge => {}
                None => self.problems.push(Problem::mistake(&at, unconnected(&port.name))),
            }
            return None;
        }

        let all_fields: Vec<Field> = arrivals.iter().flat_map(|arrival| arrival.fields.clone()).collect();
        for (number, name) in step.sees.iter().flatten().enumerate() {
            let unknown =
                |message| self.problems.push(Problem::mistake(&at.child("sees").child(number), message));
            find_field(&all_fields, name).map_err(unknown).ok()?;
        }
        Some(arrivals)
    }
}
