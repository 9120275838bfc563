//! Cutting, joining and numbering batches.

use std::ops::Range;

use samovar_sdk::rows::{Bitmap, ColumnBuilder, Values};
use samovar_sdk::{Batch, Column, Field, Input, Kind, Value};

/// Stands for no row, among indices of rows.
pub const NONE: u32 = u32::MAX - 1;

pub fn concat(fields: &[Field], parts: &[Batch]) -> Batch {
    let rows = parts.iter().map(|part| part.rows).sum();
    Batch { rows, columns: (0..fields.len()).map(|at| concat_column(fields, parts, at)).collect() }
}

pub fn concat_column(fields: &[Field], parts: &[Batch], at: usize) -> Column {
    let columns: Vec<_> = parts.iter().map(|part| (&part.columns[at], part.rows)).collect();
    Column::concat(&fields[at], &columns)
}

/// How many rows make about `bytes`, going by these.
pub fn rows_within(bytes: usize, like: &[Batch]) -> usize {
    let (size, rows) =
        like.iter().fold((0, 0), |(size, rows), batch| (size + batch.size(), rows + batch.rows));
    (bytes / (size / rows.max(1)).max(1)).max(1)
}

pub fn indices(rows: Range<usize>) -> Vec<u32> {
    (rows.start as u32..rows.end as u32).collect()
}

pub fn slice(batch: &Batch, rows: Range<usize>) -> Batch {
    batch.take(&indices(rows))
}

/// The rows whose bit is set, then the others.
pub fn split(batch: &Batch, chosen: &Bitmap) -> (Batch, Batch) {
    (batch.take(&chosen.ones()), batch.take(&chosen.inverted().ones()))
}

/// Gathers from a batch whose last row stands for [`NONE`].
pub fn take_or_last(batch: &Batch, rows: &[u32]) -> Batch {
    let last = batch.rows as u32 - 1;
    batch.take(&rows.iter().map(|&row| row.min(last)).collect::<Vec<_>>())
}

pub fn column<'a>(field: &Field, values: impl IntoIterator<Item = Value<'a>>) -> Column {
    let mut column = ColumnBuilder::new(field);
    values.into_iter().for_each(|value| column.push_checked(&value));
    column.finish()
}

pub fn null_row(fields: &[Field]) -> Batch {
    Batch { rows: 1, columns: fields.iter().map(|field| column(field, [Value::Null])).collect() }
}

pub fn integers(values: impl IntoIterator<Item = i64>) -> Column {
    Values::Ints(values.into_iter().collect()).into()
}

/// The values of a column that is known to hold integers.
pub fn ints(column: &Column) -> &[i64] {
    if let Values::Ints(ints) = &column.values { ints } else { &[] }
}

/// At least the bytes of the batch's widest row.
pub fn widest_row(batch: &Batch) -> usize {
    let widest = |column: &Column| match &column.values {
        Values::Spans(spans) => 4 + spans.iter().map(<[u8]>::len).max().unwrap_or(0),
        _ => 8,
    };
    8 + batch.columns.iter().map(widest).sum::<usize>()
}

pub fn numbered_fields(fields: &[Field]) -> Vec<Field> {
    fields.iter().cloned().chain([Field::new("samovar:row", Kind::Integer)]).collect()
}

pub fn numbered(input: Input) -> Batch {
    let numbers = integers((0..input.batch.rows).map(|row| input.row_number(row).cast_signed()));
    let mut batch = input.batch;
    batch.columns.push(numbers);
    batch
}

pub fn row_numbers(numbered: &Batch) -> &[i64] {
    numbered.columns.last().map_or(&[], ints)
}

pub fn unnumbered(mut batch: Batch) -> Batch {
    batch.columns.pop();
    batch
}
