//! Steps that replace nulls, or make them.

use samovar_rows::Kind;
use serde_json::json;

use super::{StepType, step_type};
use crate::sql;
use crate::step::{Step, some};
use crate::values::{self, Spec};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["IfNull"], "calculate", if_null),
    step_type(&["NullIf"], "calculate", null_if),
    step_type(&["Coalesce"], "calculate", coalesce),
];

fn if_null(step: &mut Step) {
    let xml = step.xml;
    let filled = |xml: Xml, value: &str, [text, mask, blank]: [&str; 3]| {
        let (text, mask) = (xml.expanded(text), xml.text(mask));
        let text = if xml.flag(blank) { "" } else { Some(&text).filter(|text| !text.is_empty())? };
        Some(format!("coalesce(nullif_empty({value}), {})", values::like(text, value, mask)))
    };
    let (mut fields, mut each) = (Vec::new(), Vec::new());
    if xml.flag("selectFields") {
        for field in xml.all("fields/field") {
            let name = field.expanded("name");
            let value = filled(field, &sql::field(&name), ["value", "mask", "set_empty_string"]);
            fields.extend(value.map(|value| sql::replaced(&name, &value)));
            if field.flag("set_empty_string") {
                step.may_blank(&name);
            }
        }
    } else if xml.flag("selectValuesType") {
        for entry in xml.all("valuetypes/valuetype") {
            let value = filled(entry, "value", ["value", "mask", "set_type_empty_string"]);
            each.extend(
                values::kind(entry, "name")
                    .zip(value)
                    .map(|(kind, value)| json!({ "type": kind, "expression": value })),
            );
        }
    } else {
        let value = filled(xml, "value", ["replaceAllByValue", "replaceAllMask", "setEmptyStringAll"]);
        each.extend(value.map(|value| json!({ "expression": value })));
    }
    xml.ignore(&["fields|valuetypes|selectValuesType|replaceAllByValue|replaceAllMask|setEmptyStringAll"]);
    step.then("calculate", json!({ "fields": some(fields), "each": some(each) }));
}

fn null_if(step: &mut Step) {
    let field = |xml: Xml| {
        let (name, field) = (xml.required("name"), sql::field(xml.text("name")));
        sql::replaced(name, &format!("nullif({field}, {})", values::like(xml.text("value"), &field, "")))
    };
    step.calculate(step.xml.all("fields/field").into_iter().map(field).collect());
}

fn coalesce(step: &mut Step) {
    let blank_is_null = step.xml.flag("empty_is_null");
    let (mut fields, mut drop) = (Vec::new(), Vec::new());
    for xml in step.xml.all("fields/field") {
        let (name, kind) = (xml.expanded("name"), values::kind(xml, "type"));
        let inputs: Vec<_> =
            xml.required("input").split(',').map(str::trim).filter(|input| !input.is_empty()).collect();
        let input = |input: &&str| {
            let value = if blank_is_null { sql::unblanked(input) } else { sql::field(input) };
            kind.map_or_else(|| value.clone(), |kind: Kind| Spec::of(kind).convert(&value))
        };
        fields.push(sql::replaced(
            &name,
            &format!("coalesce({})", inputs.iter().map(input).collect::<Vec<_>>().join(", ")),
        ));
        if xml.flag("remove") {
            drop.extend(inputs.into_iter().filter(|input| *input != name));
        }
    }
    step.then("calculate", json!({ "fields": fields, "drop": some(drop) }));
}
