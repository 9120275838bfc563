//! Translates each step, and joins the translations by the file's hops.

mod errors;

use std::collections::{HashMap, HashSet};

use samovar_model::{Connection, Hop, Send};
use serde_json::{Value, json};

use crate::graph::Graph;
use crate::step::{Port, Rejects, Step, port};
use crate::steps::{self, Copies, Input};
use crate::transformation::position;
use crate::xml::Xml;
use crate::{FindingKind, StandIn, variables};

/// How far below a step its other parts are drawn.
const PART_SPACING: i32 = 64;

/// Where a translated step's rows leave from: a native step's index, and its output.
struct Exits<'a> {
    last: usize,
    targets: Vec<(&'a str, Port)>,
}

#[derive(Default)]
struct Assembly<'a> {
    natives: Vec<samovar_model::Step>,
    lines: Vec<usize>,
    exits: HashMap<&'a str, Exits<'a>>,
    blanks: HashSet<String>,
    names: HashSet<String>,
    /// Hops that only tell a step when another has ended, from and to native steps.
    watches: Vec<(&'a str, Port, Xml<'a>)>,
}

/// The native steps, and the line that each comes from.
pub fn steps(graph: &Graph) -> (Vec<samovar_model::Step>, Vec<usize>) {
    let names = graph.steps.iter().map(|xml| xml.text("name").to_owned()).collect();
    let mut assembly = Assembly { names, ..Assembly::default() };
    graph.steps.iter().for_each(|&xml| assembly.add(xml, graph));
    assembly.finish(graph);
    (assembly.natives, assembly.lines)
}

impl<'a> Assembly<'a> {
    fn add(&mut self, xml: Xml<'a>, graph: &Graph<'a>) {
        let (name, id) = (xml.text("name"), xml.text("type"));
        let brings_rows = |from: &&str| {
            self.exits.get(from).is_some_and(|exits| exits.targets.iter().any(|(to, _)| *to == name))
        };
        let sources = graph.hops.iter().filter(|(_, to)| *to == name).map(|(from, _)| *from);
        let has_hops = sources.clone().next().is_some();
        let sources: Vec<_> = sources.filter(brings_rows).collect();
        let stand_in = graph.stand_in(name);
        let known = steps::find(match stand_in {
            Some(StandIn::Rows(_)) => "DataGrid",
            Some(StandIn::Nothing) => "Dummy",
            None => id,
        });
        if sources.is_empty()
            && known.is_some_and(|known| {
                known.input == Input::Needed || has_hops && known.input == Input::Optional
            })
        {
            xml.note("", "no rows can reach it, so it is left out");
            xml.value();
            return;
        }
        let error_hop = graph.error_hop(name);
        let mut step = Step {
            xml,
            sources,
            has_error_hop: error_hop.is_some(),
            parts: Vec::new(),
            links: Vec::new(),
            inlets: Vec::new(),
            entry: None,
            outlets: None,
            rejects: Rejects::default(),
            blanks: std::mem::take(&mut self.blanks),
        };
        xml.ignore(&["description|distribute|copies|GUI|attributes|partitioning|target_step_partitioning"]);
        match (stand_in, known) {
            (Some(StandIn::Rows(config)), _) => _ = step.then("generate", config.clone()),
            (_, Some(known)) => (known.translate)(&mut step),
            (_, None) => unknown(&mut step, id),
        }
        if stand_in.is_some() {
            xml.value();
        }
        check_copies(&step, known.map_or(Copies::Differ, |known| known.copies), graph);
        self.blanks = std::mem::take(&mut step.blanks);
        let first = self.place(&mut step);
        self.connect_inputs(&step, first);

        let last = self.natives.len() - 1;
        let plain: Vec<_> =
            graph.targets(name).into_iter().filter(|to| Some(*to) != error_hop.map(|(_, to)| to)).collect();
        let mut targets: Vec<_> = match &step.outlets {
            Some(outlets) => outlets
                .iter()
                .filter(|(to, _)| plain.contains(to))
                .map(|(to, output)| (*to, port(last, output)))
                .collect(),
            None => plain.iter().map(|to| (*to, port(last, "main"))).collect(),
        };
        if step.outlets.is_none() && plain.len() > 1 && xml.flag_or("distribute", true) {
            self.natives[last].send = Send::Distribute;
        }
        if let Some((handling, target)) = error_hop {
            errors::check_error_names(xml, graph);
            targets.push((target, port(self.error_rows(step, first, handling), "main")));
        }
        self.exits.insert(name, Exits { last, targets });
    }

