use bigdecimal::BigDecimal;

use crate::{Bitmap, ColumnBuilder, Date, Field, Kind, Spans, Timestamp, Value};

/// A column's buffers. A null's slot holds zero or an empty span.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Integers, days, microseconds, or bignumbers times ten to the field's precision.
    Ints(Vec<i64>),
    Floats(Vec<f64>),
    Bits(Bitmap),
    /// Strings, binary, or bignumbers as plain decimal text with the field's precision.
    Spans(Spans),
    /// A column that nothing downstream uses.
    Skipped,
}

impl Values {
    /// No values yet, in the layout that `field` prefers.
    pub fn empty(field: &Field) -> Self {
        match field.kind {
            Kind::Integer | Kind::Date | Kind::Timestamp => Values::Ints(Vec::new()),
            Kind::BigNumber if field.precision.is_some() => Values::Ints(Vec::new()),
            Kind::Number => Values::Floats(Vec::new()),
            Kind::Boolean => Values::Bits(Bitmap::default()),
            Kind::String | Kind::Binary | Kind::BigNumber => Values::Spans(Spans::default()),
        }
    }
}

/// One field's values in a batch. What they mean depends on the [`Field`].
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub values: Values,
    /// Clear for null. None: there are no nulls.
    pub validity: Option<Bitmap>,
}

impl From<Values> for Column {
    fn from(values: Values) -> Self {
        Self { values, validity: None }
    }
}

impl Column {
    pub const SKIPPED: Column = Column { values: Values::Skipped, validity: None };

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.validity.as_ref().is_some_and(|validity| !validity.get(row))
    }

    /// The bytes in its buffers.
    pub fn size(&self) -> usize {
        let values = match &self.values {
            Values::Ints(ints) => size_of_val(&ints[..]),
            Values::Floats(floats) => size_of_val(&floats[..]),
            Values::Bits(bits) => bits.as_bytes().len(),
            Values::Spans(spans) => size_of_val(&spans.offsets[..]) + spans.data.len(),
            Values::Skipped => 0,
        };
        values + self.validity.as_ref().map_or(0, |validity| validity.as_bytes().len())
    }

    /// These rows, in this order.
    pub fn take(&self, rows: &[u32]) -> Self {
        fn take<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        let values = match &self.values {
            Values::Ints(ints) => Values::Ints(take(ints, rows)),
            Values::Floats(floats) => Values::Floats(take(floats, rows)),
            Values::Bits(bits) => Values::Bits(bits.take(rows)),
            Values::Spans(spans) => Values::Spans(spans.take(rows)),
            Values::Skipped => Values::Skipped,
        };
        Self { values, validity: self.validity.as_ref().map(|validity| validity.take(rows)) }
    }

    /// Columns of one field, each given with its number of rows, end to end.
    pub fn concat(field: &Field, parts: &[(&Column, usize)]) -> Self {
        let rows = parts.iter().map(|(_, rows)| rows).sum();
        let text = |(part, _): &(&Column, usize)| match &part.values {
            Values::Spans(spans) => spans.data.len(),
            _ => 0,
        };
        let mut values = match Values::empty(field) {
            Values::Ints(_) => Values::Ints(Vec::with_capacity(rows)),
            Values::Floats(_) => Values::Floats(Vec::with_capacity(rows)),
            Values::Spans(_) => Values::Spans(Spans::with_capacity(rows, parts.iter().map(text).sum())),
            values => values,
        };
        for (part, _) in parts {
            match (&mut values, &part.values) {
                (Values::Ints(all), Values::Ints(ints)) => all.extend_from_slice(ints),
                (Values::Floats(all), Values::Floats(floats)) => all.extend_from_slice(floats),
                (Values::Bits(all), Values::Bits(bits)) => all.append(bits),
                (Values::Spans(all), Values::Spans(spans)) => all.append(spans),
                (_, Values::Skipped) => return Self::SKIPPED,
                // Bignumbers, some of which are too large for integers.
                _ => {
                    let mut builder = ColumnBuilder::new(field);
                    for &(part, rows) in parts {
                        (0..rows).for_each(|row| builder.push_checked(&part.value(field, row)));
                    }
                    return builder.finish();
                }
            }
        }
        let valid = || {
            let mut all = Bitmap::default();
            for &(part, rows) in parts {
                match &part.validity {
                    Some(validity) => all.append(validity),
                    None => all.append(&Bitmap::filled(rows, true)),
                }
            }
            all
        };
        Self { values, validity: parts.iter().any(|(part, _)| part.validity.is_some()).then(valid) }
    }

    /// One row's value.
    ///
    /// # Panics
    /// If the column does not hold values of `field`. The host checks each that it passes on.
    #[inline]
    pub fn value(&self, field: &Field, row: usize) -> Value<'_> {
        if self.is_null(row) {
            return Value::Null;
        }
        let text = |bytes| str::from_utf8(bytes).expect("a text column holds UTF-8");
        match (&self.values, field.kind) {
            (Values::Ints(ints), Kind::Integer) => Value::Integer(ints[row]),
            (Values::Ints(ints), Kind::Date) => Value::Date(Date(ints[row])),
            (Values::Ints(ints), Kind::Timestamp) => Value::Timestamp(Timestamp(ints[row])),
            (Values::Ints(ints), Kind::BigNumber) => {
                Value::BigNumber(BigDecimal::new(ints[row].into(), field.precision.unwrap_or(0).into()))
            }
            (Values::Floats(floats), Kind::Number) => Value::Number(floats[row]),
            (Values::Bits(bits), Kind::Boolean) => Value::Boolean(bits.get(row)),
            (Values::Spans(spans), Kind::String) => Value::String(text(spans.get(row)).into()),
            (Values::Spans(spans), Kind::Binary) => Value::Binary(spans.get(row).into()),
            (Values::Spans(spans), Kind::BigNumber) => {
                Value::BigNumber(text(spans.get(row)).parse().expect("a bignumber column holds decimals"))
            }
            _ => panic!("the column of `{}` holds no {} values", field.name, field.kind),
        }
    }
}

/// Rows, as columns of one length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<Column>,
}

impl Batch {
    pub fn size(&self) -> usize {
        self.columns.iter().map(Column::size).sum()
    }

    /// These rows, in this order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self { rows: rows.len(), columns: self.columns.iter().map(|column| column.take(rows)).collect() }
    }
}
