//! Builds an output's rows from the columns that a step produced and those that it carries.

use std::ops::Range;
use std::sync::Arc;

use samovar_rows::{Batch, Column, Spans, Values};
use samovar_sandbox::{Culprit, Reject};

use crate::parcel::Parcel;
use crate::plan::{Origin, OutputPort};

/// `continues` gives each row's row in `input`. None: the same row.
pub fn assemble(
    output: &OutputPort,
    produced: Batch,
    input: Option<&Parcel>,
    continues: Option<&[u32]>,
) -> Parcel {
    let rows = produced.rows;
    let mut produced = produced.columns.into_iter();
    let columns =
        output.origins.iter().zip(&output.used).map(|(origin, used)| match (origin, input, continues) {
            (Origin::Produced, ..) => Arc::new(produced.next().filter(|_| *used).unwrap_or(Column::SKIPPED)),
            (Origin::Carried(from), Some(input), None) if *used => input.columns[*from].clone(),
            (Origin::Carried(from), Some(input), Some(rows)) if *used => {
                Arc::new(input.columns[*from].take(rows))
            }
            (Origin::Carried(_), ..) => Arc::new(Column::SKIPPED),
        });
    Parcel { rows, columns: columns.collect() }
}

/// Whether these are some of a batch's rows, in order and once each.
pub fn is_subset(rows: &[u32]) -> bool {
    rows.iter().zip(rows.iter().skip(1)).fold(true, |rising, (a, b)| rising & (a < b))
}

/// Cuts rows that repeat into runs of about `bytes`: a few indices can stand for many wide rows.
pub fn runs(input: &Parcel, rows: &[u32], bytes: usize) -> Vec<Range<usize>> {
    let width = |column: &Column, row: u32| match &column.values {
        Values::Spans(spans) => 4 + spans.range(row as usize).len(),
        _ => 8,
    };
    let (mut runs, mut start, mut size) = (Vec::new(), 0, 0);
    for (index, &row) in rows.iter().enumerate() {
        size += input.columns.iter().map(|column| width(column, row)).sum::<usize>();
        if size >= bytes || index + 1 == rows.len() {
            runs.push(start..index + 1);
            (start, size) = (index + 1, 0);
        }
    }
    runs
}

/// The error hop's produced columns, and the input rows that they continue if there are any.
pub fn rejected(rejects: &[Reject]) -> (Batch, Option<Vec<u32>>) {
    fn text<'a>(values: impl Iterator<Item = &'a String> + Clone) -> Column {
        let validity = values.clone().map(|text| !text.is_empty()).collect();
        Column { values: Values::Spans(values.collect::<Spans>()), validity: Some(validity) }
    }
    let (mut rows, mut sources) = (Vec::new(), Vec::new());
    for reject in rejects {
        match &reject.culprit {
            Culprit::Row(row) => rows.push(*row),
            Culprit::Source(source) => sources.push(source),
        }
    }
    let mut columns = Vec::new();
    if !sources.is_empty() {
        let lines = Column {
            values: Values::Ints(sources.iter().map(|source| source.line.cast_signed()).collect()),
            validity: Some(sources.iter().map(|source| source.line > 0).collect()),
        };
        columns.extend([
            text(sources.iter().map(|source| &source.file)),
            lines,
            text(sources.iter().map(|source| &source.raw)),
        ]);
    }
    let errors = rejects.iter().map(|reject| &reject.error);
    columns.push(text(errors.clone().map(|error| &error.at)));
    columns.push(text(errors.clone().map(|error| &error.code)));
    columns.push(text(errors.map(|error| &error.message)));
    (Batch { rows: rejects.len(), columns }, sources.is_empty().then_some(rows))
}
