//! Kettle's conditions, in which null is a value like any other and operators have no precedence.

use samovar_rows::Kind;

use crate::sql;
use crate::values::{Spec, Tags};
use crate::xml::Xml;

const CONSTANT: Tags = ["type", "mask", "decimal", "group", "currency", "", ""];

/// An expression that is true where the condition holds, and elsewhere false or null.
pub fn translate(xml: Xml) -> String {
    let parts = xml.all("conditions/condition");
    let is_negated = xml.flag("negated");
    let expression = if parts.is_empty() { comparison(xml) } else { fold(&parts) };
    xml.ignore(&["operator", "leftvalue|function|rightvalue|value"]);
    if is_negated { negate(&expression) } else { expression }
}

/// Whether it is as the dialog leaves it, with no field chosen.
pub fn is_blank(xml: Xml) -> bool {
    xml.find("conditions/condition").is_none() && xml.get("leftvalue").is_none()
}

fn negate(expression: &str) -> String {
    format!("({expression}) is not true")
}

fn fold(parts: &[Xml]) -> String {
    let operand = |part: Xml| match part.find("conditions/condition") {
        Some(_) => format!("({})", translate(part)),
        None => translate(part),
    };
    let (mut folded, mut has_or) = (operand(parts[0]), false);
    for &part in &parts[1..] {
        let (next, operator) = (operand(part), part.text("operator").trim().replace('_', " "));
        if has_or && operator.starts_with("AND") {
            folded = format!("({folded})");
        }
        has_or = operator.starts_with("OR");
        folded = match &*operator {
            "AND" | "OR" => format!("{folded} {} {next}", operator.to_lowercase()),
            "AND NOT" => format!("{folded} and {}", negate(&next)),
            "OR NOT" => format!("{folded} or {}", negate(&next)),
            "XOR" => format!("(({folded}) is true) <> (({next}) is true)"),
            _ => part.unsupported("operator").unwrap_or(folded),
        };
    }
    folded
}

fn comparison(xml: Xml) -> String {
    let (function, name) = (xml.text("function"), xml.text("leftvalue"));
    match function {
        "TRUE" => return "true".into(),
        _ if name.is_empty() => return "false".into(),
        "IS NULL" | "IS NOT NULL" => return format!("{} {}", sql::unblanked(name), function.to_lowercase()),
        _ => {}
    }
    let constant = xml.find("value").filter(|value| !value.flag("isnull") && value.get("text").is_some());
    let written = constant
        .map(|value| if xml.reader.is_hop { value.expanded("text") } else { value.text("text").to_owned() });
    let (left, other) = (sql::field(name), xml.get("rightvalue").filter(|_| constant.is_none()));
    let is_before = function.starts_with('<') && function != "<>";
    match (function, constant.zip(written.as_deref())) {
        ("=" | "<>" | "<" | "<=" | ">" | ">=", Some((value, text))) => {
            let spec = Spec::read(value, CONSTANT);
            // A constant in quotes takes the field's type, whichever that is.
            let right = match spec.kind {
                Some(Kind::Timestamp) => spec.constant(text),
                _ => sql::text(if spec.kind == Some(Kind::String) { text } else { text.trim() }),
            };
            let left = if is_before && spec.kind == Some(Kind::String) { sql::unblanked(name) } else { left };
            format!("{left} {} {right}", if function == "<>" { "is distinct from" } else { function })
        }
        ("=" | "<>" | "<" | "<=" | ">" | ">=", None) => {
            let compared =
                format!("kettle_compare({left}, {}) {function} 0", other.map_or("null".into(), sql::field));
            if is_before {
                format!("({} is not null and {compared})", sql::unblanked(name))
            } else {
                compared
            }
        }
        _ => matching(xml, name, written.as_deref(), other),
    }
}

/// The functions that treat both sides as text.
fn matching(xml: Xml, name: &str, constant: Option<&str>, other: Option<&str>) -> String {
    let (function, left) = (xml.text("function"), sql::unmasked(name));
    let right = constant.map(sql::text).or_else(|| other.map(sql::unmasked)).unwrap_or_else(|| "null".into());
    let matches = |java: &str| {
        let pattern =
            sql::pattern(java).map_err(|reason| xml.refuse("value/text", reason)).unwrap_or_default();
        format!("regexp_full_match(nullif_empty({left}), {pattern})")
    };
    match (function, constant) {
        ("CONTAINS" | "STARTS WITH" | "ENDS WITH", _) => {
            format!("{}({left}, {right})", function.to_lowercase().replace(' ', "_"))
        }
        ("REGEXP", Some(pattern)) => matches(pattern),
        ("LIKE", Some(pattern)) => matches(&pattern.replace('%', ".*").replace('?', ".")),
        ("REGEXP", None) => format!("regexp_full_match(nullif_empty({left}), java_regex({right}))"),
        ("LIKE", None) => format!(
            "regexp_full_match(nullif_empty({left}), java_regex(replace(replace({right}, '%', '.*'), '?', '.')))"
        ),
        ("IN LIST", Some(list)) if !crate::variables::has_reference(list) => {
            let items: Vec<_> = list
                .replace("\\;", "\0")
                .split(';')
                .map(|item| item.replace('\0', ";").replace('\\', ""))
                .collect();
            format!("{left} in ({})", sql::texts(items.iter().map(String::as_str)))
        }
        ("IN LIST", _) => {
            format!("(not contains({left}, ';') and contains(';' || {right} || ';', ';' || {left} || ';'))")
        }
        _ => xml.unsupported("function").unwrap_or_default(),
    }
}
