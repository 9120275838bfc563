//! A result for every row of a group, from the rows around it.

use samovar_expression::{Aggregate, AggregateFunction, Position};
use samovar_sdk::rows::{Bitmap, ColumnBuilder};
use samovar_sdk::{Batch, Column, Result, Value};

use super::Formulas;
use super::accumulator::{Accumulator, argument, counted, reorders};
use super::fold::{self, Members};
use crate::batches::{column, indices, integers};
use crate::key::{Keys, Runs, run_numbers};
use crate::spill::Budget;

/// The rows of its group that an aggregate takes for one row.
#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    Group,
    /// From the first row to this one.
    Running,
    /// This many, ending with this one.
    Last(usize),
}

/// Whether a call can have no frame but [`Frame::Group`].
pub fn needs_whole_group(call: &Aggregate) -> bool {
    reorders(call) || matches!(call.function, AggregateFunction::Position(_))
}

/// Each call's column, for a prepared batch of whole groups that begin at `starts`. `order` decides
/// which rows tie in rank.
pub fn compute_windows(
    formulas: &Formulas,
    frames: &[Frame],
    order: &Keys,
    batch: &Batch,
    starts: &Bitmap,
    budget: Budget,
) -> Result<Vec<Column>> {
    let groups = run_numbers(starts.iter(), 0);
    let compute = |(call, frame): (&Aggregate, &Frame)| match (&call.function, *frame) {
        (AggregateFunction::Position(Position::Offset(offset)), _) => {
            Ok(shifted(call, batch, &groups, *offset))
        }
        (AggregateFunction::Position(position), _) => Ok(ranked(*position, order, batch, starts)),
        (_, Frame::Group) => {
            let (mut accumulator, count) = (Accumulator::new(call, formulas, budget), starts.count_ones());
            accumulator.grow(count);
            accumulator.add(call, batch, Members { rows: &indices(0..batch.rows), groups: &groups })?;
            Ok(accumulator.results(call, 0..count)?.take(&groups))
        }
        (_, frame) => moving(call, frame, batch, starts),
    };
    formulas.calls.iter().zip(frames).map(compute).collect()
}

fn shifted(call: &Aggregate, batch: &Batch, groups: &[u32], offset: i64) -> Column {
    let null = column(&call.field, [Value::Null]);
    let values = Column::concat(&call.field, &[(argument(call, batch), batch.rows), (&null, 1)]);
    let source = |row: usize| {
        let other = usize::try_from(offset.saturating_add(row as i64)).ok();
        other.filter(|&other| groups.get(other) == Some(&groups[row])).unwrap_or(batch.rows) as u32
    };
    values.take(&(0..batch.rows).map(source).collect::<Vec<_>>())
}

fn ranked(position: Position, order: &Keys, batch: &Batch, starts: &Bitmap) -> Column {
    let changes = (position != Position::RowNumber).then(|| Runs::new(order.clone()).starts(batch));
    let (mut number, mut rank) = (0, 0);
    integers(starts.iter().enumerate().map(|(row, is_start)| {
        (number, rank) = if is_start { (1, 0) } else { (number + 1, rank) };
        if is_start || changes.as_ref().is_none_or(|changes| changes.get(row)) {
            rank = if position == Position::DenseRank { rank + 1 } else { number };
        }
        rank
    }))
}

fn moving(call: &Aggregate, frame: Frame, batch: &Batch, starts: &Bitmap) -> Result<Column> {
    let (counted, mut results) = (counted(call, batch), ColumnBuilder::new(&call.field));
    let (mut fold, mut start) = (fold::new(call, &[]), 0);
    for (row, is_start) in starts.iter().enumerate() {
        start = if is_start { row } else { start };
        // Taking a value back out of a fold would lose digits, so a frame that drops one starts afresh.
        let from = match frame {
            Frame::Last(rows) if row - start >= rows => row + 1 - rows,
            _ => row,
        };
        if is_start || from < row || frame == Frame::Last(1) {
            fold = fold::new(call, &[]);
            fold.grow(1);
        }
        for member in (from..=row).filter(|&row| counted.as_ref().is_none_or(|counted| counted.get(row))) {
            fold.add(argument(call, batch), Members { rows: &[member as u32], groups: &[0] })?;
        }
        results.push_checked(&fold.value(0));
    }
    Ok(results.finish())
}
