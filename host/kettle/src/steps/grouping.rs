//! Steps that sort rows, or treat them in groups.

use serde_json::{Value, json};

use super::{Copies, Input, StepType, step_type};
use crate::sql;
use crate::step::{Feed, Step, on, port, some};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["SortRows"], "sort", sort_rows).copies(Copies::AsOne),
    step_type(&["SortedMerge"], "merge", sorted_merge).copies(Copies::Differ),
    step_type(&["GroupBy"], "group-by", |step| group_by(step, true))
        .input(Input::Unneeded)
        .copies(Copies::Differ),
    step_type(&["MemoryGroupBy"], "group-by", |step| group_by(step, false))
        .input(Input::Unneeded)
        .copies(Copies::Differ),
    step_type(&["AnalyticQuery"], "window", analytic_query).copies(Copies::Differ),
    step_type(&["Unique"], "unique", |step| unique(step, true)).copies(Copies::Differ),
    step_type(&["UniqueRowsByHashSet"], "unique", |step| unique(step, false)).copies(Copies::Differ),
];

/// Null is less than any value.
fn order_key(xml: Xml, ignores_case: bool) -> Value {
    let ascends = xml.flag_or("ascending", true);
    json!({ "field": xml.required("name"), "descending": on(!ascends), "nulls": ascends.then_some("first"), "ignore_case": on(ignores_case) })
}

fn group_key(name: &str, ignores_case: bool) -> Value {
    if ignores_case { json!({ "field": name, "ignore_case": true }) } else { name.into() }
}

fn sort_rows(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["directory|prefix|sort_prefix|sort_size|free_memory|free_memory_limit|compress|compress_variable|compress_variables"]);
    xml.ignore(&["fields/field/collator_strength|presorted"]);
    let keys = xml.all("fields/field");
    let ignores_case = |key: Xml| !key.flag_or("case_sensitive", !xml.reader.is_hop);
    step.unblank(&xml.texts("fields/field/name"));
    if let Some(by) = some(keys.iter().map(|&key| order_key(key, ignores_case(key))).collect()) {
        step.then("sort", json!({ "by": by, "utf16": true }));
    }
    if xml.flag("unique_rows") {
        let keys: Vec<_> = keys.iter().map(|&key| group_key(key.text("name"), ignores_case(key))).collect();
        step.then("unique", json!({ "keys": keys, "adjacent": true }));
    }
}

fn sorted_merge(step: &mut Step) {
    let by: Vec<_> = step.xml.all("fields/field").into_iter().map(|key| order_key(key, false)).collect();
    let inputs: Vec<_> = (1..=step.sources.len()).map(|number| format!("input {number}")).collect();
    if inputs.len() > 1 {
        let part = step.beside("merge", json!({ "inputs": inputs, "by": by, "utf16": true }));
        for (source, input) in step.sources.clone().into_iter().zip(&inputs) {
            step.feed(Feed::Source(source), part, input);
        }
    }
}

fn group_by(step: &mut Step, is_adjacent: bool) {
    let xml = step.xml;
    xml.ignore(&["directory|prefix|ignore_aggregate|field_ignore"]);
    let (keys, keeps_rows, gives_row) =
        (xml.texts("group/field/name"), xml.flag("all_rows"), xml.flag("give_back_row"));
    let mut fields: Vec<_> =
        xml.all("fields/field").into_iter().map(|field| aggregate(field, keeps_rows)).collect();
    let number = Some(xml.text("linenr_fieldname"))
        .filter(|name| xml.flag("add_linenr") && keeps_rows && !name.is_empty());
    xml.ignore(&["add_linenr"]);
    step.unblank(&keys);
    if keeps_rows {
        fields.extend(number.map(|name| sql::replaced(name, "row_number()")));
        step.then("window", json!({ "keys": keys, "adjacent": true, "fields": fields }));
    } else {
        let row_if_empty = Some(gives_row).filter(|&gives_row| gives_row != keys.is_empty());
        step.then("group-by", json!({ "keys": keys, "aggregates": fields, "adjacent": on(is_adjacent), "row_if_empty": row_if_empty }));
    }
}

