use std::collections::HashSet;

use samovar_rows::{Field, Kind};

use crate::bindings::types as wit;
pub use crate::bindings::types::Spread;
use crate::{Role, Setup};

const MOST_FIELDS: usize = 65_536;
const MOST_PORTS: usize = 1024;
/// A number costs a guest nothing to repeat, but the host copies or hashes a column each time.
const MOST_REPEATS: usize = 64;

/// A step's plan, consistent with the fields that it was shown. See the contract's `plan`.
#[derive(Clone, Debug)]
pub struct StepPlan {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub holds_rows: bool,
    pub blocks: bool,
    /// A step type, and its config as JSON.
    pub second_stage: Option<(String, String)>,
    pub(crate) memo: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub port: String,
    pub reads: Vec<usize>,
    pub spread: Spread,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub port: String,
    /// Each field, and the field of the first input that it is carried from.
    pub fields: Vec<(Field, Option<usize>)>,
}

impl StepPlan {
    /// Whether each row that it emits or rejects stems from one row of its first input.
    pub fn continues_rows(&self) -> bool {
        !self.holds_rows && !self.inputs.is_empty()
    }

    pub(crate) fn verify(plan: wit::Plan, setup: &Setup, role: Role) -> Result<Self, String> {
        let ports = (plan.inputs.len(), plan.outputs.len());
        let fits_role = match (role, &plan.second_stage) {
            (Role::Reader, stage) => ports == (0, 1) && stage.is_none(),
            (Role::Writer, None) => ports == (1, 0),
            (_, Some(_)) => ports.0 > 0 && ports.1 == 1,
            (Role::Transform, None) => true,
        };
        if !fits_role || ports.0.max(ports.1) > MOST_PORTS {
            return Err(format!(
                "its plan has {} inputs and {} outputs, which this {role} cannot",
                ports.0, ports.1
            ));
        }
        unique("input", plan.inputs.iter().map(|input| input.port.clone()))?;
        unique("output", plan.outputs.iter().map(|output| output.port.clone()).chain(["error".into()]))?;
        if let Some(wit::Input { spread: Spread::Broadcast, .. }) = plan.inputs.first() {
            return Err("its first input is broadcast".into());
        }

        let holds_rows = plan.holds_rows || plan.blocks;
        let shown = |port: &str| {
            setup.inputs.iter().find(|(name, _)| name == port).map_or(&[][..], |(_, fields)| fields)
        };
        let carriable =
            plan.inputs.first().filter(|_| !holds_rows).map_or(&[][..], |input| shown(&input.port));
        Ok(Self {
            outputs: plan
                .outputs
                .into_iter()
                .map(|output| verify_output(output, carriable))
                .collect::<Result<_, _>>()?,
            inputs: plan
                .inputs
                .into_iter()
                .map(|input| verify_input(shown(&input.port), input))
                .collect::<Result<_, _>>()?,
            holds_rows,
            blocks: plan.blocks,
            second_stage: plan.second_stage.map(|stage| (stage.step_type, stage.config)),
            memo: plan.memo,
        })
    }
}

fn verify_input(shown: &[Field], wit::Input { port, reads, spread }: wit::Input) -> Result<Input, String> {
    let keys = if let Spread::ByKey(keys) = &spread { &keys[..] } else { &[] };
    if let Some(index) = reads.iter().chain(keys).find(|&&index| index as usize >= shown.len()) {
        return Err(format!(
            "it reads field number {index} of `{port}`, where it can see only {}",
            shown.len()
        ));
    }
    if reads.len().max(keys.len()) > MOST_FIELDS {
        return Err(format!("it reads over {MOST_FIELDS} columns"));
    }
    rarely_repeated("spreads rows by", keys.iter().copied())?;
    Ok(Input { port, reads: reads.into_iter().map(|index| index as usize).collect(), spread })
}

fn verify_output(output: wit::Output, carriable: &[Field]) -> Result<Output, String> {
    if output.fields.len() > MOST_FIELDS {
        return Err(format!("it has over {MOST_FIELDS} fields"));
    }
    unique("field", output.fields.iter().map(|planned| planned.field.name.to_lowercase()))?;
    let carried = output.fields.iter().filter_map(|planned| match planned.origin {
        wit::Origin::Carried(from) => Some(from),
        wit::Origin::Produced => None,
    });
    rarely_repeated("carries", carried)?;
    let verify_field = |wit::OutputField { field: wit::Field { name, kind, meta }, origin }| {
        let field = Field::from_meta(name.clone(), Kind::ALL[kind as usize], &meta)
            .map_err(|error| format!("the metadata of `{name}`: {error}"))?;
        if field.precision > Some(Field::MAX_PRECISION) {
            return Err(format!("the precision of `{name}` is over {}", Field::MAX_PRECISION));
        }
        let wit::Origin::Carried(from) = origin else { return Ok((field, None)) };
        match carriable.get(from as usize) {
            Some(source) if source.shares_layout(&field) => Ok((field, Some(from as usize))),
            Some(source) => Err(format!("it carries `{}` as `{name}`, of another type", source.name)),
            None => Err(format!("it carries `{name}` from field number {from}, which it cannot see")),
        }
    };
    Ok(Output {
        port: output.port,
        fields: output.fields.into_iter().map(verify_field).collect::<Result<_, _>>()?,
    })
}

fn rarely_repeated(verb: &str, fields: impl Iterator<Item = u32>) -> Result<(), String> {
    let mut fields: Vec<_> = fields.collect();
    fields.sort_unstable();
    match fields.chunk_by(u32::eq).find(|repeats| repeats.len() > MOST_REPEATS) {
        Some([field, ..]) => Err(format!("it {verb} field number {field} over {MOST_REPEATS} times")),
        _ => Ok(()),
    }
}

fn unique(noun: &str, names: impl IntoIterator<Item = String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        if name.is_empty() || seen.contains(&name) {
            return Err(format!("it has an empty or repeated {noun} name, `{name}`"));
        }
        seen.insert(name);
    }
    Ok(())
}
