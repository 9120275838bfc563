//! Puts the steps of each called pipeline in the place of the step that calls it.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_model::{Connection, Hop, Pipeline, Pointer, Problem, Step, Variables, schema};
use samovar_rows::did_you_mean;
use serde_json::{Value, json};

use crate::Options;

const CALL: &str = "pipeline";
const INPUT: &str = "pipeline-input";
const OUTPUT: &str = "pipeline-output";
/// What the three above become. Without a config, it passes rows on.
const PASS: &str = "select";
const MOST_DEPTH: usize = 16;
const MOST_STEPS: usize = 10_000;

/// What a step takes from the file that it was written in.
pub struct Home {
    pub folder: PathBuf,
    pub variables: Variables,
}

struct Member {
    step: Step,
    home: Arc<Home>,
    /// The outermost pipeline's step that it is, or that calls it.
    origin: usize,
    is_called: bool,
}

/// A pipeline that calls no other.
pub struct Inlined {
    pub pipeline: Pipeline,
    members: Vec<Member>,
}

impl Inlined {
    /// None if a call is at fault.
    pub fn new(
        pipeline: &Pipeline,
        variables: Variables,
        options: &Options,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let home = Home { folder: options.folder.clone(), variables };
        let members = inline(pipeline, home, options, 0).map_err(|found| problems.extend(found)).ok()?;
        if let Some(end) = members.iter().find(|member| [INPUT, OUTPUT].contains(&&*member.step.step_type)) {
            let message = "this step belongs in a pipeline that another calls; run that one";
            problems.push(Problem::mistake(&Pointer::step(end.origin), message));
            return None;
        }
        let steps = members.iter().map(|member| member.step.clone()).collect();
        Some(Self { pipeline: Pipeline { steps, ..Pipeline::default() }, members })
    }

    pub fn home(&self, step: usize) -> &Home {
        &self.members[step].home
    }

    /// Moves a problem to its place in the outermost pipeline.
    pub fn trace(&self, problem: Problem) -> Problem {
        let Some(index) = problem.at.step_index() else { return problem };
        let Member { step, origin, is_called, .. } = &self.members[index];
        if *is_called {
            return Problem {
                at: Pointer::step(*origin),
                message: format!("in `{}`: {problem}", step.name),
                ..problem
            };
        }
        Problem {
            at: Pointer::step(*origin).join(&problem.at.as_str()[Pointer::step(index).as_str().len()..]),
            ..problem
        }
    }
}

fn inline(
    pipeline: &Pipeline,
    home: Home,
    options: &Options,
    depth: usize,
) -> Result<Vec<Member>, Vec<Problem>> {
    let home = Arc::new(home);
    let own = |(origin, step): (usize, &Step)| Member {
        step: step.clone(),
        home: home.clone(),
        origin,
        is_called: false,
    };
    let mut members: Vec<_> = pipeline.steps.iter().enumerate().map(own).collect();
    let mut problems = Vec::new();
    for (origin, call) in pipeline.steps.iter().enumerate().filter(|(_, step)| step.step_type == CALL) {
        let inlined =
            load(call, &home, options, depth).and_then(|called| splice(&mut members, origin, called));
        if let Err(message) = inlined {
            problems.push(Problem::mistake(&Step::config_at(origin), message));
            // Each call of a pipeline that calls itself would fail in the same way, as deep down.
            if depth > 0 {
                break;
            }
        }
    }
    if problems.is_empty() { Ok(members) } else { Err(problems) }
}

