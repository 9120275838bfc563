use samovar_rows::Field;
use schemars::JsonSchema;
use serde::Serialize;

use super::Node;

/// The fields at each port of a step that could be planned.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StepFields {
    pub step: String,
    pub inputs: Vec<PortFields>,
    /// The last is `error`.
    pub outputs: Vec<PortFields>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PortFields {
    pub port: String,
    pub fields: Vec<Field>,
}

impl StepFields {
    /// Rows enter, and rejects leave, a step's first stage; its outputs are those of the last.
    pub(super) fn of(stages: &[Node]) -> Option<Self> {
        let (first, last) = (stages.first()?, stages.last()?);
        let port = |name: &str, fields: &[Field]| PortFields { port: name.into(), fields: fields.into() };
        let outputs = last.outputs[..last.error_port()].iter().chain(first.outputs.last());
        Some(Self {
            step: first.meter.name.clone(),
            inputs: first.inputs.iter().map(|input| port(&input.name, &input.fields)).collect(),
            outputs: outputs.map(|output| port(&output.name, &output.fields)).collect(),
        })
    }
}
