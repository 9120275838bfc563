//! The steps of the `relational` pack, against plain models of them, on seeded random rows.
//!
//! Their worked examples are in `plugins/relational/tests.yaml`.

mod grouping;
mod matching;
mod ordering;

use std::fmt::Write;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::project::Project;

const SPILLING: &[&str] = &["--memory", "96KiB", "--threads", "3", "--batch-size", "3000"];
const PACES: [&[&str]; 3] = [&["--threads", "2"], SPILLING, &["--memory", "256KiB", "--threads", "1"]];

#[derive(Clone, Debug, Default)]
struct Row {
    id: Option<i64>,
    n: Option<i64>,
    s: Option<String>,
    /// In hundredths. A few are too large to ride as integers.
    d: Option<i128>,
    f: Option<f64>,
}

const FIELDS: &str = "[{ name: id, type: integer }, { name: n, type: integer }, { name: s }, \
    { name: d, type: bignumber, precision: 2 }, { name: f, type: number }]";

fn integer(value: Option<i64>) -> Value {
    json!(value.map(|value| value.to_string()))
}

fn decimal(hundredths: Option<i128>) -> Value {
    let sign = |value: i128| if value < 0 { "-" } else { "" };
    json!(hundredths.map(|value| format!("{}{}.{:02}", sign(value), value.abs() / 100, value.abs() % 100)))
}

impl Row {
    fn cells(&self) -> Vec<Value> {
        vec![integer(self.id), integer(self.n), json!(self.s), decimal(self.d), json!(self.f)]
    }

    fn folded(&self) -> Option<String> {
        self.s.as_ref().map(|text| text.to_lowercase())
    }
}

/// Pairs of tables: small with few keys, and large with few and with many.
fn tables() -> impl Iterator<Item = [Vec<Row>; 2]> {
    let mut runner = TestRunner::deterministic();
    [(12, 3), (1500, 30), (2500, 1500)].into_iter().map(move |(rows, keys): (usize, i64)| {
        let parts = ["a", "A", "é", "É", "\u{0}", "\u{ff5e}", "🫖", "a long shared beginning "];
        let row = (
            weighted(0.97, prop_oneof![200 => -keys..keys, 1 => select(vec![i64::MIN, i64::MAX])]),
            weighted(0.97, vec(select(parts.to_vec()), 0..5).prop_map(|parts| parts.concat())),
            weighted(0.9, prop_oneof![500 => -300..300_i128, 1 => -10_i128.pow(25)..10_i128.pow(25)]),
            weighted(
                0.9,
                (-1000..1000, 0..12).prop_map(|(n, power)| f64::from(n) * 10_f64.powi(power) / 8.0 + 0.1),
            ),
        );
        [(); 2].map(|()| {
            let rows = vec(&row, rows).new_tree(&mut runner).unwrap().current();
            rows.into_iter().zip(0..).map(|((n, s, d, f), id)| Row { id: Some(id), n, s, d, f }).collect()
        })
    })
}

fn csv(rows: &[Row]) -> String {
    let mut text = String::from("id,n,s,d,f\n");
    for row in rows {
        let cell = |cell: &Value| match cell {
            Value::Null => String::new(),
            Value::String(text) => format!("\"{text}\""),
            number => number.to_string(),
        };
        writeln!(text, "{}", row.cells().iter().map(cell).collect::<Vec<_>>().join(",")).unwrap();
    }
    text
}

/// One step, and the rows at each of its inputs.
struct Trial<'a> {
    step_type: &'a str,
    config: &'a str,
    inputs: &'a [(&'a str, &'a [Row])],
}

impl Trial<'_> {
    fn project(&self, output: &str, limits: &str) -> Project {
        let Self { step_type, config, inputs } = self;
        let mut pipeline = String::from("steps:\n");
        for (port, _) in *inputs {
            pipeline += &format!(
                "  - {{ name: {port}, type: csv-input, config: {{ path: {port}.csv, fields: {FIELDS} }}, \
                 connections: [{{ to: step, as: {port} }}] }}\n"
            );
        }
        pipeline += &format!(
            "  - {{ name: step, type: {step_type}, config: {config}, limits: {limits}, \
             connections: [{{ from: {output}, to: result }}] }}\n  - {{ name: result, type: select }}\n"
        );
        let with_file =
            |project: Project, (port, rows): &(&str, &[Row])| project.with(&format!("{port}.csv"), csv(rows));
        inputs.iter().fold(Project::new(&pipeline), with_file)
    }

    /// Asserts these rows at an output, with and without spilling.
    #[track_caller]
    fn gives_at(&self, output: &str, expected: impl IntoIterator<Item = Vec<Value>>) {
        // Both sides are parsed from text, so that floats are read the same way.
        let expected: Vec<Value> =
            serde_json::from_str(&json!(Vec::from_iter(expected)).to_string()).unwrap();
        let project = self.project(output, "{}");
        for pace in PACES {
            let preview = project.preview("result", pace);
            let rows = preview["rows"].as_array().unwrap();
            for (at, (row, expected)) in rows.iter().zip(&expected).enumerate() {
                assert_eq!(row, expected, "row {at} of {} with {pace:?}", self.config);
            }
            assert_eq!(rows.len(), expected.len(), "{} with {pace:?}", self.config);
        }
    }

    #[track_caller]
    fn gives(&self, expected: impl IntoIterator<Item = Vec<Value>>) {
        self.gives_at("main", expected);
    }
}

#[test]
fn steps_use_scratch_only_when_memory_is_short() {
    let [a, b] = &tables().last().unwrap();
    let main: &[(&str, &[Row])] = &[("main", a)];
    for (step_type, config, inputs) in [
        ("sort", "{ by: [n] }", main),
        ("group-by", "{ keys: [n, s] }", main),
        ("group-by", "{ aggregates: [{ name: x, expression: count(distinct s) }] }", main),
        ("unique", "{ keys: [n, s] }", main),
        ("window", "{ keys: [n], fields: [] }", main),
        ("lookup", "{ keys: [n] }", &[("main", a), ("lookup", b)]),
        ("join", "{ keys: [n] }", &[("left", a), ("right", b)]),
        ("diff", "{ keys: [n] }", &[("old", a), ("new", b)]),
    ] {
        let project = Trial { step_type, config, inputs }.project("main", "{ scratch: 1B }");
        let preview = ["preview", "pipeline.yaml", "--limit", "0", "--step", "result"];
        project.samovar(&preview).succeeds();
        project.samovar(&[&preview, SPILLING].concat()).exits(1, &["scratch"]);
    }
}