fn load(call: &Step, home: &Home, options: &Options, depth: usize) -> Result<Vec<Member>, String> {
    let lines = |problems: &[Problem]| problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n");
    let text = json!({ "type": "string" });
    let properties =
        json!({ "path": text, "parameters": { "type": "object", "additionalProperties": text } });
    let shape = json!({ "type": "object", "properties": properties, "required": ["path"], "additionalProperties": false });
    let mut config = Value::from(call.config.clone());
    let mut problems =
        schema::conform(&mut config, &shape, &Pointer::default(), Some(&home.variables)).problems;
    let path = home
        .folder
        .join(config["path"].as_str().filter(|_| problems.is_empty()).ok_or_else(|| lines(&problems))?);
    if depth == MOST_DEPTH {
        return Err(format!(
            "calls are nested more than {MOST_DEPTH} deep; does {} call itself?",
            path.display()
        ));
    }
    let given = config["parameters"].as_object().into_iter().flatten();
    let mut given =
        given.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
    let called = options.load.as_ref().ok_or("a pipeline can call another only at the command line")?(
        &path, &mut given,
    )?;
    let variables = Variables::resolve(&called, &given, &mut problems);
    if !called.plugins.is_empty() {
        return Err(format!("{} lists plugins; list them in the outermost pipeline", path.display()));
    }
    if !problems.is_empty() {
        return Err(format!("{}: {}", path.display(), lines(&problems)));
    }
    let home = Home { folder: path.parent().unwrap_or(&path).to_owned(), variables };
    inline(&called, home, options, depth + 1).map_err(|problems| lines(&problems))
}

/// The called steps are named `call/step`. Its main output takes the call's own name.
fn splice(members: &mut Vec<Member>, origin: usize, mut called: Vec<Member>) -> Result<(), String> {
    let Some(at) = members.iter().position(|member| member.origin == origin) else { return Ok(()) };
    let call = members[at].step.clone();
    let ends = |step_type: &str| {
        called
            .iter()
            .filter(|member| member.step.step_type == step_type)
            .map(|member| member.step.name.clone())
            .collect()
    };
    let (inputs, outputs): (Vec<_>, Vec<_>) = (ends(INPUT), ends(OUTPUT));
    let find = |ends: &[String], port: Option<&str>, step_type: &str| match (
        port.filter(|port| *port != "main"),
        ends,
    ) {
        (None, [only]) => Ok(only.clone()),
        (None, _) if !ends.iter().any(|end| end == "main") => {
            Err(format!("the pipeline has {} `{step_type}` steps, so a connection must name one", ends.len()))
        }
        (port, _) => {
            let port = port.unwrap_or("main");
            let unknown =
                || format!("the pipeline has no `{step_type}` step `{port}`; {}", did_you_mean(port, ends));
            ends.iter().find(|end| *end == port).cloned().ok_or_else(unknown)
        }
    };
    let main = find(&outputs, None, OUTPUT).ok();
    let rename = |name: &str| {
        if main.as_deref() == Some(name) { call.name.clone() } else { format!("{}/{name}", call.name) }
    };

    for connection in members.iter_mut().flat_map(|member| &mut member.step.connections) {
        let hop = connection.hop();
        if hop.to == call.name {
            *connection = Connection::Ports(Hop {
                to: rename(&find(&inputs, hop.input.as_deref(), INPUT)?),
                input: None,
                ..hop
            });
        }
    }
    let leaving = call
        .connections
        .iter()
        .map(Connection::hop)
        .map(|hop| Ok((find(&outputs, hop.from.as_deref(), OUTPUT)?, hop)));
    let leaving: Vec<_> = leaving.collect::<Result<_, String>>()?;
    for member in &mut called {
        let step = &mut member.step;
        for connection in &mut step.connections {
            let hop = connection.hop();
            *connection = Connection::Ports(Hop { to: rename(&hop.to), ..hop });
        }
        if step.step_type == OUTPUT {
            let own = leaving.iter().filter(|(output, _)| *output == step.name);
            step.connections.extend(own.map(|(_, hop)| Connection::Ports(Hop { from: None, ..hop.clone() })));
            step.send = call.send.clone();
        }
        if [INPUT, OUTPUT].contains(&&*step.step_type) {
            step.step_type = PASS.into();
        }
        step.name = rename(&step.name);
        (member.origin, member.is_called) = (origin, true);
    }
    members.splice(at..=at, called);
    if members.len() > MOST_STEPS {
        Err(format!("with the pipelines that it calls, there are over {MOST_STEPS} steps"))
    } else {
        Ok(())
    }
}
