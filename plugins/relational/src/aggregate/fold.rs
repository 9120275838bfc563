//! One aggregate's state for many groups, which takes each group's values in order.

use std::ops::Range;

use samovar_expression::{Aggregate, AggregateFunction, MAX_STRING};
use samovar_sdk::rows::Values;
use samovar_sdk::{Column, Error, Field, Kind, Result, Value};

use super::pick::Pick;
use super::statistics::{Percentile, Variance};
use super::sum::{ExactSum, FloatSum};
use crate::batches::{column, integers};

/// Some rows of a column, and the group that each belongs to.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub rows: &'a [u32],
    pub groups: &'a [u32],
}

impl Members<'_> {
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (usize, usize)> {
        self.rows.iter().zip(self.groups).map(|(&row, &group)| (row as usize, group as usize))
    }
}

pub trait Fold {
    /// Makes room for this many groups in all.
    fn grow(&mut self, groups: usize);

    /// No member is null, unless the aggregate keeps nulls.
    fn add(&mut self, values: &Column, members: Members) -> Result<()>;

    fn value(&self, group: usize) -> Value<'_>;

    /// The same as each group's [`value`](Self::value), where there is a quicker way to it.
    fn quick_column(&self, _groups: Range<usize>) -> Option<Column> {
        None
    }

    /// About the bytes that it holds.
    fn size(&self) -> usize;
}

impl dyn Fold {
    pub fn column(&self, field: &Field, groups: Range<usize>) -> Column {
        self.quick_column(groups.clone())
            .unwrap_or_else(|| column(field, groups.map(|group| self.value(group))))
    }
}

/// `counts` gives the values that each group will have, which only a percentile needs.
pub fn new(call: &Aggregate, counts: &[u64]) -> Box<dyn Fold> {
    use AggregateFunction as Function;
    match &call.function {
        Function::Count => Box::new(Count(Vec::new())),
        Function::Sum if call.field.kind == Kind::Number => Box::new(FloatSum::default()),
        Function::Sum => Box::new(ExactSum::new(&call.field)),
        Function::Pick(choice) => Box::new(Pick::new(*choice, &call.field)),
        Function::Variance { of_population } => Box::new(Variance::new(*of_population)),
        Function::Percentile(method, fraction) => {
            Box::new(Percentile::new(*method, *fraction, &call.field, counts))
        }
        Function::Join(separator) => Box::new(Join { separator: separator.clone(), texts: Vec::new() }),
        Function::Position(_) => unreachable!("a window works out positions by itself"),
    }
}

struct Count(Vec<i64>);

impl Fold for Count {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn add(&mut self, _: &Column, members: Members) -> Result<()> {
        members.groups.iter().for_each(|&group| self.0[group as usize] += 1);
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        self.0[group].into()
    }

    fn quick_column(&self, groups: Range<usize>) -> Option<Column> {
        Some(integers(self.0[groups].iter().copied()))
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

struct Join {
    separator: String,
    texts: Vec<Option<String>>,
}

impl Fold for Join {
    fn grow(&mut self, groups: usize) {
        self.texts.resize(groups, None);
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        let Values::Spans(spans) = &values.values else { unreachable!("`string_agg` is given text") };
        for (row, group) in members.iter() {
            self.texts[group].iter_mut().for_each(|text| text.push_str(&self.separator));
            let text = self.texts[group].get_or_insert_default();
            text.push_str(&String::from_utf8_lossy(spans.get(row)));
            if text.len() > MAX_STRING {
                let most = MAX_STRING >> 20;
                return Err(Error::fatal(format!(
                    "`string_agg` would make over {most} MiB of one group's text"
                )));
            }
        }
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        self.texts[group].as_deref().into()
    }

    fn size(&self) -> usize {
        self.texts.iter().flatten().map(String::len).sum()
    }
}