    /// Adds a step's parts, and gives the index of the first.
    fn place(&mut self, step: &mut Step<'a>) -> usize {
        if step.parts.is_empty() {
            step.then("select", json!({}));
        }
        let (first, xml, count) = (self.natives.len(), step.xml, step.parts.len());
        for (at, part) in std::mem::take(&mut step.parts).into_iter().enumerate() {
            let role = (at + 1 < count).then_some(&*part.step_type);
            self.push(xml, role, &part.step_type, part.config);
        }
        self.natives[first + count - 1].description = xml.get("description").map(str::to_owned);
        for (from, (to, input)) in &step.links {
            self.connect(&port(first + from, "main"), &port(first + to, input));
        }
        first
    }

    /// Adds a native step that has the name of Kettle's, or with a role a name like it.
    fn push(&mut self, xml: Xml, role: Option<&str>, step_type: &str, mut config: Value) -> usize {
        let mut name = xml.text("name").to_owned();
        let mut position = xml.find("GUI").and_then(position);
        if let Some(role) = role {
            let numbered = |number| {
                if number == 1 { format!("{name} ({role})") } else { format!("{name} ({role} {number})") }
            };
            name = (1..).map(numbered).find(|name| self.names.insert(name.clone())).unwrap_or_default();
            let is_taken =
                |place: &[i32; 2]| self.natives.iter().any(|native| native.position == Some(*place));
            let below = |[x, y]: &[i32; 2]| Some([*x, y.checked_add(PART_SPACING)?]);
            position = std::iter::successors(position, below).skip(1).find(|place| !is_taken(place));
        }
        variables::finish(&mut config);
        let config = if let Value::Object(config) = config { config } else { Default::default() };
        self.natives.push(samovar_model::Step {
            name,
            step_type: step_type.to_owned(),
            config,
            position,
            ..Default::default()
        });
        self.lines.push(xml.line());
        self.natives.len() - 1
    }

    fn connect(&mut self, (from, output): &Port, (to, input): &Port) {
        let named = |port: &String| Some(port.clone()).filter(|port| port != "main");
        let hop = Hop { to: self.natives[*to].name.clone(), from: named(output), input: named(input) };
        let is_plain = hop.from.is_none() && hop.input.is_none();
        self.natives[*from].connections.push(if is_plain {
            Connection::To(hop.to)
        } else {
            Connection::Ports(hop)
        });
    }

    fn connect_inputs(&mut self, step: &Step<'a>, first: usize) {
        let name = step.xml.text("name");
        for &source in &step.sources {
            let claimed = step
                .inlets
                .iter()
                .filter(|(from, (_, input))| *from == source && !input.starts_with(steps::WATCH));
            let mut inputs: Vec<_> = claimed.map(|(_, (part, input))| port(first + part, input)).collect();
            if inputs.is_empty() {
                match step.entry {
                    Some(entry) => inputs.push(port(first + entry, "main")),
                    None => step
                        .xml
                        .refuse("", format_args!("it has no use for the rows that come from `{source}`")),
                }
            }
            let exits = self.exits[source].targets.iter().filter(|(to, _)| *to == name);
            for mut exit in exits.map(|(_, exit)| exit.clone()).collect::<Vec<_>>() {
                // One hop is one share of the rows, however many inputs it feeds.
                if inputs.len() > 1 && self.natives[exit.0].send != Send::Copy {
                    let share = port(self.push(step.xml, Some("share"), "select", json!({})), "main");
                    self.connect(&exit, &share);
                    exit = share;
                }
                inputs.iter().for_each(|input| self.connect(&exit, input));
            }
        }
        let watches = step.inlets.iter().filter(|(_, (_, input))| input.starts_with(steps::WATCH));
        self.watches
            .extend(watches.map(|(from, (part, input))| (*from, port(first + part, input), step.xml)));
    }

