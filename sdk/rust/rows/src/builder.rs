use std::mem;

use bigdecimal::{BigDecimal, ToPrimitive};

use crate::{Bitmap, Column, Date, Field, Kind, Spans, Timestamp, Value, Values};

/// A value that its field cannot hold, or text that spells no such value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct BadValue {
    /// A stable word for programs to match: `bad-value`, `overflow`, `wrong-type`, `ambiguous`.
    pub code: &'static str,
    /// Quotes the value, and says what would mend it.
    pub message: String,
}

impl BadValue {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// Builds a column a value at a time, refusing what its field cannot hold exactly.
#[derive(Clone, Debug)]
pub struct ColumnBuilder {
    field: Field,
    values: Values,
    validity: Bitmap,
}

impl ColumnBuilder {
    pub fn new(field: &Field) -> Self {
        Self { field: field.clone(), values: Values::empty(field), validity: Bitmap::default() }
    }

    pub fn field(&self) -> &Field {
        &self.field
    }

    /// Whether [`push`](Self::push) would take this value.
    #[inline]
    pub fn check(&self, value: &Value) -> Result<(), BadValue> {
        let field = &self.field;
        let out_of_years = || Err(BadValue::new("overflow", "the date is outside years 1 to 9999"));
        match value {
            _ if value.kind().is_some_and(|kind| kind != field.kind) => Err(wrong_type(field, value)),
            Value::Date(Date(days)) if !Date::RANGE.contains(days) => out_of_years(),
            Value::Timestamp(Timestamp(micros)) if !Timestamp::RANGE.contains(micros) => out_of_years(),
            Value::String(text) => check_text(field, text),
            Value::BigNumber(decimal) => check_decimal(field, decimal),
            _ => Ok(()),
        }
    }

    /// Adds a value. After an error the column is as it was.
    #[inline]
    pub fn push(&mut self, value: &Value) -> Result<(), BadValue> {
        self.check(value)?;
        self.push_checked(value);
        Ok(())
    }

    /// Adds a value that has passed [`check`](Self::check), or came from a column of this field.
    #[inline]
    pub fn push_checked(&mut self, value: &Value) {
        match (&mut self.values, value) {
            (_, Value::BigNumber(decimal)) => self.push_decimal(decimal),
            (
                Values::Ints(ints),
                Value::Integer(n) | Value::Date(Date(n)) | Value::Timestamp(Timestamp(n)),
            ) => {
                ints.push(*n);
            }
            (Values::Floats(floats), Value::Number(number)) => floats.push(*number),
            (Values::Bits(bits), Value::Boolean(bit)) => bits.push(*bit),
            (Values::Spans(spans), Value::String(text)) => spans.push(text.as_bytes()),
            (Values::Spans(spans), Value::Binary(bytes)) => spans.push(bytes),
            (Values::Ints(ints), Value::Null) => ints.push(0),
            (Values::Floats(floats), Value::Null) => floats.push(0.0),
            (Values::Bits(bits), Value::Null) => bits.push(false),
            (Values::Spans(spans), Value::Null) => spans.end_value(),
            _ => panic!("{}", wrong_type(&self.field, value)),
        }
        self.validity.push(!matches!(value, Value::Null));
    }

    fn push_decimal(&mut self, decimal: &BigDecimal) {
        let scale = self.field.precision.map_or(decimal.fractional_digit_count().max(0), i64::from);
        let decimal = decimal.with_scale(scale);
        if let Values::Ints(ints) = &mut self.values {
            if let Some(scaled) = decimal.as_bigint_and_scale().0.to_i64() {
                return ints.push(scaled);
            }
            let text = |(&scaled, valid): (&i64, bool)| match valid {
                true => BigDecimal::new(scaled.into(), scale).to_plain_string(),
                false => String::new(),
            };
            self.values = Values::Spans(ints.iter().zip(self.validity.iter()).map(text).collect::<Spans>());
        }
        if let Values::Spans(spans) = &mut self.values {
            spans.push(decimal.to_plain_string().as_bytes());
        }
    }

    /// About the bytes built so far.
    #[inline]
    pub fn size(&self) -> usize {
        match &self.values {
            Values::Spans(spans) => spans.data.len() + 4 * self.validity.len(),
            _ => 8 * self.validity.len(),
        }
    }

    /// Takes the column, and starts another.
    pub fn finish(&mut self) -> Column {
        let validity = mem::take(&mut self.validity);
        Column {
            values: mem::replace(&mut self.values, Values::empty(&self.field)),
            validity: (validity.count_ones() < validity.len()).then_some(validity),
        }
    }
}

fn wrong_type(field: &Field, value: &Value) -> BadValue {
    let kind = value.kind().map_or("null", Kind::name);
    BadValue::new(
        "wrong-type",
        format!("the field is of type {}, but the value is of type {kind}", field.kind),
    )
}

#[inline]
fn check_text(field: &Field, text: &str) -> Result<(), BadValue> {
    match field.length.map(|length| length as usize) {
        Some(length) if text.len() > length && text.chars().count() > length => {
            let start: String = text.chars().take(60).collect();
            Err(BadValue::new(
                "overflow",
                format!("{start:?} is over {length} characters long; raise `length`"),
            ))
        }
        _ => Ok(()),
    }
}

fn check_decimal(field: &Field, decimal: &BigDecimal) -> Result<(), BadValue> {
    let overflow = |fault: String| Err(BadValue::new("overflow", format!("{decimal} has {fault}")));
    let scale = decimal.fractional_digit_count();
    if let Some(precision) = field.precision.map(i64::from)
        && scale > precision
        && decimal.normalized().fractional_digit_count() > precision
    {
        return overflow(format!("more than {precision} digits after the point; raise `precision`"));
    }
    if let Some(length) = field.length.map(i64::from) {
        let room = length - i64::from(field.precision.unwrap_or(0));
        if decimal.digits() as i64 - scale > room && decimal.sign() != bigdecimal::num_bigint::Sign::NoSign {
            return overflow(format!("more than {room} digits before the point; raise `length`"));
        }
    }
    Ok(())
}
