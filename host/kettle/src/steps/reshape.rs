//! Steps that turn fields into rows, and rows into fields.

use samovar_rows::{Kind, same_name};
use serde_json::{Value, json};

use super::{Copies, StepType, step_type};
use crate::sql;
use crate::step::{Step, on, some};
use crate::values::{Spec, Tags};

pub const TYPES: &[StepType] = &[
    step_type(&["SplitFieldToRows3", "SplitFieldToRows"], "split-rows", split_to_rows),
    step_type(&["CloneRow"], "repeat-rows", clone_row),
    step_type(&["Normaliser"], "unpivot", normaliser),
    step_type(&["Denormaliser"], "pivot", denormaliser).copies(Copies::Differ),
    step_type(&["Flattener", "Flatterner"], "pivot", flattener).copies(Copies::Differ),
];

const TARGET: Tags = [
    "target_type",
    "target_format",
    "target_decimal_symbol",
    "target_grouping_symbol",
    "target_currency_symbol",
    "target_length",
    "target_precision",
];

fn split_to_rows(step: &mut Step) {
    let xml = step.xml;
    let (into, resets) = (xml.required("newfield"), xml.flag("resetrownumber"));
    let number = Some(xml.expanded("rownum_field")).filter(|_| xml.flag("rownum"));
    let (separator, is_regex) = (xml.expanded("delimiter"), xml.flag("delimiter_is_regex"));
    if let (true, Err(reason)) = (is_regex, sql::pattern(&separator)) {
        xml.refuse("delimiter", reason);
    }
    let config = json!({
        "field": xml.expanded("splitfield"),
        "separator": separator,
        "regex": on(is_regex),
        "into": into,
        "number": number.as_ref().filter(|_| resets),
    });
    step.then("split-rows", config);
    step.may_blank(into);
    if let Some(number) = number.filter(|_| !resets) {
        step.then("sequence", json!({ "field": number }));
    }
}

/// The row itself comes first, as number 0.
fn clone_row(step: &mut Step) {
    const COUNT: &str = "number of copies";
    const COPY: &str = "copy number";
    let xml = step.xml;
    let (clones, field) = (xml.integer("nrclones").unwrap_or(Value::from(0)), xml.text("nrclonefield"));
    let count = match (xml.flag("nrcloneinfield"), clones.as_i64()) {
        (true, _) => Err(format!("coalesce({}, 0)", Spec::of(Kind::Integer).convert(&sql::field(field)))),
        (false, Some(clones)) => Ok(clones.max(0).saturating_add(1)),
        (false, None) => Err(Spec::of(Kind::Integer).constant(clones.as_str().unwrap_or_default())),
    };
    let mut drop = Vec::new();
    let times = count.map(Value::from).unwrap_or_else(|clones| {
        step.calculate(vec![sql::replaced(COUNT, &format!("greatest({clones}, 0) + 1"))]);
        drop.push(COUNT);
        json!({ "field": COUNT })
    });
    let added = [("addcloneflag", "cloneflagfield", "> 1"), ("addclonenum", "clonenumfield", "- 1")].map(
        |(flag, name, operation)| {
            Some(sql::added(&xml.expanded(name), &format!("{} {operation}", sql::field(COPY))))
                .filter(|_| xml.flag(flag))
        },
    );
    let fields = some(added.into_iter().flatten().collect());
    drop.extend(fields.as_ref().map(|_| COPY));
    step.then("repeat-rows", json!({ "times": times, "number": fields.as_ref().map(|_| COPY) }));
    if !drop.is_empty() {
        step.then("calculate", json!({ "fields": fields, "drop": drop }));
    }
}

