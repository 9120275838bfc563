//! Sorts a batch in memory, a 64-bit word of its keys at a time.
//!
//! Rows are dealt by the highest bits in which their words differ, which settles nearly all of them
//! at once. Those that still tie are sorted again, by the lower bits or by the next word.

use std::mem;
use std::ops::Range;

use samovar_sdk::Batch;
use samovar_sdk::rows::Values;

use super::Keys;
use super::form::{Form, SIGN};
use crate::batches::indices;

/// Fewer rows than this are compared instead.
const FEW: usize = 128;
const MOST_DIGIT_BITS: u32 = 11;
/// A word holds this many of a string's bytes, and then how many it has left.
const WORD_BYTES: usize = 7;

enum Words<'a> {
    /// Read in place. Within one batch, scaled bignumbers too compare as they are.
    Ints(&'a [i64]),
    Of(Form<'a>),
}

struct Part<'a> {
    words: Words<'a>,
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
                let words = Words::Of(Form::Words(validity.iter().map(u64::from).collect()));
                parts.push(Part { words, flip: flip(!key.nulls_first) });
            }
            let words = match &column.values {
                Values::Ints(ints) => Words::Ints(ints),
                _ => Words::Of(key.form(column)),
            };
            parts.push(Part { words, flip: flip(key.descending) });
        }
        let mut sorting =
            Sorting { parts, pairs: Vec::new(), ties: vec![(0..batch.rows, Place { part: 0, depth: 0 })] };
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
    /// The place to look next, for rows that all have this word.
    fn after(&self, place: Place, word: u64) -> Place {
        match self.words {
            Words::Of(Form::Bytes(_)) if (word ^ self.flip) & 0xff > WORD_BYTES as u64 => {
                Place { depth: place.depth + WORD_BYTES, ..place }
            }
            _ => Place { part: place.part + 1, depth: 0 },
        }
    }

    fn read(&self, rows: &[u32], depth: usize, words: &mut Vec<u64>) {
        words.clear();
        match &self.words {
            Words::Ints(all) => {
                words.extend(rows.iter().map(|&row| all[row as usize].cast_unsigned() ^ SIGN ^ self.flip));
            }
            Words::Of(Form::Words(all)) => {
                words.extend(rows.iter().map(|&row| all[row as usize] ^ self.flip))
            }
            Words::Of(Form::Bytes(spans)) => words.extend(rows.iter().map(|&row| {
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
    /// Room to sort a few rows with their words.
    pairs: Vec<(u64, u32)>,
    /// Stretches of the order whose rows are equal in every word before a place.
    ties: Vec<(Range<usize>, Place)>,
}

impl Sorting<'_> {
    /// Orders the rows that begin at `start` by their words, and notes those that tie.
    fn settle(&mut self, rows: &mut [u32], words: &[u64], start: usize, place: Place) {
        if words.is_sorted_by(|a, b| a < b) {
            return;
        }
        let part = &self.parts[place.part];
        if rows.len() < FEW {
            self.pairs.clear();
            self.pairs.extend(words.iter().copied().zip(rows.iter().copied()));
            self.pairs.sort_unstable_by_key(|pair| pair.0);
            return write_back(
                &self.pairs,
                |pair| pair,
                rows,
                |tie, word| {
                    self.ties.push((start + tie.start..start + tie.end, part.after(place, word)));
                },
            );
        }
        let (least, most) =
            words.iter().fold((u64::MAX, 0), |(least, most), &word| (least.min(word), most.max(word)));
        let spread = u64::BITS - (most - least).leading_zeros();
        let bits = (rows.len().ilog2() / 2 + 3).min(MOST_DIGIT_BITS);
        let shift = spread.saturating_sub(2 * bits);
        let items =
            words.iter().zip(&*rows).map(|(word, &row)| (word - least) >> shift << 32 | u64::from(row));
        write_back(
            &deal(items.collect(), bits),
            |item| (item >> 32, item as u32),
            rows,
            |tie, digits| {
                let next = if shift == 0 { part.after(place, least + digits) } else { place };
                self.ties.push((start + tie.start..start + tie.end, next));
            },
        );
    }
}

/// Copies out the rows of sorted items, and reports each stretch of them that shares a value.
#[inline]
fn write_back<T: Copy>(
    items: &[T],
    value_and_row: impl Fn(T) -> (u64, u32),
    rows: &mut [u32],
    mut tie: impl FnMut(Range<usize>, u64),
) {
    let (mut start, mut shared) = (0, value_and_row(items[0]).0);
    for (at, (&item, slot)) in items.iter().zip(rows).enumerate() {
        let (value, row) = value_and_row(item);
        *slot = row;
        if value != shared {
            if at - start > 1 {
                tie(start..at, shared);
            }
            (start, shared) = (at, value);
        }
    }
    if items.len() - start > 1 {
        tie(start..items.len(), shared);
    }
}

/// Sorts items by the two digits of so many bits that start at their bit 32, keeping ties in order.
fn deal(mut items: Vec<u64>, bits: u32) -> Vec<u64> {
    const DIGITS: usize = 1 << MOST_DIGIT_BITS;
    // The remainder changes nothing, but spares a bounds check.
    let digit = |item: u64, shift: u32| ((item >> shift) as usize & ((1 << bits) - 1)) % DIGITS;
    let mut places = [[0_u32; DIGITS]; 2];
    for &item in &items {
        places[0][digit(item, 32)] += 1;
        places[1][digit(item, 32 + bits)] += 1;
    }
    let mut dealt = vec![0; items.len()];
    for (places, shift) in places.iter_mut().zip([32, 32 + bits]) {
        if places[digit(items[0], shift)] as usize == items.len() {
            continue;
        }
        places[..1 << bits].iter_mut().fold(0, |start, place| start + mem::replace(place, start));
        for &item in &items {
            let place = &mut places[digit(item, shift)];
            dealt[*place as usize] = item;
            *place += 1;
        }
        mem::swap(&mut items, &mut dealt);
    }
    items
}
