use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Bytes, Document, Pointer, Problem, Time, schema};

/// Steps, and the hops that join them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub name: Option<String>,
    pub description: Option<String>,
    /// Variables that a run may set, and their defaults.
    #[serde(default)]
    pub parameters: IndexMap<String, Parameter>,
    /// Components that hold step types of its own.
    #[serde(default)]
    pub plugins: Vec<PluginFile>,
    #[schemars(length(min = 1, max = 10_000))]
    pub steps: Vec<Step>,
    /// Remarks on the canvas.
    #[serde(default)]
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub text: String,
    /// Its distance from the canvas's left and top, in pixels.
    pub position: Option<[i32; 2]>,
}

impl Pipeline {
    /// Reads as much of a document as makes sense, so that later checks can find more faults.
    /// None only if there are problems.
    pub fn read(document: &Document, problems: &mut Vec<Problem>) -> Option<Self> {
        schema::read(document, problems)
    }

    /// Whether setting this variable could make a difference.
    pub fn uses_variable(&self, name: &str) -> bool {
        self.parameters.contains_key(name)
            || self.steps.iter().any(|step| step.grants.variables.iter().any(|granted| granted == name))
            || serde_json::json!(self).to_string().contains(&format!("${{{name}}}"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Parameter {
    /// Its default. Without one, a run must set it.
    Default(Option<String>),
    Described {
        default: Option<String>,
        description: Option<String>,
        /// Lets its value stand as code in an expression or a query, rather than as a value.
        #[serde(default)]
        splice: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum PluginFile {
    Path(String),
    Pinned {
        path: String,
        /// The file is refused unless it has this digest.
        sha256: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[schemars(length(min = 1))]
    pub name: String,
    #[serde(rename = "type")]
    pub step_type: String,
    pub description: Option<String>,
    #[serde(default)]
    pub config: Map<String, Value>,
    /// Where its rows go.
    #[serde(default)]
    pub connections: Vec<Connection>,
    /// How rows are shared among several connections from one output.
    #[serde(default)]
    pub send: Send,
    /// How many copies run at once, where the step can have several. By default, one for each core.
    #[schemars(range(min = 1, max = 256))]
    pub copies: Option<usize>,
    /// The only fields that the step may see. The others pass around it.
    pub sees: Option<Vec<String>>,
    #[serde(default)]
    pub grants: Grants,
    #[serde(default)]
    pub limits: Limits,
    /// Its distance from the canvas's left and top, in pixels.
    pub position: Option<[i32; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Connection {
    /// From the first output to this step's `main` input.
    To(String),
    Ports(Hop),
}

impl Connection {
    pub fn hop(&self) -> Hop {
        match self {
            Connection::To(to) => Hop { to: to.clone(), from: None, input: None },
            Connection::Ports(hop) => hop.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hop {
    /// The step that takes the rows.
    pub to: String,
    /// The output that they leave by: `error` for rejected rows. By default, the first.
    pub from: Option<String>,
    /// The input that they arrive at. By default, `main`.
    #[serde(rename = "as")]
    pub input: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Send {
    /// Each connection gets every row.
    #[default]
    Copy,
    /// The connections get a row each in turn.
    Distribute,
    /// Rows that are equal in these fields take the same connection.
    Partition(#[schemars(length(min = 1))] Vec<String>),
}

/// What a step may reach beyond what its config names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// Files, globs and folders that it may read.
    pub read: Vec<String>,
    /// Files and folders that it may write.
    pub write: Vec<String>,
    /// Hosts that it may connect to, each as `host:port`.
    pub hosts: Vec<String>,
    /// Named connections that it may use.
    pub connections: Vec<String>,
    /// Variables that it may read.
    pub variables: Vec<String>,
}

/// What a step may use. Its copies share `scratch` and `log`, and each has the rest to itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// All of its memories together, and the requests that the host keeps for it.
    pub memory: Bytes,
    /// The time that one call may take.
    pub time: Time,
    /// Files, sockets and other handles open at once.
    pub handles: usize,
    /// The bytes that one call may return.
    pub output: Bytes,
    /// Scratch space on disk.
    pub scratch: Bytes,
    /// Log text in a run.
    pub log: Bytes,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: Bytes(1 << 30),
            time: Time(Duration::from_secs(60)),
            handles: 1024,
            output: Bytes(256 << 20),
            scratch: Bytes(64 << 30),
            log: Bytes(16 << 20),
        }
    }
}

impl Step {
    /// The place of this step's config, given its index.
    pub fn config_at(index: usize) -> Pointer {
        Pointer::step(index).child("config")
    }
}
