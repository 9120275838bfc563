//! A file's settings, read so that none can be overlooked.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;

use roxmltree::{Document, Node, NodeId};
use serde_json::{Map, Value};

use crate::variables::{Variables, has_reference};
use crate::{Finding, FindingKind};

const MOST_BYTES: usize = 64 << 20;
const MOST_DEPTH: usize = 100;
/// How Kettle writes a setting that is switched off or left blank.
const UNSET: [&str; 7] = ["", "N", "no", "false", "none", "-1", "-2"];

pub fn parse(text: &str) -> Result<Document<'_>, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("the file is over {} MiB", MOST_BYTES >> 20));
    }
    let document = Document::parse(text).map_err(|error| format!("this is not valid XML: {error}"))?;
    if document.descendants().any(|node| node.ancestors().nth(MOST_DEPTH).is_some()) {
        return Err(format!("the file is nested more than {MOST_DEPTH} deep"));
    }
    Ok(document)
}

/// What has been read of one file, and found in it.
pub struct Reader {
    pub variables: Variables,
    pub is_hop: bool,
    line_starts: Vec<usize>,
    seen: RefCell<HashSet<NodeId>>,
    findings: RefCell<Vec<Finding>>,
}

impl Reader {
    pub fn new(document: &Document, variables: Variables, is_hop: bool) -> Self {
        let line_starts = document.input_text().match_indices('\n').map(|(at, _)| at).collect();
        Self { variables, is_hop, line_starts, seen: RefCell::default(), findings: RefCell::default() }
    }

    pub fn take_findings(&self) -> Vec<Finding> {
        let mut findings = self.findings.take();
        findings.sort_by_key(|finding| finding.line);
        findings.dedup();
        findings
    }
}

/// An element. A path names its descendants as `a/b`, and `a|b` is whichever of two there is.
#[derive(Clone, Copy)]
pub struct Xml<'a> {
    node: Node<'a, 'a>,
    pub reader: &'a Reader,
}

impl<'a> Xml<'a> {
    pub fn root(document: &'a Document<'a>, reader: &'a Reader) -> Self {
        Self { node: document.root_element(), reader }
    }

    pub fn all(self, path: &str) -> Vec<Self> {
        path.split('/').fold(vec![self], |parents, names| {
            let is_named =
                |node: &Node| names.split('|').any(|name| node.tag_name().name().eq_ignore_ascii_case(name));
            let children = parents.into_iter().flat_map(|parent| parent.node.children());
            children.filter(is_named).map(|node| Self { node, ..self }).collect()
        })
    }

    pub fn find(self, path: &str) -> Option<Self> {
        self.all(path).into_iter().next()
    }

    /// The other elements of this one's kind that stand beside it.
    pub fn siblings(self) -> Vec<Self> {
        let all = self.node.parent().into_iter().flat_map(|parent| parent.children());
        let others = all.filter(|node| *node != self.node && node.tag_name() == self.node.tag_name());
        others.map(|node| Self { node, ..self }).collect()
    }

