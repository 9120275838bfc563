//! Fits what a person wrote to a JSON Schema.
//!
//! A validator would only say no. This also expands variables, gives scalars the type that is
//! asked for, suggests names, and finds the values that grant access.

mod scalar;
#[cfg(test)]
mod tests;

use samovar_rows::{closest, did_you_mean};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Document, Pointer, Problem, Syntax, Variables};

/// Schemas come from plugins, and one that refers to itself must not run for ever.
const MOST_VISITS: usize = 5_000_000;
const MOST_DEPTH: usize = 200;

/// What a schema's `x-grant` says of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Url,
    Connection,
}

/// A value that the author wrote under an `x-grant`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub access: Access,
    pub at: Pointer,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub marks: Vec<Mark>,
}

/// Fits `value`, which stands at `at`, to `schema`. Without `variables`, `${` is only text.
pub fn conform(value: &mut Value, schema: &Value, at: &Pointer, variables: Option<&Variables>) -> Findings {
    let mut walk = Walk { root: schema, variables, visits: 0, depth: 0, findings: Findings::default() };
    walk.visit(value, schema, at);
    if walk.visits > MOST_VISITS {
        walk.findings.problems = vec![Problem::failure(at, "the schema is too large or too deep to check")];
    }
    if walk.findings.problems.is_empty() {
        walk.expand_all(value, at);
    }
    walk.findings
}

/// Reads a document as a `T`, mending what it can so that later checks can find more faults.
/// None only if there are problems.
pub fn read<T: DeserializeOwned + JsonSchema>(document: &Document, problems: &mut Vec<Problem>) -> Option<T> {
    let mut value = document.value().map_err(|problem| problems.push(problem.clone())).ok()?.clone();
    let root = Pointer::default();
    let found = conform(&mut value, schemars::schema_for!(T).as_value(), &root, None).problems;
    // Through text, because `from_value` loses numbers inside untagged enums.
    let read = serde_json::from_str(&value.to_string());
    if let (Err(error), []) = (&read, &found[..]) {
        problems.push(Problem::mistake(&root, error));
    }
    problems.extend(found);
    read.ok()
}

struct Walk<'a> {
    root: &'a Value,
    variables: Option<&'a Variables>,
    visits: usize,
    depth: usize,
    findings: Findings,
}

impl<'a> Walk<'a> {
    fn fault(&mut self, at: &Pointer, message: impl std::fmt::Display) {
        self.findings.problems.push(Problem::mistake(at, message));
    }

    fn resolve(&self, schema: &Value) -> Option<&'a Value> {
        self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }

    fn visit(&mut self, value: &mut Value, schema: &'a Value, at: &Pointer) {
        self.visits += if self.depth > MOST_DEPTH { MOST_VISITS } else { 1 };
        if self.visits > MOST_VISITS {
            return;
        }
        self.depth += 1;
        let faults = self.findings.problems.len();
        if let Err(message) = self.fit(value, schema, at) {
            self.fault(at, message);
        } else {
            for part in self.resolve(schema).into_iter().chain(list(&schema["allOf"])) {
                self.visit(value, part, at);
            }
            for choices in [list(&schema["anyOf"]), list(&schema["oneOf"])] {
                if !choices.is_empty() && self.findings.problems.len() == faults {
                    self.choose(value, choices, at);
                }
            }
        }
        self.depth -= 1;
    }

    /// Applies the keywords that concern this value itself, and visits its children.
    fn fit(&mut self, value: &mut Value, schema: &'a Value, at: &Pointer) -> Result<(), String> {
        let mut text = None;
        if let (Value::String(written), Some(variables), false) =
            (&mut *value, self.variables, schema["type"].is_null())
        {
            let syntax = if schema["x-syntax"] == "sql" { Syntax::Sql } else { Syntax::Plain };
            let expanded = variables.expand(written, syntax)?;
            // Escaped again, so that neither another schema nor `expand_all` expands it twice.
            *written = expanded.replace("${", "$${");
            text = Some(expanded);
        }
        scalar::coerce(value, schema)?;
        scalar::check(value, schema)?;
        match value {
            Value::Object(entries) => self.entries(entries, schema, at),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let schema = schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
                    self.visit(item, schema, &at.child(index));
                }
            }
            Value::String(written) => {
                if let Ok(access) = Access::deserialize(&schema["x-grant"]) {
                    let text = text.unwrap_or_else(|| written.clone());
                    self.findings.marks.push(Mark { access, at: at.clone(), text });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn entries(&mut self, entries: &mut Map<String, Value>, schema: &'a Value, at: &Pointer) {
        let (properties, others) = (&schema["properties"], &schema["additionalProperties"]);
        let known = || properties.as_object().into_iter().flat_map(Map::keys);
        if *others == false {
            let unknown: Vec<_> =
                entries.keys().filter(|key| properties.get(key).is_none()).cloned().collect();
            for key in unknown {
                self.fault(&at.child(&key), format!("unknown key `{key}`; {}", did_you_mean(&key, known())));
                // Taking the hint spares the author the faults that would follow from the typo.
                if let (Some(value), Some(meant)) = (entries.shift_remove(&key), closest(&key, known())) {
                    entries.entry(meant).or_insert(value);
                }
            }
        }
        for key in list(&schema["required"]).iter().filter_map(Value::as_str) {
            if !entries.contains_key(key) {
                self.fault(at, format!("`{key}` is missing"));
            }
        }
        for (key, value) in entries {
            self.visit(value, properties.get(key).unwrap_or(others), &at.child(key));
        }
    }

    /// Takes the first choice that fits, or else reports the faults of the nearest.
    fn choose(&mut self, value: &mut Value, choices: &'a [Value], at: &Pointer) {
        let mut choices: Vec<_> =
            choices.iter().map(|choice| (self.resolve(choice).unwrap_or(choice), choice)).collect();
        let words: Vec<_> = choices.iter().flat_map(|(choice, _)| scalar::allowed(choice)).collect();
        choices.sort_by_key(|(choice, _)| !scalar::has_type(value, choice));
        let outer = std::mem::take(&mut self.findings);
        let mut trials = Vec::new();
        for (resolved, choice) in choices {
            let mut fitted = value.clone();
            self.visit(&mut fitted, choice, at);
            let findings = std::mem::take(&mut self.findings);
            let faults = findings.problems.len();
            let distance = (faults > 0, !scalar::has_type(value, resolved), faults);
            trials.push((distance, fitted, findings, resolved));
            if faults == 0 {
                break;
            }
        }
        self.findings = outer;
        let nearest = trials.into_iter().min_by_key(|(distance, ..)| *distance);
        let Some((_, fitted, findings, resolved)) = nearest else { return };
        if !findings.problems.is_empty() && !scalar::allowed(resolved).is_empty() {
            return self.fault(at, scalar::not_among(&fitted, &words));
        }
        *value = fitted;
        self.findings.problems.extend(findings.problems);
        self.findings.marks.extend(findings.marks);
    }

    /// Expands the strings that no schema spoke of, and unescapes the rest.
    fn expand_all(&mut self, value: &mut Value, at: &Pointer) {
        let Some(variables) = self.variables else { return };
        match value {
            Value::String(text) => match variables.expand(text, Syntax::Plain) {
                Ok(expanded) => *text = expanded,
                Err(message) => self.fault(at, message),
            },
            Value::Array(items) => {
                items
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, item)| self.expand_all(item, &at.child(index)));
            }
            Value::Object(entries) => {
                entries.iter_mut().for_each(|(key, value)| self.expand_all(value, &at.child(key)));
            }
            _ => {}
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
