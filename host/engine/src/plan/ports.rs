//! A node's ports as the host sees them: with the fields that pass around the step, and the error
//! hop.

use samovar_rows::{Field, Kind, same_name};
use samovar_sandbox::{Input, Output, Spread, StepPlan};

use super::{Deal, InputPort, Origin, OutputPort};

/// The fields that arrive at one input.
#[derive(Clone)]
pub struct Arrival {
    pub port: String,
    pub fields: Vec<Field>,
    /// The indices of those that the step may see.
    pub visible: Vec<usize>,
}

impl Arrival {
    pub fn new(port: &str, fields: &[Field], sees: Option<&[String]>) -> Self {
        let is_visible =
            |field: &Field| sees.is_none_or(|names| names.iter().any(|name| same_name(name, &field.name)));
        let visible = (0..fields.len()).filter(|&index| is_visible(&fields[index])).collect();
        Self { port: port.to_owned(), fields: fields.to_vec(), visible }
    }

    pub fn shown(&self) -> (String, Vec<Field>) {
        (self.port.clone(), self.visible.iter().map(|&index| self.fields[index].clone()).collect())
    }

    pub fn input_port(&self, input: &Input) -> InputPort {
        let spread = match &input.spread {
            Spread::ByKey(keys) => {
                Spread::ByKey(keys.iter().map(|&key| self.visible[key as usize] as u32).collect())
            }
            spread => spread.clone(),
        };
        InputPort {
            name: self.port.clone(),
            fields: self.fields.clone(),
            reads: input.reads.iter().map(|&read| self.visible[read]).collect(),
            spread,
            may_spill: false,
        }
    }
}

/// The plan's outputs, then the error hop's. `first` arrives at the plan's first input.
pub fn output_ports(plan: &StepPlan, first: Option<&Arrival>) -> Result<Vec<OutputPort>, String> {
    let continued = first.filter(|_| plan.continues_rows());
    let outputs = plan.outputs.iter().map(|output| output_port(output, continued));
    outputs.chain([Ok(error_port(continued))]).collect()
}

/// Hidden fields keep their places, and the step's fields fill the places of the visible ones.
fn output_port(output: &Output, continued: Option<&Arrival>) -> Result<OutputPort, String> {
    let mut port = OutputPort::new(&output.port);
    let (arriving, visible) =
        continued.map_or((&[][..], &[][..]), |first| (&first.fields[..], &first.visible[..]));
    let mut planned = output.fields.iter();
    let add_planned = |port: &mut OutputPort, (field, from): &(Field, Option<usize>)| {
        port.planned.push(port.fields.len());
        port.add(field.clone(), from.map_or(Origin::Produced, |from| Origin::Carried(visible[from])));
    };
    for (index, field) in arriving.iter().enumerate() {
        if visible.binary_search(&index).is_ok() {
            planned.next().into_iter().for_each(|planned| add_planned(&mut port, planned));
        } else if output.fields.iter().any(|(planned, _)| same_name(&planned.name, &field.name)) {
            return Err(format!(
                "the step emits `{}`, which would replace a field that `sees` hides from it",
                field.name
            ));
        } else {
            port.add(field.clone(), Origin::Carried(index));
        }
    }
    planned.for_each(|planned| add_planned(&mut port, planned));
    Ok(port)
}

/// The rejected row, or where it came from, and then why it was rejected.
fn error_port(continued: Option<&Arrival>) -> OutputPort {
    let mut port = OutputPort::new("error");
    match continued {
        Some(first) => {
            first
                .fields
                .iter()
                .enumerate()
                .for_each(|(index, field)| port.add(field.clone(), Origin::Carried(index)));
        }
        None => {
            for (name, kind) in [("file", Kind::String), ("line", Kind::Integer), ("raw", Kind::String)] {
                port.add(Field::new(name, kind), Origin::Produced);
            }
        }
    }
    for stem in ["error_field", "error_code", "error_message"] {
        // A row that is rejected a second time already has these.
        let mut name = stem.to_owned();
        for number in 2.. {
            if !port.fields.iter().any(|field| same_name(&field.name, &name)) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        port.add(Field::new(name, Kind::String), Origin::Produced);
    }
    port
}

impl OutputPort {
    fn new(name: &str) -> Self {
        let (fields, origins, planned, used, targets) = Default::default();
        Self { name: name.to_owned(), fields, origins, planned, used, deal: Deal::Copy, targets, tap: None }
    }

    fn add(&mut self, field: Field, origin: Origin) {
        self.fields.push(field);
        self.origins.push(origin);
    }
}

/// How two hops into one port differ, if they do.
pub fn difference(first: &[Field], second: &[Field]) -> Option<String> {
    let spell = |field: &Field| match field.scale() {
        Some(scale) => format!("`{}` (bignumber, precision {scale})", field.name),
        None if field.is_instant() => format!("`{}` (timestamp with a zone)", field.name),
        None => format!("`{}` ({})", field.name, field.kind),
    };
    let differing =
        first.iter().zip(second).position(|(a, b)| !same_name(&a.name, &b.name) || !a.shares_layout(b));
    match differing {
        Some(at) => {
            Some(format!("field {} is {} here, but {} there", at + 1, spell(&second[at]), spell(&first[at])))
        }
        None => (first.len() != second.len())
            .then(|| format!("there are {} here, but {} there", second.len(), first.len())),
    }
}
