//! Steps that make rows or values out of nothing.

use samovar_rows::text::Parser;
use samovar_rows::{Field, Kind};
use serde_json::{Value, json};

use super::{Copies, Input, StepType, step_type};
use crate::sql;
use crate::step::{Step, some};
use crate::values::{FIELD, Spec, trimmed};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["DataGrid"], "generate", data_grid).input(Input::Unneeded).copies(Copies::Differ),
    step_type(&["RowGenerator"], "generate", row_generator).input(Input::Unneeded).copies(Copies::Differ),
    step_type(&["Constant"], "calculate", constant),
    step_type(&["GetVariable"], "calculate", get_variable).input(Input::Optional),
    step_type(&["SystemInfo"], "calculate", system_info).input(Input::Optional),
    step_type(&["RandomValue"], "random", random_value).input(Input::Optional),
    step_type(&["Sequence"], "sequence", sequence).copies(Copies::AsOne),
    step_type(&["FieldsChangeSequence"], "sequence", changing_sequence).copies(Copies::Differ),
];

fn data_grid(step: &mut Step) {
    let item = |item: Xml| item.value().to_owned();
    let lines =
        step.xml.all("data/line").into_iter().map(|line| line.all("item").into_iter().map(item).collect());
    generate(step, lines.collect(), None);
}

fn row_generator(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["interval_in_ms|row_time_field|last_time_field"]);
    let row = xml
        .all("fields/field")
        .into_iter()
        .filter(|field| field.get("name").is_some())
        .map(|field| field.text("nullif").to_owned());
    generate(step, vec![row.collect()], xml.integer("limit").or(Some(0.into())));
}

/// A column that only Kettle's rules can read is generated as text, and then converted.
fn generate(step: &mut Step, lines: Vec<Vec<String>>, repeat: Option<Value>) {
    let (mut fields, mut conversions) = (Vec::new(), Vec::new());
    let mut rows = vec![Vec::new(); lines.len()];
    for (at, xml) in
        step.xml.all("fields/field").into_iter().filter(|field| field.get("name").is_some()).enumerate()
    {
        let (name, spec) = (xml.text("name"), Spec::read(xml, FIELD).or(Kind::String));
        let (is_blank, null) =
            (xml.flag("set_empty_string") && spec.kind == Some(Kind::String), xml.text("field_null_if"));
        let value = |line: &Vec<String>| match is_blank {
            true => Some(String::new()),
            false => line.get(at).filter(|text| !text.is_empty() && *text != null).cloned(),
        };
        let values: Vec<_> = lines.iter().map(value).collect();
        let field = spec.field(name);
        let is_native = field.kind == Kind::String
            || field.kind != Kind::Binary
                && Parser::new(&field)
                    .is_ok_and(|parser| values.iter().flatten().all(|text| is_plain(text, &field, &parser)));
        if !is_native {
            conversions.push(spec.spell(sql::replaced(name, &spec.convert(&sql::field(name)))));
        }
        if is_blank {
            step.may_blank(name);
        }
        fields.push(if is_native { field } else { Field::new(name, Kind::String) });
        rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
    }
    step.then(
        "generate",
        json!({ "fields": fields, "rows": rows, "repeat": repeat.filter(|repeat| *repeat != 1) }),
    );
    if let Some(conversions) = some(conversions) {
        step.calculate(conversions);
    }
}

/// Whether the native reading of a value is also Kettle's.
fn is_plain(text: &str, field: &Field, parser: &Parser) -> bool {
    let is_alike = match field.kind {
        Kind::Boolean => ["y", "n", "true", "false"].contains(&&*text.to_lowercase()),
        _ => field.format.is_some() || !text.contains(','),
    };
    is_alike && parser.parse(text).is_ok()
}

fn constant(step: &mut Step) {
    let mut fields = Vec::new();
    for xml in step.xml.all("fields/field") {
        let (name, spec, text) = (xml.text("name"), Spec::read(xml, FIELD), xml.text("nullif"));
        let is_blank = xml.flag("set_empty_string");
        if is_blank {
            step.may_blank(name);
        }
        if !name.is_empty() {
            fields.push(
                spec.spell(sql::added(name, &if is_blank { "''".into() } else { spec.constant(text) })),
            );
        }
    }
    step.calculate(fields);
}

/// With no input, these steps emit one row.
fn start(step: &mut Step) {
    if step.sources.is_empty() {
        step.then("generate", json!({ "fields": [], "rows": [[]] }));
    }
}

fn get_variable(step: &mut Step) {
    let field = |xml: Xml| {
        let (spec, text) = (Spec::read(xml, FIELD).or(Kind::String), xml.expanded("variable"));
        let value = match xml.text("trim_type") {
            "" | "none" => spec.constant(&text),
            _ => spec.convert_from(
                Some(Kind::String),
                &format!("nullif_empty({})", trimmed(xml, "trim_type", &sql::text(&text))),
            ),
        };
        spec.spell(sql::added(xml.required("name"), &value))
    };
    start(step);
    step.calculate(step.xml.all("fields/field").into_iter().map(field).collect());
}

