//! A column of any type as plain words or bytes that compare as its values do.

use std::borrow::Cow;

use samovar_sdk::rows::{Spans, Values};
use samovar_sdk::{Column, Kind, Timestamp};

use super::Key;

pub const SIGN: u64 = 1 << 63;

pub enum Form<'a> {
    Words(Vec<u64>),
    Bytes(Cow<'a, Spans>),
}

impl Form<'_> {
    fn of_ints(ints: impl Iterator<Item = i64>) -> Self {
        Form::Words(ints.map(|int| int.cast_unsigned() ^ SIGN).collect())
    }
}

impl Key {
    /// In ascending order. A value has the same form in every batch, however its column is laid out.
    pub(super) fn form<'a>(&self, column: &'a Column) -> Form<'a> {
        match (&column.values, self.compared_as) {
            (Values::Ints(ints), Kind::BigNumber) => {
                let scale = self.field.scale().unwrap_or(0);
                rewrite(ints, |int, out| decimal(int.to_string().as_bytes(), scale, out))
            }
            (Values::Floats(floats), Kind::BigNumber) => {
                rewrite(floats, |float, out| decimal(float.to_string().as_bytes(), 0, out))
            }
            (Values::Spans(spans), Kind::BigNumber) => {
                rewrite(spans.iter(), |text, out| decimal(text, 0, out))
            }
            (Values::Ints(days), Kind::Timestamp) if self.field.kind == Kind::Date => {
                Form::of_ints(days.iter().map(|days| days * Timestamp::DAY))
            }
            (Values::Ints(ints), _) => Form::of_ints(ints.iter().copied()),
            (Values::Floats(floats), _) => Form::Words(floats.iter().copied().map(float).collect()),
            (Values::Bits(bits), _) => Form::Words(bits.iter().map(u64::from).collect()),
            (Values::Spans(spans), Kind::String) => Form::Bytes(self.text(spans)),
            (Values::Spans(spans), _) => Form::Bytes(Cow::Borrowed(spans)),
            (Values::Skipped, _) => unreachable!("a key's column is always read"),
        }
    }

    fn text<'a>(&self, spans: &'a Spans) -> Cow<'a, Spans> {
        let mut spans = Cow::Borrowed(spans);
        if self.ignore_case && spans.data.is_ascii() {
            spans.to_mut().data.make_ascii_lowercase();
        } else if self.ignore_case {
            let folded = |text| String::from_utf8_lossy(text).chars().map(fold_case).collect::<String>();
            spans = Cow::Owned(spans.iter().map(folded).collect());
        }
        // In UTF-16, U+E000 to U+FFFF come after the surrogates of all that take four bytes here.
        let is_late = |byte: &u8| matches!(byte, 0xee | 0xef);
        if self.utf16 && spans.data.iter().any(is_late) {
            spans.to_mut().data.iter_mut().filter(|byte| is_late(byte)).for_each(|byte| *byte += 0x10);
        }
        spans
    }
}

/// Going through upper case first makes one letter of `σ` and `ς`.
fn fold_case(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    let upper = if upper.len() == 1 { upper.next().unwrap_or(letter) } else { letter };
    upper.to_lowercase().next().unwrap_or(upper)
}

/// Zero has one sign, and all that is not a number comes last.
fn float(value: f64) -> u64 {
    match (value + 0.0).to_bits() {
        _ if value.is_nan() => u64::MAX,
        bits if bits & SIGN == 0 => bits | SIGN,
        bits => !bits,
    }
}

fn rewrite<T>(values: impl IntoIterator<Item = T>, write: impl Fn(T, &mut Vec<u8>)) -> Form<'static> {
    let mut spans = Spans::default();
    for value in values {
        write(value, &mut spans.data);
        spans.end_value();
    }
    Form::Bytes(Cow::Owned(spans))
}

/// Writes plain decimal text, divided by ten to the `scale`, as its sign, exponent and digits.
fn decimal(text: &[u8], scale: u32, out: &mut Vec<u8>) {
    let magnitude = text.strip_prefix(b"-").unwrap_or(text);
    let is_significant = |digit: &u8| !matches!(digit, b'0' | b'.');
    let (Some(first), Some(last)) =
        (magnitude.iter().position(is_significant), magnitude.iter().rposition(is_significant))
    else {
        return out.push(0x80);
    };
    let point = magnitude.iter().position(|&byte| byte == b'.').unwrap_or(magnitude.len());
    let exponent = point as i32 - first as i32 + i32::from(first > point) - scale as i32;
    let start = out.len();
    out.push(0xff);
    out.extend((exponent ^ i32::MIN).to_be_bytes());
    out.extend(magnitude[first..=last].iter().filter(|&&byte| byte != b'.'));
    out.push(b' ');
    if magnitude.len() < text.len() {
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}
