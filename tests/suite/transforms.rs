//! The steps of the `transforms` pack.

use serde_json::json;

use crate::project::Project;

const ORDERS: &str = "
name: orders
steps:
  - name: orders
    type: generate
    config:
      fields:
        - { name: sku }
        - { name: quantity, type: integer }
        - { name: price, type: bignumber, length: 10, precision: 2 }
        - { name: shipped }
      rows:
        - [007, 3, 4.50, 31/01/2024]
        - [jam, 0, 2.25, soon]
        - [null, null, 10, null]
    connections: [step]
";

/// The orders go through `step`, and each of its `outputs` goes to a step named `to-<output>`.
fn through(step_type: &str, config: &str, outputs: &[&str]) -> Project {
    let hops: Vec<_> = outputs.iter().map(|port| format!("{{ from: '{port}', to: to-{port} }}")).collect();
    let mut pipeline = format!(
        "{ORDERS}  - name: step\n    type: {step_type}\n    config: {config}\n    connections: [{}]\n",
        hops.join(", ")
    );
    for port in outputs {
        pipeline += &format!("  - {{ name: to-{port}, type: select, config: {{}} }}\n");
    }
    Project::new(&pipeline)
}

fn column(project: &Project, step: &str, at: usize) -> serde_json::Value {
    project.rows(step).as_array().unwrap().iter().map(|row| row[at].clone()).collect()
}

fn calculating(expression: &str) -> Project {
    through(
        "calculate",
        &json!({ "fields": [{ "name": "sku", "expression": expression }] }).to_string(),
        &["main"],
    )
}

#[test]
fn generate_keeps_what_was_written() {
    assert_eq!(
        through("filter", "{ where: 'true' }", &["main"]).rows("orders"),
        json!([
            ["007", "3", "4.50", "31/01/2024"],
            ["jam", "0", "2.25", "soon"],
            [null, null, "10.00", null]
        ])
    );
}

#[test]
fn generate_repeats_its_rows_across_batches() {
    let project = Project::new(
        "
name: many
steps:
  - name: rows
    type: generate
    config: { fields: [{ name: n, type: integer }], rows: [[1], [2], [3]], repeat: 50000 }
    connections: [write]
  - { name: write, type: csv-output, config: { path: out.csv } }
",
    );
    project.run(&[]).succeeds();
    assert!(project.read("out.csv") == format!("n\n{}", "1\n2\n3\n".repeat(50_000)));
}

#[test]
fn generate_reports_every_bad_row() {
    let pipeline = ORDERS.replace("3, 4.50", "three, 4.50").replace(", soon", "");
    let project = Project::new(&format!("{pipeline}  - {{ name: step, type: discard }}\n"));
    project.check().exits(2, &["\"three\" is not an integer", "4, not 3"]);
}

#[test]
fn filter_sends_false_and_null_to_its_other_output() {
    let project = through("filter", "{ where: quantity > 0 }", &["main", "false"]);
    assert_eq!(column(&project, "to-main", 0), json!(["007"]));
    assert_eq!(column(&project, "to-false", 0), json!(["jam", null]));
}

#[test]
fn a_row_that_fails_a_filter_leaves_only_by_the_error_hop() {
    let config = "{ where: price / quantity > 1 }";
    let project = through("filter", config, &["main", "false", "error"]);
    assert_eq!(column(&project, "to-false", 0), json!([null]));
    assert_eq!(column(&project, "to-error", 0), json!(["jam"]));
    through("filter", config, &["main"]).run(&[]).exits(1, &["division by zero", "quantity = 0"]);
}

#[test]
fn calculate_replaces_in_place_and_sees_earlier_fields() {
    let config = "{ fields: [
        { name: total, expression: quantity * price },
        { name: PRICE, expression: price / 7, precision: 3 },
        { name: total, expression: total + price } ] }";
    let rows = through("calculate", config, &["main"]).rows("step");
    assert_eq!(rows[0], json!(["007", "3", "0.643", "31/01/2024", "14.143"]));
    assert_eq!(rows[2], json!([null, null, "1.429", null, null]));
}

