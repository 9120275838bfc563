//! What `run`, `check`, `preview` and `steps` tell a user.

use std::fs;

use serde_json::json;

use crate::project::{Outcome, Project, repository};

const ROWS: &str =
    "name: rows, type: generate, config: { fields: [{ name: id, type: integer }], rows: [[1], [2]] }";

fn steps(steps: &[&str]) -> Project {
    Project::new(&steps.iter().fold("steps:\n".to_owned(), |yaml, step| format!("{yaml}  - {{ {step} }}\n")))
}

#[test]
fn each_mistake_is_named_at_its_line() {
    let rows = |rest: &str| format!("{ROWS}, {rest}");
    let (to_out, out) = (rows("connections: [out]"), "name: out, type: discard");
    let writer =
        |name: &str, path: &str| format!("name: {name}, type: csv-output, config: {{ path: {path} }}");
    let other =
        "name: other, type: generate, config: { fields: [{ name: id }], rows: [] }, connections: [out]";
    let cases: &[(&[&str], u32, &str)] = &[
        (&[&rows("conections: [out]"), out], 2, "unknown key `conections`; did you mean `connections`?"),
        (&[&rows("connections: [ot]"), out], 2, "there is no step `ot`; did you mean `out`?"),
        (&[&rows("connections: [out, out]"), out], 2, "given twice"),
        (
            &[&rows("connections: [{ from: eror, to: out }]"), out],
            2,
            "no output `eror`; did you mean `error`?",
        ),
        (&[&rows("connections: [{ to: out, as: lookup }]"), out], 2, "`out` has no input `lookup`"),
        (
            &[&rows("connections: [out], send: { partition: [di] }"), out],
            2,
            "no field `di`; did you mean `id`?",
        ),
        (&[&to_out, "name: out, type: discrad"], 3, "no step type `discrad`; did you mean `discard`?"),
        (&[&to_out, "name: out, type: discard, copies: 2"], 3, "runs as one copy"),
        (&[&to_out, "name: out, type: discard, sees: [ip]"], 3, "no field `ip`"),
        (&[&to_out, "name: out, type: csv-output"], 3, "`path` is missing"),
        (
            &[&to_out, "name: out, type: csv-output, config: { path: a, header: maybe }"],
            3,
            "expected true or false",
        ),
        (&[&to_out, &writer("out", "'${nowhere}'")], 3, "there is no variable `nowhere`"),
        (&[&to_out, &writer("out", "no/such.csv")], 3, "there is no folder"),
        (&[&rows("connections: [a, b]"), &writer("a", "x.csv"), &writer("b", "./x.csv")], 4, "`a` writes"),
        (&[&to_out, out, "name: out, type: discard"], 4, "another step is called `out`"),
        (&[&to_out, out, "name: idle, type: discard"], 4, "no rows reach this step"),
        (&[&to_out, out, other], 4, "field 1 is `id` (string) here, but `id` (integer) there"),
        (&[&to_out, "name: out, type: log, connections: [out]"], 3, "closes a loop"),
    ];
    for (pipeline, line, phrase) in cases {
        let project = steps(pipeline);
        project.check().exits(2, &[phrase, &format!("pipeline.yaml:{line}:")]);
        assert_ne!(project.run(&[]).code, Some(0));
        assert_eq!(project.files(), ["pipeline.yaml"]);
    }
}

#[test]
fn check_reports_every_fault_at_once() {
    let project = steps(&[
        &format!("{ROWS}, connections: [a, b, c], note: x"),
        "name: a, type: filter, config: { where: idd > 1 }",
        "name: b, type: calculate, config: { fields: [{ name: x, expression: lenght('a') }, { name: y, expression: 1 + }] }",
        "name: c, type: sellect",
    ]);
    let reported = project.check().exits(2, &["`note`", "`idd`", "`lenght`", "`sellect`"]);
    assert_eq!(reported.stderr.matches("error:").count(), 5, "{}", reported.stderr);
}

