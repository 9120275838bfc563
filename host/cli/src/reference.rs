//! A step type's reference page, in Markdown, from its schema.

use samovar_sandbox::{Port, StepType};
use serde_json::Value;

/// Deeper than any form that a person would fill in, and a stop for schemas that refer to themselves.
const MOST_DEPTH: usize = 6;
const MOST_KEYS: usize = 500;

pub fn page(step_type: &StepType) -> String {
    let ports = |noun: &str, ports: &[Port]| {
        let names: Vec<_> = ports
            .iter()
            .map(|port| format!("`{}`{}", port.name, if port.optional { " (optional)" } else { "" }))
            .collect();
        if names.is_empty() { String::new() } else { format!(" {noun}: {}.", names.join(", ")) }
    };
    let (inputs, outputs) = (ports("Inputs", &step_type.inputs), ports("Outputs", &step_type.outputs));
    let mut page = format!(
        "## {}\n\n{}\n\nRole: {}.{inputs}{outputs}",
        step_type.name,
        step_type.description(),
        step_type.role
    );
    let mut keys = Keys { root: &step_type.config, rows: Vec::new() };
    keys.list(&step_type.config, "", 0);
    if !keys.rows.is_empty() {
        page += "\n\n| key | type | default | meaning |\n|---|---|---|---|\n";
        page += &keys.rows.join("\n");
    }
    page
}

struct Keys<'a> {
    root: &'a Value,
    rows: Vec<String>,
}

impl<'a> Keys<'a> {
    /// The schemas that a value may fit.
    fn choices(&self, schema: &'a Value, depth: usize) -> Vec<&'a Value> {
        let referred =
            schema["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?));
        let listed = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|key| items(&schema[key]));
        let nested = referred.into_iter().chain(listed).filter(|_| depth < MOST_DEPTH);
        [schema]
            .into_iter()
            .chain(nested.flat_map(|choice| self.choices(choice, depth + 1)))
            .take(MOST_KEYS)
            .collect()
    }

    fn list(&mut self, schema: &'a Value, prefix: &str, depth: usize) {
        if depth > MOST_DEPTH || self.rows.len() > MOST_KEYS {
            return;
        }
        for choice in self.choices(schema, 0) {
            for (key, property) in choice["properties"].as_object().into_iter().flatten() {
                let path = if prefix.is_empty() { key.clone() } else { format!("{prefix}.{key}") };
                let default = match &property["default"] {
                    _ if items(&choice["required"]).iter().any(|required| required == key) => {
                        "required".to_owned()
                    }
                    Value::Null => String::new(),
                    default => format!("`{}`", literal(default)),
                };
                let cells =
                    [format!("`{path}`"), self.type_name(property, 0), default, self.meaning(property)];
                self.rows.push(format!(
                    "| {} |",
                    cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | ")
                ));
                self.list(property, &path, depth + 1);
            }
            if choice["items"].is_object() {
                self.list(&choice["items"], &format!("{prefix}[]"), depth + 1);
            }
        }
    }

    fn type_name(&self, schema: &'a Value, depth: usize) -> String {
        let mut names: Vec<String> = Vec::new();
        for choice in self.choices(schema, 0) {
            let words: Vec<_> = items(&choice["enum"])
                .iter()
                .chain(choice.get("const"))
                .filter(|word| !word.is_null())
                .collect();
            names.extend(words.iter().map(|word| format!("`{}`", literal(word))));
            let types = items(&choice["type"]).iter().chain([&choice["type"]]).filter_map(Value::as_str);
            for name in types.filter(|_| words.is_empty()) {
                let grant = choice["x-grant"].as_str();
                let name = match (name, grant, choice["x-syntax"].as_str()) {
                    ("string", ..)
                        if items(&choice["allOf"]).iter().any(|part| part["x-grant"].is_string()) =>
                    {
                        continue;
                    }
                    ("null", ..) => continue,
                    ("string", Some("read"), _) => "path to read".into(),
                    ("string", Some("write"), _) => "path to write".into(),
                    ("string", Some("url"), _) => "URL".into(),
                    ("string", Some("connection"), _) => "connection".into(),
                    ("string", _, Some("sql")) => "expression".into(),
                    ("string", ..) => "text".into(),
                    ("object", ..) => "keys".into(),
                    ("array", ..) if depth < MOST_DEPTH => {
                        format!("list of {}", self.type_name(&choice["items"], depth + 1))
                    }
                    (other, ..) => other.to_owned(),
                };
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        if names.is_empty() { "any".into() } else { names.join(", ") }
    }

    /// A property's description, and those of the words that it allows.
    fn meaning(&self, schema: &'a Value) -> String {
        let words = self.choices(schema, 0).into_iter().filter_map(|choice| {
            Some(format!(" `{}`: {}", literal(choice.get("const")?), choice["description"].as_str()?))
        });
        schema["description"].as_str().unwrap_or("").to_owned() + &words.collect::<String>()
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// As it would be written in YAML.
fn literal(value: &Value) -> String {
    match value {
        Value::String(word) if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '-') => {
            word.clone()
        }
        _ => value.to_string(),
    }
}
