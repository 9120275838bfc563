//! Sorts a batch in memory, a 64-bit word of its keys at a time.
//!
//! Rows are dealt by the highest bits in which their words differ, which settles nearly all of them
//! at once. Those that still tie are sorted again, by the lower bits or by the next word.

use std::ops::Range;

use samovar_sdk::Batch;
use samovar_sdk::rows::Values;

use super::{Form, Keys};
use crate::batches::indices;

/// Fewer rows than this are compared instead.
const FEW: usize = 128;
const MOST_DIGIT_BITS: u32 = 11;
/// A word holds this many of a string's bytes, and then how many it has left.
const WORD_BYTES: usize = 7;

struct Part<'a> {
    form: Form<'a>,
    /// All ones if descending.
    flip: u64,
}

/// One of a row's words: of which part, and from which byte of it.
#[derive(Clone, Copy)]
struct Place {
    part: usize,
    depth: usize,
}

impl Keys {
    /// The batch's rows in order. Those with equal keys come in no set order.
    pub fn sort(&self, batch: &Batch) -> Vec<u32> {
        let mut parts = Vec::new();
        let flip = |is_reversed: bool| if is_reversed { u64::MAX } else { 0 };
        for key in &self.0 {
            let column = &batch.columns[key.column];
            if let Some(validity) = &column.validity {
                let form = Form::Words(validity.iter().map(u64::from).collect());
                parts.push(Part { form, flip: flip(!key.nulls_first) });
            }
            let form = match &column.values {
                // Within one batch, scaled bignumbers compare as they are.
                Values::Ints(ints) => Form::of_ints(ints.iter().copied()),
                _ => key.form(column),
            };
            parts.push(Part { form, flip: flip(key.descending) });
        }
        let mut sorting = Sorting { parts, ties: vec![(0..batch.rows, Place { part: 0, depth: 0 })] };
        let (mut order, mut words) = (indices(0..batch.rows), Vec::new());
        while let Some((range, place)) = sorting.ties.pop() {
            if place.part < sorting.parts.len() {
                sorting.parts[place.part].read(&order[range.clone()], place.depth, &mut words);
                sorting.settle(&mut order[range.clone()], &words, range.start, place);
            }
        }
        order
    }
}

impl Part<'_> {
    fn read(&self, rows: &[u32], depth: usize, words: &mut Vec<u64>) {
        words.clear();
        match &self.form {
            Form::Words(all) => words.extend(rows.iter().map(|&row| all[row as usize] ^ self.flip)),
            Form::Bytes(spans) => words.extend(rows.iter().map(|&row| {
                let rest = &spans.get(row as usize)[depth..];
                let word = match rest.first_chunk() {
                    Some(&bytes) => u64::from_be_bytes(bytes) & !0xff | 8,
                    None => (rest.iter().zip((1..8).rev()))
                        .fold(rest.len() as u64, |word, (&byte, at)| word | u64::from(byte) << (8 * at)),
                };
                word ^ self.flip
            })),
        }
    }
}

struct Sorting<'a> {
    parts: Vec<Part<'a>>,
    /// Stretches of the order whose rows are equal in every word before a place.
    ties: Vec<(Range<usize>, Place)>,
}

impl Sorting<'_> {
    /// The place to look next, for rows that all have this word.
    fn after(&self, place: Place, word: u64) -> Place {
        match &self.parts[place.part] {
            Part { form: Form::Bytes(_), flip } if (word ^ flip) & 0xff > WORD_BYTES as u64 => {
                Place { depth: place.depth + WORD_BYTES, ..place }
            }
            _ => Place { part: place.part + 1, depth: 0 },
        }
    }

    /// Orders the rows that begin at `start` by their words, and notes those that tie.
    fn settle(&mut self, rows: &mut [u32], words: &[u64], start: usize, place: Place) {
        if words.is_sorted_by(|a, b| a < b) {
            return;
        }
        let mut at = start;
        let mut note = |sorting: &mut Self, count: usize, next: Place| {
            if count > 1 {
                sorting.ties.push((at..at + count, next));
            }
            at += count;
        };
        if rows.len() < FEW {
            let mut pairs: Vec<(u64, u32)> = words.iter().copied().zip(rows.iter().copied()).collect();
            pairs.sort_unstable_by_key(|pair| pair.0);
            rows.iter_mut().zip(&pairs).for_each(|(row, pair)| *row = pair.1);
            for equal in pairs.chunk_by(|a, b| a.0 == b.0) {
                let next = self.after(place, equal[0].0);
                note(self, equal.len(), next);
            }
            return;
        }
        let (least, most) =
            words.iter().fold((u64::MAX, 0), |(least, most), &word| (least.min(word), most.max(word)));
        let spread = u64::BITS - (most - least).leading_zeros();
        let bits = (rows.len().ilog2() / 2 + 3).min(MOST_DIGIT_BITS);
        let shift = spread.saturating_sub(2 * bits);
        let mut items: Vec<u64> = words
            .iter()
            .zip(&*rows)
            .map(|(word, &row)| (word - least) >> shift << 32 | u64::from(row))
            .collect();
        for digit in 0..(spread - shift).div_ceil(bits) {
            items = deal(&items, 32 + digit * bits, bits);
        }
        rows.iter_mut().zip(&items).for_each(|(row, &item)| *row = item as u32);
        for equal in items.chunk_by(|a, b| a >> 32 == b >> 32) {
            let next = if shift == 0 { self.after(place, least + (equal[0] >> 32)) } else { place };
            note(self, equal.len(), next);
        }
    }
}

/// A stable counting sort by some of each item's bits.
fn deal(items: &[u64], shift: u32, bits: u32) -> Vec<u64> {
    let mut places = vec![0_u32; 1 << bits];
    let digit = |item: u64| (item >> shift) as usize & ((1 << bits) - 1);
    items.iter().for_each(|&item| places[digit(item)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut dealt = vec![0; items.len()];
    for &item in items {
        let place = &mut places[digit(item)];
        dealt[*place as usize] = item;
        *place += 1;
    }
    dealt
}
