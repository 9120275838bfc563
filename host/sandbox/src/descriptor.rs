use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StepRole")]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Reader,
    Writer,
    Transform,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Port {
    pub name: String,
    /// Pipelines often leave it unconnected.
    #[serde(default)]
    pub optional: bool,
}

/// A kind of step, as its plugin describes it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepType {
    pub name: String,
    pub role: Role,
    /// A JSON Schema.
    pub config: serde_json::Value,
    #[serde(default)]
    pub inputs: Vec<Port>,
    #[serde(default)]
    pub outputs: Vec<Port>,
    /// A second stage, which a pipeline cannot name.
    #[serde(default)]
    pub internal: bool,
}

impl StepType {
    /// Its documentation, in Markdown.
    pub fn description(&self) -> &str {
        self.config["description"].as_str().unwrap_or("")
    }

    /// The first paragraph of its documentation, as one line.
    pub fn summary(&self) -> String {
        self.description().split("\n\n").next().unwrap_or("").replace('\n', " ")
    }

    /// Reads what `describe` returned.
    pub(crate) fn parse_all(json: &str) -> Result<Vec<Self>, String> {
        #[derive(Deserialize)]
        struct Description {
            steps: Vec<StepType>,
        }
        let Description { steps } =
            serde_json::from_str(json).map_err(|error| format!("its description: {error}"))?;
        for (index, StepType { name, .. }) in steps.iter().enumerate() {
            let is_word = |word: &str| {
                !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
            };
            if !name.split('-').all(is_word) {
                return Err(format!("the step type {name:?} must be lower-case words joined by hyphens"));
            }
            if steps[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("it describes the step type `{name}` twice"));
            }
        }
        if steps.iter().all(|step| step.internal) {
            return Err("it describes no step type".into());
        }
        Ok(steps)
    }
}
