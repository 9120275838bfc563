//! Deals rows by key, the same way on every machine and in every run.

use samovar_rows::{Field, Kind, Value, Values};
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use crate::parcel::Parcel;

/// For each of `parts`, the rows that go there. Rows with equal keys go to the same part.
pub fn partition(parcel: &Parcel, fields: &[Field], keys: &[usize], parts: usize) -> Vec<Vec<u32>> {
    let mut hashes = vec![0; parcel.rows];
    for &key in keys {
        let (column, field) = (&parcel.columns[key], &fields[key]);
        let seeds = hashes.iter_mut().enumerate();
        match &column.values {
            // A null's slot holds zero or nothing, so all nulls go to one part.
            Values::Ints(ints) if field.kind != Kind::BigNumber => {
                seeds.for_each(|(row, seed)| *seed = hash(&ints[row].to_le_bytes(), *seed));
            }
            Values::Spans(spans) if field.kind != Kind::BigNumber => {
                seeds.for_each(|(row, seed)| *seed = hash(spans.get(row), *seed));
            }
            _ => seeds.for_each(|(row, seed)| *seed = hash_value(&column.value(field, row), *seed)),
        }
    }
    let mut rows: Vec<_> = (0..parts).map(|_| Vec::with_capacity(parcel.rows / parts * 9 / 8)).collect();
    for (row, hash) in hashes.into_iter().enumerate() {
        rows[(((hash >> 32) * parts as u64) >> 32) as usize].push(row as u32);
    }
    rows
}

fn hash_value(value: &Value, seed: u64) -> u64 {
    let word = match value {
        // 1.50 and 1.5 are one key.
        Value::BigNumber(decimal) => return hash(decimal.normalized().to_plain_string().as_bytes(), seed),
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Number(number) if number.is_nan() => i64::MAX,
        // Adding zero makes -0 and 0 one key.
        Value::Number(number) => (number + 0.0).to_bits().cast_signed(),
        _ => i64::MIN,
    };
    hash(&word.to_le_bytes(), seed)
}