fn aggregate(xml: Xml, keeps_rows: bool) -> Value {
    let (function, subject) = (xml.text("type"), xml.text("subject"));
    let (value, counted) = (sql::field(subject), sql::unblanked(subject));
    let joined = |distinct: &str, separator: &str| {
        format!("string_agg({distinct}{}, {})", sql::spelled(subject), sql::text(separator))
    };
    let fraction = || match xml.settled("valuefield").trim().parse::<f64>() {
        Ok(percent) => percent / 100.0,
        Err(_) => xml.refused("valuefield", "it must be a percentage").unwrap_or_default(),
    };
    let is_running = keeps_rows && function.starts_with("CUM_");
    let expression = match function {
        "SUM" | "MIN" | "MAX" | "FIRST" | "LAST" | "MEDIAN" => {
            format!("{}({value})", function.to_lowercase())
        }
        "AVERAGE" => format!("kettle_divide(sum({value}), count({value}))"),
        "COUNT_ALL" => format!("count({counted})"),
        "COUNT_ANY" => "count(*)".into(),
        "COUNT_DISTINCT" => format!("count(distinct {counted})"),
        "FIRST_INCL_NULL" => format!("first_value({value})"),
        "LAST_INCL_NULL" => format!("last_value({value})"),
        "STD_DEV" => format!("stddev_pop({value})"),
        "STD_DEV_SAMPLE" => format!("stddev_samp({value})"),
        "PERCENTILE" => format!("percentile_exc({value}, {})", fraction()),
        "PERCENTILE_NEAREST_RANK" => format!("cast(percentile_disc({value}, {}) as number)", fraction()),
        "CONCAT_COMMA" => joined("", ", "),
        "CONCAT_STRING" => joined("", &xml.expanded("valuefield")),
        "CONCAT_STRING_CRLF" => joined("", "\n"),
        "CONCAT_DISTINCT" => joined("distinct ", &xml.expanded("valuefield")),
        "CUM_SUM" if is_running => format!("sum({value})"),
        "CUM_AVG" if is_running => format!("avg({value})"),
        _ => xml.unsupported("type").unwrap_or_default(),
    };
    xml.ignore(&["valuefield"]);
    json!({ "name": xml.required("aggregate"), "expression": expression, "running": on(is_running) })
}

fn analytic_query(step: &mut Step) {
    let field = |xml: Xml| {
        let function =
            Some(xml.text("type").to_lowercase()).filter(|function| ["lead", "lag"].contains(&&**function));
        let function = function.or_else(|| xml.unsupported("type")).unwrap_or_default();
        let offset = xml
            .size("valuefield")
            .or_else(|| xml.refused("valuefield", "it must be a number of rows"))
            .unwrap_or(0);
        sql::replaced(
            xml.required("aggregate"),
            &format!("{function}({}, {offset})", sql::field(xml.required("subject"))),
        )
    };
    let (keys, fields) = (step.xml.texts("group/field/name"), step.xml.all("fields/field"));
    step.unblank(&keys);
    step.then("window", json!({ "keys": keys, "adjacent": true, "fields": fields.into_iter().map(field).collect::<Vec<_>>() }));
}

fn unique(step: &mut Step, is_adjacent: bool) {
    let xml = step.xml;
    xml.ignore(&["store_values"]);
    let names = xml.texts("fields/field/name");
    let keys: Vec<_> = xml
        .all("fields/field")
        .into_iter()
        .map(|key| group_key(key.text("name"), key.flag("case_insensitive")))
        .collect();
    let count = xml.get("count_field").filter(|_| xml.flag("count_rows"));
    xml.ignore(&["count_rows"]);
    step.unblank(&names);
    let part =
        step.then("unique", json!({ "keys": some(keys), "adjacent": on(is_adjacent), "count": count }));
    let description = sql::text_or_null(&xml.expanded("error_description"));
    if xml.flag("reject_duplicate_row") {
        let (fields, code) =
            (sql::text(&names.join(",")), sql::text(if is_adjacent { "UNR001" } else { "UNRH001" }));
        step.rejects.from = Some(port(part, "duplicates"));
        step.rejects.values = [None, Some(description), Some(fields), Some(code)];
    }
}
