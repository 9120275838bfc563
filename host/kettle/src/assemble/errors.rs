//! Error hops.

use serde_json::json;

use super::Assembly;
use crate::graph::Graph;
use crate::sql;
use crate::step::{Rejects, Step, port, some};
use crate::xml::Xml;

const ERROR_FIELDS: [&str; 3] = ["error_field", "error_code", "error_message"];
const ERROR_NAMES: [&str; 4] =
    ["nr_valuename", "descriptions_valuename", "fields_valuename", "codes_valuename"];

impl Assembly<'_> {
    /// Gives rejected rows the fields that Kettle does, and returns the native step that emits them.
    pub(super) fn error_rows(&mut self, step: Step, first: usize, handling: Xml) -> usize {
        let Rejects { from, values, mut drop } = step.rejects;
        let (part, output) = from.unwrap_or_else(|| port(step.entry.unwrap_or(0), "error"));
        if output == "error" {
            drop.extend(ERROR_FIELDS.map(str::to_owned));
        }
        let usual = ["1", "error_message", "error_field", "error_code"];
        let mut fields: Vec<_> = (0..4)
            .filter_map(|at| {
                let name = Some(handling.expanded(ERROR_NAMES[at])).filter(|name| !name.is_empty())?;
                Some(sql::added(&name, values[at].as_deref().unwrap_or(usual[at])))
            })
            .collect();
        // A new field may take the name of one that a later field is made from.
        if fields.iter().any(|field| ERROR_FIELDS.iter().any(|name| field["name"] == *name))
            && output == "error"
        {
            for field in &mut fields {
                let expression = field["expression"].as_str().unwrap_or_default();
                field["expression"] = ERROR_FIELDS
                    .iter()
                    .fold(expression.to_owned(), |text, name| text.replace(name, &format!("its_{name}")))
                    .into();
            }
            let copies = ERROR_FIELDS
                .map(|name| json!({ "name": format!("its_{name}"), "expression": name, "temporary": true }));
            fields.splice(0..0, copies);
        }
        let mut last =
            self.push(step.xml, Some("errors"), "calculate", json!({ "fields": fields, "drop": some(drop) }));
        self.connect(&port(first + part, &output), &port(last, "main"));
        let limit = |path| handling.settled(path).trim().parse::<u64>().ok().filter(|&limit| limit > 0);
        if limit("max_pct_errors").is_some() {
            step.xml.refuse(
                "",
                "a limit on the percentage of rejected rows is not supported; limit their number",
            );
        }
        if let Some(most) = limit("max_errors") {
            let limited = self.push(
                step.xml,
                Some("limit"),
                "abort",
                json!({ "allow": most, "message": "too many rows were rejected" }),
            );
            self.connect(&port(last, "main"), &port(limited, "main"));
            last = limited;
        }
        last
    }
}

/// The engine numbers its error fields when a row has them already, and the importer cannot see which rows do.
pub fn check_error_names<'a>(xml: Xml<'a>, graph: &Graph<'a>) {
    for (handling, target) in
        graph.upstream(xml.text("name")).into_iter().filter_map(|name| graph.error_hop(name))
    {
        let is_reached = target == xml.text("name") || graph.upstream(xml.text("name")).contains(&target);
        let mut names = ERROR_NAMES.iter().map(|path| handling.text(path).to_lowercase());
        if let Some(name) = names.find(|name| is_reached && ERROR_FIELDS.contains(&&**name)) {
            xml.refuse(
                "",
                format_args!(
                    "its rows already have the field `{name}` from an earlier error hop; rename that field"
                ),
            );
        }
    }
}
