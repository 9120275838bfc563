//! Steps that route, hold back, log or stop rows.

use samovar_rows::Kind;
use serde_json::{Value, json};

use super::{Copies, Input, StepType, WATCH, step_type};
use crate::step::{Feed, Step, some};
use crate::values::{Spec, Tags};
use crate::{condition, sql};

pub const TYPES: &[StepType] = &[
    step_type(&["Dummy"], "select", |_| {}),
    step_type(&["FilterRows"], "filter", filter_rows),
    step_type(&["SwitchCase"], "switch", switch_case),
    step_type(&["SampleRows"], "filter", sample_rows).copies(Copies::Differ),
    step_type(&["WriteToLog"], "log", write_to_log),
    step_type(&["Abort"], "abort", abort).copies(Copies::AsOne),
    step_type(&["Append"], "append-rows", append).copies(Copies::Differ),
    step_type(&["Delay"], "delay", delay),
    step_type(&["BlockUntilStepsFinish", "BlockUntilTransformsFinish"], "wait", block_until),
    step_type(&["BlockingStep", "BlockingTransform"], "wait", block).copies(Copies::Differ),
    step_type(&["DetectLastRow"], "window", |step| mark_last(step, &step.xml.expanded("resultfieldname")))
        .copies(Copies::Differ),
    step_type(&["DetectEmptyStream"], "if-empty", |step| _ = step.then("if-empty", json!({})))
        .input(Input::Unneeded)
        .copies(Copies::Differ),
];

const CASE: Tags =
    ["case_value_type", "case_value_format", "case_value_decimal", "case_value_group", "", "", ""];

fn filter_rows(step: &mut Step) {
    let xml = step.xml;
    let condition = xml
        .find("compare/condition")
        .map(condition::translate)
        .or_else(|| xml.refused("compare", "it must be set"));
    step.then("filter", json!({ "where": condition }));
    let outlets = [("send_true_to", "main"), ("send_false_to", "false")].into_iter();
    step.outlets =
        some(outlets.filter_map(|(path, output)| Some((xml.get(path)?, output.to_owned()))).collect());
}

/// Each value has an output, which leads to every target that is listed for it.
fn switch_case(step: &mut Step) {
    let xml = step.xml;
    let (name, spec, contains) = (xml.required("fieldname"), Spec::read(xml, CASE), xml.flag("use_contains"));
    let (mut values, mut outlets) = (Vec::new(), Vec::new());
    for case in xml.all("cases/case") {
        let (value, target) = (case.text("value"), case.text("target_step|target_transform"));
        let at = values.iter().position(|known| *known == value).unwrap_or_else(|| {
            values.push(value);
            values.len() - 1
        });
        let outlet = (target, format!("case {}", at + 1));
        outlets.extend((!outlets.contains(&outlet)).then_some(outlet));
    }
    outlets.extend(
        xml.get("default_target_step|default_target_transform").map(|target| (target, "default".to_owned())),
    );
    let when = |value: &str| match spec.kind {
        _ if value.is_empty() => format!("{} is null", sql::unblanked(name)),
        _ if contains => format!("contains({}, {})", sql::spelled(name), sql::text(value)),
        None => format!("{} = {}", sql::field(name), sql::text(value)),
        Some(_) => format!("{} = {}", spec.convert(&sql::field(name)), spec.constant(value)),
    };
    let mut cases: Vec<_> = (1..)
        .zip(values)
        .map(|(at, value)| json!({ "when": when(value), "output": format!("case {at}") }))
        .collect();
    if cases.is_empty() {
        cases.push(json!({ "when": "true", "output": "default" }));
    }
    step.then("switch", json!({ "cases": cases }));
    step.outlets = Some(outlets);
}

fn sample_rows(step: &mut Step) {
    let xml = step.xml;
    let kept = Some(xml.expanded("linenumfield")).filter(|name| !name.is_empty());
    let name = kept.as_deref().unwrap_or("sampled row");
    let range = |range: &str| {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let [first, last] = [first, last].map(|end| end.trim().parse::<u64>().ok());
        Some(format!("{} between {} and {}", sql::field(name), first?, last?))
    };
    let ranges: Option<Vec<_>> = xml.settled("linesrange").split(',').map(range).collect();
    let ranges =
        ranges.or_else(|| xml.refused("linesrange", "it must be numbers and ranges, such as `1,3..7`"));
    step.then("sequence", json!({ "field": name }));
    step.then("filter", json!({ "where": ranges.map(|ranges| ranges.join(" or ")) }));
    if kept.is_none() {
        step.then("select", json!({ "drop": [name] }));
    }
}

