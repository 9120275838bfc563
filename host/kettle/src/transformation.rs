//! A transformation as a whole: its parameters, notes and settings.

use std::path::Path;

use indexmap::IndexMap;
use roxmltree::Document;
use samovar_model::{Note, Parameter, Pipeline};

use crate::graph::Graph;
use crate::variables::{Variables, native};
use crate::xml::{Reader, Xml};
use crate::{Imported, Settings, assemble, environment};

/// History, tuning and the definitions that only steps can put to use.
const HARMLESS: &[&str] = &[
    "connection|attributes|notepads",
    "info/name_sync_with_filename|trans_version|pipeline_version|trans_status|pipeline_status|directory",
    "info/created_user|created_date|modified_user|modified_date|created_hop_version|modified_hop_version",
    "info/size_rowset|sleep_time_empty|sleep_time_full|feedback_shown|feedback_size|using_thread_priorities",
    "info/capture_step_performance|step_performance_capturing_delay|step_performance_capturing_size_limit",
    "info/capture_transform_performance|transform_performance_capturing_delay",
    "info/transform_performance_capturing_size_limit|key_for_session_key|is_key_private",
    "info/trans_type|pipeline_type|unique_connections|shared_objects_file|dependencies",
    "info/partitionschemas|slaveservers|clusterschemas|log|maxdate",
];

/// Variables by which Kettle or Hop treats values in ways that no translation follows.
const SWITCHES: [&str; 7] = [
    "EMPTY_STRING_DIFFERS_FROM_NULL",
    "AGGREGATION_MIN_NULL_IS_VALUED",
    "AGGREGATION_ALL_NULLS_ARE_ZERO",
    "SPLIT_FIELDS_REMOVE_ENCLOSURE",
    "LENIENT_STRING_TO_NUMBER_CONVERSION",
    "DEFAULT_DATE_FORMAT",
    "DEFAULT_NUMBER_FORMAT",
];

pub fn translate(document: &Document, path: &Path, settings: &Settings) -> Result<Imported, String> {
    let is_hop = match document.root_element().tag_name().name() {
        "transformation" => false,
        "pipeline" => true,
        other => return Err(format!("it holds a `{other}`, not a Kettle transformation or a Hop pipeline")),
    };
    let variables = Variables {
        values: environment::surrounding(path, is_hop)?,
        keeps_references: settings.keeps_references,
        ..Variables::default()
    };
    let mut reader = Reader::new(document, variables, is_hop);
    define_variables(document, &mut reader, path, settings);

    let root = Xml::root(document, &reader);
    let graph = Graph::read(root, &settings.stand_ins);
    let (steps, lines) = assemble::steps(&graph);
    let descriptions = root.texts("info/description|extended_description");
    let pipeline = Pipeline {
        name: root.get("info/name").map(str::to_owned),
        description: Some(descriptions.join("\n\n")).filter(|text| !text.is_empty()),
        parameters: parameters(root, settings),
        notes: root.all("notepads/notepad").into_iter().map(note).collect(),
        steps,
        ..Pipeline::default()
    };
    check_settings(root);
    let mut findings = reader.take_findings();
    if let Some(needed) = settings.focus.as_deref().and_then(|name| graph.needed_for(name)) {
        findings.retain(|finding| finding.step.as_deref().is_none_or(|step| needed.contains(&step)));
    }
    Ok(Imported { pipeline, findings, lines })
}

/// A given value comes before a parameter's default, and that before the surroundings.
fn define_variables(document: &Document, reader: &mut Reader, path: &Path, settings: &Settings) {
    let root = Xml::root(document, reader);
    let name = match root.flag("info/name_sync_with_filename") {
        true => path.file_stem().unwrap_or_default().display().to_string(),
        false => root.text("info/name").to_owned(),
    };
    let declared = root.all("info/parameters/parameter").into_iter();
    let declared: Vec<_> =
        declared.map(|xml| (xml.text("name").to_owned(), xml.text("default_value").to_owned())).collect();
    let Variables { internal, values, inheritable, .. } = &mut reader.variables;
    *inheritable = declared.iter().chain(&settings.variables).map(|(name, _)| name.clone()).collect();
    *internal = environment::internal(path, &name, settings.keeps_references);
    for (name, default) in declared {
        if !(default.is_empty() && values.contains_key(&name)) {
            values.insert(name, default);
        }
    }
    values.extend(settings.variables.iter().cloned());
}

/// A value from the surroundings may be a password, so it never becomes a default.
fn parameters(root: Xml, settings: &Settings) -> IndexMap<String, Parameter> {
    let variables = &root.reader.variables;
    let declared = root.all("info/parameters/parameter");
    root.ignore(&["info/parameters"]);
    if !settings.keeps_references {
        return IndexMap::new();
    }
    let given =
        |name: &str| settings.variables.iter().rfind(|(given, _)| given == name).map(|(_, value)| &**value);
    let parameter = |name: &str, default: Option<&str>, description: Option<&str>| {
        let default = given(name).or(default).map(|text| native(&variables.expand(text)));
        let parameter = match description {
            Some(text) => Parameter::Described { default, description: Some(text.to_owned()), splice: false },
            None => Parameter::Default(default),
        };
        (name.to_owned(), parameter)
    };
    let own = declared.iter().map(|xml| {
        let (name, default) = (xml.text("name"), xml.text("default_value"));
        let is_inherited = default.is_empty() && variables.get(name) != Some("");
        parameter(name, Some(default).filter(|_| !is_inherited), xml.get("description"))
    });
    let own: IndexMap<_, _> = own.collect();
    let referenced = variables.referenced.take();
    let others =
        referenced.iter().filter(|name| !own.contains_key(*name)).map(|name| parameter(name, None, None));
    others.collect::<Vec<_>>().into_iter().chain(own).collect()
}

fn note(xml: Xml) -> Note {
    Note { text: xml.text("note").to_owned(), position: position(xml) }
}

pub fn position(xml: Xml) -> Option<[i32; 2]> {
    Some([xml.text("xloc").parse().ok()?, xml.text("yloc").parse().ok()?])
}

fn check_settings(root: Xml) {
    let logs = root
        .all("info/log/trans-log-table|perf-log-table|channel-log-table|step-log-table|metrics-log-table");
    if let Some(log) = logs.into_iter().chain(root.all("info/log")).find(|log| log.get("table").is_some()) {
        log.note("", "log tables are not written");
    }
    for switch in SWITCHES {
        let name = format!("{}_{switch}", if root.reader.is_hop { "HOP" } else { "KETTLE" });
        let value = root.reader.variables.get(&name).unwrap_or_default();
        if !["", "N", "false"].iter().any(|off| value.eq_ignore_ascii_case(off)) {
            root.refuse(
                "",
                format_args!("the variable `{name}` changes how values are treated, which is not supported"),
            );
        }
    }
    root.ignore(HARMLESS);
    root.refuse_unread();
}
