//! Steps that choose, convert and set fields.

use samovar_rows::{Kind, same_name};
use serde_json::{Map, json};

use super::{StepType, step_type};
use crate::sql;
use crate::step::{Step, some};
use crate::values::{self, Spec, Tags};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["SelectValues"], "select", select_values),
    step_type(&["SetValueField"], "calculate", set_value_field),
    step_type(&["SetValueConstant"], "calculate", set_value_constant),
    step_type(&["ValueMapper"], "calculate", value_mapper),
    step_type(&["NumberRange"], "calculate", number_range),
    step_type(&["CheckSum"], "calculate", checksum),
];

const META: Tags =
    ["type", "conversion_mask", "decimal_symbol", "grouping_symbol", "currency_symbol", "", ""];

fn new_name(xml: Xml<'_>) -> &str {
    xml.get("rename").unwrap_or(xml.text("name"))
}

/// Selecting, removing and converting follow one another, each with the names that the last left.
fn select_values(step: &mut Step) {
    let (selected, changed) = (step.xml.all("fields/field"), step.xml.all("fields/meta"));
    let keeps_others = step.xml.flag("fields/select_unspecified");
    for &xml in selected.iter().chain(&changed) {
        let may_be_numeric = !["String", "Date", "Timestamp", "Boolean"].contains(&xml.text("type"));
        let has_size = xml.size("length").or(xml.size("precision").filter(|&digits| digits > 0)).is_some();
        xml.ignore(&["length|precision"]);
        if has_size && may_be_numeric && xml.get("conversion_mask").is_none() {
            xml.note("name", "its length and precision do not pad it as text; give it a mask if they should");
        }
        if step.blanks.contains(&xml.text("name").to_lowercase()) {
            step.may_blank(new_name(xml));
        }
    }
    let specs: Vec<_> = changed.iter().map(|&xml| meta(xml)).collect();
    let removed = step.xml.texts("fields/remove/name");
    step.error_code("SELECT001");
    // A rejected row has the fields that it came with.
    if step.has_error_hop && !(selected.is_empty() && removed.is_empty()) {
        let trial = |(xml, spec): (&Xml, &Spec)| {
            let origin = selected.iter().find(|field| same_name(new_name(**field), xml.text("name")));
            let name = origin.unwrap_or(xml).text("name");
            json!({ "name": new_name(*xml), "expression": spec.convert(&sql::field(name)), "temporary": true })
        };
        step.calculate(changed.iter().zip(&specs).map(trial).collect());
    }
    if !selected.is_empty() {
        select(step, &selected, keeps_others);
    }
    if !removed.is_empty() {
        step.then("select", json!({ "drop": removed }));
    }
    let (mut conversions, mut retype, mut rename) = (Vec::new(), Vec::new(), Map::new());
    for (&xml, spec) in changed.iter().zip(&specs) {
        let name = xml.required("name");
        match spec.kind {
            Some(_) => conversions.push(spec.spell(sql::replaced(name, &spec.convert(&sql::field(name))))),
            None => {
                let spelling = [
                    ("format", "conversion_mask"),
                    ("decimal", "decimal_symbol"),
                    ("grouping", "grouping_symbol"),
                ];
                let mut change: Map<_, _> = spelling
                    .iter()
                    .filter_map(|(key, path)| Some((key.to_string(), xml.get(path)?.into())))
                    .collect();
                if !change.is_empty() {
                    change.shift_insert(0, "name".into(), name.into());
                    retype.push(change);
                }
            }
        }
        rename.extend((new_name(xml) != name).then(|| (name.to_owned(), new_name(xml).into())));
    }
    if let Some(conversions) = some(conversions) {
        step.calculate(conversions);
    }
    if !(rename.is_empty() && retype.is_empty()) {
        step.then(
            "select",
            json!({ "rename": Some(rename).filter(|rename| !rename.is_empty()), "retype": some(retype) }),
        );
    }
}

fn meta(xml: Xml) -> Spec {
    xml.ignore(&["storage_type"]);
    let spec = Spec::read(xml, META);
    if xml.flag("date_format_lenient") && spec.kind == Some(Kind::Timestamp) {
        xml.note(
            "date_format_lenient",
            "a date that does not exist is rejected, not carried into the next month",
        );
    }
    for (path, usual) in [
        ("roundingType", &["half_even"][..]),
        ("encoding", &["UTF-8"]),
        ("date_format_locale", &["en", "en_US", "en_GB"]),
    ] {
        if xml.get(path).is_some_and(|value| !usual.contains(&value)) {
            xml.unsupported::<()>(path);
        }
    }
    spec
}

