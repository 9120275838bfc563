use serde_json::json;

use super::*;
use crate::Pipeline;

fn fit(yaml: &str, schema: Value) -> (Value, Findings) {
    let given = [("n".into(), "3".into()), ("odd".into(), "it's ${n}".into())];
    let variables = Variables::resolve(&Pipeline::default(), &given, &mut Vec::new());
    let mut value = Document::parse(yaml).value().unwrap().clone();
    let findings = conform(&mut value, &schema, &Pointer::default(), Some(&variables));
    (value, findings)
}

fn pipeline_faults(yaml: &str) -> Vec<String> {
    let mut problems = Vec::new();
    Pipeline::read(&Document::parse(yaml), &mut problems);
    problems.iter().map(|problem| format!("{}: {problem}", problem.at.as_str())).collect()
}

#[test]
fn scalars_take_the_type_that_is_asked_for() {
    let schema = json!({"properties": {
        "limit": {"type": "integer"}, "text": {"type": "string"}, "flag": {"type": ["boolean", "null"]},
        "names": {"type": "array", "items": {"type": "string"}},
    }});
    let (value, findings) = fit("{limit: '${n}', text: 1.10, flag: True, names: id}", schema);
    assert_eq!(findings.problems, []);
    assert_eq!(value, json!({"limit": 3, "text": "1.10", "flag": true, "names": ["id"]}));
}

#[test]
fn a_variable_expands_once_whatever_the_schema() {
    let sql = json!({"type": "string", "x-syntax": "sql"});
    let schema = json!({"properties": {"where": {"allOf": [sql, sql]}}});
    let (value, _) = fit(r#"{where: "a = '${odd}'", free: ["${odd}"]}"#, schema);
    assert_eq!(value, json!({"where": "a = 'it''s ${n}'", "free": ["it's ${n}"]}));
}

#[test]
fn only_what_the_author_wrote_is_marked() {
    let path = |default| json!({"type": "string", "x-grant": "read", "default": default});
    let (_, findings) = fit("{a: '${n}.csv'}", json!({"properties": {"a": path(""), "b": path("secret")}}));
    let at = Pointer::default().child("a");
    assert_eq!(findings.marks, [Mark { access: Access::Read, at, text: "3.csv".into() }]);
}

#[test]
fn a_schema_that_refers_to_itself_is_refused() {
    let (_, findings) = fit("{}", json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}));
    assert!(findings.problems[0].message.contains("too deep"));
}

#[test]
fn every_fault_is_found_and_a_typo_has_no_sequels() {
    let yaml = "
        steps:
          - {name: a, tpye: x, send: distribut, copies: 0}
          - {name: b, type: x, connections: [{too: a}], limits: {time: soon}}";
    assert_eq!(
        pipeline_faults(yaml),
        [
            "/steps/0/tpye: unknown key `tpye`; did you mean `type`?",
            "/steps/0/send: `distribut` is not allowed here; did you mean `distribute`?",
            "/steps/0/copies: expected at least 1",
            "/steps/1/connections/0/too: unknown key `too`; did you mean `to`?",
            "/steps/1/limits/time: `soon` is not a length of time; write one such as `30s`",
        ]
    );
}
