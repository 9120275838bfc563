//! How well a file's first rows form a table under one separator, and which is the header.

use samovar_sdk::Field;
use samovar_sdk::rows::text::header;

use super::title::{HeaderAt, find_header};
use super::{Dialect, Hints, count_lines, row};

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
    /// Whether a blank row is just above it.
    pub follows_gap: bool,
    /// Whether a quote stands inside a value, as when the separator is not the file's.
    has_stray_quote: bool,
}

impl Sample {
    fn read(text: &[u8], start: usize, dialect: Dialect) -> Self {
        let (mut cells, mut spaced, mut has_stray_quote) = (Vec::new(), true, false);
        let row = row::read(text, start, dialect, |range, quoting| {
            let first = range.start - usize::from(quoting != row::Quoting::Bare && !cells.is_empty());
            spaced &= cells.is_empty() || text.get(first) == Some(&b' ');
            has_stray_quote |= quoting == row::Quoting::Bare
                && dialect.quote.is_some_and(|quote| text[range.clone()].contains(&quote));
            let cell = String::from_utf8_lossy(&text[range]);
            cells.push(match quoting {
                row::Quoting::Bare => cell.trim().to_owned(),
                _ => cell[1..cell.len() - 1].replace(&cell[..1].repeat(2), &cell[..1]),
            });
        });
        Self {
            start,
            end: row.end,
            cells,
            unclosed: row.unclosed.is_some(),
            spaced,
            follows_gap: false,
            has_stray_quote,
        }
    }

    pub fn is_filled(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_figure(&self, column: usize) -> bool {
        self.cells
            .get(column)
            .is_some_and(|cell| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn has_figures(&self) -> bool {
        (0..self.cells.len()).any(|column| self.is_figure(column))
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
    /// Whether the first row could as well be the header.
    pub is_doubtful: bool,
    /// The fields named, whether there are several columns, the rows that fit, and those that fit
    /// with no stray quote.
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
        let mut rows: Vec<Sample> = Vec::new();
        while at < text.len() && rows.len() < FIRST_ROWS {
            let follows_gap = rows.last().is_some_and(|last| count_lines(text, last.end..at) > 1);
            let row = Sample { follows_gap, ..Sample::read(text, at, dialect) };
            at = row.end + 1;
            rows.extend(Some(row).filter(|row| row.filled() > 0 || !hints.header && row.end > row.start));
        }
        let named = |row: &Sample| header::locate(fields, &row.cells).iter().flatten().count();
        let (first, is_doubtful) = match hints.header && hints.skip_lines.is_none() {
            true => choose_header(&rows, fields.len(), named),
            false => (0, false),
        };
        let top = rows.get(first)?;
        let width = top.cells.len();
        let fitting = || rows[first..].iter().filter(|row| row.cells.len() == width && !row.unclosed);
        let tidy = fitting().filter(|row| !row.has_stray_quote).count();
        let merit = (if hints.header { named(top) } else { 0 }, width > 1, fitting().count(), tidy);
        Some(Self { dialect, rows, first, is_doubtful, merit })
    }
}

/// The header's row, and whether that is in doubt. The listed fields' names outweigh shape.
fn choose_header(rows: &[Sample], listed: usize, named: impl Fn(&Sample) -> usize) -> (usize, bool) {
    let (shaped, is_doubtful) = match find_header(rows) {
        HeaderAt::Row(at) => (at, false),
        HeaderAt::Perhaps(at) => (at, true),
    };
    // One value that happens to be a field's name does not make its row a header.
    let could_be = |&at: &usize| {
        let heads_figures = !rows[at].has_figures() && rows.get(at + 1).is_some_and(Sample::has_figures);
        at == 0
            || at == shaped
            || rows[at].cells.len() >= listed
                && (named(&rows[at]) > 1 || heads_figures || rows[at].follows_gap)
    };
    let candidates = (0..rows.len()).rev().filter(could_be);
    let first = candidates.max_by_key(|&at| (named(&rows[at]), at == shaped)).unwrap_or(shaped);
    (first, is_doubtful && named(&rows[first]) == 0)
}
