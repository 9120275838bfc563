//! Writes native expressions.

use serde_json::{Value, json};

const RESERVED: [&str; 18] = [
    "and", "or", "not", "null", "true", "false", "case", "when", "then", "else", "end", "select", "interval",
    "from", "in", "is", "like", "distinct",
];

/// A field's name, quoted if it must be.
pub fn field(name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    match is_word && !RESERVED.contains(&&*name.to_lowercase()) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('"', "\"\"")),
    }
}

/// A field, with the empty string as null.
pub fn unblanked(name: &str) -> String {
    format!("nullif_empty({})", field(name))
}

/// A field of any type, as Kettle writes it.
pub fn spelled(name: &str) -> String {
    format!("kettle_string({})", field(name))
}

/// A field of any type as text, without regard to its mask, as Kettle matches it against text.
pub fn unmasked(name: &str) -> String {
    format!("kettle_string({}, '')", field(name))
}

pub fn text(value: &str) -> String {
    format!("'{}'", value.replace('\'', "''"))
}

pub fn texts<'a>(values: impl IntoIterator<Item = &'a str>) -> String {
    values.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

/// A constant that is null if it is empty.
pub fn text_or_null(value: &str) -> String {
    match value {
        "" => "null".into(),
        _ if crate::variables::has_reference(value) => format!("nullif_empty({})", text(value)),
        _ => text(value),
    }
}

/// A Java regular expression, as a native one.
pub fn pattern(java: &str) -> Result<String, &'static str> {
    let mut characters = java.chars();
    let mut bare = String::new();
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('1'..='9' | 'k') => return Err("back-references are not supported"),
            Some(_) => bare.push('_'),
            None => bare.push(character),
        }
    }
    if ["(?=", "(?!", "(?<=", "(?<!", "(?>"].iter().any(|opening| bare.contains(opening)) {
        return Err("look-around and atomic groups are not supported");
    }
    let differs = java.contains('\\') || crate::variables::has_reference(java);
    Ok(if differs { format!("java_regex({})", text(java)) } else { text(java) })
}

/// A calculation that adds a field. As in Kettle, one whose name is taken gets a number.
pub fn added(name: &str, expression: &str) -> Value {
    json!({ "name": name, "expression": expression, "new": true })
}

/// A calculation that replaces a field's value.
pub fn replaced(name: &str, expression: &str) -> Value {
    json!({ "name": name, "expression": expression })
}
