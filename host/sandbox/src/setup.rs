use samovar_rows::{Field, Kind};
use serde::Serialize;

use crate::bindings::types as wit;

/// What a step is told before it plans or starts.
#[derive(Clone, Debug)]
pub struct Setup {
    pub step_type: String,
    /// As JSON.
    pub config: String,
    /// The connected inputs, and the fields of each that the step may see.
    pub inputs: Vec<(String, Vec<Field>)>,
    pub context: Context,
}

/// The contract's `context`.
#[derive(Clone, Debug, Serialize)]
pub struct Context {
    pub batch_bytes: usize,
    pub memory: u64,
    pub timezone: String,
    pub started: i64,
    pub copy: usize,
    pub copies: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<Vec<Vec<bool>>>,
}

/// In the order of [`Kind::ALL`].
const KINDS: [wit::Kind; Kind::ALL.len()] = {
    use wit::Kind::*;
    [String, Number, Integer, Bignumber, Date, Timestamp, Boolean, Binary]
};

impl Setup {
    pub(crate) fn lower(&self) -> wit::Setup {
        let field = |field: &Field| wit::Field {
            name: field.name.clone(),
            kind: KINDS[field.kind as usize],
            meta: field.meta(),
        };
        let port = |(port, fields): &(String, Vec<Field>)| wit::PortFields {
            port: port.clone(),
            fields: fields.iter().map(field).collect(),
        };
        wit::Setup {
            step_type: self.step_type.clone(),
            config: self.config.clone(),
            inputs: self.inputs.iter().map(port).collect(),
            context: serde_json::json!(self.context).to_string(),
        }
    }
}
