//! Sums: exact for integers and bignumbers, and in row order for floats.

use std::collections::BTreeMap;
use std::ops::Range;

use samovar_sdk::rows::{Bitmap, Values};
use samovar_sdk::{BigDecimal, Column, Field, Result, Value};

use super::fold::{Fold, Members};

/// Marks a group with no values, or with all of its sum in `wide`.
const NO_SUM: i64 = i64::MIN;

pub struct ExactSum {
    field: Field,
    /// A group's sum is this, scaled as its field is, plus whatever did not fit here.
    scaled: Vec<i64>,
    wide: BTreeMap<usize, BigDecimal>,
}

impl ExactSum {
    pub fn new(field: &Field) -> Self {
        Self { field: field.clone(), scaled: Vec::new(), wide: BTreeMap::new() }
    }

    fn decimal(&self, scaled: i128) -> BigDecimal {
        BigDecimal::new(scaled.into(), self.field.scale().unwrap_or(0).into())
    }

    #[cold]
    fn carry(&mut self, group: usize, sum: i128) {
        let sum = self.decimal(sum);
        *self.wide.entry(group).or_default() += sum;
        self.scaled[group] = NO_SUM;
    }
}

impl Fold for ExactSum {
    fn grow(&mut self, groups: usize) {
        self.scaled.resize(groups, NO_SUM);
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        if let Values::Ints(ints) = &values.values {
            for (row, group) in members.iter() {
                let sum = Some(self.scaled[group]).filter(|&sum| sum != NO_SUM).unwrap_or(0);
                match sum.checked_add(ints[row]) {
                    Some(sum) if sum != NO_SUM => self.scaled[group] = sum,
                    _ => self.carry(group, i128::from(sum) + i128::from(ints[row])),
                }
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
        let scaled = Some(self.scaled[group]).filter(|&sum| sum != NO_SUM);
        let scaled = scaled.map(|sum| self.decimal(sum.into()));
        scaled.into_iter().chain(self.wide.get(&group).cloned()).reduce(|a, b| a + b).into()
    }

    fn quick_column(&self, groups: Range<usize>) -> Option<Column> {
        let sums = &self.scaled[groups];
        self.field.scale().filter(|_| self.wide.is_empty())?;
        let values = Values::Ints(sums.iter().map(|&sum| if sum == NO_SUM { 0 } else { sum }).collect());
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
