//! From a split to its rows and its rejects.

use samovar_sdk::rows::text::{TableParser, excerpt};
use samovar_sdk::{Batch, Culprit, Error, Field, Reject, Result};

use super::count_lines;
use super::scan::{Cell, Record, Scan};
use super::split::{Origin, Split};

pub struct Decoder {
    fields: Vec<Field>,
    parser: TableParser,
    keep_empty_rows: bool,
    /// Words that stand for null.
    nulls: Vec<String>,
    scan: Scan,
}

impl Decoder {
    pub fn new(fields: Vec<Field>, parser: TableParser, keep_empty_rows: bool, nulls: Vec<String>) -> Self {
        Self { fields, parser, keep_empty_rows, nulls, scan: Scan::default() }
    }

    /// The good rows, and the others in order.
    pub fn decode(&mut self, Split { origin, mut text, len }: Split) -> (Batch, Vec<Reject>) {
        self.parser.follow(&origin.habits);
        self.scan.scan(&mut text, len, origin.layout.dialect);
        if origin.layout.spaced {
            self.scan.trim_spaces(&text[..len], origin.layout.dialect.separator);
        }
        if !self.nulls.is_empty() {
            self.scan.nullify(&text, &self.nulls);
        }
        let mended;
        let (valid, is_damaged) = match simdutf8::basic::from_utf8(&text) {
            Ok(valid) => (valid, false),
            Err(_) => {
                mended = mend(&text);
                (&*mended, true)
            }
        };

        let Scan { records, cells, .. } = &self.scan;
        let mut faults: Vec<(&Record, Error)> = Vec::new();
        let mut first_cells = Vec::with_capacity(records.len());
        let (width, has_spare_cells) = (origin.layout.width, origin.layout.width > origin.columns.len());
        for record in records {
            // A row no longer than its separators has no values.
            let is_ordinary =
                record.cells.len() == width && record.raw.len() >= width && record.unclosed.is_none();
            if is_ordinary && !is_damaged && !has_spare_cells {
                first_cells.push(record.cells.start);
                continue;
            }
            match self.examine(record, &text, &origin) {
                Ok(true) => first_cells.push(record.cells.start),
                Ok(false) => {}
                Err(error) => faults.push((record, error)),
            }
        }

        let first_cells = &first_cells[..];
        let (batch, bad_rows) = self.parser.parse(valid, first_cells.len(), |field| {
            let cells = cells.get(origin.columns[field]..).unwrap_or_default();
            move |row| cells[first_cells[row]].range()
        });
        faults.extend(bad_rows.into_iter().map(|bad| {
            let record = records.partition_point(|record| record.cells.start < first_cells[bad.row]);
            (&records[record], Error::bad_value(bad.field, bad.fault))
        }));
        faults.sort_unstable_by_key(|(record, _)| record.raw.start);

        let (mut line, mut counted) = (origin.line, 0);
        let rejects = faults.into_iter().map(|(Record { raw, .. }, error)| {
            line += count_lines(&text, counted..raw.start);
            counted = raw.start;
            let raw = String::from_utf8_lossy(&text[raw.clone()]).into_owned();
            Reject { culprit: Culprit::Source { file: origin.file.clone(), line, raw }, error }
        });
        (batch, rejects.collect())
    }

    /// Whether an unusual record is a row, or is blank.
    #[inline(never)]
    fn examine(&self, record: &Record, text: &[u8], origin: &Origin) -> Result<bool> {
        let (cells, width) = (self.scan.cells_of(record), origin.layout.width);
        let bytes = |cell: &Cell| &text[cell.range().unwrap_or_default()];
        let fault = |column: usize, code: &str, predicate: &str| {
            let field = origin.columns.iter().position(|&known| known == column);
            let value = excerpt(&String::from_utf8_lossy(bytes(&cells[column])));
            let name = field.map_or("", |field| &self.fields[field].name);
            Err(Error::row(name, format!("{value} {predicate}")).with_code(code))
        };
        if let Some(column) = record.unclosed {
            let predicate = "opens a quote that is not closed at the value's end; double each quote inside a \
                             quoted value, or set `quote: \"\"` if the file uses none";
            return fault(column, "unclosed-quote", predicate);
        }
        let is_kept = cells.len() == width && (width == 1 || self.keep_empty_rows);
        let is_filler = |byte: &u8| *byte == origin.layout.dialect.separator || byte.is_ascii_whitespace();
        if !is_kept && text[record.raw.clone()].iter().all(is_filler) {
            return Ok(false);
        }
        if cells.len() != width {
            let (code, remedy) = match cells.len() < width {
                true => ("short-row", "add the missing values, even if empty"),
                false => ("long-row", "put quotes around values that hold the separator"),
            };
            let (count, separator) = (cells.len(), char::from(origin.layout.dialect.separator));
            let plural = if count == 1 { "" } else { "s" };
            let message = format!(
                "the row has {count} value{plural}, not {width}, when split at {separator:?}; {remedy}, \
                 or set `separator` or `skip_lines`"
            );
            return Err(Error::row("", message).with_code(code));
        }
        if let Some(column) = cells.iter().position(|cell| str::from_utf8(bytes(cell)).is_err()) {
            let predicate = "is not valid text; set `encoding` to the file's, such as Windows-1252 or GBK";
            return fault(column, "bad-encoding", predicate);
        }
        match (origin.columns.len()..width).find(|&column| !bytes(&cells[column]).trim_ascii().is_empty()) {
            Some(column) => {
                fault(column, "long-row", "is in a column that has no name; name it in the header")
            }
            None => Ok(true),
        }
    }
}

/// The text with a `?` for each byte that is not UTF-8, so that every cell stays in its place.
fn mend(text: &[u8]) -> String {
    let mut mended = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        mended.push_str(chunk.valid());
        mended.extend(chunk.invalid().iter().map(|_| '?'));
    }
    mended
}
