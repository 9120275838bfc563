//! The Data validator step.

use samovar_rows::Kind;
use serde_json::{Value, json};

use super::{StepType, step_type};
use crate::sql;
use crate::step::{Feed, Step, port};
use crate::values::{self, Spec, Tags};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[step_type(&["Validator"], "validate", validator)];

const CONSTANT: Tags = ["data_type", "conversion_mask", "decimal_symbol", "grouping_symbol", "", "", ""];

fn validator(step: &mut Step) {
    let xml = step.xml;
    let (mut rules, mut found) = (Vec::new(), Vec::new());
    for validation in xml.all("validator_field") {
        let listed =
            validation.flag("is_sourcing_values").then(|| look_up(step, validation, found.len() + 1));
        validation.ignore(&["validation_name|sourcing_step|sourcing_transform|sourcing_field"]);
        rules.extend(checks(validation, listed.as_deref()));
        found.extend(listed);
    }
    let (separator, is_joined) = (xml.text("concat_separator"), xml.flag("concat_errors"));
    let report = xml.flag("validate_all").then_some(if is_joined { "joined" } else { "each" });
    let is_joined = report == Some("joined");
    let part = step.then(
        "validate",
        json!({ "rules": rules, "report": report, "separator": is_joined.then_some(separator) }),
    );
    step.rejects.from = Some(port(part, "error"));
    if is_joined && separator.is_empty() {
        xml.refuse("concat_errors", "it needs a separator");
    } else if is_joined {
        step.rejects.values[0] =
            Some(format!("regexp_count(error_field, regexp_escape({})) + 1", sql::text(separator)));
    }
    if !found.is_empty() {
        step.then("select", json!({ "drop": found }));
        step.rejects.drop = found;
    }
}

/// Looks a value up among those that another step allows, and names the field that shows it was found.
fn look_up<'a>(step: &mut Step<'a>, xml: Xml<'a>, number: usize) -> String {
    let (name, field) = (format!("allowed value {number}"), xml.required("sourcing_field"));
    let keys = [json!({ "field": xml.text("name"), "lookup": field })];
    let part = step.then("lookup", json!({ "keys": keys, "values": [{ "field": field, "name": name }] }));
    step.feed(Feed::Source(step.source(xml, "sourcing_step|sourcing_transform")), part, "lookup");
    name
}

/// The rules of one validation, in the order that Kettle tries them and with its codes.
fn checks(xml: Xml, listed: Option<&str>) -> Vec<Value> {
    let (name, spec) = (xml.required("name"), Spec::read(xml, CONSTANT));
    let (field, present, text) = (sql::field(name), sql::unblanked(name), sql::spelled(name));
    let setting = |path| Some(xml.expanded(path)).filter(|text| !text.is_empty());
    let length = |path| xml.settled(path).trim().parse::<u32>().ok();
    let constant = |text: &str| {
        if matches!(spec.kind, None | Some(Kind::String)) { sql::text(text) } else { spec.constant(text) }
    };
    let matches = |path| {
        let pattern = sql::pattern(&setting(path)?).map_err(|reason| xml.refuse(path, reason)).ok()?;
        Some(format!("regexp_full_match({text}, {pattern})"))
    };
    let edge =
        |function: &str, path| setting(path).map(|edge| format!("{function}({text}, {})", sql::text(&edge)));
    let allowed: Vec<_> = xml.texts("allowed_value/value").into_iter().map(constant).collect();
    let among = listed.map(|found| format!("{} is not null", sql::field(found)));
    let among =
        among.or_else(|| (!allowed.is_empty()).then(|| format!("{field} in ({})", allowed.join(", "))));
    let kind = values::kind(xml, "data_type").filter(|_| xml.flag("data_type_verified"));
    xml.ignore(&["data_type_verified"]);
    let on_any = [
        (1, "is null", (!xml.flag("null_allowed")).then(|| format!("{present} is not null"))),
        (15, "is not null", xml.flag("only_null_allowed").then(|| format!("{present} is null"))),
        (4, "has another type", kind.map(|kind| format!("typeof({field}) = '{kind}'"))),
    ];
    let on_values = [
        (3, "is too short", length("min_length").map(|least| format!("length({text}) >= {least}"))),
        (2, "is too long", length("max_length").map(|most| format!("length({text}) <= {most}"))),
        (5, "is too low", setting("min_value").map(|least| format!("{field} >= {}", constant(&least)))),
        (6, "is too high", setting("max_value").map(|most| format!("{field} <= {}", constant(&most)))),
        (7, "is not an allowed value", among),
        (8, "is not numeric", xml.flag("only_numeric_allowed").then(|| {
            format!(r"typeof({field}) in ('integer', 'number', 'bignumber') or regexp_full_match({text}, '\d+')")
        })),
        (9, "lacks the required start", edge("starts_with", "start_string")),
        (10, "lacks the required end", edge("ends_with", "end_string")),
        (11, "has a forbidden start", edge("not starts_with", "start_string_not_allowed")),
        (12, "has a forbidden end", edge("not ends_with", "end_string_not_allowed")),
        (13, "does not match the pattern", matches("regular_expression")),
        (14, "matches a forbidden pattern", matches("regular_expression_not_allowed").map(|matches| format!("not {matches}"))),
    ];
    let on_values = on_values.map(|(code, fault, check)| {
        (code, fault, check.map(|check| format!("{present} is null or {check}")))
    });
    let (code, message) = (setting("error_code"), setting("error_description"));
    let rule = |(number, fault, check): (u32, &str, Option<String>)| {
        let code = code.clone().unwrap_or_else(|| format!("KVD{number:03}"));
        Some(
            json!({ "check": check?, "field": name, "code": code, "message": message.clone().unwrap_or_else(|| format!("{name} {fault}")) }),
        )
    };
    on_any.into_iter().chain(on_values).filter_map(rule).collect()
}
