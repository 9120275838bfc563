//! Deals rows by key, the same way on every machine and in every run.

use samovar_rows::{Field, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use crate::parcel::Parcel;

/// For each of `parts`, the rows that go there. Rows with equal keys go to the same part.
pub fn partition(parcel: &Parcel, fields: &[Field], keys: &[usize], parts: usize) -> Vec<Vec<u32>> {
    let mut hashes = vec![0; parcel.rows];
    for &key in keys {
        for (row, seed) in hashes.iter_mut().enumerate() {
            *seed = hash_value(&parcel.columns[key].value(&fields[key], row), *seed);
        }
    }
    let mut rows = vec![Vec::with_capacity(parcel.rows / parts); parts];
    for (row, hash) in hashes.into_iter().enumerate() {
        rows[(((hash >> 32) * parts as u64) >> 32) as usize].push(row as u32);
    }
    rows
}

fn hash_value(value: &Value, seed: u64) -> u64 {
    let word = match value {
        Value::String(text) => return hash(text.as_bytes(), seed),
        Value::Binary(bytes) => return hash(bytes, seed),
        // 1.50 and 1.5 are one key.
        Value::BigNumber(decimal) => return hash(decimal.normalized().to_plain_string().as_bytes(), seed),
        Value::Null => i64::MIN,
        Value::Integer(integer) => *integer,
        Value::Date(date) => date.0,
        Value::Timestamp(timestamp) => timestamp.0,
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Number(number) if number.is_nan() => i64::MAX,
        // Adding zero makes -0 and 0 one key.
        Value::Number(number) => (number + 0.0).to_bits().cast_signed(),
    };
    hash(&word.to_le_bytes(), seed)
}
