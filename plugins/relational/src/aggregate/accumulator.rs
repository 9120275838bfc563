//! Feeds one aggregate the rows that count for it, sorted first if it needs them so.

use std::ops::Range;

use samovar_expression::{Aggregate, AggregateFunction};
use samovar_sdk::rows::{Bitmap, Values};
use samovar_sdk::{Batch, Column, Field, Kind, Result};

use super::Formulas;
use super::fold::{self, Fold, Members};
use crate::batches::{indices, integers, ints, numbered_fields};
use crate::key::{Key, Keys, Runs};
use crate::spill::{Budget, Sorter};

pub enum Accumulator {
    Direct(Box<dyn Fold>),
    /// For an aggregate whose state would grow with its group: the values wait in a sorter, which
    /// can spill, and are folded a few groups at a time.
    Sorted(Box<Sorted>),
}

/// Whether an aggregate must see its group's values in another order than they come in.
pub fn reorders(call: &Aggregate) -> bool {
    call.distinct || !call.order_by.is_empty() || matches!(call.function, AggregateFunction::Percentile(..))
}

pub fn keeps_values(call: &Aggregate) -> bool {
    reorders(call) || matches!(call.function, AggregateFunction::Join(_))
}

pub fn argument<'a>(call: &Aggregate, batch: &'a Batch) -> &'a Column {
    static NO_ARGUMENT: Column = Column::SKIPPED;
    call.argument.map_or(&NO_ARGUMENT, |argument| &batch.columns[argument])
}

/// The rows that count for an aggregate. None: all.
pub fn counted(call: &Aggregate, batch: &Batch) -> Option<Bitmap> {
    let valid = argument(call, batch).validity.as_ref().filter(|_| !call.keeps_nulls);
    let passing = call.filter.and_then(|filter| match &batch.columns[filter].values {
        Values::Bits(bits) => Some(bits),
        _ => None,
    });
    valid.into_iter().chain(passing).cloned().reduce(|a, b| a.zip(&b, |a, b| a & b))
}

impl Accumulator {
    pub fn new(call: &Aggregate, formulas: &Formulas, budget: Budget) -> Self {
        match keeps_values(call) {
            true => Self::Sorted(Box::new(Sorted::new(call, &formulas.prepared, budget))),
            false => Self::Direct(fold::new(call, &[])),
        }
    }

    pub fn grow(&mut self, groups: usize) {
        match self {
            Self::Direct(fold) => fold.grow(groups),
            Self::Sorted(sorted) => sorted.counts.resize(groups, 0),
        }
    }

    /// Adds a prepared batch, given all its rows and their groups.
    pub fn add(&mut self, call: &Aggregate, batch: &Batch, all: Members) -> Result<()> {
        let some = counted(call, batch).map(|counted| {
            let rows = counted.ones();
            let groups: Vec<_> = rows.iter().map(|&row| all.groups[row as usize]).collect();
            (rows, groups)
        });
        let members = some.as_ref().map_or(all, |(rows, groups)| Members { rows, groups });
        match self {
            Self::Direct(fold) => fold.add(argument(call, batch), members),
            Self::Sorted(sorted) => sorted.add(batch, members),
        }
    }

    /// Once all rows are added, the results for groups that follow those last asked for.
    pub fn results(&mut self, call: &Aggregate, groups: Range<usize>) -> Result<Column> {
        match self {
            Self::Direct(fold) => Ok(fold.column(&call.field, groups)),
            Self::Sorted(sorted) => sorted.results(call, groups),
        }
    }

    /// The bytes that it holds for its groups, apart from any sorter's.
    pub fn size(&self) -> usize {
        match self {
            Self::Direct(fold) => fold.size(),
            Self::Sorted(sorted) => size_of_val(&sorted.counts[..]),
        }
    }

    /// About the bytes of all its results.
    pub fn results_size(&self, call: &Aggregate) -> u64 {
        match self {
            Self::Sorted(sorted) if matches!(call.field.kind, Kind::String | Kind::Binary) => {
                sorted.value_bytes
            }
            _ => self.size() as u64,
        }
    }
}

pub struct Sorted {
    /// Of the group, the argument, what to order by, and the row's number.
    sorter: Sorter,
    /// The prepared columns that follow the group.
    columns: Vec<usize>,
    distinct: Option<Runs>,
    counts: Vec<u64>,
    value_bytes: u64,
    /// The sorter's latest batch, and how many of its rows are folded.
    current: Option<(Batch, usize)>,
}

impl Sorted {
    fn new(call: &Aggregate, prepared: &[Field], budget: Budget) -> Self {
        let mut columns: Vec<_> =
            call.argument.into_iter().chain(call.order_by.iter().map(|by| by.input)).collect();
        let mut fields = vec![Field::new("group", Kind::Integer)];
        fields.extend(columns.iter().map(|&column| prepared[column].clone()));
        columns.push(prepared.len() - 1);

        let key = |column: usize| Key::new(column, &fields[column]);
        let mut keys = Keys(vec![key(0)]);
        keys.0.extend((reorders(call) && call.order_by.is_empty()).then(|| key(1)));
        let ordering = call.order_by.iter().zip(2..);
        keys.0.extend(ordering.map(|(by, at)| Key {
            descending: by.descending,
            nulls_first: by.nulls_first,
            ..key(at)
        }));
        let sorter = Sorter::new(&numbered_fields(&fields), &keys, budget);
        let distinct = call.distinct.then(|| Runs::new(keys));
        Self { sorter, columns, distinct, counts: Vec::new(), value_bytes: 0, current: None }
    }

    fn add(&mut self, batch: &Batch, members: Members) -> Result<()> {
        members.groups.iter().for_each(|&group| self.counts[group as usize] += 1);
        let mut columns = vec![integers(members.groups.iter().map(|&group| group.into()))];
        columns.extend(self.columns.iter().map(|&column| batch.columns[column].take(members.rows)));
        self.value_bytes += columns[1].size() as u64;
        self.sorter.push(Batch { rows: members.rows.len(), columns })
    }

    fn next(&mut self) -> Result<Option<(Batch, usize)>> {
        if self.current.is_some() {
            return Ok(self.current.take());
        }
        Ok(self.sorter.next()?.map(|batch| match &mut self.distinct {
            Some(runs) => (batch.take(&runs.starts(&batch).ones()), 0),
            None => (batch, 0),
        }))
    }

    fn results(&mut self, call: &Aggregate, wanted: Range<usize>) -> Result<Column> {
        let mut fold = fold::new(call, &self.counts[wanted.clone()]);
        fold.grow(wanted.len());
        while let Some((batch, folded)) = self.next()? {
            let groups = ints(&batch.columns[0]);
            let end = groups.partition_point(|&group| (group as usize) < wanted.end);
            let groups: Vec<_> =
                groups[folded..end].iter().map(|&group| group as u32 - wanted.start as u32).collect();
            fold.add(&batch.columns[1], Members { rows: &indices(folded..end), groups: &groups })?;
            if end < batch.rows {
                self.current = Some((batch, end));
                break;
            }
        }
        Ok(fold.column(&call.field, 0..wanted.len()))
    }
}
