//! Counters, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Metric {
    name: &'static str,
    help: &'static str,
}

pub const REQUESTS: Metric = Metric { name: "http_requests_total", help: "Requests answered." };
pub const RUNS: Metric = Metric { name: "runs_total", help: "Runs that have ended." };
pub const RUN_SECONDS: Metric =
    Metric { name: "run_seconds_total", help: "Time from their start to their end." };
pub const ROWS_READ: Metric = Metric { name: "rows_read_total", help: "Rows that their readers read." };
pub const ROWS_REJECTED: Metric =
    Metric { name: "rows_rejected_total", help: "Rows that their steps rejected." };
pub const RUNNING: Metric = Metric { name: "runs_running", help: "Runs that are running." };
pub const QUEUED: Metric = Metric { name: "runs_queued", help: "Runs that wait for their turn or a retry." };

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<Metric, BTreeMap<String, f64>>>);

impl Metrics {
    /// Labels' values are names and routes, which hold nothing that needs an escape.
    pub fn add(&self, metric: Metric, labels: &[(&str, &str)], amount: f64) {
        let labels: Vec<_> = labels.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
        *self.0.lock().entry(metric).or_default().entry(labels.join(",")).or_default() += amount;
    }

    pub fn render(&self, gauges: &[(Metric, usize)]) -> String {
        let head = |Metric { name, help }, kind| {
            format!("# HELP samovar_{name} {help}\n# TYPE samovar_{name} {kind}\n")
        };
        let mut text = String::new();
        for &(metric, value) in gauges {
            _ = writeln!(text, "{}samovar_{} {value}", head(metric, "gauge"), metric.name);
        }
        for (&metric, series) in self.0.lock().iter() {
            text += &head(metric, "counter");
            for (labels, value) in series {
                _ = writeln!(text, "samovar_{}{{{labels}}} {value}", metric.name);
            }
        }
        text
    }
}
