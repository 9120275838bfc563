//! What a translator is given, and the native steps that it makes of one of Kettle's.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::sql;
use crate::xml::Xml;

/// One native step of a translation.
pub struct Part {
    pub step_type: String,
    pub config: Value,
}

/// A part's index, and one of its ports.
pub type Port = (usize, String);

pub fn port(part: usize, name: &str) -> Port {
    (part, name.to_owned())
}

pub struct Step<'a> {
    pub xml: Xml<'a>,
    /// The steps whose rows arrive.
    pub sources: Vec<&'a str>,
    pub has_error_hop: bool,
    /// The last has the step's name, and its output is the step's.
    pub parts: Vec<Part>,
    /// From a part's first output to another's input.
    pub links: Vec<(usize, Port)>,
    /// Where the rows of particular steps go. Those of the other sources go to `entry`.
    pub inlets: Vec<(&'a str, Port)>,
    pub entry: Option<usize>,
    /// The last part's output for each target, if the step chooses among its targets.
    pub outlets: Option<Vec<(&'a str, String)>>,
    pub rejects: Rejects,
    /// The fields, in small letters, in which this step or an earlier one may leave the empty string.
    pub blanks: HashSet<String>,
}

/// How a step's rejected rows reach its error hop.
#[derive(Default)]
pub struct Rejects {
    /// By default, the `error` output of the entry.
    pub from: Option<Port>,
    /// Expressions for the count, description, fields and codes, in place of the usual ones.
    pub values: [Option<String>; 4],
    /// Fields of the translation's own that the rows still have.
    pub drop: Vec<String>,
}

impl<'a> Step<'a> {
    pub fn is_hop(&self) -> bool {
        self.xml.reader.is_hop
    }

    /// Adds a part that takes the rows of the last one, or else those of the sources.
    pub fn then(&mut self, step_type: &str, config: Value) -> usize {
        let part = self.beside(step_type, config);
        match self.entry {
            Some(_) => self.links.push((part - 1, port(part, "main"))),
            None => self.entry = Some(part),
        }
        part
    }

    /// Adds a part that takes no rows yet.
    pub fn beside(&mut self, step_type: &str, config: Value) -> usize {
        self.parts.push(Part { step_type: step_type.to_owned(), config });
        self.parts.len() - 1
    }

    pub fn calculate(&mut self, fields: Vec<Value>) {
        self.then("calculate", json!({ "fields": fields }));
    }

    /// The source that a setting names.
    pub fn source(&self, xml: Xml<'a>, path: &str) -> &'a str {
        let name = xml.text(path);
        if !self.sources.contains(&name) {
            xml.refuse(path, "no enabled hop brings rows from such a step");
        }
        name
    }

    /// Notes that a field may now hold the empty string.
    pub fn may_blank(&mut self, name: &str) {
        self.blanks.insert(name.to_lowercase());
    }

    /// A `calculate` config that makes the empty string null in these keys, if any may hold it.
    fn unblanking(&self, keys: &[&str]) -> Option<Value> {
        let keys = keys.iter().filter(|key| self.blanks.contains(&key.to_lowercase()));
        let fields: Vec<_> =
            keys.map(|key| json!({ "name": key, "expression": sql::unblanked(key) })).collect();
        some(fields).map(|fields| json!({ "fields": fields }))
    }

    /// Before a part that compares these keys: to Kettle, the empty string equals null.
    pub fn unblank(&mut self, keys: &[&str]) {
        if let Some(config) = self.unblanking(keys) {
            self.then("calculate", config);
        }
    }

    /// Prepares a source's rows for an input that compares these keys.
    pub fn keyed(&mut self, source: &'a str, keys: &[&str]) -> Feed<'a> {
        let Some(config) = self.unblanking(keys) else { return Feed::Source(source) };
        let part = self.beside("calculate", config);
        self.feed(Feed::Source(source), part, "main");
        Feed::Part(part)
    }

    pub fn feed(&mut self, from: Feed<'a>, part: usize, input: &str) {
        match from {
            Feed::Source(source) => self.inlets.push((source, port(part, input))),
            Feed::Part(from) => self.links.push((from, port(part, input))),
        }
    }

    /// The code that Kettle gives this step's rejected rows.
    pub fn error_code(&mut self, code: &str) {
        self.rejects.values[3] = Some(sql::text(code));
    }
}

#[derive(Clone, Copy)]
pub enum Feed<'a> {
    Source(&'a str),
    Part(usize),
}

/// A flag, left out of a config unless it is set.
pub fn on(flag: bool) -> Option<bool> {
    flag.then_some(true)
}

/// A list, left out of a config if it is empty.
pub fn some<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}
