use std::borrow::Cow;
use std::ops::RangeInclusive;

use bigdecimal::BigDecimal;

use crate::Kind;

/// A day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i64);

impl Date {
    /// Years 1 to 9999.
    pub const RANGE: RangeInclusive<i64> = -719_162..=2_932_896;
}

/// Microseconds from 1970-01-01 00:00: in UTC if its field has a zone, else on the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub const DAY: i64 = 86_400_000_000;
    /// Years 1 to 9999.
    pub const RANGE: RangeInclusive<i64> =
        *Date::RANGE.start() * Self::DAY..=(*Date::RANGE.end() + 1) * Self::DAY - 1;
}

/// One field of one row.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    String(Cow<'a, str>),
    Number(f64),
    Integer(i64),
    BigNumber(BigDecimal),
    Date(Date),
    Timestamp(Timestamp),
    Boolean(bool),
    Binary(Cow<'a, [u8]>),
}

impl Value<'_> {
    /// None for null, which is of every kind.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Value::Null => return None,
            Value::String(_) => Kind::String,
            Value::Number(_) => Kind::Number,
            Value::Integer(_) => Kind::Integer,
            Value::BigNumber(_) => Kind::BigNumber,
            Value::Date(_) => Kind::Date,
            Value::Timestamp(_) => Kind::Timestamp,
            Value::Boolean(_) => Kind::Boolean,
            Value::Binary(_) => Kind::Binary,
        })
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::String(text) => Value::String(text.into_owned().into()),
            Value::Number(number) => Value::Number(number),
            Value::Integer(integer) => Value::Integer(integer),
            Value::BigNumber(decimal) => Value::BigNumber(decimal),
            Value::Date(date) => Value::Date(date),
            Value::Timestamp(timestamp) => Value::Timestamp(timestamp),
            Value::Boolean(boolean) => Value::Boolean(boolean),
            Value::Binary(bytes) => Value::Binary(bytes.into_owned().into()),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Value<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(
    &'a str => String, String => String, f64 => Number, i64 => Integer, BigDecimal => BigNumber,
    Date => Date, Timestamp => Timestamp, bool => Boolean, &'a [u8] => Binary, Vec<u8> => Binary
);

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}
