//! What makes rows equal, or puts one before another.

mod form;
mod radix;
mod runs;
mod table;

use std::borrow::Cow;

use form::Form;
pub use runs::{Runs, run_numbers};
use samovar_sdk::rows::{Bitmap, Spans};
use samovar_sdk::{Batch, Column, Field, Kind};
use serde::{Deserialize, Serialize};
pub use table::{KeyTable, first_seen};

/// One column of a batch, and how its values compare.
#[derive(Clone, Serialize, Deserialize)]
pub struct Key {
    pub column: usize,
    pub field: Field,
    /// The field's own type, unless the key is matched with one of another.
    pub compared_as: Kind,
    pub descending: bool,
    pub nulls_first: bool,
    pub ignore_case: bool,
    /// Orders text by UTF-16 unit, as Java does, rather than by code point.
    pub utf16: bool,
}

impl Key {
    pub fn new(column: usize, field: &Field) -> Self {
        let (descending, nulls_first, ignore_case, utf16) = (false, true, false, false);
        Self {
            column,
            field: field.clone(),
            compared_as: field.kind,
            descending,
            nulls_first,
            ignore_case,
            utf16,
        }
    }

    fn encode(&self, form: &Form, is_null: bool, row: usize, out: &mut Vec<u8>) {
        if is_null {
            return out.push(if self.nulls_first { 0 } else { 2 });
        }
        out.push(1);
        let start = out.len();
        match form {
            Form::Words(words) => out.extend_from_slice(&words[row].to_be_bytes()),
            // Two zeros end a value, and come before anything that would continue it.
            Form::Bytes(spans) => {
                for part in spans.get(row).split_inclusive(|&byte| byte == 0) {
                    out.extend_from_slice(part);
                    out.extend(part.ends_with(&[0]).then_some(1));
                }
                out.extend_from_slice(&[0, 0]);
            }
        }
        if self.descending {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }
}

/// Keys, of which the first to differ decides.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys(pub Vec<Key>);

impl Keys {
    pub fn columns(&self) -> Vec<usize> {
        self.0.iter().map(|key| key.column).collect()
    }

    /// The same keys, in batches that hold their columns side by side from `first` on.
    pub fn packed(&self, first: usize) -> Self {
        Self(self.0.iter().zip(first..).map(|(key, column)| Key { column, ..key.clone() }).collect())
    }

    /// The same keys, in batches that have `count` more columns in front.
    pub fn shifted(&self, count: usize) -> Self {
        Self(self.0.iter().map(|key| Key { column: key.column + count, ..key.clone() }).collect())
    }

    /// The same keys, with ties settled by the row number in the last of `fields`.
    pub fn stable(&self, fields: &[Field]) -> Self {
        let number = fields.last().map(|field| Key::new(fields.len() - 1, field));
        Self(self.0.iter().cloned().chain(number).collect())
    }

    /// The rows that have no null key. None: all.
    pub fn complete_rows(&self, batch: &Batch) -> Option<Bitmap> {
        let validities = self.0.iter().filter_map(|key| batch.columns[key.column].validity.clone());
        validities.reduce(|a, b| a.zip(&b, |a, b| a & b))
    }

    /// For each row, bytes that compare as its keys do.
    pub fn encode(&self, batch: &Batch) -> Spans {
        self.encode_columns(self.0.iter().map(|key| &batch.columns[key.column]), batch.rows)
    }

    pub fn encode_row(&self, batch: &Batch, row: u32) -> Vec<u8> {
        let columns: Vec<_> = self.0.iter().map(|key| batch.columns[key.column].take(&[row])).collect();
        self.encode_columns(&columns, 1).data
    }

    fn encode_columns<'a>(&self, columns: impl IntoIterator<Item = &'a Column>, rows: usize) -> Spans {
        let parts: Vec<_> =
            self.0.iter().zip(columns).map(|(key, column)| (key, column, key.form(column))).collect();
        let mut encoded = Spans::with_capacity(rows, 16 * rows * parts.len());
        for row in 0..rows {
            for (key, column, form) in &parts {
                key.encode(form, column.is_null(row), row, &mut encoded.data);
            }
            encoded.end_value();
        }
        encoded
    }

    /// Values that are equal just where the keys are, and which of them are not null.
    fn identify<'a>(&self, batch: &'a Batch) -> (Form<'a>, Option<&'a Bitmap>) {
        match &self.0[..] {
            [] => (Form::Words(vec![0; batch.rows]), None),
            [key] => (key.form(&batch.columns[key.column]), batch.columns[key.column].validity.as_ref()),
            _ => (Form::Bytes(Cow::Owned(self.encode(batch))), None),
        }
    }
}