fn write_to_log(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["displayHeader"]);
    let level = match xml.text("loglevel").to_lowercase().trim_start_matches("log_level_") {
        "error" => Some("error"),
        "" | "minimal" | "basic" => None,
        _ => Some("debug"),
    };
    let limit = xml
        .size("limitRowsNumber")
        .filter(|_| xml.flag("limitRows"))
        .map_or(i64::MAX as u64, |limit| limit as u64);
    xml.ignore(&["limitRows"]);
    let message = Some(xml.expanded("logmessage")).filter(|message| !message.is_empty());
    step.then("log", json!({ "message": message, "fields": some(xml.texts("fields/field/name")), "level": level, "limit": limit }));
}

fn abort(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["always_log_rows"]);
    let has_error = xml.flag_or("abort_with_error", true);
    match xml.text("abort_option") {
        "ABORT_WITH_ERROR" => {}
        "" if has_error => {}
        "" | "ABORT" => xml.note("", "a run that it stops counts as failed, and writes nothing"),
        _ => xml.refuse("abort_option", "stopping and keeping what was written is not supported"),
    }
    let message = Some(xml.expanded("message")).filter(|message| !message.is_empty());
    step.then(
        "abort",
        json!({ "allow": xml.integer("row_threshold").filter(|allow| *allow != 0), "message": message }),
    );
}

fn append(step: &mut Step) {
    let part = step.beside("append-rows", json!({}));
    for (path, input) in [("head_name", "main"), ("tail_name", "tail")] {
        step.feed(Feed::Source(step.source(step.xml, path)), part, input);
    }
}

fn delay(step: &mut Step) {
    const PAUSE: &str = "pause in milliseconds";
    let xml = step.xml;
    xml.ignore(&["scaletime_field"]);
    let units = [("milliseconds", 1), ("seconds", 1000), ("minutes", 60_000), ("hours", 3_600_000)];
    let scale =
        units.iter().find(|(unit, _)| *unit == xml.text("scaletime")).map_or(1000, |(_, scale)| *scale);
    let timeout = xml.integer("timeout").unwrap_or(Value::from(0));
    let count = match (xml.get("timeout_field"), timeout.as_u64()) {
        (None, Some(count)) => {
            step.then("delay", json!({ "milliseconds": count.saturating_mul(scale) }));
            return;
        }
        (None, None) => Spec::of(Kind::Integer).constant(timeout.as_str().unwrap_or_default()),
        (Some(field), _) => Spec::of(Kind::Integer).convert(&sql::field(field)),
    };
    step.calculate(vec![sql::replaced(PAUSE, &format!("{count} * {scale}"))]);
    step.then("delay", json!({ "milliseconds": { "field": PAUSE } }));
    step.then("select", json!({ "drop": [PAUSE] }));
}

fn block_until(step: &mut Step) {
    let (xml, part) = (step.xml, step.then("wait", json!({})));
    xml.ignore(&["steps|transforms/step|transform/CopyNr"]);
    for name in xml.texts("steps|transforms/step|transform/name") {
        if step.inlets.iter().all(|(known, _)| *known != name) {
            step.feed(Feed::Source(name), part, &format!("{WATCH}{name}"));
        }
    }
}

fn block(step: &mut Step) {
    const LAST: &str = "is the last row";
    step.xml.ignore(&["directory|prefix|cache_size|compress"]);
    if step.xml.flag("pass_all_rows") {
        let (all, wait) = (step.then("select", json!({})), step.then("wait", json!({})));
        return step.feed(Feed::Part(all), wait, "end");
    }
    mark_last(step, LAST);
    step.then("filter", json!({ "where": sql::field(LAST) }));
    step.then("select", json!({ "drop": [LAST] }));
}

fn mark_last(step: &mut Step, name: &str) {
    step.then(
        "window",
        json!({ "adjacent": true, "fields": [{ "name": name, "expression": "lead(1) is null" }] }),
    );
}
