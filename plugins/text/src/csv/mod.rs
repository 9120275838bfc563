//! The CSV codec. It takes and gives bytes, and knows no files.
//!
//! [`row`] defines the grammar. [`blocks`] reads the well-formed part of it 64 bytes at a time,
//! and hands back whatever else it meets. Both the splitter and the scanner are built on that
//! pair, so they agree on where each row ends.

mod blocks;
mod decode;
mod encode;
mod layout;
mod reading;
mod row;
mod scan;
mod split;
#[cfg(test)]
mod tests;
mod title;

pub use decode::Decoder;
pub use encode::Encoder;
pub use layout::{Head, Hints};
use samovar_sdk::{Error, Result};
use serde::{Deserialize, Serialize};
pub use split::{Split, Splitter};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Dialect {
    pub separator: u8,
    pub quote: Option<u8>,
}

/// The separator that a config gives.
pub fn separator(text: &str, quote: Option<u8>) -> Result<u8> {
    match symbol(if matches!(text, "\\t" | "tab") { "\t" } else { text }, "/separator")? {
        separator if Some(separator) == quote => {
            Err(Error::config("/separator", "it must differ from the quote"))
        }
        separator => Ok(separator),
    }
}

pub fn symbol(text: &str, pointer: &str) -> Result<u8> {
    match *text.as_bytes() {
        [symbol] if !is_line_end(symbol) => Ok(symbol),
        _ => Err(Error::config(pointer, format!("{text:?} must be one ASCII character, and no line end"))),
    }
}

/// The values of a text's first row, without the quotes and spaces around them.
pub fn first_row(text: &[u8], dialect: Dialect) -> Vec<String> {
    let mut values = Vec::new();
    row::read(text, 0, dialect, |range, quoting| {
        let quote = usize::from(quoting != row::Quoting::Bare);
        values.push(String::from_utf8_lossy(&text[range.start + quote..range.end - quote]).trim().to_owned());
    });
    values
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether this byte is the second of a `\r\n`.
fn follows_return(text: &[u8], at: usize) -> bool {
    at > 0 && text.get(at - 1..=at) == Some(b"\r\n")
}

/// The line ends that start in this part of the text.
fn count_lines(text: &[u8], part: std::ops::Range<usize>) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', &text[part.clone()]);
    ends.filter(|at| !follows_return(text, part.start + at)).count() as u64
}

/// The default of a config's `header`.
pub fn has_header() -> bool {
    true
}
