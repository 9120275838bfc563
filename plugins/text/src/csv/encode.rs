//! From columns of text to rows of CSV.

use samovar_sdk::rows::{Bitmap, Spans};

use super::blocks::{BLOCK, Bytes};

const QUOTE: u8 = b'"';
/// Most values are this short, and copying a fixed length is far cheaper than a call to `memcpy`.
const SHORT: usize = 32;
/// Where the arena holds `""`.
const EMPTY_STRING: [u32; 2] = [0, 2];

/// Takes a batch a column at a time, and gives it back a row at a time.
pub struct Encoder {
    separator: u8,
    line_end: &'static [u8],
    width: usize,
    /// Every value as it will be written.
    arena: Vec<u8>,
    /// The start and end of each value in the arena, row by row.
    cells: Vec<[u32; 2]>,
    /// At least the bytes in all cells.
    bytes: usize,
}

impl Encoder {
    /// For rows of `width` values, which is at least one.
    pub fn new(separator: u8, line_end: &'static [u8], width: usize) -> Self {
        Self { separator, line_end, width, arena: Vec::new(), cells: Vec::new(), bytes: 0 }
    }

    /// Starts a batch, all of whose columns must then be set.
    pub fn start(&mut self, rows: usize) {
        self.arena.clear();
        self.arena.extend([QUOTE; 2]);
        self.cells.resize(rows * self.width, [0; 2]);
        self.bytes = 0;
    }

    #[inline(never)]
    pub fn set_column(&mut self, column: usize, texts: &Spans, validity: Option<&Bitmap>) {
        let base = self.arena.len();
        self.arena.extend_from_slice(&texts.data);
        self.arena.extend_from_slice(&[0; BLOCK]);
        let mut empty_strings = 0;
        for (row, ends) in texts.offsets.windows(2).enumerate() {
            let is_empty_string = ends[0] == ends[1] && validity.is_none_or(|validity| validity.get(row));
            empty_strings += usize::from(is_empty_string);
            self.cells[row * self.width + column] =
                if is_empty_string { EMPTY_STRING } else { [base as u32 + ends[0], base as u32 + ends[1]] };
        }
        let (mut row, mut at) = (0, 0);
        while let Some(special) = self.find_special(base + at, base + texts.data.len()) {
            row += count_up_to(&texts.offsets[row + 1..], (special - base) as u32);
            let start = self.arena.len() as u32;
            write_quoted(texts.get(row), &mut self.arena);
            self.cells[row * self.width + column] = [start, self.arena.len() as u32];
            at = texts.range(row).end;
        }
        self.bytes += self.arena.len() - base + 2 * empty_strings;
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

    /// The batch's rows, each with its line end.
    #[inline(never)]
    pub fn finish(&mut self) -> Vec<u8> {
        self.arena.extend_from_slice(&[0; SHORT]);
        let (arena, separator) = (&self.arena[..], self.separator);
        let line_end = [self.line_end[0], self.line_end[self.line_end.len() - 1]];
        let mut out = vec![0; self.bytes + self.cells.len() + self.cells.len() / self.width + SHORT + 1];
        let mut at = 0;
        for row in self.cells.chunks_exact(self.width) {
            for &[start, end] in row {
                let (start, len) = (start as usize, (end - start) as usize);
                if len <= SHORT {
                    let target = &mut out[at..][..=SHORT];
                    target[..SHORT].copy_from_slice(&arena[start..][..SHORT]);
                    target[len] = separator;
                } else {
                    out[at..at + len].copy_from_slice(&arena[start..start + len]);
                    out[at + len] = separator;
                }
                at += len + 1;
            }
            out[at - 1..=at].copy_from_slice(&line_end);
            at += self.line_end.len() - 1;
        }
        out.truncate(at);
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

#[inline(always)]
fn write_quoted(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(QUOTE);
    while let Some(quote) = memchr::memchr(QUOTE, text) {
        out.extend_from_slice(&text[..=quote]);
        out.push(QUOTE);
        text = &text[quote + 1..];
    }
    out.extend_from_slice(text);
    out.push(QUOTE);
}
