//! The keywords that look at one value alone.

use samovar_rows::did_you_mean;
use serde_json::{Number, Value};

use super::list;
use crate::{Bytes, Time};

fn types(schema: &Value) -> Vec<&str> {
    schema["type"]
        .as_str()
        .into_iter()
        .chain(list(&schema["type"]).iter().filter_map(Value::as_str))
        .collect()
}

fn is_a(value: &Value, wanted: &str) -> bool {
    match wanted {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    }
}

pub fn has_type(value: &Value, schema: &Value) -> bool {
    let types = types(schema);
    types.is_empty() || types.iter().any(|wanted| is_a(value, wanted))
}

/// Gives a value a type that the schema allows: YAML guesses types, and variables are all text.
pub fn coerce(value: &mut Value, schema: &Value) -> Result<(), String> {
    if has_type(value, schema) {
        return Ok(());
    }
    let types = types(schema);
    let converted = types.iter().find_map(|&wanted| {
        let converted = match (&*value, wanted) {
            (Value::Number(_) | Value::Bool(_), "string") => value.to_string().into(),
            (Value::String(text), "boolean") => text.trim().to_lowercase().parse::<bool>().ok()?.into(),
            (Value::String(text), "integer" | "number") => text.trim().parse::<Number>().ok()?.into(),
            (Value::String(_) | Value::Number(_), "array") => vec![value.clone()].into(),
            (Value::Null, "array") => Value::Array(Vec::new()),
            (Value::Null, "object") => Value::Object(Default::default()),
            _ => return None,
        };
        is_a(&converted, wanted).then_some(converted)
    });
    *value = converted.ok_or_else(|| {
        let wanted: Vec<_> =
            types.iter().filter(|&&name| name != "null" || types.len() == 1).map(|name| noun(name)).collect();
        format!("expected {}, not {}", wanted.join(" or "), describe(value))
    })?;
    Ok(())
}

/// The values that `enum` or `const` allow. Empty: any.
pub fn allowed(schema: &Value) -> Vec<&Value> {
    list(&schema["enum"]).iter().chain(schema.get("const")).collect()
}

pub fn not_among(value: &Value, allowed: &[&Value]) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let words = allowed.iter().filter(|value| !value.is_null()).map(|value| word(value));
    format!("{} is not allowed here; {}", describe(value), did_you_mean(&word(value), words))
}

pub fn check(value: &Value, schema: &Value) -> Result<(), String> {
    if *schema == false {
        return Err("nothing is allowed here".into());
    }
    let allowed = allowed(schema);
    if !allowed.is_empty() && !allowed.contains(&value) {
        return Err(not_among(value, &allowed));
    }
    let (size, [least, most], unit) = match value {
        Value::Number(number) => (number.as_f64().unwrap_or(f64::INFINITY), ["minimum", "maximum"], ""),
        Value::String(text) => (text.chars().count() as f64, ["minLength", "maxLength"], " character(s)"),
        Value::Array(items) => (items.len() as f64, ["minItems", "maxItems"], " item(s)"),
        _ => return Ok(()),
    };
    if schema[least].as_f64().is_some_and(|least| size < least) {
        return Err(format!("expected at least {}{unit}", schema[least]));
    }
    if schema[most].as_f64().is_some_and(|most| size > most) {
        return Err(format!("expected at most {}{unit}", schema[most]));
    }
    match (value.as_str(), schema["format"].as_str()) {
        (Some(text), Some("bytes")) => text.parse::<Bytes>().map(drop),
        (Some(text), Some("time-span")) => text.parse::<Time>().map(drop),
        _ => Ok(()),
    }
}

fn noun(schema_type: &str) -> &'static str {
    match schema_type {
        "null" => "nothing",
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "string" => "text",
        "array" => "a list",
        _ => "keys and values",
    }
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => noun("null").into(),
        Value::Array(_) => noun("array").into(),
        Value::Object(_) => noun("object").into(),
        Value::String(text) => format!("`{text}`"),
        _ => format!("`{value}`"),
    }
}
