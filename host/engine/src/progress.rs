use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use samovar_sandbox::{Role, RunFiles, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::Gauge;

/// How far a run has come. It can be read while the run goes on, and after.
#[derive(Clone)]
pub struct Progress {
    pub(crate) steps: Vec<Arc<Meter>>,
    pub(crate) files: Arc<RunFiles>,
}

impl Progress {
    /// In the order of the pipeline's steps.
    pub fn steps(&self) -> Vec<StepProgress> {
        self.steps.iter().map(|meter| meter.read()).collect()
    }

    /// The bytes of input read so far, and in all, where that is known.
    pub fn input_bytes(&self) -> Option<(u64, u64)> {
        self.files.progress()
    }
}

#[derive(Clone, Debug)]
pub struct StepProgress {
    pub name: String,
    pub role: Role,
    pub rows_in: u64,
    pub rows_out: u64,
    pub rows_rejected: u64,
    /// The time that its copies have spent running, together.
    pub busy: Duration,
    pub inputs: Vec<InputFill>,
}

/// How full the hops into one of a step's inputs are.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InputFill {
    pub port: String,
    /// From 0 to 1. At 1, the steps that feed it must wait.
    pub fill: f64,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, rows: usize) {
        self.0.fetch_add(rows as u64, Relaxed);
    }
}

/// One step's counts, shared by its stages and their copies.
pub(crate) struct Meter {
    pub name: String,
    pub role: Role,
    pub scope: Arc<Scope>,
    pub received: Counter,
    pub emitted: Counter,
    pub rejected: Counter,
    pub inputs: Mutex<Vec<(String, Gauge)>>,
}

impl Meter {
    pub fn new(name: &str, role: Role, scope: Scope) -> Self {
        let [received, emitted, rejected] = Default::default();
        Self {
            name: name.to_owned(),
            role,
            scope: Arc::new(scope),
            received,
            emitted,
            rejected,
            inputs: Mutex::default(),
        }
    }

    fn read(&self) -> StepProgress {
        let [rejected, emitted, received] =
            [&self.rejected, &self.emitted, &self.received].map(|count| count.0.load(Relaxed));
        // At the pipeline's edges, the rows read from and written to the world outside.
        let (rows_in, rows_out) = match self.role {
            Role::Reader => (emitted + rejected, emitted),
            Role::Writer => (received, received.saturating_sub(rejected)),
            Role::Transform => (received, emitted),
        };
        let Self { name, role, scope, .. } = self;
        let fill = |(port, gauge): &(String, Gauge)| InputFill { port: port.clone(), fill: gauge.fill() };
        StepProgress {
            name: name.clone(),
            role: *role,
            rows_in,
            rows_out,
            rows_rejected: rejected,
            busy: scope.busy(),
            inputs: self.inputs.lock().iter().map(fill).collect(),
        }
    }
}
