use std::ops::RangeInclusive;

use samovar_rows::{Batch, Bitmap, Column, Date, Field, Kind, Spans, Timestamp, Values};

use crate::bindings::types as wit;
use crate::{Setup, StepError, StepPlan};

/// Rows without columns cost a guest nothing, but the host indexes them.
const MOST_ROWS: usize = 1 << 24;

/// The columns that one output must produce, and whether each is needed.
pub struct Shape(Vec<(Field, bool)>);

impl Shape {
    pub fn new(plan: &StepPlan, setup: &Setup, port: usize) -> Self {
        let is_used = |index: usize| setup.context.used.as_ref().is_none_or(|used| used[port][index]);
        let fields = plan.outputs[port].fields.iter().enumerate();
        let produced = fields.filter(|(_, (_, from))| from.is_none());
        Self(produced.map(|(index, (field, _))| (field.clone(), is_used(index))).collect())
    }

    pub fn batch(&self, batch: wit::Batch) -> Result<Batch, StepError> {
        let rows = batch.rows as usize;
        if rows > MOST_ROWS {
            return Err(StepError::breach(format!(
                "it returned a batch of {rows} rows; the most is {MOST_ROWS}"
            )));
        }
        if batch.columns.len() != self.0.len() {
            let (given, planned) = (batch.columns.len(), self.0.len());
            return Err(StepError::breach(format!(
                "it returned {given} columns for {planned} produced fields"
            )));
        }
        let columns = batch.columns.into_iter().zip(&self.0).map(|(given, (field, is_used))| match is_used {
            true => column(given, field, rows).map_err(|fault| {
                StepError::breach(format!("its {} column `{}` {fault}", field.kind, field.name))
            }),
            false => Ok(Column::SKIPPED),
        });
        Ok(Batch { rows, columns: columns.collect::<Result<_, _>>()? })
    }
}

type Verified<T> = Result<T, &'static str>;

fn require(holds: bool, fault: &'static str) -> Verified<()> {
    if holds { Ok(()) } else { Err(fault) }
}

const WRONG_LENGTH: &str = "has the wrong length";

fn column(column: wit::Column, field: &Field, rows: usize) -> Verified<Column> {
    let validity = column
        .validity
        .map(|bytes| Bitmap::from_bytes(bytes, rows).ok_or("has null bits of the wrong length"));
    let validity = validity.transpose()?.filter(|validity| validity.count_ones() < rows);
    let values = match (column.values, field.kind) {
        (wit::Values::Ints(ints), Kind::Integer) => Values::Ints(ints),
        (wit::Values::Ints(ints), Kind::BigNumber) if field.precision.is_some() => Values::Ints(ints),
        (wit::Values::Ints(days), Kind::Date) => Values::Ints(within(days, Date::RANGE)?),
        (wit::Values::Ints(micros), Kind::Timestamp) => Values::Ints(within(micros, Timestamp::RANGE)?),
        (wit::Values::Floats(floats), Kind::Number) => Values::Floats(floats),
        (wit::Values::Bits(bytes), Kind::Boolean) => {
            Values::Bits(Bitmap::from_bytes(bytes, rows).ok_or(WRONG_LENGTH)?)
        }
        (wit::Values::Spans(given), Kind::Binary) => Values::Spans(spans(given, rows)?),
        (wit::Values::Spans(given), Kind::String) => Values::Spans(text(spans(given, rows)?)?),
        (wit::Values::Spans(given), Kind::BigNumber) => {
            let spans = spans(given, rows)?;
            let is_null = |row| validity.as_ref().is_some_and(|validity| !validity.get(row));
            let all_decimal =
                spans.iter().enumerate().all(|(row, text)| is_null(row) || is_decimal(text, field.precision));
            require(all_decimal, "holds text that is not a plain decimal of its precision")?;
            Values::Spans(spans)
        }
        (wit::Values::Skipped, _) => return Err("is skipped, but is used downstream"),
        _ => return Err("holds values of another type"),
    };
    match &values {
        Values::Ints(ints) => require(ints.len() == rows, WRONG_LENGTH)?,
        Values::Floats(floats) => require(floats.len() == rows, WRONG_LENGTH)?,
        _ => {}
    }
    if let Some(validity) = &validity {
        require(nulls_are_blank(&values, validity), "has a null whose slot is not zero or empty")?;
    }
    Ok(Column { values, validity })
}