    /// This element's own text.
    pub fn value(self) -> &'a str {
        self.reader.seen.borrow_mut().insert(self.node.id());
        self.node.text().unwrap_or_default()
    }

    /// A setting, unless it is missing or empty.
    pub fn get(self, path: &str) -> Option<&'a str> {
        self.texts(path).first().copied()
    }

    pub fn text(self, path: &str) -> &'a str {
        self.get(path).unwrap_or_default()
    }

    /// A setting without which Kettle could not run the step either.
    pub fn required(self, path: &str) -> &'a str {
        self.get(path).unwrap_or_else(|| {
            self.refuse(path, "it must be set");
            ""
        })
    }

    pub fn texts(self, path: &str) -> Vec<&'a str> {
        self.all(path).into_iter().map(Self::value).filter(|text| !text.is_empty()).collect()
    }

    pub fn flag(self, path: &str) -> bool {
        self.flag_or(path, false)
    }

    pub fn flag_or(self, path: &str, default: bool) -> bool {
        self.get(path)
            .map_or(default, |text| ["Y", "yes", "true"].iter().any(|yes| text.eq_ignore_ascii_case(yes)))
    }

    /// A size, which Kettle leaves unset by any text but a number from 0.
    pub fn size(self, path: &str) -> Option<usize> {
        self.text(path).trim().parse().ok()
    }

    /// A setting in which Kettle expands variables. It may still refer to parameters.
    pub fn expanded(self, path: &str) -> String {
        self.reader.variables.expand(self.text(path))
    }

    /// As [`expanded`](Self::expanded), for a setting that decides what the translation is.
    pub fn settled(self, path: &str) -> String {
        let written = self.text(path);
        let (value, is_known) = self.reader.variables.present_value(written);
        if !is_known {
            self.refuse(
                path,
                "its variable is not set, and the translation depends on it; set it with `--var`",
            );
        } else if self.reader.variables.would_refer(written) {
            self.note(path, "the translation depends on it, so it holds the variable's present value");
        }
        value
    }

    /// A whole number that may be given by a variable.
    pub fn integer(self, path: &str) -> Option<Value> {
        let text = self.expanded(path);
        match text.trim().parse::<i64>() {
            Ok(number) => Some(number.into()),
            Err(_) if has_reference(&text) => Some(text.into()),
            Err(_) if text.trim().is_empty() => None,
            Err(_) => self.refused(
                path,
                if text.contains("${") { "its variable is not set" } else { "it is not a whole number" },
            ),
        }
    }

    /// Passes over settings that change no result.
    pub fn ignore(self, paths: &[&str]) {
        let nodes = paths.iter().flat_map(|path| self.all(path)).map(|xml| xml.node.id());
        self.reader.seen.borrow_mut().extend(nodes);
    }

    pub fn line(self) -> usize {
        self.reader.line_starts.partition_point(|&start| start < self.node.range().start) + 1
    }

    pub fn refuse(self, path: &str, reason: impl Display) {
        self.report(FindingKind::Refusal, path, reason);
    }

    /// Refuses a setting, in place of giving what it means.
    pub fn refused<T>(self, path: &str, reason: impl Display) -> Option<T> {
        self.refuse(path, reason);
        None
    }

    pub fn unsupported<T>(self, path: &str) -> Option<T> {
        self.refused(path, "this is not supported")
    }

    pub fn note(self, path: &str, remark: impl Display) {
        self.report(FindingKind::Note, path, remark);
    }

    /// Speaks of the setting at `path`, or with an empty path of this element as a whole.
    pub fn report(self, kind: FindingKind, path: &str, remark: impl Display) {
        let setting = Some(path).filter(|path| !path.is_empty()).map(|path| self.find(path));
        let message = match setting {
            Some(Some(setting)) => format!("{}: {remark}", setting.quoted()),
            Some(None) => format!("`{path}`: {remark}"),
            None => remark.to_string(),
        };
        let is_step = |node: &Node| {
            ["step", "transform"].contains(&node.tag_name().name())
                && node.parent() == Some(node.document().root_element())
        };
        let step =
            self.node.ancestors().find(is_step).map(|node| Self { node, ..self }.text("name").to_owned());
        let line = setting.flatten().unwrap_or(self).line();
        self.reader.findings.borrow_mut().push(Finding { line, step, message, kind });
    }

    /// The setting and the start of its value, for a message.
    fn quoted(self) -> String {
        let (tag, value) = (self.node.tag_name().name(), self.value().trim());
        match value.is_empty() || tag.to_lowercase().contains("pass") {
            true => format!("`{tag}`"),
            false => format!("`{tag}` is {}", samovar_rows::text::excerpt(value)),
        }
    }

    /// Refuses each setting in this element that is set, and that nothing has read or ignored.
    pub fn refuse_unread(self) {
        if self.reader.seen.borrow().contains(&self.node.id()) {
            return;
        }
        let mut children = self.node.children().filter(Node::is_element).peekable();
        if children.peek().is_some() {
            children.for_each(|node| Self { node, ..self }.refuse_unread());
        } else if !UNSET.iter().any(|unset| self.value().trim().eq_ignore_ascii_case(unset)) {
            self.refuse("", format_args!("{}: this setting is not supported", self.quoted()));
        }
    }

    /// The settings that nothing has read, as a plugin's config. Those that repeat make a list.
    pub fn take_rest(self) -> Value {
        let mut entries = Map::new();
        for node in self.node.children().filter(Node::is_element) {
            if self.reader.seen.borrow().contains(&node.id()) {
                continue;
            }
            let child = Self { node, ..self };
            let value = match node.first_element_child() {
                Some(_) => child.take_rest(),
                None => self.reader.variables.expand(child.value()).into(),
            };
            match entries.get_mut(node.tag_name().name()) {
                Some(Value::Array(values)) => values.push(value),
                Some(first) => *first = vec![first.take(), value].into(),
                None => _ = entries.insert(node.tag_name().name().to_owned(), value),
            }
        }
        entries.into()
    }
}
