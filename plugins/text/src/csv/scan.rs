//! Finds the rows and cells of a text.

use std::ops::Range;

use super::blocks::{self, BLOCK, Block};
use super::row::{self, Quoting};
use super::{Dialect, follows_return};

/// Where a value is in the text. It is null if its ends are equal.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    start: u32,
    end: u32,
}

impl Cell {
    const EMPTY_STRING: Cell = Cell { start: 1, end: 0 };

    #[inline(always)]
    pub fn range(self) -> Option<Range<usize>> {
        (self.start != self.end).then_some(self.start.min(self.end) as usize..self.end as usize)
    }
}

pub struct Record {
    /// Indices into [`Scan::cells`].
    pub cells: Range<usize>,
    /// The row as it was written, without its line end.
    pub raw: Range<usize>,
    /// The first of its cells whose opening quote is not properly closed.
    pub unclosed: Option<usize>,
}

/// A text's structure. One value serves many texts, so that its buffers are made once.
#[derive(Default)]
pub struct Scan {
    pub records: Vec<Record>,
    /// Longer than the cells in use, so that a block can be written without counting.
    pub cells: Vec<Cell>,
    cell_count: usize,
    /// For each row that the blocks found, the index of its last cell.
    last_cells: Vec<u32>,
    /// The index of each quoted cell, repeated if it holds doubled quotes.
    quoted: Vec<u32>,
}

impl Scan {
    /// Scans the first `len` bytes. Values with doubled quotes are spelled out after the text's end.
    pub fn scan(&mut self, text: &mut Vec<u8>, len: usize, dialect: Dialect) {
        self.records.clear();
        self.quoted.clear();
        self.cell_count = 0;
        let mut at = 0;
        while at < len {
            let visited = self.scan_blocks(&text[..len], at, dialect);
            at = self.keep_whole_rows(text, at);
            while at < len.min(visited + BLOCK) {
                at = self.scan_row(&text[..len], at, dialect);
            }
        }
        if let Some(quote) = dialect.quote {
            self.unquote(text, quote);
        }
    }

    /// Leaves out the space after each separator.
    pub fn trim_spaces(&mut self, text: &[u8], separator: u8) {
        for cell in &mut self.cells[..self.cell_count] {
            let edge = cell.range().and_then(|range| text.get(range.start.checked_sub(1)?..=range.start));
            cell.start += u32::from(edge == Some(&[separator, b' ']));
        }
    }

    /// Makes a null of each value that is one of these words.
    pub fn nullify(&mut self, text: &[u8], words: &[String]) {
        for cell in &mut self.cells[..self.cell_count] {
            if cell.range().is_some_and(|range| {
                words.iter().any(|word| word.as_bytes() == text[range.clone()].trim_ascii())
            }) {
                *cell = Cell::default();
            }
        }
    }

    pub fn cells_of(&self, record: &Record) -> &[Cell] {
        &self.cells[record.cells.clone()]
    }

    #[inline(never)]
    fn scan_blocks(&mut self, text: &[u8], start: usize, dialect: Dialect) -> usize {
        let Self { cells, last_cells, quoted, .. } = self;
        let (mut count, mut rows, mut cell_start) = (self.cell_count, 0, start as u32);
        let visited =
            blocks::visit(text, start, dialect, |Block { at, cell_ends, row_ends, openings, .. }| {
                if cells.len() < count + BLOCK || last_cells.len() < rows + BLOCK {
                    grow(cells, count);
                    grow(last_cells, rows);
                }
                let cell_at_lowest =
                    |bits: u64| count as u32 + (cell_ends & !bits & bits.wrapping_sub(1)).count_ones();
                let (mut bits, mut start) = (cell_ends, cell_start);
                let found = cell_ends.count_ones() as usize;
                spill::<8, _>(&mut cells[count..], found, || {
                    let cell = Cell { start, end: at as u32 + bits.trailing_zeros() };
                    (bits, start) = (bits & bits.wrapping_sub(1), cell.end + 1);
                    cell
                });
                let (mut bits, found_rows) = (row_ends, row_ends.count_ones() as usize);
                spill::<2, _>(&mut last_cells[rows..], found_rows, || {
                    let cell = cell_at_lowest(bits);
                    bits &= bits.wrapping_sub(1);
                    cell
                });
                let mut bits = openings;
                while bits != 0 {
                    quoted.push(cell_at_lowest(bits));
                    bits &= bits - 1;
                }
                if found > 0 {
                    cell_start = (at + BLOCK) as u32 - cell_ends.leading_zeros();
                }
                (count, rows) = (count + found, rows + found_rows);
            });
        grow(last_cells, rows);
        last_cells[rows] = u32::MAX;
        visited
    }

