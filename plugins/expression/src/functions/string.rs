//! Functions of text. Positions count characters, from 1.

use samovar_rows::{Kind, Spans, Value, Values};

use super::Parameter::{Integer, Spelled, Text};
use super::{Function, function};
use crate::call::{Call, bad_value, check_size};
use crate::loops;
use crate::node::{Bound, Outcome};
use crate::operand::Row;

pub(super) const OPERATORS: &[Function] =
    &[function(&["||"], &[Spelled], |call| text(call, concat)).last_repeats()];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["concat"], &[Spelled], |call| text(call.sees_nulls(), concat)).last_repeats(),
    function(&["concat_ws"], &[Text, Spelled], |call| text(call.sees_nulls(), concat_ws)).last_repeats(),
    function(&["length", "char_length"], &[Text], length),
    function(&["octet_length"], &[Text], |call| integer(call, |row| row.text(0).len())),
    function(&["upper"], &[Text], |call| recase(call, <[u8]>::to_ascii_uppercase, str::to_uppercase)),
    function(&["lower"], &[Text], |call| recase(call, <[u8]>::to_ascii_lowercase, str::to_lowercase)),
    function(&["initcap"], &[Text], |call| text(call, initcap)),
    function(&["trim"], &[Text, Text], |call| slice(call, |row| row.text(0).trim_matches(trimmed(row))))
        .last_optional(),
    function(&["ltrim"], &[Text, Text], |call| {
        slice(call, |row| row.text(0).trim_start_matches(trimmed(row)))
    })
    .last_optional(),
    function(&["rtrim"], &[Text, Text], |call| slice(call, |row| row.text(0).trim_end_matches(trimmed(row))))
        .last_optional(),
    function(&["substring", "substr"], &[Text, Integer, Integer], |call| text(call, substring))
        .last_optional(),
    function(&["left"], &[Text, Integer], |call| {
        slice(call, |row| match row.int(1) {
            count @ 0.. => split(row.text(0), count).0,
            count => split_back(row.text(0), count.saturating_neg()).0,
        })
    }),
    function(&["right"], &[Text, Integer], |call| {
        slice(call, |row| match row.int(1) {
            count @ 0.. => split_back(row.text(0), count).1,
            count => split(row.text(0), count.saturating_neg()).1,
        })
    }),
    function(&["split_part"], &[Text, Text, Integer], |call| text(call, split_part)),
    function(&["strpos", "instr"], &[Text, Text], |call| {
        integer(call, |row| {
            row.text(0).find(row.text(1)).map_or(0, |at| row.text(0)[..at].chars().count() + 1)
        })
    }),
    function(&["contains"], &[Text, Text], |call| test(call, |text, part| text.contains(part))),
    function(&["starts_with"], &[Text, Text], |call| test(call, |text, part| text.starts_with(part))),
    function(&["ends_with"], &[Text, Text], |call| test(call, |text, part| text.ends_with(part))),
    function(&["replace"], &[Text, Text, Text], |call| text(call, replace)),
    function(&["translate"], &[Text, Text, Text], |call| text(call, translate)),
    function(&["reverse"], &[Text], |call| {
        text(call, |row| Ok(row.text(0).chars().rev().collect::<String>().into()))
    }),
    function(&["repeat"], &[Text, Integer], |call| {
        text(call, |row| {
            check_size(row.text(0).len().saturating_mul(count(row.int(1))))?;
            Ok(row.text(0).repeat(count(row.int(1))).into())
        })
    }),
    function(&["lpad"], &[Spelled, Integer, Text], |call| text(call, |row| pad(row, true))).last_optional(),
    function(&["rpad"], &[Spelled, Integer, Text], |call| text(call, |row| pad(row, false))).last_optional(),
    function(&["ascii", "unicode"], &[Text], |call| {
        integer(call, |row| row.text(0).chars().next().map_or(0, |first| first as usize))
    }),
    function(&["chr"], &[Integer], |call| {
        text(call, |row| match u32::try_from(row.int(0)).ok().and_then(char::from_u32) {
            Some(character) => Ok(character.to_string().into()),
            None => Err(bad_value(format!("no character has the code {}", row.int(0)))),
        })
    }),
];

fn text(call: Call, row: impl for<'a> Fn(Row<'a>) -> Outcome<'a> + 'static) -> Bound {
    call.gives(Kind::String, row)
}

fn slice(call: Call, part: impl for<'a> Fn(Row<'a>) -> &'a str + 'static) -> Bound {
    text(call, move |row| Ok(part(row).into()))
}

fn integer(call: Call, measure: impl Fn(Row) -> usize + 'static) -> Bound {
    call.gives(Kind::Integer, move |row| Ok((measure(row) as i64).into()))
}

fn test(call: Call, holds: impl Fn(&str, &str) -> bool + 'static) -> Bound {
    call.gives(Kind::Boolean, move |row| Ok(holds(row.text(0), row.text(1)).into()))
}

fn count(count: i64) -> usize {
    usize::try_from(count.max(0)).unwrap_or(usize::MAX)
}