    fn finish(&mut self, graph: &Graph<'a>) {
        for &xml in &graph.steps {
            self.order_shares(xml.text("name"));
        }
        for (name, input, xml) in std::mem::take(&mut self.watches) {
            match self.exits.get(name).map(|exits| exits.last) {
                Some(last) if self.natives[last].send == Send::Copy => {
                    let output = if self.natives[last].step_type == "switch" { "default" } else { "main" };
                    self.connect(&port(last, output), &input);
                }
                Some(_) => xml.refuse(
                    "",
                    format_args!("it waits for `{name}`, which distributes its rows; that is not supported"),
                ),
                None => xml.refuse("", format_args!("it waits for `{name}`, which does not run")),
            }
        }
        for &xml in &graph.steps {
            if let Some(exits) =
                self.exits.get(xml.text("name")).filter(|_| steps::find(xml.text("type")).is_some())
            {
                self.end(xml, exits.last);
            }
        }
    }

    /// Rows are dealt in the order of the hops.
    fn order_shares(&mut self, name: &str) {
        let Some(Exits { last, targets }) = self.exits.get(name) else { return };
        let native = &mut self.natives[*last];
        let is_part_of =
            |hop: &str, target: &str| hop.strip_prefix(target).is_some_and(|role| role.starts_with(" ("));
        native.connections.sort_by_key(|connection| {
            let to = connection.hop().to;
            let whole = targets.iter().position(|(target, _)| *target == to);
            whole.or_else(|| targets.iter().position(|(target, _)| is_part_of(&to, target)))
        });
    }

    /// In Kettle, rows may end at any step.
    fn end(&mut self, xml: Xml, last: usize) {
        let native = &mut self.natives[last];
        let is_connected = native.connections.iter().any(|connection| connection.hop().from.is_none());
        match &*native.step_type {
            _ if is_connected => {}
            "abort" | "log" | "switch" | "pipeline" | "pipeline-output" => {}
            "select" if native.config.is_empty() => native.step_type = "discard".into(),
            _ => {
                let end = self.push(xml, Some("end"), "discard", json!({}));
                self.connect(&port(last, "main"), &port(end, "main"));
            }
        }
    }
}

/// A type that has no translation is left to a plugin, which gets its settings as they are.
fn unknown(step: &mut Step, id: &str) {
    let words = id.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plugin_type = ["kettle"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase();
    step.xml.ignore(&["cluster_schema|remotesteps|custom_distribution"]);
    step.then(&plugin_type, step.xml.take_rest());
    let message = format!("the step type `{id}` is not supported; a plugin can supply it as `{plugin_type}`");
    step.xml.report(FindingKind::MissingType { id: id.to_owned(), plugin_type }, "", message);
}

/// Copies are the engine's affair, unless their number shows in the result.
fn check_copies(step: &Step, copies: Copies, graph: &Graph) {
    let is_partitioned = |xml: Xml| !matches!(xml.text("partitioning/method"), "" | "none");
    let count =
        |xml: Xml| xml.reader.variables.present_value(xml.text("copies")).0.trim().parse().unwrap_or(1_u32);
    let (xml, own) = (step.xml, count(step.xml));
    if own <= 1 && !is_partitioned(xml) {
        return;
    }
    let setting = if own > 1 { "copies" } else { "partitioning/method" };
    let is_plain = |source: &&&str| step.inlets.iter().all(|(claimed, _)| claimed != *source);
    let mut sources = step.sources.iter().filter(is_plain).filter_map(|source| graph.find(source));
    if xml.text("partitioning/method") == "Mirror"
        || !is_partitioned(xml)
            && sources.any(|source| !source.flag_or("distribute", true) && count(source) != own)
    {
        return xml.refuse(setting, "each copy would get every row, which is not supported");
    }
    match copies {
        Copies::Agree => {}
        Copies::AsOne => xml.note(setting, "it runs as one copy, which sees every row"),
        Copies::Differ if steps::find(xml.text("type")).is_none() => {}
        Copies::Differ => {
            xml.refuse(setting, "each copy of this step would give its own result, which is not supported")
        }
    }
}
