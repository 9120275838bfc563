//! A pipeline as the YAML that a person would write: no defaults, and short lists on one line.

use serde_json::{Value, json};

use crate::{Document, Pipeline, Step};

const WIDTH: usize = 120;

impl Pipeline {
    pub fn to_yaml(&self) -> String {
        let mut pipeline = json!(self);
        let unset = json!(Step::default());
        for step in pipeline["steps"].as_array_mut().into_iter().flatten() {
            drop_defaults(step, &unset);
            step.get_mut("connections")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(drop_nulls);
        }
        pipeline["notes"].as_array_mut().into_iter().flatten().for_each(drop_nulls);
        let parameters = pipeline["parameters"].as_object_mut().into_iter().flat_map(|all| all.values_mut());
        parameters.for_each(|parameter| drop_defaults(parameter, &json!({ "splice": false })));
        drop_defaults(&mut pipeline, &json!(Self::default()));
        block(&pipeline, 0).join("\n")
    }
}

fn drop_defaults(value: &mut Value, defaults: &Value) {
    if let Value::Object(entries) = value {
        entries.retain(|key, value| *value != defaults[key]);
    }
}

fn drop_nulls(value: &mut Value) {
    drop_defaults(value, &Value::Null);
}

/// The lines of a value that starts in this column.
fn block(value: &Value, column: usize) -> Vec<String> {
    let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
    let fitting = |value: &Value, column: usize| {
        let line = if value.is_string() { scalar(value, "a: ", "") } else { flow(value) };
        let is_scalar = !(value.is_array() || value.is_object());
        (is_scalar || line.len() < 3 || is_shallow(value) && column + line.len() <= WIDTH).then_some(line)
    };
    let mut lines = Vec::new();
    for item in value.as_array().into_iter().flatten() {
        let mut own = fitting(item, column + 2)
            .filter(|_| column > 2)
            .map_or_else(|| block(item, column + 2), |line| vec![line]);
        lines.push(format!("- {}", own.remove(0)));
        lines.extend(indented(own));
    }
    for (key, entry) in value.as_object().into_iter().flatten() {
        let key = flow(&key.as_str().into());
        match fitting(entry, column + key.len() + 2)
            .filter(|_| column > 0 || !(entry.is_array() || entry.is_object()))
        {
            Some(line) => lines.push(format!("{key}: {line}")),
            None => lines.extend([format!("{key}:")].into_iter().chain(indented(block(entry, column + 2)))),
        }
    }
    if lines.is_empty() { vec![flow(value)] } else { lines }
}

/// Whether it holds no keys and values inside others, and no list of several that do.
fn is_shallow(value: &Value) -> bool {
    let is_flat = |value: &Value| {
        !value.is_object()
            && value
                .as_array()
                .is_none_or(|items| items.iter().all(|item| !item.is_object() && !item.is_array()))
    };
    match value {
        Value::Array(items) => items.len() == 1 && is_shallow(&items[0]) || is_flat(value),
        Value::Object(entries) => entries.values().all(is_flat),
        _ => true,
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let entry =
                |(key, value): (&String, &Value)| format!("{}: {}", flow(&key.as_str().into()), flow(value));
            format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        Value::String(_) => scalar(value, "{ a: ", " }"),
        _ => value.to_string(),
    }
}

/// Text needs no quotes if it reads back the same without them.
fn scalar(value: &Value, before: &str, after: &str) -> String {
    let text = value.as_str().unwrap_or_default();
    let is_simple = text.starts_with(|first: char| first.is_alphanumeric() || "$_(/.".contains(first))
        && !text.contains(char::is_control);
    let reads_back =
        || Document::parse(&format!("{before}{text}{after}")).value() == Ok(&json!({ "a": text }));
    if is_simple && reads_back() { text.to_owned() } else { value.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipeline_reads_back_as_it_was() {
        let texts = [
            "plain",
            "a, b",
            "a: b",
            "x #y",
            "007",
            "1.5",
            "true",
            "",
            " lead",
            "two\nlines",
            "'q'",
            "${v}/x",
            "- a",
            "é",
        ];
        let config = json!({ "list": texts, "rows": [texts, texts], "long": texts.map(|text| json!({ text: [{ "k": text }] })), "none": {} });
        let written = json!({
            "parameters": { "a": null, "b": { "description": "x" } },
            "steps": [{ "name": "a b", "type": "t", "config": config, "connections": ["c", { "to": "c", "as": "d" }], "position": [1, 2] }],
            "notes": [{ "text": "hello" }],
        });
        let read = |text: &str| Pipeline::read(&Document::parse(text), &mut Vec::new()).unwrap();
        let pipeline = read(&written.to_string());
        let yaml = pipeline.to_yaml();
        assert_eq!(read(&yaml), pipeline, "{yaml}");
        assert!(yaml.contains("  - name: a b\n    type: t\n") && !yaml.contains("limits"), "{yaml}");
    }
}
