use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::decimal::{Decimal, Symbols};
use super::fast_write::{self, MOST_SCALE, SLOT, Slot};
use super::moment::write_offset;
use super::parser::Style;
use crate::{BadValue, Column, Date, Field, Kind, Spans, Timestamp, Value, Values, Zone};

/// Writes a field's values as UTF-8 text.
#[derive(Clone, Debug)]
pub struct Formatter {
    field: Field,
    style: Style,
    decimal: char,
    /// What stands between a date and its time.
    time_separator: u8,
}

impl Formatter {
    /// Fails if the field's mask or zone is bad.
    pub fn new(field: &Field) -> Result<Self, BadValue> {
        let decimal = Symbols::of(field).decimal;
        Ok(Self { field: field.clone(), style: Style::of(field)?, decimal, time_separator: b' ' })
    }

    /// For programs to read: no mask or symbols, and times in ISO 8601. Instants in an unknown
    /// zone are shown in UTC.
    pub fn iso(field: &Field) -> Self {
        let zone = field.zone.as_deref().map(|name| Zone::new(name).unwrap_or(Zone::UTC));
        let style = Style { zone: zone.filter(|_| field.is_instant()), ..Style::default() };
        Self { field: field.clone(), style, decimal: '.', time_separator: b'T' }
    }

    /// Appends a value of the field. Null is nothing.
    pub fn write(&self, value: &Value, out: &mut Vec<u8>) {
        let mut slot = [0; SLOT];
        match value {
            Value::Null => {}
            Value::String(text) => out.extend_from_slice(text.as_bytes()),
            Value::Binary(bytes) => out.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes()),
            Value::Boolean(true) => out.extend_from_slice(b"true"),
            Value::Boolean(false) => out.extend_from_slice(b"false"),
            Value::Number(float) => self.write_number(zmij::Buffer::new().format(*float), Some(*float), out),
            Value::Integer(integer) => {
                let len = fast_write::integer(*integer, &mut slot);
                self.write_number(&String::from_utf8_lossy(&slot[..len]), None, out);
            }
            Value::BigNumber(decimal) => {
                let least = self.field.precision.map_or(0, i64::from);
                let decimal = if self.field.precision.is_some() { &decimal.normalized() } else { decimal };
                let padded = decimal.with_scale(decimal.fractional_digit_count().max(least));
                self.write_number(&padded.to_plain_string(), None, out);
            }
            Value::Date(date) => match &self.style.date_mask {
                Some(mask) => mask.write(date.midnight(), None, out),
                None => {
                    let len = fast_write::date(*date, &mut slot);
                    out.extend_from_slice(&slot[..len]);
                }
            },
            Value::Timestamp(time) => self.write_timestamp(*time, out),
        }
    }

    pub fn to_string(&self, value: &Value) -> String {
        let mut text = Vec::new();
        self.write(value, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// `plain` is the number as Rust writes it.
    fn write_number(&self, plain: &str, float: Option<f64>, out: &mut Vec<u8>) {
        if let Some(mask) = &self.style.number_mask
            && let Some(decimal) = Decimal::read(plain, &Symbols::with_decimal('.'))
        {
            mask.write(decimal, float, out);
        } else if self.decimal == '.' {
            out.extend_from_slice(plain.as_bytes());
        } else {
            out.extend_from_slice(plain.replace('.', self.decimal.encode_utf8(&mut [0; 4])).as_bytes());
        }
    }

    fn write_timestamp(&self, time: Timestamp, out: &mut Vec<u8>) {
        let zone = self.style.zone.as_ref();
        if let Some(mask) = &self.style.date_mask {
            return mask.write(time, zone, out);
        }
        // The last instants of 9999 have no four-digit year east of Greenwich, so they stay in UTC.
        let wall = zone.map(|zone| zone.to_wall(time)).filter(|wall| Timestamp::RANGE.contains(&wall.0));
        let (wall, mut slot) = (wall.unwrap_or(time), [0; SLOT]);
        let len = fast_write::timestamp(wall, self.time_separator, &mut slot);
        out.extend_from_slice(&slot[..len]);
        if zone.is_some() {
            write_offset(((wall.0 - time.0) / Timestamp::SECOND) as i32, ":", out);
        }
    }

    /// The text of each row of a column of the field. A null's is empty.
    pub fn format_column<'a>(&self, column: &'a Column, rows: usize) -> Cow<'a, Spans> {
        let Style { number_mask, date_mask, zone } = &self.style;
        let plain = number_mask.is_none() && date_mask.is_none() && zone.is_none() && self.decimal.is_ascii();
        let (point, scale) = (self.decimal as u8, self.field.scale().unwrap_or(0) as usize);
        Cow::Owned(match (&column.values, self.field.kind) {
            (Values::Spans(spans), Kind::String) => return Cow::Borrowed(spans),
            _ if !plain => self.one_by_one(column, rows),
            (Values::Spans(spans), Kind::BigNumber) if point == b'.' => return Cow::Borrowed(spans),
            (Values::Ints(ints), Kind::Date) => {
                fill(ints, column, 10, |days, slot| fast_write::date(Date(days), slot))
            }
            (Values::Ints(ints), Kind::Timestamp) => fill(ints, column, 19, |micros, slot| {
                fast_write::timestamp(Timestamp(micros), self.time_separator, slot)
            }),
            (Values::Ints(ints), _) if scale == 0 => fill(ints, column, 8, fast_write::integer),
            (Values::Ints(ints), _) if scale <= MOST_SCALE => {
                fill(ints, column, 10, |scaled, slot| fast_write::scaled(scaled, scale, point, slot))
            }
            (Values::Floats(floats), _) if point == b'.' => fill(floats, column, 20, fast_write::float),
            _ => self.one_by_one(column, rows),
        })
    }

    fn one_by_one(&self, column: &Column, rows: usize) -> Spans {
        let mut spans = Spans::with_capacity(rows, 0);
        for row in 0..rows {
            self.write(&column.value(&self.field, row), &mut spans.data);
            spans.end_value();
        }
        spans
    }
}

/// Writes each value straight into the column's buffer, which grows if `usual_len` is too little.
#[inline(never)]
fn fill<T: Copy>(
    values: &[T],
    column: &Column,
    usual_len: usize,
    write: impl Fn(T, &mut Slot) -> usize,
) -> Spans {
    let mut data = vec![0; values.len() * usual_len + SLOT];
    let mut offsets = vec![0; values.len() + 1];
    let mut end = 0;
    for (row, (&value, offset)) in values.iter().zip(&mut offsets[1..]).enumerate() {
        if data.len() < end + SLOT {
            data.resize(2 * data.len(), 0);
        }
        if let Some(slot) = data[end..].first_chunk_mut().filter(|_| !column.is_null(row)) {
            end += write(value, slot);
        }
        *offset = end as u32;
    }
    data.truncate(end);
    Spans { offsets, data }
}
