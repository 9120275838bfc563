//! From columns of text to rows of CSV.

use samovar_sdk::rows::{Bitmap, Field, Kind, Spans};

use super::blocks::{BLOCK, Bytes, copy_to_quote};

const QUOTE: u8 = b'"';
/// Most values are this short, and copying a fixed length is far cheaper than a call to `memcpy`.
const SHORT: usize = 32;

/// Takes a batch a column at a time, and gives it back a row at a time.
pub struct Encoder {
    separator: u8,
    line_end: &'static [u8],
    /// Every value as it will be written, and after `used` at least a block of room.
    arena: Vec<u8>,
    used: usize,
    /// Where each value starts and ends in the arena, column by column.
    starts: Vec<u32>,
    ends: Vec<u32>,
    rows: usize,
}

impl Encoder {
    pub fn new(separator: u8, line_end: &'static [u8]) -> Self {
        Self {
            separator,
            line_end,
            arena: Vec::new(),
            used: 0,
            starts: Vec::new(),
            ends: Vec::new(),
            rows: 0,
        }
    }

    /// Whether every value of this field is sure to need no quotes.
    pub fn is_plain(&self, field: &Field) -> bool {
        let is_default = field.format.is_none() && field.decimal.is_none() && field.grouping.is_none();
        is_default && !matches!(field.kind, Kind::String | Kind::Binary) && b",;\t|".contains(&self.separator)
    }

    /// Adds the batch's next column, which must be known to need no quotes.
    #[inline(never)]
    pub fn push_plain(&mut self, texts: &Spans) {
        let base = self.reserve(texts.data.len());
        self.used += texts.data.len();
        self.arena[base..self.used].copy_from_slice(&texts.data);
        self.rows = texts.len();
        self.starts.extend(texts.offsets[..self.rows].iter().map(|offset| base as u32 + offset));
        self.ends.extend(texts.offsets[1..].iter().map(|offset| base as u32 + offset));
    }

    /// Adds the batch's next column, with quotes where they are needed.
    #[inline(never)]
    pub fn push(&mut self, texts: &Spans, validity: Option<&Bitmap>) {
        let (base, first) = (self.used, self.starts.len());
        self.push_plain(texts);
        let (mut row, mut at, end) = (0, base, self.used);
        while let Some(special) = self.find_special(at, end) {
            row += count_up_to(&texts.offsets[row + 1..], (special - base) as u32);
            at = self.ends[first + row] as usize;
            self.quote(first + row);
        }
        let cells = self.starts[first..].iter().zip(&self.ends[first..]);
        let empty: u32 = cells.map(|(start, end)| u32::from(start == end)).sum();
        if empty as usize > validity.map_or(0, |validity| validity.len() - validity.count_ones()) {
            for row in 0..self.rows {
                if texts.range(row).is_empty() && validity.is_none_or(|validity| validity.get(row)) {
                    self.quote(first + row);
                }
            }
        }
    }

    /// Makes room for more bytes, and gives their place.
    #[inline(always)]
    fn reserve(&mut self, bytes: usize) -> usize {
        if self.arena.len() < self.used + bytes + BLOCK {
            self.arena.resize(self.used + self.used / 4 + bytes + BLOCK, 0);
        }
        self.used
    }

    /// Points a cell at a quoted copy of its value.
    #[inline(always)]
    fn quote(&mut self, cell: usize) {
        let (mut from, end) = (self.starts[cell] as usize, self.ends[cell] as usize);
        let start = self.reserve(2 * (end - from) + 2);
        let (arena, mut to) = (&mut self.arena[..], start + 1);
        arena[start] = QUOTE;
        while from < end {
            let (count, at_quote) = copy_to_quote(arena, from, end, to, QUOTE);
            arena[to + count + 1] = QUOTE;
            from += count + usize::from(at_quote);
            to += count + 2 * usize::from(at_quote);
        }
        arena[to] = QUOTE;
        self.used = to + 1;
        (self.starts[cell], self.ends[cell]) = (start as u32, self.used as u32);
    }

    /// The first byte in this part of the arena that calls for quotes.
    #[inline(always)]
    fn find_special(&self, mut at: usize, end: usize) -> Option<usize> {
        while at < end {
            let found =
                Bytes::new(self.arena[at..].first_chunk()?).find([self.separator, QUOTE, b'\n', b'\r']);
            if found != 0 {
                return Some(at + found.trailing_zeros() as usize).filter(|&at| at < end);
            }
            at += BLOCK;
        }
        None
    }

    /// Takes the batch's rows, each with its line end.
    #[inline(never)]
    pub fn finish(&mut self) -> Vec<u8> {
        let (arena, separator, rows) = (&self.arena[..], self.separator, self.rows);
        let (starts, ends) = (&self.starts[..], &self.ends[..self.starts.len()]);
        let line_end = [self.line_end[0], self.line_end[self.line_end.len() - 1]];
        let bytes: u32 = starts.iter().zip(ends).map(|(start, end)| end - start).sum();
        let mut out = vec![0; bytes as usize + starts.len() + rows + SHORT + 1];
        let mut at = 0;
        for mut cell in 0..rows {
            while cell < starts.len() {
                let (start, len) = (starts[cell] as usize, (ends[cell] - starts[cell]) as usize);
                if len <= SHORT {
                    let target = &mut out[at..at + SHORT + 1];
                    target[..SHORT].copy_from_slice(&arena[start..start + SHORT]);
                    target[len] = separator;
                } else {
                    out[at..at + len].copy_from_slice(&arena[start..start + len]);
                    out[at + len] = separator;
                }
                at += len + 1;
                cell += rows;
            }
            out[at - 1..at + 1].copy_from_slice(&line_end);
            at += self.line_end.len() - 1;
        }
        out.truncate(at);
        self.used = 0;
        self.starts.clear();
        self.ends.clear();
        out
    }
}

/// How many of these rising numbers are at most `limit`. The answer is usually small.
#[inline(always)]
fn count_up_to(numbers: &[u32], limit: u32) -> usize {
    let mut count = 0;
    for group in numbers.as_chunks::<8>().0 {
        let within: usize = group.iter().map(|&number| usize::from(number <= limit)).sum();
        count += within;
        if within < group.len() {
            return count;
        }
    }
    count + numbers[count..].partition_point(|&number| number <= limit)
}