/// The first `characters`, and the rest.
fn split(text: &str, characters: i64) -> (&str, &str) {
    text.split_at(text.char_indices().nth(count(characters)).map_or(text.len(), |(at, _)| at))
}

/// The rest, and the last `characters`.
fn split_back(text: &str, characters: i64) -> (&str, &str) {
    text.split_at(text.char_indices().rev().take(count(characters)).last().map_or(text.len(), |(at, _)| at))
}

fn trimmed(row: Row) -> impl Fn(char) -> bool {
    let characters = row.optional(1, Row::text);
    move |character| characters.map_or(character.is_whitespace(), |characters| characters.contains(character))
}

fn length(call: Call) -> Bound {
    let call = call.columns(|args, rows| {
        let Spans { offsets, .. } = args[0].spans().filter(|spans| spans.data.is_ascii())?;
        Some(Values::Ints(loops::zip(&offsets[..rows], &offsets[1..], |start, end| (end - start).into())))
    });
    integer(call, |row| row.text(0).chars().count())
}

fn recase(call: Call, ascii: fn(&[u8]) -> Vec<u8>, unicode: fn(&str) -> String) -> Bound {
    let call = call.columns(move |args, _| {
        let spans = args[0].spans().filter(|spans| spans.data.is_ascii())?;
        Some(Values::Spans(Spans { offsets: spans.offsets.clone(), data: ascii(&spans.data) }))
    });
    text(call, move |row| Ok(unicode(row.text(0)).into()))
}

fn concat(row: Row) -> Outcome {
    let parts = (0..row.len()).map(|arg| row.text(arg));
    let size = parts.clone().map(str::len).fold(0, usize::saturating_add);
    check_size(size)?;
    let mut joined = String::with_capacity(size);
    joined.extend(parts);
    Ok(joined.into())
}

fn concat_ws(row: Row) -> Outcome {
    if row.is_null(0) {
        return Ok(Value::Null);
    }
    let parts: Vec<_> = (1..row.len()).filter(|&arg| !row.is_null(arg)).map(|arg| row.text(arg)).collect();
    check_size(parts.iter().map(|part| part.len() + row.text(0).len()).fold(0, usize::saturating_add))?;
    Ok(parts.join(row.text(0)).into())
}

fn initcap(row: Row) -> Outcome {
    let mut result = String::with_capacity(row.text(0).len());
    for word in row.text(0).split_inclusive(|character: char| !character.is_alphanumeric()) {
        let (first, rest) = split(word, 1);
        result.extend([first.to_uppercase(), rest.to_lowercase()]);
    }
    Ok(result.into())
}

fn substring(row: Row) -> Outcome {
    let skipped = row.int(1).saturating_sub(1);
    let rest = split(row.text(0), skipped).1;
    match row.optional(2, Row::int) {
        None => Ok(rest.into()),
        Some(..0) => Err(bad_value("a substring's length cannot be negative")),
        Some(length) => Ok(split(rest, length + skipped.min(0)).0.into()),
    }
}

fn split_part(row: Row) -> Outcome {
    let (text, separator, position) = (row.text(0), row.text(1), row.int(2));
    let part = match position {
        0 => return Err(bad_value("parts count from 1, or from -1 at the end")),
        _ if separator.is_empty() => Some(text).filter(|_| matches!(position, -1 | 1)),
        1.. => text.split(separator).nth(count(position - 1)),
        _ => text.rsplit(separator).nth(count(-(position + 1))),
    };
    Ok(part.unwrap_or_default().into())
}

fn replace(row: Row) -> Outcome {
    let (text, from, to) = (row.text(0), row.text(1), row.text(2));
    if from.is_empty() || !text.contains(from) {
        return Ok(text.into());
    }
    if to.len() > from.len() {
        check_size(
            text.matches(from).count().saturating_mul(to.len() - from.len()).saturating_add(text.len()),
        )?;
    }
    Ok(text.replace(from, to).into())
}

fn translate(row: Row) -> Outcome {
    let translated = row.text(0).chars().filter_map(|character| {
        let found = row.text(1).chars().position(|from| from == character);
        found.map_or(Some(character), |at| row.text(2).chars().nth(at))
    });
    let translated: String = translated.collect();
    Ok(translated.into())
}

/// Text that is already long enough stays whole, where SQL would cut it without a word.
fn pad(row: Row, at_start: bool) -> Outcome {
    let (text, filler) = (row.text(0), row.optional(2, Row::text).unwrap_or(" "));
    let missing = count(row.int(1)).saturating_sub(text.chars().count());
    if missing == 0 || filler.is_empty() {
        return Ok(text.into());
    }
    let width = filler.chars().count();
    let (repeats, part) = (missing / width, split(filler, (missing % width) as i64).0);
    check_size(filler.len().saturating_mul(repeats).saturating_add(part.len() + text.len()))?;
    let whole = filler.repeat(repeats);
    Ok(if at_start { [&whole, part, text] } else { [text, &whole, part] }.concat().into())
}
