//! Learns from the start of a file how it is laid out: its separator, title and header.

use samovar_sdk::rows::text::{Habits, header};
use samovar_sdk::{Error, Field, Result};
use serde::{Deserialize, Serialize};

use super::reading::Reading;
use super::scan::Scan;
use super::split::{Origin, Splitter};
use super::{Dialect, count_lines, follows_return, is_line_end};
use crate::source::Source;

/// How much of a file is looked at. It is fixed, so that no result depends on the batch size.
const HEAD_BYTES: usize = 1 << 20;
const MOST_COLUMNS: usize = 65_536;
/// In order of preference: a comma in every row may be chance, but a tab hardly is.
const SEPARATORS: &[u8] = b"\t;|,";

/// What a config says of a file's layout.
pub struct Hints {
    pub separator: Option<u8>,
    pub quote: Option<u8>,
    pub header: bool,
    pub skip_lines: Option<usize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Layout {
    pub dialect: Dialect,
    /// The cells in a row.
    pub width: usize,
    /// The header has a space after every separator, so those spaces are no part of the values.
    pub spaced: bool,
}

/// A file whose start has been read.
pub struct Head {
    source: Source,
    /// The text after the header, as far as it was read.
    body: Vec<u8>,
    /// The number of the body's first line.
    line: u64,
    layout: Layout,
    /// The header's names, or without a header the fields' and then made-up ones.
    pub names: Vec<String>,
    /// The lines above the header, if some were taken for a title.
    pub title_lines: Option<u64>,
}

impl Head {
    /// `fields` are those that the header should name. None if the file has no rows.
    pub fn read(mut source: Source, hints: &Hints, fields: &[Field]) -> Result<Option<Self>> {
        let mut text = Vec::new();
        let more = source.fill(&mut text, HEAD_BYTES)?;
        let start = (0..hints.skip_lines.unwrap_or(0).min(text.len())).fold(0, |at, _| {
            next_line(
                &text,
                text[at..].iter().position(|&byte| is_line_end(byte)).map_or(text.len(), |end| at + end),
            )
        });
        let given = hints.separator.as_slice();
        let separators = if given.is_empty() { SEPARATORS } else { given };
        let readings = separators.iter().rev().filter_map(|&separator| {
            Reading::new(&text, start, Dialect { separator, quote: hints.quote }, hints, fields)
        });
        let fault = |predicate: &str| Err(Error::fatal(format!("{} {predicate}", source.path)));
        let too_far = format!("has no whole row in its first {} MiB", HEAD_BYTES >> 20);
        let Some(Reading { dialect, rows, first, is_doubtful, .. }) =
            readings.max_by_key(|reading| reading.merit)
        else {
            return if more { fault(&too_far) } else { Ok(None) };
        };
        let top = &rows[first];
        if more && top.end + 1 >= text.len() {
            return fault(&too_far);
        }
        if is_doubtful {
            let above = count_lines(&text, 0..top.start);
            return fault(&format!(
                "starts with a title, or with a header that names too few columns; set `skip_lines: {above}` \
                 if the header is on line {}, or `skip_lines: 0` if it is the first",
                above + 1
            ));
        }
        if top.cells.len() > MOST_COLUMNS {
            return fault(&format!("has over {MOST_COLUMNS} columns"));
        }
        // With one column, no separator showed itself, and the usual one is meant.
        let is_unsplit = given.is_empty()
            && rows[first..]
                .iter()
                .all(|row| SEPARATORS.iter().all(|byte| !text[row.start..row.end].contains(byte)));
        let dialect = if is_unsplit { Dialect { separator: b',', ..dialect } } else { dialect };
        let spaced = hints.header && top.cells.len() > 1 && top.spaced;
        let layout = Layout { dialect, width: top.cells.len(), spaced };
        let (names, body_start) = if hints.header {
            if let Some(predicate) = top.fault_as_header(&text) {
                return fault(predicate);
            }
            // A separator at the end of every line makes no column.
            let is_used = |column: &usize| rows[first..].iter().any(|row| row.is_filled(*column));
            let named = (0..layout.width).rfind(is_used).map_or(0, |last| last + 1);
            (header::names(&top.cells[..named]), next_line(&text, top.end))
        } else {
            let name = |column| fields.get(column).map_or("", |field: &Field| &field.name);
            (header::names((0..layout.width).map(name)), start)
        };
        Ok(Some(Self {
            line: 1 + count_lines(&text, 0..body_start),
            title_lines: (first > 0).then(|| count_lines(&text, 0..top.start)),
            body: text.split_off(body_start),
            source,
            layout,
            names,
        }))
    }

    pub fn path(&self) -> &str {
        &self.source.path
    }

    /// The habits of each field, given its column.
    fn habits(&self, fields: &[Field], columns: &[usize]) -> Vec<Habits> {
        let (mut scan, mut text, mut len) = (Scan::default(), self.body.clone(), self.body.len());
        if len > HEAD_BYTES / 2 {
            // The last line may be cut short.
            len = text.iter().rposition(|&byte| is_line_end(byte)).unwrap_or(0);
        }
        scan.scan(&mut text, len, self.layout.dialect);
        let learn = |(field, &column): (&Field, &usize)| {
            let records = scan.records.iter().filter(|record| record.cells.len() == self.layout.width);
            let cells = records.filter_map(|record| scan.cells_of(record)[column].range());
            let habits = Habits::learn(field.kind, cells.map(|cell| &text[cell]));
            // Semicolons are how spreadsheets make room for decimal commas.
            Habits { doubts_points: self.layout.dialect.separator == b';', ..habits }
        };
        let mut habits: Vec<Habits> = fields.iter().zip(columns).map(learn).collect();
        Habits::share(&mut habits);
        habits
    }

    /// Goes on to read the rows, as these fields. What this file's values leave open is read as in
    /// the `earlier` file, if that has the same separator.
    pub fn into_splitter(self, fields: &[Field], earlier: Option<&Splitter>) -> Result<Splitter> {
        let file = self.source.path.clone();
        let columns =
            header::arrange(fields, &self.names).map_err(|fault| Error::fatal(format!("{file}: {fault}")))?;
        let mut habits = self.habits(fields, &columns);
        let Self { source, body, line, layout, .. } = self;
        let earlier = earlier
            .map(Splitter::origin)
            .filter(|earlier| earlier.layout.dialect.separator == layout.dialect.separator);
        for (habits, earlier) in habits.iter_mut().zip(earlier.iter().flat_map(|earlier| &earlier.habits)) {
            habits.inherit(earlier);
        }
        Ok(Splitter::new(source.unread(body), Origin { file, line, layout, columns, habits }))
    }
}

/// The start of the line after the line end at `end`.
fn next_line(text: &[u8], end: usize) -> usize {
    text.len().min(end + 1 + usize::from(follows_return(text, end + 1)))
}
