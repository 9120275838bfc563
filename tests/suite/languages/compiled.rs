//! Go and C, whose SDKs speak the canonical ABI themselves and whose echo plugins have the same steps.

use std::fmt::Write;
use std::process::Command;

use super::{build_in_place, new_project_works, passes_its_tests};
use crate::capabilities::server::Server;
use crate::project::{Outcome, Project, repository};

/// A pipeline in which one row reaches the step `tested`, whose other keys are given.
fn one_row_into(echo: &str, step: &str) -> Project {
    Project::new(&format!(
        "name: echo
plugins: ['{echo}']
steps:
  - name: rows
    type: generate
    config:
      fields: [{{ name: decimal }}, {{ name: text, type: binary }}, {{ name: day, type: integer }}]
      rows: [[null, null, null]]
    connections: [tested]
  - {{ name: tested, {step}, connections: [out] }}
  - {{ name: out, type: discard }}"
    ))
}

fn reaches_only_what_is_granted(echo: &str) {
    let server = Server::plain();
    let (url, port) = (server.url("/post"), server.port);
    let step =
        format!("type: echo-reach, config: {{ read: '*.in', write: report, url: '{url}', port: {port} }}");
    let with_files =
        |project: Project| project.with("a.in", "a\n").with("b.in", "b\n").with("report", "old\n");

    let denied = with_files(one_row_into(echo, &step));
    denied.run(&[]).exits(1, &["may not read the variable `REGION`"]);
    assert_eq!(denied.read("report"), "old\n");

    let project = with_files(one_row_into(echo, &format!("{step}, grants: {{ variables: [REGION] }}")));
    project.run(&["--var", "REGION=north"]).exits(0, &["reached north"]);
    let raw = "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello";
    assert_eq!(project.read("report"), format!("old\na\nb\nnorth\n10485760 true\n200 5 hello\n{raw}"));
    let posted = &server.requests()[0];
    assert!(
        posted.starts_with("POST /post") && posted.contains("x-region: north") && posted.ends_with("ping")
    );
}

/// More bytes pass through each step than it has memory, some of them in one long row.
fn keeps_values_over_many_batches(echo: &str) {
    let mut csv = String::from("key,text,amount\n");
    for row in 0..200_000 {
        let text = "é".repeat(if row == 150_000 { 1 << 20 } else { row % 400 });
        writeln!(csv, "k{row},{text},{row}.25").unwrap();
    }
    let project = Project::new(&format!(
        "name: many
plugins: ['{echo}']
steps:
  - name: in
    type: csv-input
    config: {{ path: in.csv, fields: [{{ name: key }}, {{ name: text }}, {{ name: amount, type: bignumber, precision: 2 }}] }}
    connections: [echo]
  - {{ name: echo, type: echo, limits: {{ memory: 48MiB }}, connections: [same, reverse] }}
  - {{ name: same, type: csv-output, config: {{ path: same.csv }} }}
  - {{ name: reverse, type: echo-reverse, config: {{ field: key }}, connections: [keys] }}
  - {{ name: keys, type: csv-output, config: {{ path: keys.csv }} }}"
    ));
    project.write("in.csv", &csv);
    project.run(&[]).succeeds();
    assert!(project.read("same.csv") == csv);
    assert!(project.read("keys.csv").lines().skip(1).eq((0..200_000).rev().map(|row| format!("k{row}"))));
}

/// `crash` is what the user is told of the bug in `echo-crash`.
fn echo_works(language: &str, crash: &[&str]) {
    let echo = build_in_place(&format!("sdk/{language}/tests/echo")) + "/plugin.wasm";
    let project = Project::new("").with("echo.yaml", include_str!("echo.yaml"));
    passes_its_tests(&project, "echo.yaml", &["--plugin", &echo]);
    reaches_only_what_is_granted(&echo);
    keeps_values_over_many_batches(&echo);
    one_row_into(&echo, "type: echo-crash").run(&[]).exits(1, crash);
}

fn example_works(name: &str) {
    passes_its_tests(&Project::new(""), &build_in_place(&format!("examples/plugins/{name}")), &[]);
}

#[test]
#[ignore = "slow: compiles Go"]
fn go_builds_a_new_project_and_the_example() {
    new_project_works("go");
    example_works("ip-ranges");
}

#[test]
#[ignore = "slow: compiles Go"]
fn go_echoes_while_its_collector_runs() {
    echo_works("go", &["panic: assignment to entry in nil map", "at echo/main.go:"]);
}

#[test]
#[ignore = "slow: compiles Go"]
fn go_passes_its_own_tests() {
    let mut go = Command::new("go");
    let tested =
        Outcome::from(go.args(["test", "."]).current_dir(repository().join("sdk/go")).output().unwrap());
    assert_eq!(tested.code, Some(0), "{}{}", tested.stdout, tested.stderr);
}

#[test]
#[ignore = "slow: fetches a C compiler"]
fn c_builds_a_new_project_and_the_example() {
    new_project_works("c");
    example_works("iban");
}

#[test]
#[ignore = "slow: fetches a C compiler"]
fn c_echoes() {
    echo_works("c", &["the field `decimal` is of type string, but the step reads it as date"]);
}
