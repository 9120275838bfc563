//! Text as Java and Kettle spell and split it, for imported files.

use samovar_rows::text::Formatter;
use samovar_rows::{Kind, Value};

use super::Parameter::{Any, Text};
use super::{Function, function};
use crate::call::{Call, bad_value};
use crate::node::{Bound, Outcome};
use crate::operand::Row;
use crate::{convert, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["java_regex"], &[Text], |call| {
        call.gives(Kind::String, |row| Ok(pattern(row.text(0)).into()))
    }),
    function(&["java_replacement"], &[Text], |call| {
        call.gives(Kind::String, |row| Ok(replacement(row.text(0)).into()))
    }),
    function(&["java_string"], &[Any], to_string),
    function(&["formula_text"], &[Any], formula_text),
    function(&["kettle_bytes"], &[Any], |call| {
        call.gives(Kind::String, |row| match row.value(0) {
            Value::Binary(bytes) => Ok(bytes.iter().map(u8::to_string).collect::<Vec<_>>().join("-").into()),
            _ => Err(bad_value("the value is not binary")),
        })
    }),
    function(&["kettle_capitalize"], &[Text], |call| {
        call.gives(Kind::String, |row| Ok(capitalize(row.text(0)).into()))
    }),
    function(&["escape_xml"], &[Text], |call| {
        call.gives(Kind::String, |row| Ok(escape_xml(row.text(0)).into()))
    }),
    function(&["to_json"], &[Any], |call| {
        let formatter = Formatter::iso(&call.args[0].field);
        call.sees_nulls().gives(Kind::String, move |row| {
            let value = row.value(0);
            let text = formatter.to_string(&value);
            Ok(match value {
                Value::Null => "null".into(),
                Value::Integer(_) | Value::BigNumber(_) | Value::Boolean(_) => text.into(),
                Value::Number(number) if number.is_finite() => text.into(),
                _ => serde_json::json!(text).to_string().into(),
            })
        })
    }),
    function(&["regexp_escape"], &[Text], |call| {
        call.gives(Kind::String, |row| Ok(regex::escape(row.text(0)).into()))
    }),
    function(&["kettle_split"], &[Text, Text, Any, Text, Text], |call| call.gives(Kind::String, part))
        .needs(3),
];

/// Java's classes are ASCII's, and it lets more signs be escaped or stand bare.
fn pattern(java: &str) -> String {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
        "XDigit", "Space",
    ];
    let (mut native, mut rest) = (String::new(), java);
    while let Some((before, after)) = rest.split_once('\\') {
        native += before;
        let mut characters = after.chars();
        let Some(letter) = characters.next() else { return native + "\\" };
        rest = characters.as_str();
        let class = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        match (letter, class.filter(|(name, _)| POSIX.contains(name))) {
            ('Q', _) => {
                let quoted;
                (quoted, rest) = rest.split_once("\\E").unwrap_or((rest, ""));
                native += &regex::escape(quoted);
            }
            ('p' | 'P', Some((name, after))) => {
                native += &format!("[{}[:{}:]]", if letter == 'P' { "^" } else { "" }, name.to_lowercase());
                rest = after;
            }
            ('d', _) => native += "[0-9]",
            ('D', _) => native += "[^0-9]",
            ('w', _) => native += "[[:word:]]",
            ('W', _) => native += "[^[:word:]]",
            ('s', _) => native += "[[:space:]]",
            ('S', _) => native += "[^[:space:]]",
            ('R', _) => native += r"(?:\r\n|[\n-\r\x85\u2028\u2029])",
            _ if matches!(letter, '<' | '>') || !letter.is_ascii() => native.push(letter),
            _ => native.extend(['\\', letter]),
        }
    }
    native + rest
}

fn replacement(java: &str) -> String {
    let (mut native, mut characters) = (String::new(), java.chars());
    while let Some(character) = characters.next() {
        match character {
            '$' => native.push('\\'),
            '\\' => match characters.next() {
                Some('\\') => native += r"\\",
                escaped => native.push(escaped.unwrap_or('\\')),
            },
            _ => native.push(character),
        }
    }
    native
}

fn to_string(mut call: Call) -> Bound {
    match call.args[0].kind() {
        Kind::Date | Kind::Timestamp => {
            Err("Java's text for a date depends on its class, zone and locale; use `format` first".into())
        }
        Kind::Number => call.gives(Kind::String, |row| {
            let number = row.float(0);
            let is_plain = number == 0.0 || (1e-3..1e7).contains(&number.abs());
            let text = if is_plain { format!("{number:?}") } else { format!("{number:E}") };
            Ok(if text.contains('.') { text } else { text.replace('E', ".0E").replace("inf", "Infinity") }
                .into())
        }),
        _ => {
            let mut node = call.args.swap_remove(0);
            node.field = types::bare(&node.field);
            convert::coerce(node, &types::plain(Kind::String), call.clock)
        }
    }
}

/// As a spreadsheet's `&` takes a value: a whole number has no point.
fn formula_text(call: Call) -> Bound {
    match call.args[0].kind() {
        Kind::Number => call.gives(Kind::String, |row| Ok(row.float(0).to_string().into())),
        Kind::Boolean => call
            .gives(Kind::String, |row| Ok(if row.value(0) == true.into() { "TRUE" } else { "FALSE" }.into())),
        _ => to_string(call),
    }
}

/// Only white space parts words.
fn capitalize(text: &str) -> String {
    let mut capitalized = String::new();
    for word in text.to_lowercase().split_inclusive(char::is_whitespace) {
        let mut letters = word.chars();
        capitalized.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    capitalized
}

fn escape_xml(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&apos;",
            '\u{80}'.. => escaped += &format!("&#{};", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The part with this number from 1, or the first that starts with this text.
fn part(row: Row) -> Outcome {
    let given = |arg| row.optional(arg, Row::text).filter(|text| !text.is_empty());
    let (separator, enclosure, escape) = (row.text(1), given(3), given(4));
    let mut parts: Vec<String> = Vec::new();
    let mut is_open = false;
    for piece in row.text(0).split(separator) {
        match parts.last_mut() {
            Some(last) if is_open => last.extend([separator, piece]),
            _ => parts.push(piece.to_owned()),
        }
        let Some(last) = parts.last_mut() else { continue };
        is_open = enclosure.is_some_and(|sign| last.starts_with(sign) && last.matches(sign).count() % 2 == 1);
        if let Some(kept) = escape.and_then(|escape| last.strip_suffix(escape)) {
            last.truncate(kept.len());
            is_open = true;
        }
    }
    Ok(match row.value(2) {
        Value::Integer(number) => {
            usize::try_from(number.saturating_sub(1)).ok().and_then(|at| parts.into_iter().nth(at))
        }
        Value::String(start) => parts.into_iter().find(|part| part.starts_with(&*start)),
        _ => None,
    }
    .into())
}
