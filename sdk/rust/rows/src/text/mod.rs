//! Values to and from text, for every reader, writer and cast.
//!
//! A [`Parser`] reads each text one way only, whatever came before it. A reader that can look at
//! its input first learns the column's [`Habits`], and gives them to the parser.

mod date_mask;
mod decimal;
mod fast_read;
mod fast_write;
mod formatter;
mod habits;
pub mod header;
mod moment;
mod number_mask;
mod parse_column;
mod parser;
mod pattern;
mod table;
#[cfg(test)]
mod tests;
mod typed_time;

pub use formatter::Formatter;
pub use habits::Habits;
pub(crate) use moment::parse_offset;
pub use parse_column::Parsed;
pub use parser::Parser;
pub use table::{BadRow, TableParser};

use crate::BadValue;

/// Why a text spells no value. It becomes a sentence whose subject is the text.
struct Fault {
    code: &'static str,
    predicate: String,
}

impl Fault {
    fn bad(predicate: impl Into<String>) -> Self {
        Self { code: "bad-value", predicate: predicate.into() }
    }

    fn ambiguous(predicate: impl Into<String>) -> Self {
        Self { code: "ambiguous", predicate: predicate.into() }
    }

    fn overflow(predicate: impl Into<String>) -> Self {
        Self { code: "overflow", predicate: predicate.into() }
    }

    fn about(self, text: &str) -> BadValue {
        BadValue::new(self.code, format!("{} {}", excerpt(text), self.predicate))
    }
}

/// A text in quotes, cut to fit in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Appends a number, with zeros before it up to `width` digits.
fn write_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    let mut slot = [0; fast_write::SLOT];
    let len = fast_write::unsigned(number, &mut slot, 0);
    out.resize(out.len() + width.saturating_sub(len), b'0');
    out.extend_from_slice(&slot[..len]);
}
