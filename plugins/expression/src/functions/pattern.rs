//! `like` and regular expressions. Matching takes time in proportion to the text.

use std::cell::RefCell;

use regex::Regex;
use rustc_hash::FxHashMap;
use samovar_rows::{BadValue, Bitmap, Kind, Values};

use super::Parameter::{Integer, Text};
use super::{Function, function};
use crate::call::{Call, bad_value, check_size};
use crate::node::{Bound, Outcome};
use crate::operand::Row;

pub(super) const OPERATORS: &[Function] = &[
    function(&["like"], &[Text, Text, Text], |call| like(call, "")).last_optional(),
    function(&["ilike"], &[Text, Text, Text], |call| like(call, "i")).last_optional(),
];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["regexp_like", "regexp_matches"], &[Text, Text], |call| {
        matching(call, Kind::Boolean, as_written, is_match)
    }),
    function(&["regexp_full_match"], &[Text, Text], |call| {
        // Compiled alone first, so that `a)(b` cannot pair up with the added group.
        let whole =
            |pattern: &str| as_written(pattern).and_then(|_| as_written(&format!(r"\A(?:{pattern})\z")));
        matching(call, Kind::Boolean, whole, is_match)
    }),
    function(&["regexp_count"], &[Text, Text], |call| {
        matching(call, Kind::Integer, as_written, |regex, row| {
            Ok((regex.find_iter(row.text(0)).count() as i64).into())
        })
    }),
    function(&["regexp_extract"], &[Text, Text, Integer], |call| {
        matching(call, Kind::String, as_written, extract)
    })
    .last_optional(),
    function(&["regexp_replace"], &[Text, Text, Text], |call| {
        matching(call, Kind::String, as_written, replace)
    }),
];

fn as_written(pattern: &str) -> Result<Regex, BadValue> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.rsplit("error: ").next().unwrap_or_default();
        bad_value(format!("the pattern `{pattern}` is not usable: {cause}"))
    })
}

/// The first argument is the text, and the second the pattern.
fn matching(
    call: Call,
    kind: Kind,
    compile: impl Fn(&str) -> Result<Regex, BadValue> + 'static,
    apply: for<'a> fn(&Regex, Row<'a>) -> Outcome<'a>,
) -> Bound {
    const MOST_KEPT: usize = 32;
    if let Some(pattern) = call.args[1].as_text() {
        let regex = compile(&pattern).map_err(|bad| bad.message)?;
        return call.gives(kind, move |row| apply(&regex, row));
    }
    let compiled = RefCell::new(FxHashMap::<String, Regex>::default());
    call.gives(kind, move |row| {
        let (mut compiled, pattern) = (compiled.borrow_mut(), row.text(1));
        if !compiled.contains_key(pattern) {
            if compiled.len() == MOST_KEPT {
                compiled.clear();
            }
            compiled.insert(pattern.into(), compile(pattern)?);
        }
        apply(&compiled[pattern], row)
    })
}

fn is_match<'a>(regex: &Regex, row: Row<'a>) -> Outcome<'a> {
    Ok(regex.is_match(row.text(0)).into())
}

fn extract<'a>(regex: &Regex, row: Row<'a>) -> Outcome<'a> {
    let group = row.optional(2, Row::int).unwrap_or(0);
    let found = match usize::try_from(group) {
        Ok(0) => regex.find(row.text(0)),
        Ok(group) if group < regex.captures_len() => {
            regex.captures(row.text(0)).and_then(|all| all.get(group))
        }
        _ => return Err(bad_value(format!("the pattern has no group {group}"))),
    };
    Ok(found.map(|found| found.as_str()).into())
}

fn replace<'a>(regex: &Regex, row: Row<'a>) -> Outcome<'a> {
    let (text, replacement) = (row.text(0), row.text(2));
    let (mut result, mut copied) = (String::new(), 0);
    let mut push = |part: &str| check_size(result.len() + part.len()).map(|()| result.push_str(part));
    if !replacement.contains('\\') {
        for found in regex.find_iter(text) {
            push(&text[copied..found.start()])?;
            push(replacement)?;
            copied = found.end();
        }
    } else {
        for groups in regex.captures_iter(text) {
            push(&text[copied..groups.get_match().start()])?;
            copied = groups.get_match().end();
            let mut rest = replacement;
            while let Some((before, after)) = rest.split_once('\\') {
                push(before)?;
                push(match after.bytes().next() {
                    Some(b'\\') => "\\",
                    Some(digit @ b'0'..=b'9') if usize::from(digit - b'0') < groups.len() => {
                        groups.get(usize::from(digit - b'0')).map_or("", |group| group.as_str())
                    }
                    _ => {
                        return Err(bad_value(
                            r"in a replacement, `\` goes before a group's number or another `\`",
                        ));
                    }
                })?;
                rest = &after[1..];
            }
            push(rest)?;
        }
    }
    push(&text[copied..])?;
    Ok(result.into())
}

fn like(mut call: Call, flags: &'static str) -> Bound {
    let mut escape = None;
    if call.args.len() > 2 {
        let text = call.constant_text(2, "escape character")?;
        escape =
            Some(text.parse::<char>().map_err(|_| format!("the escape '{text}' must be one character"))?);
    }
    if let Some(pattern) = call.args[1].as_text().filter(|_| flags.is_empty() && escape.is_none()) {
        let part = pattern.trim_matches('%').to_owned();
        let (open_start, open_end) = (pattern.starts_with('%'), pattern.ends_with('%'));
        if !part.contains(['%', '_']) {
            call = call.columns(move |args, rows| {
                let texts = args[0].spans()?.strs()?;
                Some(Values::Bits(Bitmap::from_fn(rows, |row| match (open_start, open_end) {
                    (true, true) => texts.get(row).contains(&part),
                    (true, false) => texts.get(row).ends_with(&part),
                    (false, true) => texts.get(row).starts_with(&part),
                    (false, false) => texts.get(row) == part,
                })))
            });
        }
    }
    matching(call, Kind::Boolean, move |pattern| translate_like(pattern, escape, flags), is_match)
}

fn translate_like(pattern: &str, escape: Option<char>, flags: &str) -> Result<Regex, BadValue> {
    let mut regex = format!(r"(?s{flags})\A");
    let mut characters = pattern.chars();
    let literally = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
    while let Some(character) = characters.next() {
        regex += &match character {
            _ if Some(character) == escape => literally(
                characters.next().ok_or_else(|| bad_value("the pattern ends with its escape character"))?,
            ),
            '%' => ".*".into(),
            '_' => ".".into(),
            _ => literally(character),
        };
    }
    as_written(&(regex + r"\z"))
}