    /// Records the rows that the blocks finished, and gives the start of the next.
    fn keep_whole_rows(&mut self, text: &[u8], mut start: usize) -> usize {
        let mut first = self.cell_count;
        for &last in self.last_cells.iter().take_while(|&&last| last != u32::MAX) {
            let (cells, raw) = (first..last as usize + 1, start..self.cells[last as usize].end as usize);
            (first, start) = (cells.end, raw.end + 1);
            if !raw.is_empty() || !follows_return(text, raw.start) {
                self.records.push(Record { cells, raw, unclosed: None });
            }
        }
        self.cell_count = first;
        while self.quoted.pop_if(|cell| *cell as usize >= first).is_some() {}
        start
    }

    /// Gives the start of the next row.
    fn scan_row(&mut self, text: &[u8], start: usize, dialect: Dialect) -> usize {
        if follows_return(text, start) {
            return start + 1;
        }
        let first = self.cell_count;
        let row = row::read(text, start, dialect, |range, quoting| {
            grow(&mut self.cells, self.cell_count);
            self.cells[self.cell_count] = Cell { start: range.start as u32, end: range.end as u32 };
            let mentions = usize::from(quoting != Quoting::Bare) + usize::from(quoting == Quoting::Escaped);
            self.quoted.extend(std::iter::repeat_n(self.cell_count as u32, mentions));
            self.cell_count += 1;
        });
        self.records.push(Record {
            cells: first..self.cell_count,
            raw: start..row.end,
            unclosed: row.unclosed,
        });
        row.end + 1
    }

    fn unquote(&mut self, text: &mut Vec<u8>, quote: u8) {
        let mut used = text.len();
        for mentions in self.quoted.chunk_by(|a, b| a == b) {
            let cell = &mut self.cells[mentions[0] as usize];
            let (mut start, mut end) = (cell.start as usize + 1, cell.end as usize - 1);
            if mentions.len() > 1 {
                if text.len() < used + (end - start) + BLOCK {
                    text.resize(used + (end - start) + 64 * BLOCK, b' ');
                }
                let copy = used;
                while start < end {
                    let (count, at_quote) = blocks::copy_to_quote(text, start, end, used, quote);
                    start += count + 2 * usize::from(at_quote);
                    used += count + usize::from(at_quote);
                }
                (start, end) = (copy, used);
            }
            *cell =
                if start == end { Cell::EMPTY_STRING } else { Cell { start: start as u32, end: end as u32 } };
        }
        // A copy may have left half a character behind it.
        text[used..].fill(b' ');
    }
}

/// Makes room for a block's worth after `used`.
fn grow<T: Copy + Default>(slots: &mut Vec<T>, used: usize) {
    if slots.len() < used + BLOCK {
        slots.resize(used + used / 2 + BLOCK, T::default());
    }
}

/// Writes at least `count` items, `N` at a time. Writing a few too many is cheaper than a loop
/// whose length the processor cannot predict.
#[inline(always)]
fn spill<const N: usize, T>(slots: &mut [T], count: usize, mut item: impl FnMut() -> T) {
    for (index, group) in slots[..BLOCK].as_chunks_mut::<N>().0.iter_mut().enumerate() {
        for slot in group {
            *slot = item();
        }
        if (index + 1) * N >= count {
            break;
        }
    }
}
