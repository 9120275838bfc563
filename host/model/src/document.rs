//! YAML or JSON text as a tree of values that remembers where each stood.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use serde_json::{Map, Number, Value};

use crate::{Pointer, Problem};

const MOST_BYTES: usize = 16 << 20;
const MOST_DEPTH: usize = 64;
/// Counts what aliases copy, which a short text can multiply without end.
const MOST_ALIASED_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Document {
    text: String,
    /// In characters, as the parser counts.
    spans: HashMap<Pointer, Range<usize>>,
    value: Result<Value, Problem>,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut loader = Loader {
            parser: Parser::new_from_str(text),
            spans: HashMap::new(),
            anchors: HashMap::new(),
            aliased_bytes: 0,
        };
        let value = match text.len() {
            ..=MOST_BYTES => loader.document(),
            _ => Err((0..0, format!("the file is over {} MiB", MOST_BYTES >> 20))),
        };
        let mut spans = loader.spans;
        let value = value.map_err(|(span, message)| {
            spans.insert(Pointer::default(), span);
            Problem::mistake(&Pointer::default(), message)
        });
        Self { text: text.to_owned(), spans, value }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tree, or the fault in its syntax.
    pub fn value(&self) -> Result<&Value, &Problem> {
        self.value.as_ref()
    }

    /// The bytes of the text, within one line, where this place or its nearest ancestor stands.
    pub fn span(&self, at: &Pointer) -> Range<usize> {
        let mut places = std::iter::successors(Some(at.clone()), Pointer::parent);
        let chars = places.find_map(|place| self.spans.get(&place).cloned()).unwrap_or(0..0);
        let byte = |index| self.text.char_indices().nth(index).map_or(self.text.len(), |(byte, _)| byte);
        let start = byte(chars.start);
        let first_line = self.text[start..byte(chars.end).max(start)].lines().next().unwrap_or("");
        start..start + first_line.trim_end().len()
    }

    /// The line, from 1, of [`span`](Self::span).
    pub fn line(&self, at: &Pointer) -> usize {
        self.text[..self.span(at).start].matches('\n').count() + 1
    }
}

type Loaded<T> = Result<T, (Range<usize>, String)>;

struct Loader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    spans: HashMap<Pointer, Range<usize>>,
    anchors: HashMap<usize, Value>,
    aliased_bytes: usize,
}

impl<'a> Loader<'a> {
    fn event(&mut self) -> Loaded<(Event<'a>, Range<usize>)> {
        match self.parser.next_event() {
            Some(Ok((event, Span { start, end, .. }))) => Ok((event, start.index()..end.index())),
            Some(Err(error)) => {
                let at = error.marker().index();
                Err((at..at + 1, format!("this is not valid YAML: {}", error.info())))
            }
            None => Ok((Event::StreamEnd, 0..0)),
        }
    }

    fn document(&mut self) -> Loaded<Value> {
        let mut root = None;
        loop {
            match self.event()? {
                (Event::StreamEnd, span) => return root.ok_or((span, "the file is empty".into())),
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (_, span) if root.is_some() => return Err((span, "a file holds only one document".into())),
                (event, span) => root = Some(self.node(event, span, &Pointer::default(), 0)?),
            }
        }
    }

    fn node(&mut self, event: Event, span: Range<usize>, at: &Pointer, depth: usize) -> Loaded<Value> {
        if depth > MOST_DEPTH {
            return Err((span, format!("this is nested more than {MOST_DEPTH} deep")));
        }
        self.spans.insert(at.clone(), span.clone());
        let (value, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => (plain_scalar(&text), anchor),
            Event::Scalar(text, _, anchor, _) => (text.into(), anchor),
            Event::SequenceStart(anchor, _) => (self.sequence(at, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(at, depth)?, anchor),
            Event::Alias(anchor) => return self.alias(anchor, depth).map_err(|message| (span, message)),
            _ => return Err((span, "expected a value".into())),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value, String> {
        let value = self.anchors.get(&anchor).ok_or("an alias cannot stand inside its own anchor")?;
        self.aliased_bytes += value.to_string().len();
        if self.aliased_bytes > MOST_ALIASED_BYTES || depth + height(value) > MOST_DEPTH {
            return Err(format!(
                "aliases expand past {} MiB or {MOST_DEPTH} levels",
                MOST_ALIASED_BYTES >> 20
            ));
        }
        Ok(value.clone())
    }

    fn sequence(&mut self, at: &Pointer, depth: usize) -> Loaded<Value> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                (Event::SequenceEnd, _) => return Ok(items.into()),
                (event, span) => items.push(self.node(event, span, &at.child(items.len()), depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, at: &Pointer, depth: usize) -> Loaded<Value> {
        let mut entries = Map::new();
        loop {
            let (key, key_span) = match self.event()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, ..), span) => (key.into_owned(), span),
                (_, span) => return Err((span, "a key must be plain text".into())),
            };
            if entries.contains_key(&key) {
                return Err((key_span, format!("`{key}` is given twice")));
            }
            if entries.is_empty() {
                self.spans.insert(at.clone(), key_span.clone());
            }
            let (event, span) = self.event()?;
            let place = at.child(&key);
            let value = self.node(event, span.clone(), &place, depth + 1)?;
            let is_scalar = !(value.is_array() || value.is_object() || value.is_null());
            self.spans.insert(place, if is_scalar { key_span.start..span.end } else { key_span });
            entries.insert(key, value);
        }
        if let Some(Value::Object(merged)) = entries.get("<<").cloned() {
            entries.shift_remove("<<");
            merged.into_iter().for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
        }
        Ok(entries.into())
    }
}

/// Only what JSON would spell the same way stops being text, so `007` and `1.10` keep their digits.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => match text.parse::<Number>() {
            Ok(number) if number.as_str() == text => number.into(),
            _ => text.into(),
        },
    }
}

fn height(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(height).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(text: &str) -> (String, usize) {
        let document = Document::parse(text);
        let problem = document.value().unwrap_err();
        (problem.message.clone(), document.line(&problem.at))
    }

    #[test]
    fn scalars_keep_their_spelling() {
        let document = Document::parse("[007, 1.10, 12345678901234567890123, no, '1', true, ~]");
        let json = document.value().unwrap().to_string();
        assert_eq!(json, r#"["007",1.10,12345678901234567890123,"no","1",true,null]"#);
    }

    #[test]
    fn spans_are_bytes_after_wide_characters() {
        let document = Document::parse("名字: 华东\nsteps:\n  - type: csv\n");
        let at = Pointer::step(0).child("type");
        assert_eq!(&document.text()[document.span(&at)], "type: csv");
        assert_eq!(document.line(&at.child("missing")), 3);
    }

    #[test]
    fn aliases_and_merge_keys_expand() {
        let document = Document::parse("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}");
        assert_eq!(document.value().unwrap()["b"], serde_json::json!({"x": 1, "y": 3}));
    }

    #[test]
    fn faults_have_their_line() {
        assert_eq!(fault("a: 1\nb: 2\na: 3"), ("`a` is given twice".into(), 3));
        assert_eq!(fault("a: 1\n---\nb: 2").1, 3);
        assert!(fault(&"[".repeat(100)).0.contains("nested"));
    }

    #[test]
    fn runaway_aliases_are_refused() {
        let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
        let text = "k0: &a0 laugh-laugh-laugh-laugh\n".to_owned() + &(1..12).map(level).collect::<String>();
        assert!(fault(&text).0.contains("aliases expand past"));
    }
}
