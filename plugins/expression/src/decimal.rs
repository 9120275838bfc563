//! Exact decimal arithmetic, on scaled machine integers and on numbers of any size.

use std::borrow::Cow;

use samovar_rows::BigDecimal;
use samovar_rows::bigdecimal::RoundingMode;

use crate::loops;

/// The significant digits of a quotient that has no fixed precision: those of IEEE's decimal128.
const FREE_DIGITS: i64 = 34;

/// Multiplies by ten to a power. None if any value overflows.
pub(crate) fn shift_up(values: Cow<[i64]>, digits: u32) -> Option<Cow<[i64]>> {
    if digits == 0 {
        return Some(values);
    }
    let factor = 10_i64.checked_pow(digits)?;
    let fits = i64::MIN / factor..=i64::MAX / factor;
    loops::try_map(&values, |value| fits.contains(&value).then(|| value.wrapping_mul(factor))).map(Cow::Owned)
}

/// Takes values from one scale to another, rounding halves away from zero.
pub(crate) fn rescale(values: Cow<[i64]>, from: u32, to: u32) -> Option<Vec<i64>> {
    if to >= from {
        return shift_up(values, to - from).map(Cow::into_owned);
    }
    let divisor = 10_i64.checked_pow(from - to)?;
    loops::try_map(&values, |value| divide_half_up(value, divisor))
}

#[inline]
pub(crate) fn divide_half_up(a: i64, b: i64) -> Option<i64> {
    let quotient = a.checked_div(b)?;
    let left = (a - quotient * b).unsigned_abs();
    let away = if (a ^ b) < 0 { -1 } else { 1 };
    Some(if left >= b.unsigned_abs() - left { quotient + away } else { quotient })
}

pub(crate) fn round(value: &BigDecimal, digits: i64) -> BigDecimal {
    value.with_scale_round(digits, RoundingMode::HalfUp)
}

pub(crate) fn truncated_quotient(a: &BigDecimal, b: &BigDecimal, digits: i64) -> BigDecimal {
    let scale = b.fractional_digit_count().max(a.fractional_digit_count() - digits);
    let whole = |value: &BigDecimal, scale| value.with_scale(scale).into_bigint_and_scale().0;
    BigDecimal::new(whole(a, scale + digits) / whole(b, scale), digits)
}

pub(crate) fn quotient(a: &BigDecimal, b: &BigDecimal, precision: Option<u32>) -> BigDecimal {
    let rounded = |digits| round(&truncated_quotient(a, b, digits + 1), digits);
    let magnitude = |value: &BigDecimal| value.digits() as i64 - value.fractional_digit_count();
    match precision {
        Some(precision) => rounded(precision.into()),
        None => rounded((FREE_DIGITS - magnitude(a) + magnitude(b)).max(0)).normalized(),
    }
}