fn normaliser(step: &mut Step) {
    let lines = step.xml.all("fields/field");
    let lines: Vec<_> =
        lines.iter().map(|line| [line.required("name"), line.text("value"), line.required("norm")]).collect();
    let distinct = |column: usize| {
        let firsts = lines
            .iter()
            .enumerate()
            .filter(|(at, line)| lines[..*at].iter().all(|earlier| earlier[column] != line[column]));
        firsts.map(|(_, line)| line[column]).collect::<Vec<_>>()
    };
    let values = distinct(2);
    let row = |label: &str| {
        let source = |value: &&str| {
            lines.iter().find(|line| line[1] == label && same_name(line[2], value)).map(|line| line[0])
        };
        json!({ "label": Some(label).filter(|label| !label.is_empty()), "fields": values.iter().map(source).collect::<Vec<_>>() })
    };
    if (1..lines.len()).any(|at| lines[..at].iter().any(|earlier| earlier[1..] == lines[at][1..])) {
        step.xml.refuse("fields", "two fields have the same type value and the same new field");
    }
    let rows: Vec<_> = distinct(1).into_iter().map(row).collect();
    step.then("unpivot", json!({ "label": step.xml.required("typefield"), "values": values, "rows": rows }));
}

fn denormaliser(step: &mut Step) {
    let xml = step.xml;
    let (mut columns, mut spellings) = (Vec::new(), Vec::new());
    for target in xml.all("fields/field") {
        let (name, spec) = (target.required("target_name"), Spec::read(target, TARGET));
        let mut value = sql::field(target.required("field_name"));
        if let Some(null) = target.get("target_null_string") {
            value = format!(
                "if(lower(kettle_string({value})) = {}, null, {value})",
                sql::text(&null.to_lowercase())
            );
        }
        // The target's mask is for reading dates alone.
        let converted = spec
            .kind
            .filter(|&kind| kind != Kind::Timestamp)
            .map_or_else(|| spec.convert(&value), |kind| Spec::of(kind).convert(&value));
        let aggregate = match target.text("target_aggregation_type") {
            "" | "-" => format!("last_value({converted})"),
            function @ ("SUM" | "MIN" | "MAX") => format!("{}({converted})", function.to_lowercase()),
            "AVERAGE" => format!("kettle_divide(sum({converted}), count({value}))"),
            "COUNT_ALL" => {
                spec.convert_from(Some(Kind::Integer), &format!("count(coalesce({value} is null, true))"))
            }
            "CONCAT_COMMA" => format!("string_agg({converted}, ',')"),
            _ => target.unsupported("target_aggregation_type").unwrap_or_default(),
        };
        columns.push(json!({ "value": target.expanded("key_value"), "name": name, "aggregate": aggregate }));
        if spec.field(name) != samovar_rows::Field::new(name, spec.kind.unwrap_or_default()) {
            spellings.push(spec.spell(json!({ "name": name })));
        }
    }
    let keys = xml.texts("group/field/name");
    step.unblank(&keys);
    let config = json!({ "keys": keys, "field": xml.expanded("key_field"), "columns": columns, "adjacent": true, "others": "last" });
    step.then("pivot", config);
    if let Some(retype) = some(spellings) {
        step.then("select", json!({ "retype": retype }));
    }
}

/// Each run of as many rows as there are targets makes one row.
fn flattener(step: &mut Step) {
    const ROW: &str = "flattened row";
    const PLACE: &str = "flattened place";
    let (field, targets) = (sql::field(step.xml.required("field_name")), step.xml.texts("fields/field/name"));
    let (row, count) = (sql::field(ROW), targets.len());
    let columns: Vec<_> =
        (0..).zip(targets).map(|(at, name): (u32, _)| json!({ "value": at, "name": name })).collect();
    step.then("sequence", json!({ "field": ROW, "start": 0 }));
    step.calculate(vec![
        sql::replaced(PLACE, &format!("{row} % {count}")),
        sql::replaced(ROW, &format!("div({row}, {count})")),
    ]);
    let aggregate = format!("last_value({field})");
    step.then("pivot", json!({ "keys": [ROW], "field": PLACE, "aggregate": aggregate, "columns": columns, "adjacent": true, "others": "last" }));
    step.then("select", json!({ "drop": [ROW] }));
}