fn system_info(step: &mut Step) {
    let field = |xml: Xml| {
        let written = xml.text("type").to_lowercase().replace('_', " ");
        let variable = |name: &str| sql::text_or_null(&xml.reader.variables.expand(&format!("${{{name}}}")));
        let value = match &*written {
            "system date (fixed)" | "system date (variable)" => {
                Some("date_trunc('millisecond', localtimestamp())".into())
            }
            "transformation name" | "pipeline name" => Some(variable("Internal.Transformation.Name")),
            "transformation file name" | "pipeline file name" => Some(format!(
                "{} || '/' || {}",
                variable("Internal.Entry.Current.Directory"),
                variable("Internal.Transformation.Filename.Name")
            )),
            "copy of step" | "copy of transform" => Some("0".into()),
            _ if let Some(number) = written.strip_prefix("command line argument ") => {
                let (variables, name) = (&xml.reader.variables, format!("argument.{number}"));
                Some(if variables.keeps_references || variables.get(&name).is_some() {
                    variable(&name)
                } else {
                    "cast(null as string)".into()
                })
            }
            _ => period(&written),
        };
        sql::added(xml.required("name"), &value.or_else(|| xml.unsupported("type")).unwrap_or_default())
    };
    start(step);
    step.calculate(step.xml.all("fields/field").into_iter().map(field).collect());
}

/// The edge of a period, such as `last month end`.
fn period(written: &str) -> Option<String> {
    let words: Vec<_> = written.split(' ').collect();
    let (offset, unit, edge) = match words[..] {
        ["yesterday", ref edge @ ..] => (-1, "day", edge),
        ["today", ref edge @ ..] => (0, "day", edge),
        ["tomorrow", ref edge @ ..] => (1, "day", edge),
        [which, unit @ ("week" | "month" | "quarter" | "year"), ref edge @ ..] => (
            ["last", "this", "next"].iter().position(|known| *known == which.replace("prev", "last"))? as i32
                - 1,
            unit,
            edge,
        ),
        _ => return None,
    };
    // In the United States, a week starts on Sunday.
    let current = match edge.last() {
        Some(&"us") => {
            "(date_trunc('week', localtimestamp() + interval '1 day') - interval '1 day')".to_owned()
        }
        _ => format!("date_trunc('{unit}', localtimestamp())"),
    };
    let start = |offset| {
        if offset == 0 { current.clone() } else { format!("date_add('{unit}', {offset}, {current})") }
    };
    match edge {
        ["start"] | ["start", "us"] => Some(start(offset)),
        ["end"] | ["end", "us"] => Some(format!("date_add('millisecond', -1, {})", start(offset + 1))),
        ["open", "end"] => {
            Some(format!("date_add('millisecond', -1, {} + interval '5 days')", start(offset)))
        }
        _ => None,
    }
}

fn random_value(step: &mut Step) {
    let field = |xml: Xml| {
        let value = match xml.text("type") {
            "random number" => Some("number"),
            "random integer" => Some("integer"),
            "random string" => Some("word"),
            "random uuid" | "random uuid4" => Some("uuid"),
            _ => xml.unsupported("type"),
        };
        json!({ "name": xml.required("name"), "value": value })
    };
    start(step);
    step.then(
        "random",
        json!({ "fields": step.xml.all("fields/field").into_iter().map(field).collect::<Vec<_>>() }),
    );
}

fn sequence(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["connection|schema|seqname|use_counter|counter_name"]);
    if xml.flag("use_database") {
        xml.refuse("use_database", "database sequences are not supported");
    }
    let counter = |step: Xml| step.get("counter_name").unwrap_or(step.text("valuename")).to_owned();
    let shares = |other: &Xml| {
        other.text("type") == "Sequence" && !other.flag("use_database") && counter(*other) == counter(xml)
    };
    if xml.siblings().iter().any(shares) {
        xml.refuse("", "it shares a counter with another step, which is not supported; give it a counter name of its own");
    }
    let (start, increment) = (xml.integer("start_at"), xml.integer("increment_by"));
    // Kettle starts again only when it counts towards its limit.
    let number = |value: &Option<Value>| value.as_ref().and_then(Value::as_i64);
    let until = xml.integer("max_value").filter(|until| {
        let distance = until.as_i64().zip(number(&start)).map(|(until, start)| until.cmp(&start));
        distance.zip(number(&increment)).is_none_or(|(distance, increment)| distance == increment.cmp(&0))
    });
    let unless_one = |value: Option<Value>| value.filter(|value| *value != 1);
    let config = json!({ "field": xml.required("valuename"), "start": unless_one(start), "increment": unless_one(increment), "until": until });
    step.then("sequence", config);
}

fn changing_sequence(step: &mut Step) {
    let xml = step.xml;
    let keys = xml.texts("fields/field/name");
    if keys.is_empty() {
        xml.refuse("fields", "watching every field is not supported; list the fields");
    }
    step.unblank(&keys);
    let (start, increment) = (xml.integer("start"), xml.integer("increment"));
    step.then("sequence", json!({ "field": xml.expanded("resultfieldName"), "start": start, "increment": increment, "restart_on": keys }));
}