#[test]
fn exit_codes_tell_a_bad_file_from_a_failed_run() {
    let project = steps(&["name: read, type: csv-input, config: { path: absent.csv }"]);
    project.run(&[]).exits(1, &["step `read`", "absent.csv"]);
    project.samovar(&["run", "absent.yaml"]).exits(2, &["cannot read absent.yaml"]);
    project.run(&["--timezone", "Mars/Olympus"]).exits(2, &["not a time zone"]);
    Project::new("steps:\n  - name: [a\n").run(&[]).exits(2, &["not valid YAML"]);
}

#[test]
fn a_run_ends_with_each_steps_counts_unless_quiet() {
    let project = steps(&[
        &format!("{ROWS}, connections: [keep]"),
        "name: keep, type: filter, config: { where: id > 1 }, connections: [out]",
        "name: out, type: csv-output, config: { path: out.csv }",
    ]);
    let summary = project.run(&[]).succeeds().stderr;
    let counts = |step| {
        summary
            .lines()
            .find(|line| line.starts_with(step))
            .unwrap()
            .split_whitespace()
            .skip(1)
            .take(3)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [counts("rows"), counts("keep"), counts("out")],
        [["2", "2", "0"], ["2", "1", "0"], ["1", "1", "0"]]
    );
    assert_eq!(project.run(&["--quiet"]).succeeds().stderr, "");
}

#[test]
fn the_debug_log_shows_only_when_asked_for() {
    let log = "name: log, type: log, config: { level: debug, message: peek }";
    let project = steps(&[&format!("{ROWS}, connections: [log]"), log]);
    assert!(!project.run(&[]).succeeds().stderr.contains("peek"));
    project.run(&["--verbose"]).exits(0, &["peek"]);
}

#[test]
fn rows_that_go_nowhere_draw_a_warning() {
    steps(&[ROWS]).run(&["--quiet"]).exits(0, &["warning", "the `main` output is not connected"]);
}

#[test]
fn variables_stay_values_and_typos_are_caught() {
    let project = Project::new(
        r#"{"parameters": {"who": null}, "steps": [
          {"name": "rows", "type": "generate", "config": {"fields": [{"name": "name"}], "rows": [["o'brien"], ["x"]]}, "connections": ["keep"]},
          {"name": "keep", "type": "filter", "config": {"where": "name = '${who}'"}}]}"#,
    );
    assert_eq!(project.preview("keep", &["--var", "who=o'brien"])["rows"], json!([["o'brien"]]));
    assert_eq!(project.preview("keep", &["--var", "who=' or '1' = '1"])["rows"], json!([]));
    project.run(&[]).exits(2, &["the parameter `who` has no value"]);
    project.run(&["--var", "who=x", "--var", "hwo=y"]).exits(2, &["did you mean `who`?"]);
}

#[test]
fn relative_paths_start_at_the_pipelines_folder() {
    let pipeline = "steps:
      - { name: read, type: csv-input, config: { path: in.csv }, connections: [write] }
      - { name: write, type: csv-output, config: { path: ../out.csv } }";
    let project = Project::new("")
        .with("deep/p.yaml", pipeline)
        .with("deep/in.csv", "a\n1\n")
        .with("in.csv", "a\nwrong\n");
    project.samovar(&["run", "deep/p.yaml"]).succeeds();
    assert_eq!(project.read("out.csv"), "a\n1\n");
}

#[test]
fn a_json_preview_loses_nothing_whatever_the_machines_zone() {
    let project = Project::new(
        "steps:
          - name: rows
            type: generate
            config:
              fields:
                - { name: s }
                - { name: n, type: number }
                - { name: i, type: integer }
                - { name: b, type: bignumber, precision: 2 }
                - { name: d, type: date }
                - { name: wall, type: timestamp }
                - { name: instant, type: timestamp, zone: UTC }
                - { name: ok, type: boolean }
                - { name: raw, type: binary }
              rows:
                - ['', 0.1, 9007199254740993, 123456789012345678901234567890.5, 9999-12-31, 2024-01-01 12:00, 2024-01-01 12:00+08, true, AP8=]
                - [null, null, null, null, null, null, null, null, null]",
    );
    for zone in ["UTC", "Asia/Shanghai"] {
        let mut command = project.command(&["preview", "pipeline.yaml", "--step", "rows", "--json"]);
        let shown: serde_json::Value =
            serde_json::from_str(&Outcome::of(command.env("TZ", zone), b"").succeeds().stdout).unwrap();
        assert_eq!(shown["fields"][3], json!({"name": "b", "type": "bignumber", "precision": 2}));
        let first = json!([
            "",
            0.1,
            "9007199254740993",
            "123456789012345678901234567890.50",
            "9999-12-31",
            "2024-01-01T12:00:00",
            "2024-01-01T04:00:00+00:00",
            true,
            "AP8="
        ]);
        assert_eq!(shown["rows"], json!([first, vec![(); 9]]));
    }
}

