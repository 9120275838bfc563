//! Steps that match the rows of several inputs. To Kettle, null keys match.

use serde_json::{Value, json};

use super::{Copies, StepType, step_type};
use crate::step::{Feed, Step, some};
use crate::values;
use crate::xml::Xml;
use crate::{condition, sql};

pub const TYPES: &[StepType] = &[
    step_type(&["StreamLookup"], "lookup", stream_lookup),
    step_type(&["MergeJoin"], "join", merge_join).copies(Copies::Differ),
    step_type(&["MultiwayMergeJoin"], "join", multiway_join).copies(Copies::Differ),
    step_type(&["JoinRows"], "join", join_rows).copies(Copies::Differ),
    step_type(&["MergeRows"], "diff", merge_rows).copies(Copies::Differ),
];

fn stream_lookup(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["input_sorted|preserve_memory|sorted_list|integer_pair"]);
    let (own, other) = (xml.texts("lookup/key/name"), xml.texts("lookup/key/field"));
    let key = |(own, other): (&&str, &&str)| {
        if own == other { json!(own) } else { json!({ "field": own, "lookup": other }) }
    };
    let keys: Vec<_> = own.iter().zip(&other).map(key).collect();
    // The values arrive under names of their own, so that they replace no field.
    let (mut values, mut fields, mut drop) = (Vec::new(), Vec::new(), Vec::new());
    for value in xml.all("lookup/value") {
        let (field, default) = (value.required("name"), value.expanded("default"));
        let (name, found) = (value.get("rename").unwrap_or(field), format!("found {}", values.len() + 1));
        values::kind(value, "type");
        values.push(json!({ "field": field, "name": found, "default": Some(default).filter(|text| !text.is_empty()) }));
        fields.push(sql::added(name, &sql::field(&found)));
        drop.push(found);
    }
    let table = step.keyed(step.source(xml, "from"), &other);
    step.unblank(&own);
    let config = json!({ "keys": keys, "values": values, "duplicates": "last", "nulls_match": true, "convert_keys": true });
    let part = step.then("lookup", config);
    step.feed(table, part, "lookup");
    step.then("calculate", json!({ "fields": fields, "drop": drop }));
}

fn join_type(xml: Xml) -> Option<&'static str> {
    let written = xml.text("join_type").to_lowercase();
    ["inner", "left", "right", "full"]
        .into_iter()
        .find(|known| written.starts_with(known))
        .or_else(|| xml.unsupported("join_type"))
}

fn sorted_join<'a>(step: &mut Step<'a>, sides: [Feed<'a>; 2], keys: [&[&str]; 2]) -> usize {
    if keys[0].len() != keys[1].len() {
        step.xml.refuse("", "its inputs have different numbers of keys");
    }
    let keys: Vec<_> =
        keys[0].iter().zip(keys[1]).map(|(left, right)| json!({ "left": left, "right": right })).collect();
    let part = step.beside("join", json!({ "type": join_type(step.xml), "keys": keys, "nulls_match": true, "sorted": true, "utf16": true }));
    step.feed(sides[0], part, "left");
    step.feed(sides[1], part, "right");
    part
}

fn merge_join(step: &mut Step) {
    let xml = step.xml;
    let (left, right) = (xml.texts("keys_1/key"), xml.texts("keys_2/key"));
    let sides = [("step1|transform1", &left), ("step2|transform2", &right)]
        .map(|(path, keys)| step.keyed(step.source(xml, path), keys));
    sorted_join(step, sides, [&left, &right]);
}

fn multiway_join(step: &mut Step) {
    let xml = step.xml;
    let keys: Vec<Vec<_>> =
        xml.texts("keys/key").into_iter().map(|keys| keys.split(',').map(str::trim).collect()).collect();
    if xml.size("number_input") != Some(keys.len()) || keys.len() < 2 {
        return xml.refuse("number_input", "it needs at least two inputs, each with its keys");
    }
    if keys.len() > 2 && join_type(xml) != Some("inner") {
        xml.refuse("join_type", "an outer join of more than two inputs is not supported");
    }
    let sides: Vec<_> = (0..keys.len())
        .map(|at| step.keyed(step.source(xml, &format!("step{at}|transform{at}")), &keys[at]))
        .collect();
    (1..keys.len()).fold(sides[0], |joined, at| {
        Feed::Part(sorted_join(step, [joined, sides[at]], [&keys[0], &keys[at]]))
    });
}

