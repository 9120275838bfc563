use std::ops::Range;

use super::{Habits, Parser};
use crate::{BadValue, Batch, Bitmap, Field};

/// A row that was left out of its batch, and the first of its values that was bad.
#[derive(Debug)]
pub struct BadRow<'a> {
    pub row: usize,
    pub field: &'a str,
    pub fault: BadValue,
}

/// Turns a reader's cells of text into a batch.
#[derive(Debug)]
pub struct TableParser {
    /// Each field's parser, and whether anything needs its column.
    columns: Vec<(Parser, bool)>,
}

impl TableParser {
    /// Values of a field that is not `used` are checked, and its column is skipped.
    pub fn new(fields: &[Field], used: impl Fn(usize) -> bool) -> Result<Self, BadValue> {
        let column = |(index, field)| Ok((Parser::new(field)?, used(index)));
        Ok(Self { columns: fields.iter().enumerate().map(column).collect::<Result<_, _>>()? })
    }

    /// Reads each field by its habits from now on.
    pub fn follow(&mut self, habits: &[Habits]) {
        self.columns.iter_mut().zip(habits).for_each(|((parser, _), habits)| parser.follow(*habits));
    }

    /// The good rows, and the others in order. `cells(field)` gives that field's cells, as
    /// [`Parser::parse_column`] takes them.
    pub fn parse<C: Fn(usize) -> Option<Range<usize>>>(
        &self,
        text: &str,
        rows: usize,
        cells: impl Fn(usize) -> C,
    ) -> (Batch, Vec<BadRow<'_>>) {
        let mut batch = Batch { rows, columns: Vec::with_capacity(self.columns.len()) };
        let (mut good, mut bad_rows) = (Bitmap::filled(rows, true), Vec::new());
        for (index, (parser, used)) in self.columns.iter().enumerate() {
            let parsed = parser.parse_column(text, rows, cells(index), *used);
            batch.columns.push(parsed.column);
            for (row, fault) in parsed.failures {
                if good.get(row) {
                    good.set(row, false);
                    bad_rows.push(BadRow { row, field: &parser.field().name, fault });
                }
            }
        }
        bad_rows.sort_unstable_by_key(|bad| bad.row);
        (if bad_rows.is_empty() { batch } else { batch.take(&good.ones()) }, bad_rows)
    }
}
