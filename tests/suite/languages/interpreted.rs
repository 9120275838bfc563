//! The Python and JavaScript SDKs, whose echo guests offer the same steps.

use serde_json::json;

use super::{build_in_place, new_project_works, passes_its_tests};
use crate::capabilities::server::Server;
use crate::project::{Project, repository};

fn echo_works(language: &str) {
    let folder = build_in_place(&format!("sdk/{language}/tests/echo"));
    let plugin = ["--plugin", &format!("{folder}/plugin.wasm")];
    for cases in
        [repository().join("tests/plugins/echo.yaml").to_str().unwrap(), &format!("{folder}/tests.yaml")]
    {
        passes_its_tests(&Project::new(""), cases, &plugin);
    }
    reaches_the_host(&plugin);
    slow_rows_keep_within_the_time_of_a_call(&plugin);
}

fn reaches_the_host(plugin: &[&str]) {
    let server = Server::plain();
    let step = json!({
        "name": "reach", "type": "reach",
        "config": { "files": "*.txt", "url": server.url("/echo"), "port": server.port },
        "grants": { "variables": ["GREETING"] },
    });
    let project =
        Project::new(&json!({ "steps": [step] }).to_string()).with("a.txt", "-é").with("b.txt", "-b");
    let options = [plugin, &["--var", "GREETING=hi"]].concat();
    assert_eq!(
        project.preview("reach", &options)["rows"],
        json!([["é"], ["b"], ["end"], ["hi"], ["200 5 hello"], ["HTTP/1.1 200 OK"], ["denied"]])
    );
    let sent = &server.requests()[0];
    assert!(sent.starts_with("POST /echo") && sent.contains("x-word: tea") && sent.ends_with("é"), "{sent}");

    let logged_random_number = || {
        let log = project.run(&options).succeeds().stderr;
        log.split_once("reaching out 0.").map(|(_, rest)| rest.lines().next().unwrap().to_owned())
    };
    assert_ne!(logged_random_number(), logged_random_number());
}

fn slow_rows_keep_within_the_time_of_a_call(plugin: &[&str]) {
    let pipeline = "
steps:
  - { name: rows, type: generate, config: { fields: [{ name: a }], rows: [[x]], repeat: 400 }, connections: [slow] }
  - { name: slow, type: slow, limits: { time: 3s } }
";
    assert_eq!(Project::new(pipeline).preview("slow", plugin)["rows"], json!([]));
}

fn example_works(name: &str) {
    passes_its_tests(&Project::new(""), &build_in_place(&format!("examples/plugins/{name}")), &[]);
}

#[test]
#[ignore = "slow: builds and compiles CPython"]
fn a_new_python_project_builds_tests_and_runs() {
    new_project_works("python");
}

#[test]
#[ignore = "slow: builds and compiles CPython"]
fn python_handles_every_type_and_capability() {
    echo_works("python");
}

#[test]
#[ignore = "slow: builds and compiles CPython"]
fn the_python_example_works() {
    example_works("fuzzy-match");
}

#[test]
#[ignore = "slow: builds and compiles QuickJS"]
fn a_new_javascript_project_builds_tests_and_runs() {
    new_project_works("javascript");
}

#[test]
#[ignore = "slow: builds and compiles QuickJS"]
fn javascript_handles_every_type_and_capability() {
    echo_works("javascript");
}

#[test]
#[ignore = "slow: builds and compiles QuickJS"]
fn the_javascript_example_works() {
    example_works("access-log");
}