fn join_rows(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&["directory|prefix|cache_size"]);
    let (mut sources, main) = (step.sources.clone(), xml.text("main"));
    if let Some(at) = sources.iter().position(|source| *source == main) {
        sources.swap(0, at);
    }
    let cross = |joined, source| {
        let part = step.beside("join", json!({ "type": "cross" }));
        step.feed(joined, part, "left");
        step.feed(source, part, "right");
        Feed::Part(part)
    };
    let joined = sources.into_iter().map(Feed::Source).reduce(cross);
    let condition = xml
        .find("compare/condition")
        .filter(|&condition| !condition::is_blank(condition))
        .map(condition::translate);
    xml.ignore(&["compare"]);
    if let Some((joined, condition)) = joined.zip(condition) {
        let part = step.beside("filter", json!({ "where": condition }));
        step.feed(joined, part, "main");
    }
}

fn merge_rows(step: &mut Step) {
    let xml = step.xml;
    let (keys, compared, flag) =
        (xml.texts("keys/key"), xml.texts("values/value"), xml.required("flag_field"));
    let passed = |field: Xml| {
        let (name, side) =
            (field.required("sourceField"), if field.flag("referenceField") { "old" } else { "new" });
        json!({ "from": side, "field": name, "name": field.get("renameTo").unwrap_or(name) })
    };
    let mut also: Vec<Value> =
        xml.all("passthrough-fields/passthrough-field").into_iter().map(passed).collect();
    let difference = xml.get("diff-field");
    let old_names: Vec<_> =
        compared.iter().filter(|_| difference.is_some()).map(|name| format!("old {name}")).collect();
    also.extend(
        compared
            .iter()
            .zip(&old_names)
            .map(|(field, name)| json!({ "from": "old", "field": field, "name": name })),
    );
    let watched = [&keys[..], &compared].concat();
    let mut sides = ["reference", "compare"].map(|path| step.keyed(step.source(xml, path), &watched));
    if xml.flag("align_input_layouts") {
        for (side, other) in [(1, 0), (0, 1)] {
            let part = step.beside("align", json!({}));
            step.feed(sides[side], part, "main");
            step.feed(sides[other], part, "like");
            sides[side] = Feed::Part(part);
        }
    }
    let config = json!({ "keys": keys, "compare": compared, "flag": flag, "also": some(also), "sorted": true, "utf16": true });
    let part = step.beside("diff", config);
    step.feed(sides[0], part, "old");
    step.feed(sides[1], part, "new");
    if let Some(name) = difference {
        let mut field = sql::added(name, &changes(flag, &compared, &old_names));
        field["before"] = flag.into();
        let described = step.beside("calculate", json!({ "fields": [field], "drop": old_names }));
        step.feed(Feed::Part(part), described, "main");
    }
}

/// JSON that lists the fields in which a changed row differs.
fn changes(flag: &str, compared: &[&str], old_names: &[String]) -> String {
    let json = |name: &str| format!("to_json({})", sql::field(name));
    let change = |(new, old): (&&str, &String)| {
        let differs = format!(
            "{} = 'changed' and {} is distinct from {}",
            sql::field(flag),
            sql::field(new),
            sql::field(old)
        );
        let start = sql::text(&format!("{{{}:{{\"from\":", json!(new)));
        format!(", if({differs}, {start} || {} || ',\"to\":' || {} || '}}}}', null)", json(old), json(new))
    };
    format!(
        "'{{\"changes\":[' || concat_ws(',', null{}) || ']}}'",
        compared.iter().zip(old_names).map(change).collect::<String>()
    )
}
