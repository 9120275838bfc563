use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use samovar_model::{Bytes, Limits, Time};

pub use crate::bindings::runtime::Level;
use crate::{Granted, HttpClient, Limit, Report, RunFiles, Writes};

/// How many different denials of one step are logged.
const MOST_DENIALS: usize = 20;

/// Takes a run's log: a level, the step that speaks if one does, and the message.
pub type Log = Arc<dyn Fn(Level, Option<&str>, &str) + Send + Sync>;

/// What all copies of one step share: its grants and limits, and what they have used so far.
pub struct Scope {
    pub(crate) step: String,
    pub(crate) limits: Limits,
    pub(crate) granted: Granted,
    pub(crate) files: Arc<RunFiles>,
    pub(crate) http: LazyLock<HttpClient>,
    log: Log,
    denials: Mutex<HashSet<String>>,
    logged: AtomicU64,
    scratch: AtomicU64,
    busy_nanos: AtomicU64,
}

impl Scope {
    pub fn new(step: &str, limits: Limits, granted: Granted, files: Arc<RunFiles>, log: Log) -> Self {
        let [logged, scratch, busy_nanos] = Default::default();
        let (http, denials) = (LazyLock::new(HttpClient::default as fn() -> _), Mutex::default());
        Self {
            step: step.to_owned(),
            limits,
            granted,
            files,
            http,
            log,
            denials,
            logged,
            scratch,
            busy_nanos,
        }
    }

    /// For a plugin that only describes itself, which needs nothing and little time.
    pub(crate) fn bare() -> Self {
        // A description grows many times over when it is parsed.
        let limits =
            Limits { time: Time(Duration::from_secs(5)), output: Bytes(4 << 20), ..Limits::default() };
        Self::new(
            "",
            limits,
            Granted::default(),
            Arc::new(RunFiles::new(Writes::Discard)),
            Arc::new(|_, _, _| {}),
        )
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn granted(&self) -> &Granted {
        &self.granted
    }

    /// The time that its copies have spent running, together.
    pub fn busy(&self) -> Duration {
        Duration::from_nanos(self.busy_nanos.load(Relaxed))
    }

    pub(crate) fn add_busy(&self, time: Duration) {
        self.busy_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub(crate) fn log(&self, level: Level, message: &str) -> Result<(), Limit> {
        // A line costs something even when it is empty.
        let size = message.len() as u64 + 32;
        if self.logged.fetch_add(size, Relaxed) + size > self.limits.log.0 {
            return Err(Limit::Log(self.limits.log));
        }
        (self.log)(level, Some(&self.step), message);
        Ok(())
    }

    /// Asks the grants for something, and logs a refusal.
    pub(crate) fn permit<'a, T>(
        &'a self,
        ask: impl FnOnce(&'a Granted) -> Result<T, Report>,
    ) -> Result<T, Report> {
        ask(&self.granted).inspect_err(|report| self.log_denial(report))
    }

    /// Tells the user, since the guest may not: it can swallow the error, and WASI's has no text.
    pub(crate) fn log_denial(&self, report: &Report) {
        let mut denials = self.denials.lock();
        if report.is_denial() && denials.len() < MOST_DENIALS && denials.insert(report.message.clone()) {
            (self.log)(Level::Warn, Some(&self.step), &report.message);
        }
    }

    pub(crate) fn take_scratch(&self, bytes: u64) -> Result<(), Limit> {
        let within_limit = |used: u64| used.checked_add(bytes).filter(|&used| used <= self.limits.scratch.0);
        self.scratch
            .fetch_update(Relaxed, Relaxed, within_limit)
            .map(drop)
            .map_err(|_| Limit::Scratch(self.limits.scratch))
    }

    pub(crate) fn return_scratch(&self, bytes: u64) {
        self.scratch.fetch_sub(bytes, Relaxed);
    }
}
