//! Cuts a text into pieces that can be read apart.

use std::mem;

use samovar_sdk::rows::text::Habits;
use samovar_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use super::blocks::{self, BLOCK};
use super::layout::Layout;
use super::{Dialect, count_lines, row};
use crate::source::Source;

/// Bounds memory when a quote is never closed.
const MOST_ROW_BYTES: usize = 32 << 20;

/// Where a split's text came from, and how to read it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub file: String,
    /// The number of the first line.
    pub line: u64,
    pub layout: Layout,
    /// The column of each field.
    pub columns: Vec<usize>,
    pub habits: Vec<Habits>,
}

/// Whole rows. As bytes it is their text, then its origin, then the length of the text.
pub struct Split {
    pub origin: Origin,
    /// The text, and then spare bytes, which let its last values be read a word at a time.
    pub text: Vec<u8>,
    pub len: usize,
}

impl Split {
    pub fn from_bytes(mut text: Vec<u8>) -> Result<Self> {
        let unpack = || {
            let (rest, len) = text.split_last_chunk()?;
            let len = u32::from_le_bytes(*len) as usize;
            Some((serde_json::from_slice(rest.get(len..)?).ok()?, len))
        };
        let (origin, len) = unpack().ok_or_else(|| Error::fatal("the split is not one of this step's"))?;
        text[len..].fill(b' ');
        Ok(Self { origin, text, len })
    }
}

pub struct Splitter {
    source: Source,
    origin: Origin,
    /// What was read past the last cut.
    rest: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(source: Source, origin: Origin) -> Self {
        Self { source, origin, rest: Vec::new() }
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The next [`Split`] as bytes: about `size` of them, or one row if that is longer.
    pub fn next_split(&mut self, size: usize) -> Result<Option<Vec<u8>>> {
        let origin = serde_json::to_vec(&self.origin).map_err(Error::fatal)?;
        let mut wanted = size.clamp(1, MOST_ROW_BYTES).max(self.rest.len());
        let mut text = Vec::with_capacity(wanted + origin.len() + size_of::<u32>());
        text.append(&mut mem::take(&mut self.rest));
        while self.source.fill(&mut text, wanted)? {
            let (cut, lines) = whole_rows(&text, self.origin.layout.dialect);
            if cut > 0 {
                self.rest = text.split_off(cut);
                self.origin.line += lines;
                break;
            }
            if wanted >= MOST_ROW_BYTES {
                let (Origin { file, line, .. }, most) = (&self.origin, MOST_ROW_BYTES >> 20);
                let fault =
                    format!("{file}, line {line}: the row is over {most} MiB; is a quote never closed?");
                return Err(Error::fatal(fault).with_code("row-too-long"));
            }
            wanted = MOST_ROW_BYTES.min(2 * wanted);
        }
        let len = text.len() as u32;
        text.extend_from_slice(&origin);
        text.extend_from_slice(&len.to_le_bytes());
        Ok((len > 0).then_some(text))
    }
}

/// The bytes and the lines in the rows that no later text can change.
#[inline(never)]
fn whole_rows(text: &[u8], dialect: Dialect) -> (usize, u64) {
    // A `\n` may follow it, and belongs in the same split.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let (mut cut, mut lines) = (0, 0);
    loop {
        let visited = blocks::visit(text, cut, dialect, |block| {
            lines += u64::from(block.line_ends.count_ones());
            let after_last = block.at + BLOCK - block.row_ends.leading_zeros() as usize;
            cut = std::hint::select_unpredictable(block.row_ends == 0, cut, after_last);
        });
        lines -= count_lines(text, cut..visited);
        while cut < visited + BLOCK {
            let row = row::read(text, cut, dialect, |_, _| {});
            if !row.settled {
                return (cut, lines);
            }
            lines += count_lines(text, cut..row.end + 1);
            cut = row.end + 1;
        }
    }
}