/// A field that is selected twice is first copied, and a name that is given twice gets a number.
fn select(step: &mut Step, selected: &[Xml], keeps_others: bool) {
    let (mut copies, mut keep, mut names, mut rename) =
        (Vec::new(), Vec::<String>::new(), Vec::<String>::new(), Map::new());
    for (at, &xml) in selected.iter().enumerate() {
        let mut source = xml.required("name").to_owned();
        if keep.iter().any(|kept| same_name(kept, &source)) {
            let copy = format!("{source} (copy {at})");
            copies.push(sql::replaced(&copy, &sql::field(&source)));
            source = copy;
        }
        let numbered = |number| {
            if number == 0 { new_name(xml).to_owned() } else { format!("{}_{number}", new_name(xml)) }
        };
        let name = (0..)
            .map(numbered)
            .find(|name| !names.iter().any(|taken| same_name(taken, name)))
            .unwrap_or_default();
        rename.extend((name != source).then(|| (source.clone(), name.clone().into())));
        keep.push(source);
        names.push(name);
    }
    if let Some(copies) = some(copies) {
        step.calculate(copies);
    }
    let rename = Some(rename).filter(|rename| !rename.is_empty());
    step.then(
        "select",
        json!({ "keep": keep, "others": keeps_others.then_some("sorted"), "rename": rename }),
    );
}

fn set_value_field(step: &mut Step) {
    let field = |xml: Xml| sql::replaced(&xml.expanded("name"), &sql::field(&xml.expanded("replaceby")));
    step.calculate(step.xml.all("fields/field").into_iter().map(field).collect());
}

fn set_value_constant(step: &mut Step) {
    let expands = step.xml.flag("usevar");
    let mut fields = Vec::new();
    for xml in step.xml.all("fields/field") {
        let (name, mask) = (xml.required("name"), xml.text("mask"));
        let text = if expands { xml.expanded("value") } else { xml.text("value").to_owned() };
        let value = match xml.flag("set_empty_string") {
            true => values::like("", &sql::field(name), ""),
            false => format!("nullif_empty({})", values::like(&text, &sql::field(name), mask)),
        };
        if xml.flag("set_empty_string") {
            step.may_blank(name);
        }
        fields.push(sql::replaced(name, &value));
    }
    step.calculate(fields);
}

fn value_mapper(step: &mut Step) {
    let (xml, is_hop) = (step.xml, step.is_hop());
    let setting = |xml: Xml, path| if is_hop { xml.expanded(path) } else { xml.text(path).to_owned() };
    let (name, target) = (xml.required("field_to_use"), xml.get("target_field"));
    let source = format!("nullif_empty({})", sql::unmasked(name));
    let (mut cases, mut if_null) = (Vec::new(), None);
    // Of two mappings from one value, the last counts.
    for mapping in xml.all("fields/field").into_iter().rev() {
        let (from, to) = (setting(mapping, "source_value"), setting(mapping, "target_value"));
        let is_blank = !mapping.flag_or("empty_string_equals_null", true) && to.is_empty();
        let to = if is_blank { "''".into() } else { sql::text_or_null(&to) };
        if from.is_empty() {
            if_null = Some(to);
        } else if !cases.iter().any(|(known, _)| *known == from) {
            cases.insert(0, (from, to));
        }
    }
    let default = Some(setting(xml, "non_match_default")).filter(|default| !default.is_empty());
    let keeps = xml.flag("keep_original_value_on_non_match") || target.is_none() && default.is_none();
    let otherwise = if keeps { Some(source.clone()) } else { default.as_deref().map(sql::text) };
    let cases: String =
        cases.iter().map(|(from, to)| format!(" when {} then {to}", sql::text(from))).collect();
    let mut value = match (cases.is_empty(), &otherwise) {
        (true, _) => otherwise.clone().unwrap_or_else(|| "cast(null as string)".into()),
        (false, Some(otherwise)) => format!("case {source}{cases} else {otherwise} end"),
        (false, None) => format!("case {source}{cases} end"),
    };
    if if_null.is_some() || default.is_some() {
        value = format!("if({source} is null, {}, {value})", if_null.as_deref().unwrap_or("null"));
    }
    let value = match values::kind(xml, "target_type") {
        Some(kind) => Spec::of(kind).convert_from(Some(Kind::String), &value),
        None if target.is_none() && !is_hop => format!("kettle_like({value}, {})", sql::field(name)),
        None => value,
    };
    step.calculate(vec![
        target.map_or_else(|| sql::replaced(name, &value), |target| sql::added(target, &value)),
    ]);
}

