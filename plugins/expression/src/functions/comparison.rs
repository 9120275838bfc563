//! `= <> < <= > >=`, `not`, and the tests that begin with `is`.

use std::cmp::Ordering;

use samovar_rows::{Bitmap, Kind, Value, Values};

use super::Parameter::{Any, Boolean};
use super::{Function, function};
use crate::call::Call;
use crate::convert::unify;
use crate::loops::{self, Head};
use crate::node::Bound;
use crate::operand::Operand;

pub(super) const OPERATORS: &[Function] = &[
    function(&["="], &[Any, Any], |call| compare(call, Ordering::Equal, true)),
    function(&["<>"], &[Any, Any], |call| compare(call, Ordering::Equal, false)),
    function(&["<"], &[Any, Any], |call| compare(call, Ordering::Less, true)),
    function(&[">="], &[Any, Any], |call| compare(call, Ordering::Less, false)),
    function(&[">"], &[Any, Any], |call| compare(call, Ordering::Greater, true)),
    function(&["<="], &[Any, Any], |call| compare(call, Ordering::Greater, false)),
    function(&["not"], &[Boolean], |call| is(call, false)),
    function(&["is true"], &[Boolean], |call| is(call.sees_nulls(), true)),
    function(&["is false"], &[Boolean], |call| is(call.sees_nulls(), false)),
    function(&["is null"], &[Any], |call| {
        let columns = |args: &[Operand], rows| {
            let nulls = args[0].validity(rows).map(|validity| validity.inverted());
            Some(Values::Bits(nulls.unwrap_or_else(|| Bitmap::filled(rows, false))))
        };
        call.sees_nulls().cheap().columns(columns).gives(Kind::Boolean, |row| Ok(row.is_null(0).into()))
    }),
    function(&["is distinct from"], &[Any, Any], |mut call| {
        unify(&mut call)?;
        call.sees_nulls().gives(Kind::Boolean, |row| Ok(order(&row.value(0), &row.value(1)).is_ne().into()))
    }),
];

/// The order of two values of one type, with null first.
pub(super) fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => float_rank(*a).cmp(&float_rank(*b)),
        (Value::Integer(a), Value::Integer(b)) => a.cmp(b),
        (Value::BigNumber(a), Value::BigNumber(b)) => a.cmp(b),
        (Value::Date(a), Value::Date(b)) => a.cmp(b),
        (Value::Timestamp(a), Value::Timestamp(b)) => a.cmp(b),
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => a.cmp(b),
        _ => a.kind().is_some().cmp(&b.kind().is_some()),
    }
}

/// Orders numbers as SQL does: the two zeros are equal, and NaN equals itself and is above all.
#[inline]
pub(super) fn float_rank(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    match number {
        _ if number.is_nan() => i64::MAX,
        ..0.0 => -magnitude,
        _ => magnitude,
    }
}

fn is(call: Call, bit: bool) -> Bound {
    call.cheap()
        .columns(move |args, rows| Some(Values::Bits(args[0].rows_that_are(bit, rows))))
        .gives(Kind::Boolean, move |row| Ok((row.value(0) == Value::Boolean(bit)).into()))
}

/// Whether it is `expected` that the arguments are in this order.
fn compare(mut call: Call, ordering: Ordering, expected: bool) -> Bound {
    let is_text = matches!(unify(&mut call)?.kind, Kind::String | Kind::Binary);
    let columns = move |args: &[Operand], rows| {
        let (a, b) = if ordering.is_gt() { (&args[1], &args[0]) } else { (&args[0], &args[1]) };
        let bits = match is_text {
            true => compare_text(a, b, ordering.is_eq(), rows)?,
            false => compare_numbers(a, b, ordering.is_eq(), rows)?,
        };
        Some(Values::Bits(if expected { bits } else { bits.inverted() }))
    };
    call.cheap().columns(columns).gives(Kind::Boolean, move |row| {
        Ok(((order(&row.value(0), &row.value(1)) == ordering) == expected).into())
    })
}

/// `a = b`, or else `a < b`.
fn compare_numbers(a: &Operand, b: &Operand, equal: bool, rows: usize) -> Option<Bitmap> {
    let [a, b] = [a, b]
        .map(|side| side.ints(rows).or_else(|| Some(loops::map(&side.floats(rows)?, float_rank).into())));
    let (a, b) = (a?, b?);
    Some(if equal { loops::zip_bits(&a, &b, |a, b| a == b) } else { loops::zip_bits(&a, &b, |a, b| a < b) })
}

/// `a = b`, or else `a < b`.
fn compare_text(a: &Operand, b: &Operand, equal: bool, rows: usize) -> Option<Bitmap> {
    let (Values::Spans(a_spans), Values::Spans(b_spans)) = (&a.column.values, &b.column.values) else {
        return None;
    };
    let (mut a_heads, mut b_heads) = (Head::of_each(a_spans), Head::of_each(b_spans));
    let is_short = |side: &Operand, heads: &[Head]| side.constant && heads[0].is_whole();
    let heads_decide = is_short(a, &a_heads) || is_short(b, &b_heads);
    if equal && heads_decide && a.constant != b.constant {
        let (heads, constant) = if a.constant { (b_heads, a_heads[0]) } else { (a_heads, b_heads[0]) };
        return Some(loops::bits(&heads, |head| head == constant));
    }
    for (side, heads) in [(a, &mut a_heads), (b, &mut b_heads)] {
        if side.constant {
            *heads = vec![heads[0]; rows];
        }
    }
    let mut bits = match equal {
        true => loops::zip_bits(&a_heads, &b_heads, |a, b| a == b),
        false => loops::zip_bits(&a_heads, &b_heads, |a, b| a.rank() < b.rank()),
    };
    if !heads_decide {
        for row in loops::zip_bits(&a_heads, &b_heads, |a, b| a == b && !a.is_whole()).ones() {
            let row = row as usize;
            let (a, b) = (a_spans.get(a.index(row)), b_spans.get(b.index(row)));
            bits.set(row, if equal { a == b } else { a < b });
        }
    }
    Some(bits)
}