#[test]
fn calculate_reports_each_fault_once() {
    let config = "{ fields: [
        { name: a, expression: pirce }, { name: b, expression: a + 1 },
        { name: c, expression: quantity, zone: UTC } ] }";
    let outcome = through("calculate", config, &["main"]).check();
    let outcome = outcome.exits(2, &["did you mean `price`", "`zone` does not apply"]);
    assert!(!outcome.stderr.contains("no field `a`"), "{}", outcome.stderr);
    let misspelt = "{ fields: [{ name: a, expression: price, precison: 1 }] }";
    through("calculate", misspelt, &["main"]).check().exits(2, &["did you mean `precision`"]);
}

#[test]
fn now_is_in_the_runs_zone() {
    let preview = calculating("format(now(), 'XXX')").preview("step", &["--timezone", "Asia/Tokyo"]);
    assert_eq!(preview["rows"][0][0], "+09:00");
}

#[test]
fn a_batch_that_makes_much_text_is_taken_in_parts() {
    let pipeline = format!(
        "{ORDERS}  - name: step
    type: calculate
    config: {{ fields: [{{ name: sku, expression: \"length(repeat('x', 16000000 + quantity))\" }}] }}
"
    );
    let project = Project::new(&pipeline.replace("      rows:", "      repeat: 4\n      rows:"));
    assert_eq!(column(&project, "step", 0), json!([Some("16000003"), Some("16000000"), None].repeat(4)));
}

#[test]
fn the_limits_on_an_expression_fit_the_sandboxs_stack() {
    let nested =
        |open: &str, close: &str, depth| format!("{}quantity{}", open.repeat(depth), close.repeat(depth));
    for (expression, first) in [
        (nested("abs(", ")", 62), "3"),
        (nested("case when price > 0 then ", " end", 62), "3"),
        (nested("", " + 1", 250), "253"),
        (nested("", "::int", 250), "3"),
        (format!("(true{})::int", " or quantity = 1".repeat(990)), "1"),
    ] {
        assert_eq!(calculating(&expression).rows("step")[0][0], first);
    }
    calculating(&nested("(", ")", 1000)).check().exits(2, &["nests over"]);
    calculating(&nested("", "+1", 1999)).check().exits(2, &["chains over"]);
    calculating(&nested("", " is null", 1999)).check().exits(2, &["chains over"]);
    calculating(&nested("", "+1", 50_000)).check().exits(2, &["operators"]);
}

#[test]
fn select_keeps_renames_and_retypes() {
    let config = "{ keep: [shipped, price, quantity, sku], drop: [quantity], rename: { sku: price, price: sku },
        retype: [{ name: shipped, type: date, format: dd/MM/yyyy }, { name: price, type: string, format: '000.0' }] }";
    let project = through("select", config, &["main", "error"]);
    let preview = project.preview("to-main", &[]);
    assert_eq!([0, 1, 2].map(|at| &preview["fields"][at]["name"]), ["shipped", "sku", "price"]);
    assert_eq!(preview["rows"], json!([["2024-01-31", "004.5", "007"], [null, "010.0", null]]));
    assert_eq!(column(&project, "to-error", 3), json!(["soon"]));
}

#[test]
fn select_reports_every_fault() {
    let config = "{ drop: [shiped], rename: { sku: Price }, retype: [{ name: quantity, type: date }] }";
    let phrases = ["did you mean `shipped`", "two fields would be named", "no cast from integer"];
    through("select", config, &["main"]).check().exits(2, &phrases);
}

#[test]
fn switch_takes_the_first_true_case_and_keeps_order() {
    let config = "{ cases: [
        { when: quantity = 0, output: a }, { when: price / quantity > 1, output: a },
        { when: price < 5, output: b } ] }";
    let project = through("switch", config, &["a", "b", "default"]);
    assert_eq!(column(&project, "to-a", 0), json!(["007", "jam"]));
    assert_eq!(column(&project, "to-b", 0), json!([]));
    assert_eq!(column(&project, "to-default", 0), json!([null]));
}

#[test]
fn log_shows_the_first_rows_and_passes_all_on() {
    let project = through("log", "{ message: seen, fields: [sku, price], limit: 1 }", &["main"]);
    let outcome = project.run(&[]).exits(0, &["seen: row 1: sku = \"007\", price = 4.50"]);
    assert!(!outcome.stderr.contains("jam"));
    assert_eq!(column(&project, "to-main", 0), json!(["007", "jam", null]));
}