fn number_range(step: &mut Step) {
    let xml = step.xml;
    let number = format!("kettle_number({})", sql::field(xml.required("inputField")));
    let rule = |rule: Xml| {
        let bound = |path, operator| match rule.settled(path).trim() {
            "" => None,
            text => match text.parse::<f64>() {
                Ok(bound) => (bound.abs() < f64::MAX).then(|| format!("{number} {operator} {bound:?}")),
                Err(_) => rule.refused(path, "it is not a number"),
            },
        };
        let bounds: Vec<_> =
            bound("lower_bound", ">=").into_iter().chain(bound("upper_bound", "<")).collect();
        let condition =
            if bounds.is_empty() { format!("{number} is not null") } else { bounds.join(" and ") };
        format!(" when {condition} then {}", sql::text_or_null(rule.text("value")))
    };
    let rules: String = xml.all("rules/rule").into_iter().map(rule).collect();
    let fallback = Spec::of(Kind::String).constant(xml.text("fallBackValue"));
    let value = if rules.is_empty() { fallback } else { format!("case{rules} else {fallback} end") };
    step.calculate(vec![sql::added(xml.required("outputField"), &value)]);
}

fn checksum(step: &mut Step) {
    let xml = step.xml;
    let names = xml.texts("fields/field/name");
    if names.is_empty() {
        xml.refuse("fields", "a checksum of every field is not supported; list the fields");
    }
    let function = xml.text("checksumtype").to_lowercase().replace('-', "");
    let is_integer = ["crc32", "adler32"].contains(&&*function);
    if !(is_integer || ["md5", "sha1", "sha256", "sha384", "sha512"].contains(&&*function)) {
        xml.unsupported::<()>("checksumtype");
    }
    let was_old = xml.flag_or("oldChecksumBehaviour", !step.is_hop());
    let is_old = match xml.text("evaluationMethod") {
        "" => was_old,
        "PENTAHO_STRINGS" => true,
        "NATIVE_STRINGS" => false,
        _ => xml.unsupported("evaluationMethod").unwrap_or(false),
    };
    let text = |name: &&str| {
        if is_old {
            format!("coalesce({}, 'null')", sql::spelled(name))
        } else {
            format!("java_string({})", sql::field(name))
        }
    };
    let mut parts: Vec<_> = names.iter().map(text).collect();
    let all_null = format!("coalesce({}) is null", parts.join(", "));
    parts
        .splice(0..0, Some(xml.expanded("prefix")).filter(|text| !text.is_empty()).as_deref().map(sql::text));
    parts.extend(Some(xml.expanded("suffix")).filter(|text| !text.is_empty()).as_deref().map(sql::text));
    let joined = match &*xml.expanded("separator|fieldSeparatorString") {
        "" => format!("concat({})", parts.join(", ")),
        separator => format!(
            "concat_ws({}, {})",
            sql::text(separator),
            parts.iter().map(|part| format!("concat({part})")).collect::<Vec<_>>().join(", ")
        ),
    };
    let digest = format!("{function}({joined})");
    let value = match (xml.text("resultType"), xml.flag_or("compatibilityMode", !step.is_hop())) {
        _ if is_integer => digest,
        ("hexadecimal", false) => digest,
        ("hexadecimal", true) => {
            xml.refused("compatibilityMode", "Kettle's old hexadecimal is not supported").unwrap_or(digest)
        }
        ("binary", _) => format!("unhex({digest})"),
        _ => format!("kettle_bytes(unhex({digest}))"),
    };
    let value = if step.is_hop() { format!("if({all_null}, null, {value})") } else { value };
    step.error_code("CheckSum001");
    step.calculate(vec![sql::added(&xml.expanded("resultfieldName"), &value)]);
}
