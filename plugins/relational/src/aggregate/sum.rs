//! Sums: exact for integers and bignumbers, and in row order for floats.

use std::collections::BTreeMap;
use std::ops::Range;

use samovar_sdk::rows::{Bitmap, Values};
use samovar_sdk::{BigDecimal, Column, Field, Result, Value};

use super::fold::{Fold, Members};

/// Marks a group with no values. No sum of fewer than 2^64 integers reaches it.
const NO_SUM: i128 = i128::MIN;

pub struct ExactSum {
    field: Field,
    /// Of the values that rode as scaled integers.
    scaled: Vec<i128>,
    /// Of those that rode as text.
    wide: BTreeMap<usize, BigDecimal>,
}

impl ExactSum {
    pub fn new(field: &Field) -> Self {
        Self { field: field.clone(), scaled: Vec::new(), wide: BTreeMap::new() }
    }
}

impl Fold for ExactSum {
    fn grow(&mut self, groups: usize) {
        self.scaled.resize(groups, NO_SUM);
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        if let Values::Ints(ints) = &values.values {
            for (row, group) in members.iter() {
                let sum = &mut self.scaled[group];
                *sum = i128::from(ints[row]) + if *sum == NO_SUM { 0 } else { *sum };
            }
            return Ok(());
        }
        for (row, group) in members.iter() {
            if let Value::BigNumber(value) = values.value(&self.field, row) {
                *self.wide.entry(group).or_default() += value;
            }
        }
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        let scale = self.field.scale().unwrap_or(0).into();
        let scaled = Some(self.scaled[group]).filter(|&sum| sum != NO_SUM);
        let scaled = scaled.map(|sum| BigDecimal::new(sum.into(), scale));
        scaled.into_iter().chain(self.wide.get(&group).cloned()).reduce(|a, b| a + b).into()
    }

    fn quick_column(&self, groups: Range<usize>) -> Option<Column> {
        let sums = &self.scaled[groups];
        let narrow = |&sum: &i128| if sum == NO_SUM { Some(0) } else { i64::try_from(sum).ok() };
        self.field.scale().filter(|_| self.wide.is_empty())?;
        let values = Values::Ints(sums.iter().map(narrow).collect::<Option<_>>()?);
        let validity = sums.contains(&NO_SUM).then(|| Bitmap::from_fn(sums.len(), |at| sums[at] != NO_SUM));
        Some(Column { values, validity })
    }

    fn size(&self) -> usize {
        size_of_val(&self.scaled[..]) + 96 * self.wide.len()
    }
}

#[derive(Default)]
pub struct FloatSum(Vec<Option<f64>>);

impl Fold for FloatSum {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, None);
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        let Values::Floats(floats) = &values.values else { unreachable!("a sum of floats is given floats") };
        members
            .iter()
            .for_each(|(row, group)| self.0[group] = Some(self.0[group].unwrap_or(0.0) + floats[row]));
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        self.0[group].into()
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
