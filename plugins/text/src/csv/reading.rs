//! How well a file's first rows form a table under one separator, and which is the header.

use samovar_sdk::Field;
use samovar_sdk::rows::text::header;

use super::{Dialect, Hints, row};

/// The rows that decide the separator and hold the header.
const FIRST_ROWS: usize = 60;

/// One of the first rows.
pub struct Sample {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
    unclosed: bool,
    /// Whether a space follows every separator.
    pub spaced: bool,
}

impl Sample {
    fn read(text: &[u8], start: usize, dialect: Dialect) -> Self {
        let (mut cells, mut spaced) = (Vec::new(), true);
        let row = row::read(text, start, dialect, |range, quoting| {
            let first = range.start - usize::from(quoting != row::Quoting::Bare && !cells.is_empty());
            spaced &= cells.is_empty() || text.get(first) == Some(&b' ');
            let cell = String::from_utf8_lossy(&text[range]);
            cells.push(match quoting {
                row::Quoting::Bare => cell.trim().to_owned(),
                _ => cell[1..cell.len() - 1].replace(&cell[..1].repeat(2), &cell[..1]),
            });
        });
        Self { start, end: row.end, cells, unclosed: row.unclosed.is_some(), spaced }
    }

    pub fn is_filled(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty())
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn has_figures(&self) -> bool {
        self.cells.iter().any(|cell| is_figure(cell))
    }

    pub fn fault_as_header(&self, text: &[u8]) -> Option<&'static str> {
        let raw = &text[self.start..self.end];
        if raw.starts_with(b"PK\x03\x04") {
            Some("is a zip archive or a workbook, not CSV")
        } else if raw.contains(&0) || str::from_utf8(raw).is_err() {
            Some("has a header that is not valid text; set `encoding`, such as Windows-1252, GBK or UTF-16LE")
        } else {
            self.unclosed.then_some("has a header with a quote that is not properly closed")
        }
    }
}

/// The first rows under one separator.
pub struct Reading {
    pub dialect: Dialect,
    /// None is blank.
    pub rows: Vec<Sample>,
    /// The header, or without one the first row.
    pub first: usize,
    /// The fields named, whether there are several columns, the rows that fit, and the columns.
    pub merit: (usize, bool, usize, usize),
}

impl Reading {
    pub fn new(
        text: &[u8],
        mut at: usize,
        dialect: Dialect,
        hints: &Hints,
        fields: &[Field],
    ) -> Option<Self> {
        let mut rows = Vec::new();
        while at < text.len() && rows.len() < FIRST_ROWS {
            let row = Sample::read(text, at, dialect);
            at = row.end + 1;
            rows.extend(Some(row).filter(|row| row.filled() > 0 || !hints.header && row.end > row.start));
        }
        let named = |row: &Sample| header::locate(fields, &row.cells).iter().flatten().count();
        let mut first = 0;
        if hints.header && hints.skip_lines.is_none() {
            first = below_title(&rows);
            if named(rows.get(first)?) < fields.len() {
                // One value that happens to be a field's name does not make its row a header.
                let could_be =
                    |row: &Sample| row.cells.len() >= fields.len() && (!row.has_figures() || named(row) > 1);
                let candidates = (0..rows.len()).rev().filter(|&row| row == first || could_be(&rows[row]));
                first = candidates.max_by_key(|&row| (named(&rows[row]), row == first))?;
            }
        }
        let top = rows.get(first)?;
        let width = top.cells.len();
        let fitting = rows[first..].iter().filter(|row| row.cells.len() == width && !row.unclosed).count();
        let merit = (if hints.header { named(top) } else { 0 }, width > 1, fitting, width);
        Some(Self { dialect, rows, first, merit })
    }
}

/// The index of the header, going by shape alone: a title is far narrower than its table.
fn below_title(rows: &[Sample]) -> usize {
    let widths = || rows[rows.len() / 2..].iter().map(|row| row.cells.len());
    let usual = |width: &usize| (widths().filter(|other| other == width).count(), *width);
    let width = widths().max_by_key(usual).unwrap_or(0);
    let is_lone = |row: &Sample| row.filled() == 1 && (row.is_filled(0) || width > 2);
    let is_title = |row: &Sample| width > 1 && is_lone(row) || 2 * row.filled() < width;
    let Some(first) = rows.iter().position(|row| !is_title(row)) else { return 0 };
    // Rather reject rows than take one of them for the header.
    let header = &rows[first];
    let is_plain_title = width > 2 && rows[..first].iter().all(is_lone) && !is_figure(&header.cells[0]);
    if header.cells.len() == width && (is_plain_title || !header.has_figures()) { first } else { 0 }
}

fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
}
