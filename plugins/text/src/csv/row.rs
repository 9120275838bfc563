//! The grammar, a row at a time.
//!
//! A quote opens a cell only at its start, spaces aside; elsewhere it is a character like any
//! other. An opening quote that is not properly closed spoils its own line and no other.

use std::ops::Range;

use super::{Dialect, is_line_end};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Bare,
    Quoted,
    /// Quoted, with doubled quotes inside.
    Escaped,
}

pub struct Row {
    /// Where its line end is, or else the end of the text.
    pub end: usize,
    /// The first cell whose opening quote is not properly closed.
    pub unclosed: Option<usize>,
    /// False if more text could change the row.
    pub settled: bool,
}

/// Reads the row at `start`, and hands over each cell with its quotes. `\r\n` ends two rows, of
/// which the second is empty.
pub fn read(
    text: &[u8],
    mut start: usize,
    dialect: Dialect,
    mut cell: impl FnMut(Range<usize>, Quoting),
) -> Row {
    let is_delimiter = |byte: u8| byte == dialect.separator || is_line_end(byte);
    let find = |from: usize, wanted: &dyn Fn(u8) -> bool| {
        text[from..].iter().position(|&byte| wanted(byte)).map_or(text.len(), |at| from + at)
    };
    let past_spaces = |from| find(from, &|byte| byte != b' ' || byte == dialect.separator);
    let mut row = Row { end: start, unclosed: None, settled: true };
    for index in 0.. {
        let (opening, mut quoted) = (past_spaces(start), None);
        if let Some(quote) = dialect.quote.filter(|quote| text.get(opening) == Some(quote)) {
            let closing = closing_quote(text, opening, quote);
            row.end = closing.map_or(text.len(), |(closing, _)| past_spaces(closing + 1));
            row.settled &= row.end < text.len();
            quoted = closing.filter(|_| text.get(row.end).is_none_or(|&next| is_delimiter(next)));
            row.unclosed = row.unclosed.or(quoted.is_none().then_some(index));
        }
        if let Some((closing, quoting)) = quoted {
            cell(opening..closing + 1, quoting);
        } else {
            row.end = find(start, &is_delimiter);
            cell(start..row.end, Quoting::Bare);
        }
        if text.get(row.end) != Some(&dialect.separator) {
            break;
        }
        start = row.end + 1;
    }
    Row { settled: row.settled && row.end < text.len(), ..row }
}

fn closing_quote(text: &[u8], opening: usize, quote: u8) -> Option<(usize, Quoting)> {
    let (mut from, mut quoting) = (opening + 1, Quoting::Quoted);
    loop {
        let at = from + memchr::memchr(quote, &text[from..])?;
        if text.get(at + 1) != Some(&quote) {
            return Some((at, quoting));
        }
        (from, quoting) = (at + 2, Quoting::Escaped);
    }
}