// These checks fold rather than stop at the first fault, so that they vectorise.

fn within(ints: Vec<i64>, range: RangeInclusive<i64>) -> Verified<Vec<i64>> {
    let (start, end) = range.into_inner();
    // Negative if any value lies before the start or after the end.
    let outside =
        ints.iter().fold(0, |outside, int| outside | int.wrapping_sub(start) | end.wrapping_sub(*int));
    require(outside >= 0, "has a value outside years 1 to 9999").map(|()| ints)
}

fn spans(wit::Spans { offsets, data }: wit::Spans, rows: usize) -> Verified<Spans> {
    require(offsets.len() == rows + 1, WRONG_LENGTH)?;
    let rising = offsets.iter().zip(&offsets[1..]).fold(true, |rising, (start, end)| rising & (start <= end));
    require(
        rising && offsets[0] == 0 && offsets[rows] as usize == data.len(),
        "has offsets that do not span its data",
    )?;
    Ok(Spans { offsets, data })
}

fn text(spans: Spans) -> Verified<Spans> {
    let Spans { offsets, data } = &spans;
    let starts_character = |offset: u32| data.get(offset as usize).is_none_or(|&byte| byte as i8 >= -0x40);
    let is_text = data.is_ascii()
        || simdutf8::basic::from_utf8(data).is_ok()
            && offsets.iter().fold(true, |all, &at| all & starts_character(at));
    require(is_text, "is not valid UTF-8").map(|()| spans)
}

fn is_decimal(text: &[u8], precision: Option<u32>) -> bool {
    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let mut parts = text.strip_prefix(b"-").unwrap_or(text).splitn(2, |&byte| byte == b'.');
    let (whole, fraction) = (parts.next(), parts.next());
    whole.is_some_and(is_digits)
        && fraction.is_none_or(is_digits)
        && precision.is_none_or(|precision| fraction.map_or(0, <[u8]>::len) == precision as usize)
}

fn nulls_are_blank(values: &Values, validity: &Bitmap) -> bool {
    let is_blank = |row: usize| match values {
        Values::Ints(ints) => ints[row] == 0,
        Values::Floats(floats) => floats[row] == 0.0,
        Values::Bits(bits) => !bits.get(row),
        Values::Spans(spans) => spans.range(row).is_empty(),
        Values::Skipped => true,
    };
    validity.as_bytes().iter().enumerate().all(|(at, byte)| {
        let mut nulls = std::iter::successors(Some(!byte), |bits| Some(bits & bits.wrapping_sub(1)))
            .take_while(|&bits| bits != 0);
        nulls.all(|bits| {
            let row = at * 8 + bits.trailing_zeros() as usize;
            row >= validity.len() || is_blank(row)
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn values() -> impl Strategy<Value = wit::Values> {
        let int = prop_oneof![Just(0), -3i64..3, any::<i64>(), Just(i64::MIN), Just(i64::MAX)];
        let bytes = || prop::collection::vec(prop::sample::select(b"01.-a\xc3\xa9\xff".to_vec()), 0..5);
        prop_oneof![
            prop::collection::vec(int, 0..4).prop_map(wit::Values::Ints),
            prop::collection::vec(-1.0..1.0, 0..4).prop_map(wit::Values::Floats),
            bytes().prop_map(wit::Values::Bits),
            (prop::collection::vec(0u32..5, 0..3), bytes()).prop_map(|(inner, data)| {
                let offsets = [0].into_iter().chain(inner).chain([data.len() as u32]).collect();
                wit::Values::Spans(wit::Spans { offsets, data })
            }),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_passes_can_be_read_and_rebuilt(
            values in values(),
            validity in prop::option::of(prop::collection::vec(any::<u8>(), 0..2)),
            kind in prop::sample::select(Kind::ALL.to_vec()),
            precision in prop::option::of(0u32..2),
            rows in 0usize..4,
        ) {
            let field = Field { precision, ..Field::new("f", kind) };
            if let Ok(verified) = column(wit::Column { values, validity }, &field, rows) {
                let mut rebuilt = samovar_rows::ColumnBuilder::new(&field);
                for row in 0..rows {
                    prop_assert_eq!(rebuilt.push(&verified.value(&field, row)), Ok(()));
                }
            }
        }
    }
}
