//! The format of `tests.yaml`.

use indexmap::IndexMap;
use samovar_model::Grants;
use samovar_rows::Field;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A row's values, each as text or null.
pub type Row = Vec<Option<String>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cases {
    pub cases: Vec<Case>,
}

/// One step, run alone in an empty folder.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(rename = "type")]
    pub step_type: String,
    #[serde(default)]
    pub config: Map<String, Value>,
    #[serde(default)]
    pub grants: Grants,
    /// Files that the folder starts with.
    #[serde(default)]
    pub files: IndexMap<String, String>,
    /// What arrives at `main`.
    pub input: Option<Given>,
    /// What arrives at other ports.
    #[serde(default)]
    pub inputs: IndexMap<String, Given>,

    /// What leaves by the first output.
    pub output: Option<Expected>,
    /// What leaves by other ports.
    #[serde(default)]
    pub outputs: IndexMap<String, Expected>,
    /// Every rejected row, in order.
    #[serde(default)]
    pub rejects: Vec<ExpectedReject>,
    /// Files that the folder ends with.
    #[serde(default)]
    pub written: IndexMap<String, String>,
    /// The step must fail, with a message that holds this text.
    pub error: Option<String>,
}

impl Case {
    pub fn given(&self) -> impl Iterator<Item = (&str, &Given)> {
        let others = self.inputs.iter().map(|(port, given)| (port.as_str(), given));
        self.input.iter().map(|given| ("main", given)).chain(others)
    }

    pub fn given_mut(&mut self) -> impl Iterator<Item = &mut Given> {
        self.input.iter_mut().chain(self.inputs.values_mut())
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Given {
    pub fields: Vec<Field>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// Compared by name and type, if given.
    pub fields: Option<Vec<Field>>,
    pub rows: Vec<Row>,
}

/// Each part that is given must match.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedReject {
    pub field: Option<String>,
    pub code: Option<String>,
    /// Text that the message holds.
    pub message: Option<String>,
}
