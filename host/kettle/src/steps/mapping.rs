//! Steps that call another transformation, and those at which its rows enter and leave.

use serde_json::{Map, Value, json};

use super::{Input, StepType, step_type};
use crate::REPOSITORY;
use crate::step::{Feed, Step};
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["Mapping", "SimpleMapping"], "pipeline", mapping).input(Input::Unneeded),
    step_type(&["MappingInput"], "pipeline-input", mapping_input).input(Input::Unneeded),
    step_type(&["MappingOutput"], "pipeline-output", |step| _ = step.then("pipeline-output", json!({}))),
];

fn mapping(step: &mut Step) {
    let xml = step.xml;
    xml.ignore(&[
        "allow_multiple_input|allow_multiple_output|runConfiguration",
        "mappings/input|output/mapping/description",
    ]);
    let (inputs, outputs) = (xml.all("mappings/input/mapping"), xml.all("mappings/output/mapping"));
    let variables = xml.all("mappings/parameters/variablemapping");
    let (own, inherits) = (&xml.reader.variables, xml.flag_or("mappings/parameters/inherit_all_vars", true));
    let inherited = own.inheritable.iter().filter(|name| inherits || *name == REPOSITORY);
    let mut parameters: Map<_, _> =
        inherited.map(|name| (name.clone(), own.expand(&format!("${{{name}}}")).into())).collect();
    parameters.extend(
        variables
            .iter()
            .map(|variable| (variable.text("variable").to_owned(), variable.expanded("input").into())),
    );
    let config = json!({ "path": path(xml), "parameters": Some(parameters).filter(|parameters| !parameters.is_empty()) });

    let (mut feeds, mut restored) = (Vec::new(), Map::new());
    for &input in &inputs {
        let renames = renames(input);
        if input.flag("rename_on_output") {
            restored.extend(renames.iter().map(|(parent, child)| {
                (child.as_str().unwrap_or_default().to_owned(), parent.clone().into())
            }));
        }
        let sources = match named(input, "input_step|input_transform") {
            Some(_) => vec![step.source(input, "input_step|input_transform")],
            None => {
                let is_claimed = |source: &&str| {
                    inputs.iter().any(|&other| named(other, "input_step|input_transform") == Some(source))
                };
                step.sources.iter().copied().filter(|source| !is_claimed(source)).collect()
            }
        };
        let mut from: Vec<_> = sources.into_iter().map(Feed::Source).collect();
        if !(renames.is_empty() || from.is_empty()) {
            let part = step.beside("select", json!({ "rename": renames }));
            from.drain(..).for_each(|source| step.feed(source, part, "main"));
            from.push(Feed::Part(part));
        }
        let port = named(input, "output_step|output_transform").unwrap_or("main");
        feeds.extend(from.into_iter().map(|from| (from, port)));
    }
    let call = step.beside("pipeline", config);
    step.entry = Some(call);
    feeds.into_iter().for_each(|(from, port)| step.feed(from, call, port));

    let outlets: Vec<_> = outputs
        .iter()
        .filter_map(|&output| {
            Some((
                named(output, "output_step|output_transform")?,
                named(output, "input_step|input_transform").unwrap_or("main").to_owned(),
            ))
        })
        .collect();
    outputs.iter().for_each(|output| output.ignore(&["rename_on_output|input_step|input_transform"]));
    restored.extend(outputs.iter().flat_map(|&output| renames(output)));
    if outputs.len() > 1 && (outlets.len() < outputs.len() || !restored.is_empty()) {
        xml.refuse("", "with several outputs, each must name its target and none may rename fields");
    } else if outputs.len() > 1 {
        step.outlets = Some(outlets);
    } else if !restored.is_empty() {
        step.then("select", json!({ "rename": restored, "if_present": true }));
    }
}

/// A step that a mapping names. On the main path, names do not count.
fn named<'a>(xml: Xml<'a>, path: &str) -> Option<&'a str> {
    let (name, is_main) = (xml.get(path), xml.flag("main_path"));
    name.filter(|_| !is_main)
}

fn renames(xml: Xml) -> Map<String, Value> {
    let pairs = xml.all("connector").into_iter().map(|pair| (pair.text("parent"), pair.text("child")));
    pairs
        .filter(|(old, new)| old != new && !new.is_empty())
        .map(|(old, new)| (old.to_owned(), new.into()))
        .collect()
}

/// A reference by name is to a file in the repository's folder, unless its folder is a variable.
fn path(xml: Xml) -> String {
    xml.ignore(&["filename|trans_name|directory_path|trans_object_id"]);
    let path = match xml.text("specification_method") {
        "" | "filename" => xml.expanded("filename"),
        "rep_name" => {
            let is_rooted = !xml.text("directory_path").starts_with(['$', '%']);
            let root = if is_rooted {
                xml.reader.variables.expand(&format!("${{{REPOSITORY}}}"))
            } else {
                String::new()
            };
            format!(
                "{root}{}/{}.ktr",
                xml.expanded("directory_path").trim_end_matches('/'),
                xml.expanded("trans_name")
            )
        }
        _ => xml
            .refused("specification_method", "references into a database repository are not supported")
            .unwrap_or_default(),
    };
    path.trim_start_matches("file://").replace('\\', "/")
}

fn mapping_input(step: &mut Step) {
    let (names, sorts_others) =
        (step.xml.texts("fields/field/name"), step.xml.flag("fields/select_unspecified"));
    step.xml.ignore(&["fields"]);
    if sorts_others {
        step.then("pipeline-input", json!({ "keep": names, "others": "sorted" }));
    } else {
        step.then("pipeline-input", json!({}));
    }
}
