//! A row at a time, on top of batches.

use std::borrow::Cow;

use samovar_rows::{Batch, BigDecimal, Date, Field, Timestamp, Value};

use crate::{Culprit, Error, Fault, Flow, Input, Output, Reader, Result, Transform, Writer};

/// One row of the columns that a step reads, numbered as its plan lists them.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    fields: &'a [Field],
    batch: &'a Batch,
    index: usize,
}

impl<'a> Row<'a> {
    pub fn fields(&self) -> &'a [Field] {
        self.fields
    }

    #[inline]
    pub fn value(&self, column: usize) -> Value<'a> {
        self.batch.columns[column].value(&self.fields[column], self.index)
    }

    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        (0..self.fields.len()).map(move |column| self.value(column))
    }

    /// A value as a Rust type. Ask for an `Option` where null is welcome; otherwise it is an
    /// error that rejects the row.
    #[inline]
    pub fn get<T: FromValue<'a>>(&self, column: usize) -> Result<T> {
        T::from_value(self.value(column)).ok_or_else(|| self.mismatch(column, std::any::type_name::<T>()))
    }

    fn mismatch(&self, column: usize, wanted: &str) -> Error {
        let Field { name, kind, .. } = &self.fields[column];
        if self.batch.columns[column].is_null(self.index) {
            return Error::row(name, "the value is null, and this step needs one").with_code("null");
        }
        Error::config("", format!("the field `{name}` is of type {kind}, but this step reads it as {wanted}"))
    }
}

/// A Rust type that [`Row::get`] can give.
pub trait FromValue<'a>: Sized {
    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! from_value {
    ($($target:ty: $pattern:pat => $value:ident),*) => {$(
        impl<'a> FromValue<'a> for $target {
            #[inline]
            fn from_value(value: Value<'a>) -> Option<Self> {
                if let $pattern = value { Some($value) } else { None }
            }
        }
    )*};
}

from_value!(
    &'a str: Value::String(Cow::Borrowed(text)) => text,
    &'a [u8]: Value::Binary(Cow::Borrowed(bytes)) => bytes,
    f64: Value::Number(number) => number,
    i64: Value::Integer(integer) => integer,
    BigDecimal: Value::BigNumber(decimal) => decimal,
    Date: Value::Date(date) => date,
    Timestamp: Value::Timestamp(timestamp) => timestamp,
    bool: Value::Boolean(boolean) => boolean
);

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    #[inline]
    fn from_value(value: Value<'a>) -> Option<Self> {
        if matches!(value, Value::Null) { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// Takes the rows that come of one input row.
pub struct RowOutput<'a> {
    output: &'a mut Output,
    continues: Option<usize>,
}

impl RowOutput<'_> {
    /// Emits a row from the first output, given its produced values in the order of its fields.
    #[inline]
    pub fn emit(&mut self, values: &[Value]) -> Result<()> {
        self.emit_to(0, values)
    }

    #[inline]
    pub fn emit_to(&mut self, port: usize, values: &[Value]) -> Result<()> {
        self.output.emit_row(port, self.continues, values)
    }
}

/// Turns a row's error into a reject, and passes any other on.
fn reject_bad_row(error: Error, row: Option<usize>, output: &mut Output) -> Result<()> {
    if error.fault != Fault::Row {
        return Err(error);
    }
    let unknown = || Culprit::Source { file: String::new(), line: 0, raw: String::new() };
    output.reject(row.map_or_else(unknown, Culprit::Row), error);
    Ok(())
}

/// A transform that treats all its inputs alike. [`Error::row`] rejects the row; emitting nothing drops it.
pub trait RowTransform {
    fn row(&mut self, row: Row, output: &mut RowOutput) -> Result<()>;

    /// Every input has ended. A step whose plan holds rows may emit them now.
    fn end(&mut self, _output: &mut RowOutput) -> Result<()> {
        Ok(())
    }
}

impl<T: RowTransform> Transform for T {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let fields = output.read_fields.clone();
        for index in 0..input.batch.rows {
            let row = Row { fields: &fields[input.port], batch: &input.batch, index };
            let continues = (!output.holds_rows).then_some(index);
            if let Err(error) = self.row(row, &mut RowOutput { output, continues }) {
                reject_bad_row(error, continues, output)?;
            }
        }
        Ok(())
    }

    fn close(&mut self, _port: usize, output: &mut Output) -> Result<()> {
        if output.open_inputs.is_empty() {
            self.end(&mut RowOutput { output, continues: None })
        } else {
            Ok(())
        }
    }
}

/// A source of rows. [`Error::row`] rejects one row, and reading goes on.
pub trait RowReader {
    /// The next row's values, or None at the end.
    fn next_row(&mut self) -> Result<Option<Vec<Value<'_>>>>;
}

impl<T: RowReader> Reader for T {
    fn read(&mut self, output: &mut Output) -> Result<Flow> {
        while !output.has_events() {
            let emitted = match self.next_row() {
                Ok(None) => return Ok(Flow::End),
                Ok(Some(values)) => output.emit_row(0, None, &values),
                Err(error) => Err(error),
            };
            emitted.or_else(|error| reject_bad_row(error, None, output))?;
        }
        Ok(Flow::More)
    }
}

/// A sink of rows. [`Error::row`] rejects the row.
pub trait RowWriter {
    fn write_row(&mut self, row: Row) -> Result<()>;

    /// Hands all that is buffered to the host, which then commits. `last` ends the run.
    fn flush(&mut self, _last: bool) -> Result<()> {
        Ok(())
    }
}

impl<T: RowWriter> Writer for T {
    fn write(&mut self, batch: Batch, output: &mut Output) -> Result<()> {
        let fields = output.read_fields.clone();
        (0..batch.rows).try_for_each(|index| {
            self.write_row(Row { fields: &fields[0], batch: &batch, index })
                .or_else(|error| reject_bad_row(error, Some(index), output))
        })
    }

    fn flush(&mut self, last: bool) -> Result<()> {
        RowWriter::flush(self, last)
    }
}
