//! Rounding, signs, and the functions of real numbers.

use std::f64::consts::PI;

use samovar_rows::bigdecimal::{RoundingMode, Signed, ToPrimitive};
use samovar_rows::{BadValue, Field, Kind, Value, Values};

use super::Parameter::{Float, Integer, Numeric};
use super::{Function, function, quotient_at};
use crate::call::{Call, bad_value, integer_overflow};
use crate::node::{Bound, Node, Outcome};
use crate::operand::Row;
use crate::{convert, decimal, loops, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["abs"], &[Numeric], abs),
    function(&["sign"], &[Numeric], |call| {
        call.gives(Kind::Integer, |row| {
            Ok(match row.value(0) {
                Value::Number(number) => number.partial_cmp(&0.0).map(|sign| sign as i64).into(),
                Value::BigNumber(decimal) => decimal.signum().to_i64().into(),
                _ => row.int(0).signum().into(),
            })
        })
    }),
    function(&["round"], &[Numeric, Integer], |call| round(call, RoundingMode::HalfUp)).last_optional(),
    function(&["round_even"], &[Numeric, Integer], |call| round(call, RoundingMode::HalfEven))
        .last_optional(),
    function(&["trunc"], &[Numeric, Integer], |call| round(call, RoundingMode::Down)).last_optional(),
    function(&["floor"], &[Numeric, Integer], |call| round(call, RoundingMode::Floor)).last_optional(),
    function(&["ceil", "ceiling"], &[Numeric, Integer], |call| round(call, RoundingMode::Ceiling))
        .last_optional(),
    function(&["sqrt"], &[Float], |call| real(call, f64::sqrt)),
    function(&["exp"], &[Float], |call| real(call, f64::exp)),
    function(&["ln"], &[Float], |call| real(call, f64::ln)),
    function(&["log10"], &[Float], |call| real(call, f64::log10)),
    function(&["log2"], &[Float], |call| real(call, f64::log2)),
    function(&["sin"], &[Float], |call| real(call, f64::sin)),
    function(&["cos"], &[Float], |call| real(call, f64::cos)),
    function(&["tan"], &[Float], |call| real(call, f64::tan)),
    function(&["asin"], &[Float], |call| real(call, f64::asin)),
    function(&["acos"], &[Float], |call| real(call, f64::acos)),
    function(&["atan"], &[Float], |call| real(call, f64::atan)),
    function(&["degrees"], &[Float], |call| real(call, f64::to_degrees)),
    function(&["radians"], &[Float], |call| real(call, f64::to_radians)),
    function(&["atan2"], &[Float, Float], |call| {
        call.gives(Kind::Number, |row| finite(row.float(0).atan2(row.float(1)), row))
    }),
    function(&["power", "pow"], &[Float, Float], |call| {
        call.gives(Kind::Number, |row| finite(row.float(0).powf(row.float(1)), row))
    }),
    function(&["pi"], &[], |_| Node::literal(PI)),
];

/// Refuses an infinity or a NaN that did not come in with the row's numbers.
pub(super) fn finite(result: f64, row: Row) -> Outcome<'static> {
    match result {
        _ if result.is_finite() || (0..row.len()).any(|arg| !row.float(arg).is_finite()) => Ok(result.into()),
        _ if result.is_nan() => Err(bad_value("the result is not a real number")),
        _ => Err(too_large()),
    }
}

fn too_large() -> BadValue {
    BadValue::new("overflow", "the result is infinite, or too large for a number")
}

fn real(call: Call, function: fn(f64) -> f64) -> Bound {
    call.columns(move |args, rows| {
        loops::try_map(&args[0].floats(rows)?, |x| Some(function(x)).filter(|y| y.is_finite()))
            .map(Values::Floats)
    })
    .gives(Kind::Number, move |row| finite(function(row.float(0)), row))
}

fn abs(call: Call) -> Bound {
    let field = types::bare(&call.args[0].field);
    call.columns(|args, rows| match args[0].ints(rows) {
        Some(ints) => loops::try_map(&ints, i64::checked_abs).map(Values::Ints),
        None => Some(Values::Floats(loops::map(&args[0].floats(rows)?, f64::abs))),
    })
    .gives_field(field, |row| {
        Ok(match row.value(0) {
            Value::Number(number) => number.abs().into(),
            Value::BigNumber(decimal) => decimal.abs().into(),
            _ => row.int(0).checked_abs().ok_or_else(integer_overflow)?.into(),
        })
    })
}

fn round(mut call: Call, mode: RoundingMode) -> Bound {
    let fixed = call.args.get(1).map_or(Some(0), Node::as_integer).map(check_digits);
    let fixed = fixed.transpose().map_err(|bad| bad.message)?;
    let precision = fixed.map(|digits| digits.max(0) as u32);
    let half_up = mode == RoundingMode::HalfUp;
    if let Some(digits @ 0..) = fixed.filter(|_| half_up) {
        let value = quotient_at(call.args.remove(0), digits as u32, call.clock)?;
        call.args.insert(0, value);
    }
    let from = &call.args[0].field;
    let field = match from.kind {
        Kind::BigNumber => types::bignumber(precision.or(from.precision)),
        kind => types::plain(kind),
    };
    match (fixed, types::scale(from).zip(types::scale(&field))) {
        (Some(0..), Some((from, to))) if half_up || to >= from => {
            call = call
                .columns(move |args, rows| decimal::rescale(args[0].ints(rows)?, from, to).map(Values::Ints));
        }
        _ => {}
    }
    call.gives_field(field, move |row| {
        let digits = check_digits(row.optional(1, Row::int).unwrap_or(0))?;
        Ok(match row.value(0) {
            Value::Number(number) => round_float(number, digits, mode)?.into(),
            Value::BigNumber(decimal) => decimal.with_scale_round(digits, mode).into(),
            _ => row
                .decimal(0)
                .with_scale_round(digits.min(0), mode)
                .to_i64()
                .ok_or_else(integer_overflow)?
                .into(),
        })
    })
}

fn check_digits(digits: i64) -> Result<i64, BadValue> {
    match digits.unsigned_abs() <= Field::MAX_PRECISION.into() {
        true => Ok(digits),
        false => Err(bad_value(format!("cannot round to over {} digits", Field::MAX_PRECISION))),
    }
}

/// Rounds the number as it is written, so that 1.005 goes up although its float lies just below.
fn round_float(number: f64, digits: i64, mode: RoundingMode) -> Result<f64, BadValue> {
    let whole = |number: f64| match mode {
        RoundingMode::HalfUp => number.round(),
        RoundingMode::HalfEven => number.round_ties_even(),
        RoundingMode::Floor => number.floor(),
        RoundingMode::Ceiling => number.ceil(),
        _ => number.trunc(),
    };
    if digits == 0 || !number.is_finite() {
        return Ok(whole(number) + 0.0);
    }
    // Floats are enough when the number is clearly not at a half or a whole of the last digit.
    if let Ok(digits @ ..=15) = u32::try_from(digits) {
        let factor = 10_i64.pow(digits) as f64;
        let scaled = number * factor;
        if scaled.abs() < 1e12 && (2.0 * scaled - (2.0 * scaled).round_ties_even()).abs() > 0.01 {
            return Ok(whole(scaled) / factor + 0.0);
        }
    }
    let rounded = convert::to_float(&convert::to_decimal(number)?.with_scale_round(digits, mode));
    rounded.map_err(|_| too_large())
}
