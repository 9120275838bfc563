use std::collections::BTreeMap;
use std::fmt::{self, Display};

use samovar_engine::InputFill;
use samovar_model::{Bytes, Time};
use samovar_rows::Zone;
use samovar_sandbox::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Order;
use crate::Settings;
use crate::error::{ApiError, Finding, Result};
use crate::moment::Moment;
use crate::store::Record;

/// Variables are kept with each run.
const MOST_VARIABLE_BYTES: usize = 256 << 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// They are kept with the run, for viewers to see.
    #[serde(default)]
    pub vars: BTreeMap<String, String>,
    /// The time that each attempt may take. By default, any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Time>,
    /// How many more attempts may follow one that fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 100))]
    pub retries: Option<u32>,
    /// The wait before the first retry, which then doubles, up to an hour. By default, 10 seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backoff: Option<Time>,
    /// Its part of the server's memory budget. By default, an equal share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Bytes>,
    /// The zone for "now" and for converting times. By default, the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
}

impl RunRequest {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        self.timezone.as_deref().map(Zone::new).transpose().map_err(ApiError::invalid)?;
        let (least, most) = (Bytes(1 << 20), Bytes(settings.memory));
        if self.memory.is_some_and(|memory| memory < least || memory > most) {
            return Err(ApiError::invalid(format!("`memory` must be from {least} to the server's {most}")));
        }
        if self.vars.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MOST_VARIABLE_BYTES
        {
            return Err(ApiError::invalid(format!("`vars` may hold {} KiB", MOST_VARIABLE_BYTES >> 10)));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub status: Status,
    pub project: String,
    pub pipeline: String,
    pub pipeline_version: u64,
    /// The digest of each uploaded plugin that it uses.
    pub plugins: BTreeMap<String, String>,
    pub request: RunRequest,
    /// The name of the token that started it, or that saved its schedule.
    pub started_by: String,
    pub schedule: Option<String>,
    pub idempotency_key: Option<String>,
    /// How many attempts have begun.
    pub attempts: u32,
    pub queued_at: Moment,
    pub started_at: Option<Moment>,
    pub ended_at: Option<Moment>,
    /// Why it, or its last attempt, did not succeed.
    pub error: Option<String>,
    /// What planning found, warnings too.
    pub problems: Vec<Finding>,
    pub steps: Vec<StepState>,
}

impl Record for Run {
    const KIND: &str = "run";
}

impl Run {
    pub(super) fn queued(id: String, order: &Order, version: u64, plugins: BTreeMap<String, String>) -> Self {
        Self {
            id,
            status: Status::Queued,
            project: order.project.clone(),
            pipeline: order.pipeline.clone(),
            pipeline_version: version,
            plugins,
            request: order.request.clone(),
            started_by: order.by.clone(),
            schedule: order.schedule.clone(),
            idempotency_key: order.key.clone(),
            attempts: 0,
            queued_at: Moment::now(),
            started_at: None,
            ended_at: None,
            error: None,
            problems: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended_at.is_some()
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StepState {
    pub name: String,
    pub role: Role,
    pub rows_in: u64,
    pub rows_out: u64,
    pub rows_rejected: u64,
    /// Of rows in: lately while it runs, and over the whole attempt once that has ended.
    pub rows_per_second: f64,
    /// The time that its copies have spent running, together.
    pub busy_seconds: f64,
    pub inputs: Vec<InputFill>,
}

/// The id of a run that has not ended, so that a restart need not read every run.
#[derive(Serialize, Deserialize)]
pub struct Unfinished(pub String);

impl Record for Unfinished {
    const KIND: &str = "unfinished";
}

/// The id of the run that an idempotency key started.
#[derive(Serialize, Deserialize)]
pub struct Keyed(pub String);

impl Record for Keyed {
    const KIND: &str = "keyed";
}

/// The id of a run, under its project, so that one project's history is read without the others'.
#[derive(Serialize, Deserialize)]
pub struct Listed(pub String);

impl Record for Listed {
    const KIND: &str = "listed";
}

pub fn in_project(project: &str, key: &str) -> String {
    format!("{project}/{key}")
}