#[test]
fn a_preview_runs_only_what_is_upstream_and_stops_at_its_limit() {
    let project = steps(&[
        &format!(
            "{}, connections: [broken]",
            ROWS.replace("rows: [[1]", "repeat: 9000000000000000000, rows: [[1]")
        ),
        "name: broken, type: no-such-type",
    ]);
    let shown =
        project.samovar(&["preview", "pipeline.yaml", "--step", "rows", "--limit", "3"]).succeeds().stdout;
    assert_eq!(shown.split_whitespace().collect::<Vec<_>>(), ["id", "integer", "1", "2", "1"]);
    project.samovar(&["preview", "pipeline.yaml", "--step", "row"]).exits(2, &["did you mean `rows`?"]);
}

#[test]
fn data_cannot_drive_the_terminal() {
    let project = steps(&[
        r#"name: rows, type: generate, config: { fields: [{ name: a }], rows: [["\e[2J"]] }, connections: [log]"#,
        "name: log, type: log",
    ]);
    let shown = project.samovar(&["preview", "pipeline.yaml", "--step", "log"]).succeeds();
    assert!(shown.stdout.contains("[2J") && !(shown.stdout + &shown.stderr).contains('\u{1b}'));
}

#[test]
fn the_first_run_compiles_only_the_packs_in_use_and_says_so() {
    let project = steps(&["name: read, type: csv-input, config: { path: in.csv }"]).with("in.csv", "a\n1\n");
    let run = || {
        Outcome::of(
            project.command(&["run", "pipeline.yaml"]).env("SAMOVAR_CACHE_DIR", project.path("cache")),
            b"",
        )
    };
    assert_eq!(run().exits(0, &["compiling the `text` pack"]).stderr.matches("compiling").count(), 1);
    assert!(!run().succeeds().stderr.contains("compiling"));
}

#[test]
fn the_step_reference_is_current() {
    let generated = Project::new("").samovar(&["steps", "--all"]).succeeds().stdout;
    let committed = fs::read_to_string(repository().join("docs/steps.md")).unwrap();
    assert!(generated == committed, "run `cargo run --release -- steps --all > docs/steps.md`");
}

#[test]
fn every_example_runs() {
    let project = Project::new("").with("out/.keep", "");
    let examples = fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap());
    let mut names = Vec::new();
    for entry in examples.filter(|entry| entry.path().is_file()) {
        names.push(entry.file_name().into_string().unwrap());
        fs::copy(entry.path(), project.path(&names[names.len() - 1])).unwrap();
    }
    for name in names.iter().filter(|name| name.ends_with(".yaml")) {
        assert!(!project.samovar(&["run", name]).succeeds().stderr.contains("warning"), "{name}");
    }
    assert!(
        project
            .read("out/clean.csv")
            .ends_with("1005,23,华东,paid,CUP-0310,6,12.80,2025-03-05 19:21:45,,76.80\n")
    );
    assert_eq!(
        project.read("out/large.csv"),
        "order_id,product,quantity\n1003,POT-0001,1\n1004,TEA-0042,12\n1005,CUP-0310,6\n"
    );
    assert_eq!(
        project.read("out/good.csv").lines().skip(1).collect::<Vec<_>>(),
        ["1001,3,4.50,2025-03-31", "1003,1,1089.00,2025-03-02"]
    );
    assert_eq!(project.read("out/rejected.csv").lines().count(), 3);
}
