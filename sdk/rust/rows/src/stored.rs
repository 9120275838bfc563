//! Columns as bytes, for spilling. Only the process that wrote them reads them back.

use std::io::{self, Read};

use crate::{Bitmap, Column, Spans, Values};

impl Column {
    pub fn store(&self, out: &mut Vec<u8>) {
        match &self.values {
            Values::Skipped => out.push(0),
            Values::Ints(ints) => store_list(1, ints, i64::to_le_bytes, out),
            Values::Floats(floats) => store_list(2, floats, f64::to_le_bytes, out),
            Values::Bits(bits) => store_list(3, bits.as_bytes(), u8::to_le_bytes, out),
            Values::Spans(spans) => {
                store_list(4, &spans.offsets, u32::to_le_bytes, out);
                store_list(4, &spans.data, u8::to_le_bytes, out);
            }
        }
        match &self.validity {
            None => out.push(0),
            Some(validity) => store_list(3, validity.as_bytes(), u8::to_le_bytes, out),
        }
    }

    /// Reads a column of `rows` rows that [`store`](Self::store) wrote, and moves `bytes` past it.
    pub fn load(bytes: &mut &[u8], rows: usize) -> io::Result<Self> {
        let bitmap = |bytes: &mut &[u8]| -> io::Result<Bitmap> {
            Ok(Bitmap::from_bytes(load_list(bytes, u8::from_le_bytes)?, rows)
                .ok_or(io::ErrorKind::InvalidData)?)
        };
        let values = match load_array(bytes)? {
            [0] => Values::Skipped,
            [1] => Values::Ints(load_list(bytes, i64::from_le_bytes)?),
            [2] => Values::Floats(load_list(bytes, f64::from_le_bytes)?),
            [3] => Values::Bits(bitmap(bytes)?),
            _ => {
                let offsets = load_list(bytes, u32::from_le_bytes)?;
                let [_tag] = load_array(bytes)?;
                Values::Spans(Spans { offsets, data: load_list(bytes, u8::from_le_bytes)? })
            }
        };
        let validity = if load_array(bytes)? == [0] { None } else { Some(bitmap(bytes)?) };
        Ok(Self { values, validity })
    }
}

fn store_list<T: Copy, const N: usize>(
    tag: u8,
    items: &[T],
    bytes: impl Fn(T) -> [u8; N],
    out: &mut Vec<u8>,
) {
    out.push(tag);
    out.extend((items.len() as u32).to_le_bytes());
    let start = out.len();
    out.resize(start + items.len() * N, 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(items).for_each(|(slot, &item)| *slot = bytes(item));
}

fn load_list<T, const N: usize>(bytes: &mut &[u8], item: impl Fn([u8; N]) -> T) -> io::Result<Vec<T>> {
    let len = u32::from_le_bytes(load_array(bytes)?) as usize;
    let list = bytes.split_off(..len * N).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(list.as_chunks().0.iter().map(|&chunk| item(chunk)).collect())
}

fn load_array<const N: usize>(bytes: &mut &[u8]) -> io::Result<[u8; N]> {
    let mut array = [0; N];
    bytes.read_exact(&mut array)?;
    Ok(array)
}
