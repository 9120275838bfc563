//! Variance and percentiles.

use samovar_expression::PercentileMethod;
use samovar_sdk::rows::Values;
use samovar_sdk::{Column, Field, Result, Value};

use super::fold::{Fold, Members};

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

/// By Welford's method, which keeps its digits when the values are large and close together.
pub struct Variance {
    of_population: bool,
    moments: Vec<Moments>,
}

impl Variance {
    pub fn new(of_population: bool) -> Self {
        Self { of_population, moments: Vec::new() }
    }
}

impl Fold for Variance {
    fn grow(&mut self, groups: usize) {
        self.moments.resize(groups, Moments::default());
    }

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        let Values::Floats(floats) = &values.values else { unreachable!("a variance is given floats") };
        for (row, group) in members.iter() {
            let Moments { count, mean, squares } = &mut self.moments[group];
            let distance = floats[row] - *mean;
            *count += 1.0;
            *mean += distance / *count;
            *squares += distance * (floats[row] - *mean);
        }
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        let Moments { count, squares, .. } = self.moments[group];
        let freedom = if self.of_population { count } else { count - 1.0 };
        (freedom > 0.0).then(|| squares / freedom).into()
    }

    fn size(&self) -> usize {
        size_of_val(&self.moments[..])
    }
}

struct Sought {
    /// How many more values come before the one at or below the percentile.
    before: i64,
    /// How far the percentile lies from that value towards the next.
    weight: f64,
    found: Value<'static>,
}

/// Takes each group's values in ascending order, knowing how many there will be.
pub struct Percentile {
    field: Field,
    sought: Vec<Sought>,
}

impl Percentile {
    pub fn new(method: PercentileMethod, fraction: f64, field: &Field, counts: &[u64]) -> Self {
        let sought = |&count: &u64| {
            let count = count as f64;
            let position = match method {
                PercentileMethod::Inclusive => fraction * (count - 1.0),
                PercentileMethod::Exclusive => fraction * (count + 1.0) - 1.0,
                // 0.07 * 100 is a little over 7 as floats, but must not round up to 8.
                PercentileMethod::NearestRank => (fraction * count * (1.0 - f64::EPSILON)).ceil() - 1.0,
            };
            let position = position.min(count - 1.0).max(0.0);
            Sought { before: position as i64, weight: position.fract(), found: Value::Null }
        };
        Self { field: field.clone(), sought: counts.iter().map(sought).collect() }
    }
}

impl Fold for Percentile {
    fn grow(&mut self, _: usize) {}

    fn add(&mut self, values: &Column, members: Members) -> Result<()> {
        for (row, group) in members.iter() {
            let Sought { before, weight, found } = &mut self.sought[group];
            match (*before, &mut *found, &values.values) {
                (0, ..) => *found = values.value(&self.field, row).into_owned(),
                (-1, Value::Number(low), Values::Floats(floats)) if *weight > 0.0 => {
                    *low += *weight * (floats[row] - *low);
                }
                _ => {}
            }
            *before -= 1;
        }
        Ok(())
    }

    fn value(&self, group: usize) -> Value<'_> {
        self.sought[group].found.clone()
    }

    fn size(&self) -> usize {
        size_of_val(&self.sought[..])
    }
}
