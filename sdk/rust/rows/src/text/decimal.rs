//! Numbers as their decimal digits: the exact form between text and every numeric type.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::{BigInt, Sign};

use super::Fault;
use crate::{Field, Kind, Value};

/// Keeps `1e999999999` from becoming a gigabyte of zeros.
const MOST_DIGITS: i64 = 131_072;

/// How a column spells its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symbols {
    pub decimal: char,
    /// Besides spaces and apostrophes, which can be nothing else.
    pub grouping: Option<char>,
    pub group_size: usize,
}

impl Symbols {
    /// The field's symbols. One that it leaves out is the counterpart of the other.
    pub fn of(field: &Field) -> Self {
        let usual = Self::with_decimal(if field.grouping == Some('.') { ',' } else { '.' });
        let symbols = field.decimal.map_or(usual, Self::with_decimal);
        Self { grouping: field.grouping.or(symbols.grouping), ..symbols }
    }

    pub fn with_decimal(decimal: char) -> Self {
        Self { decimal, grouping: Some(if decimal == ',' { '.' } else { ',' }), group_size: 3 }
    }

    fn groups(&self, c: char) -> bool {
        Some(c) == self.grouping || matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’')
    }
}

/// `0.digits` times ten to the power `point`.
#[derive(Clone, Debug)]
pub(super) struct Decimal {
    pub negative: bool,
    /// Each from 0 to 9. The first is not 0.
    pub digits: Vec<u8>,
    pub point: i64,
}

impl Decimal {
    /// Reads a sign, digits in well-formed groups, a fraction and an exponent.
    pub fn read(text: &str, symbols: &Symbols) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '−']);
        let negative = unsigned.is_some();
        let text = unsigned.or(text.strip_prefix('+')).unwrap_or(text);
        let (text, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&text[..at], text[at + 1..].parse::<i32>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = text.split_once(symbols.decimal).unwrap_or((text, ""));
        let mut digits = Vec::with_capacity(text.len());
        let (mut group, mut grouped) = (0, false);
        for c in whole.chars() {
            if c.is_ascii_digit() {
                digits.push(c as u8 - b'0');
                group += 1;
                continue;
            }
            // India groups by two above the thousands.
            let fits = if grouped { group == symbols.group_size || group == 2 } else { group > 0 };
            if !symbols.groups(c) || !fits || group > symbols.group_size {
                return None;
            }
            (group, grouped) = (0, true);
        }
        let point = digits.len() as i64 + i64::from(exponent);
        digits.extend(fraction.bytes().map(|byte| byte.wrapping_sub(b'0')));
        let misgrouped = grouped && (group != symbols.group_size || whole.starts_with('0'));
        if misgrouped || digits.is_empty() || digits.iter().any(|&digit| digit > 9) {
            return None;
        }
        let zeros = digits.iter().take_while(|&&digit| digit == 0).count();
        digits.drain(..zeros);
        Some(Self { negative, digits, point: point - zeros as i64 })
    }

    /// The digit that stands `index` places after the first.
    pub fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(0)
    }

    pub fn trim_zeros(&mut self) {
        self.digits.truncate(self.digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1));
        if self.digits.is_empty() {
            self.point = 0;
        }
    }

    /// Rounds half to even. If the digits stand for a float, `excess` says how its true size
    /// compares with them, which breaks a seeming tie.
    pub fn round(&mut self, keep: i64, excess: impl FnOnce(&Self) -> Ordering) {
        self.trim_zeros();
        let beyond_half = match self.digit(keep).cmp(&5) {
            Ordering::Equal if self.digits.len() as i64 > keep + 1 => Ordering::Greater,
            Ordering::Equal => excess(self),
            other => other,
        };
        let up = beyond_half.is_gt() || beyond_half.is_eq() && self.digit(keep - 1) % 2 == 1;
        self.digits.truncate(keep.max(0) as usize);
        if up {
            while self.digits.pop_if(|digit| *digit == 9).is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => (self.digits, self.point) = (vec![1], self.point + 1),
            }
        }
        self.trim_zeros();
    }

    pub fn to_big(&self) -> BigDecimal {
        let sign = if self.negative { Sign::Minus } else { Sign::Plus };
        let digits = BigInt::from_radix_be(sign, &self.digits, 10).unwrap_or_default();
        BigDecimal::new(digits, self.digits.len() as i64 - self.point)
    }

    pub fn into_value(mut self, kind: Kind) -> Result<Value<'static>, Fault> {
        let after_point = self.digits.len() as i64 - self.point;
        match kind {
            Kind::Integer => {
                self.trim_zeros();
                if self.digits.len() as i64 > self.point {
                    return Err(Fault::bad("is not a whole number; use `type: bignumber` or `number`"));
                }
                let sign = if self.negative { -1 } else { 1 };
                let shift_in = |n: i64, at| n.checked_mul(10)?.checked_add(sign * i64::from(self.digit(at)));
                let integer = (0..self.point).try_fold(0, shift_in).map(Value::Integer);
                integer.ok_or_else(|| Fault::overflow("is too large for an integer; use `type: bignumber`"))
            }
            Kind::Number => {
                let digits: String = self.digits.iter().map(|digit| char::from(b'0' + digit)).collect();
                match fast_float2::parse::<f64, _>(format!("0.{digits}e{}", self.point)) {
                    Ok(size) if size.is_finite() && (size != 0.0 || digits.is_empty()) => {
                        Ok(Value::Number(if self.negative { -size } else { size }))
                    }
                    _ => Err(Fault::overflow("is beyond the range of a number; use `type: bignumber`")),
                }
            }
            _ if self.point > MOST_DIGITS || after_point > Field::MAX_PRECISION.into() => {
                let most_after = Field::MAX_PRECISION;
                Err(Fault::overflow(format!(
                    "has more than {MOST_DIGITS} digits before the point or {most_after} after it"
                )))
            }
            _ => Ok(Value::BigNumber(self.to_big())),
        }
    }
}
