//! Pipelines that call others, and pipelines' unit tests.

use serde_json::json;

use crate::project::Project;

const CALLER: &str = "
steps:
  - { name: rows, type: generate, config: { fields: [{ name: n, type: integer }], rows: [[1], [5]] }, connections: [scale] }
  - name: scale
    type: pipeline
    config: { path: lib/scale.yaml, parameters: { by: 10 } }
    connections: [kept, { from: small, to: others }]
  - { name: kept, type: csv-output, config: { path: kept.csv } }
  - { name: others, type: discard }";

const CALLED: &str = "
parameters: { by: 2 }
steps:
  - { name: in, type: pipeline-input, connections: [times] }
  - { name: times, type: calculate, config: { fields: [{ name: n, expression: 'n * ${by}' }] }, connections: [large] }
  - { name: large, type: filter, config: { where: n > 10 }, connections: [main, copy, { from: 'false', to: small }] }
  - { name: copy, type: csv-output, config: { path: copy.csv } }
  - { name: main, type: pipeline-output }
  - { name: small, type: pipeline-output }";

fn project() -> Project {
    Project::new(CALLER).with("lib/scale.yaml", CALLED)
}

#[test]
fn a_called_pipeline_has_its_own_parameters_ports_and_folder() {
    let project = project();
    project.run(&[]).succeeds();
    assert_eq!([project.read("kept.csv"), project.read("lib/copy.csv")], ["n\n50\n", "n\n50\n"]);
    assert_eq!(project.rows("others"), json!([["10"]]));
}

#[test]
fn faults_in_a_called_pipeline_show_at_the_call() {
    let misspelt = project().with("lib/scale.yaml", CALLED.replace("n > 10", "m > 10"));
    misspelt.check().exits(2, &["step `scale`: in `scale/large`: there is no field `m`"]);
    let endless = project().with(
        "lib/scale.yaml",
        "parameters: { by: 1 }\nsteps: [{ name: again, type: pipeline, config: { path: scale.yaml } }]",
    );
    endless.check().exits(2, &["call itself?"]);
    project().samovar(&["check", "lib/scale.yaml"]).exits(2, &["belongs in a pipeline that another calls"]);
}

#[test]
fn a_unit_test_replaces_steps_shows_the_difference_and_writes_nothing() {
    let project = project().with(
        "scale.test.yaml",
        "
pipeline: pipeline.yaml
tests:
  - name: right
    given: { rows: { fields: [{ name: n, type: integer }], rows: [[7], [0]] } }
    expect: { kept: { rows: [[70]] }, others: { rows: [[0]] } }
  - { name: wrong, expect: { kept: { rows: [[51]] } } }",
    );
    let shown = project.samovar(&["test"]).exits(1, &[]).stdout;
    for phrase in
        ["ok      ./scale.test.yaml: right", "expected: [\"51\"]", "actual: [\"50\"]", "1 passed, 1 failed"]
    {
        assert!(shown.contains(phrase), "{shown}");
    }
    assert!(!project.path("kept.csv").exists());
}

#[test]
fn random_values_differ_and_have_their_form() {
    let project = Project::new(
        "
steps:
  - { name: rows, type: generate, config: { fields: [], rows: [[]], repeat: 5000 }, connections: [draw] }
  - { name: draw, type: random, config: { fields: [{ name: id, value: uuid }, { name: x, value: number }] }, connections: [valid] }
  - name: valid
    type: filter
    config:
      where: x >= 0 and x < 1 and regexp_full_match(id, '[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}')
    connections: [count]
  - { name: count, type: group-by, config: { keys: [], aggregates: [{ name: n, expression: count(distinct id) }] } }",
    );
    assert_eq!(project.rows("count"), json!([["5000"]]));
}
