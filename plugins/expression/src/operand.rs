//! The arguments of an operation, seen as columns or as one row.

use std::borrow::Cow;

use samovar_rows::{BigDecimal, Bitmap, Column, Field, Kind, Spans, Strs, Value, Values};

/// What a node came to, for the rows that it was asked about.
pub(crate) struct Operand<'a> {
    pub column: Cow<'a, Column>,
    /// The column's one row stands for every row.
    pub constant: bool,
}

impl Operand<'_> {
    pub fn owned(column: Column) -> Self {
        Self { column: Cow::Owned(column), constant: false }
    }

    #[inline]
    pub fn index(&self, row: usize) -> usize {
        if self.constant { 0 } else { row }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.column.is_null(self.index(row))
    }

    /// None if there are no nulls.
    pub fn validity(&self, rows: usize) -> Option<Bitmap> {
        self.column.validity.as_ref().map(|validity| self.spread_bits(validity, rows))
    }

    pub fn ints(&self, rows: usize) -> Option<Cow<'_, [i64]>> {
        if let Values::Ints(ints) = &self.column.values { Some(self.spread(ints, rows)) } else { None }
    }

    pub fn floats(&self, rows: usize) -> Option<Cow<'_, [f64]>> {
        if let Values::Floats(floats) = &self.column.values { Some(self.spread(floats, rows)) } else { None }
    }

    /// None for a constant, which is too costly to repeat.
    pub fn spans(&self) -> Option<&Spans> {
        match &self.column.values {
            Values::Spans(spans) if !self.constant => Some(spans),
            _ => None,
        }
    }

    /// The rows in which a boolean is `bit`, and not null.
    pub fn rows_that_are(&self, bit: bool, rows: usize) -> Bitmap {
        let Values::Bits(bits) = &self.column.values else { panic!("a condition is a boolean") };
        let flip = if bit { 0 } else { 0xff };
        let matching = match &self.column.validity {
            Some(validity) => bits.zip(validity, |bits, valid| (bits ^ flip) & valid),
            None => bits.zip(bits, |bits, _| bits ^ flip),
        };
        if self.constant { Bitmap::filled(rows, matching.get(0)) } else { matching }
    }

    fn spread<'a, T: Copy>(&self, values: &'a [T], rows: usize) -> Cow<'a, [T]> {
        if self.constant { vec![values[0]; rows].into() } else { values.into() }
    }

    fn spread_bits(&self, bits: &Bitmap, rows: usize) -> Bitmap {
        if self.constant { Bitmap::filled(rows, bits.get(0)) } else { bits.clone() }
    }
}

/// An operand made ready for reading row by row.
pub(crate) struct Argument<'a> {
    operand: &'a Operand<'a>,
    field: &'a Field,
    strs: Option<Strs<'a>>,
}

impl<'a> Argument<'a> {
    pub fn new(operand: &'a Operand<'a>, field: &'a Field) -> Self {
        let strs = match &operand.column.values {
            Values::Spans(spans) if field.kind == Kind::String => spans.strs(),
            _ => None,
        };
        Self { operand, field, strs }
    }
}

/// One row of an operation's arguments, whose types were settled at planning.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub args: &'a [Argument<'a>],
    pub index: usize,
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.args.len()
    }

    #[inline]
    pub fn is_null(self, arg: usize) -> bool {
        self.args[arg].operand.is_null(self.index)
    }

    pub fn value(self, arg: usize) -> Value<'a> {
        let Argument { operand, field, .. } = &self.args[arg];
        operand.column.value(field, operand.index(self.index))
    }

    /// A string. Null reads as empty.
    #[inline]
    pub fn text(self, arg: usize) -> &'a str {
        let Argument { operand, strs, .. } = &self.args[arg];
        strs.expect("the argument is a string").get(operand.index(self.index))
    }

    /// An integer, a date's days or a timestamp's microseconds.
    #[inline]
    pub fn int(self, arg: usize) -> i64 {
        let operand = self.args[arg].operand;
        let Values::Ints(ints) = &operand.column.values else { panic!("the argument is an integer") };
        ints[operand.index(self.index)]
    }

    #[inline]
    pub fn float(self, arg: usize) -> f64 {
        let operand = self.args[arg].operand;
        let Values::Floats(floats) = &operand.column.values else { panic!("the argument is a number") };
        floats[operand.index(self.index)]
    }

    /// A bignumber or an integer.
    pub fn decimal(self, arg: usize) -> BigDecimal {
        match self.value(arg) {
            Value::BigNumber(decimal) => decimal,
            _ => self.int(arg).into(),
        }
    }

    /// An argument that the caller may have left out.
    pub fn optional<T>(self, arg: usize, read: impl FnOnce(Self, usize) -> T) -> Option<T> {
        (arg < self.len()).then(|| read(self, arg))
    }
}
