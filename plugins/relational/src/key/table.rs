//! A hash table that numbers keys in the order that it first sees them.

use std::hash::BuildHasher;
use std::mem;

use rustc_hash::FxBuildHasher;
use samovar_sdk::Batch;
use samovar_sdk::rows::{Bitmap, Spans};

use super::Keys;
use super::form::{Form, SIGN};
use crate::batches::NONE;

/// Packed, so that more of the table stays in cache.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    /// The key itself if it is a word, or else the hash of its bytes.
    word: u64,
    number: u32,
}

const EMPTY: Slot = Slot { word: 0, number: NONE };

pub struct KeyTable {
    /// A power of two, and at most half full.
    slots: Vec<Slot>,
    /// The numbers of small integers, by value, since most ids are those. As long as `slots`.
    direct: Vec<u32>,
    /// The keys by number, unless they are words.
    bytes: Spans,
    /// The number of a lone key's null.
    null: u32,
    len: u32,
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 2], direct: vec![NONE; 2], bytes: Spans::default(), null: NONE, len: 0 }
    }
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.slots[..])
            + size_of_val(&self.direct[..])
            + self.bytes.data.capacity()
            + 4 * self.bytes.offsets.capacity()
    }

    /// Each row's number, or [`NONE`].
    pub fn find(&self, keys: &Keys, batch: &Batch) -> Vec<u32> {
        let (form, validity) = keys.identify(batch);
        let mut numbers: Vec<_> = match &form {
            Form::Words(words) => words.iter().map(|&word| self.find_word(word)).collect(),
            Form::Bytes(spans) => spans.iter().map(|bytes| self.seek_bytes(hash(bytes), bytes).1).collect(),
        };
        for row in validity.map(|validity| validity.inverted().ones()).unwrap_or_default() {
            numbers[row as usize] = self.null;
        }
        numbers
    }

    /// Each row's number, which is the next one if its key is new.
    pub fn insert(&mut self, keys: &Keys, batch: &Batch) -> Vec<u32> {
        self.reserve(batch.rows);
        let (form, validity) = keys.identify(batch);
        let is_null = |row: usize| validity.is_some_and(|validity| !validity.get(row));
        match &form {
            Form::Words(words) => (words.iter().enumerate())
                .map(|(row, &word)| match self.find_word(word) {
                    _ if is_null(row) => self.insert_null(),
                    NONE => self.claim(word),
                    number => number,
                })
                .collect(),
            Form::Bytes(spans) => (spans.iter().enumerate())
                .map(|(row, bytes)| {
                    let word = hash(bytes);
                    let number = match self.seek_bytes(word, bytes) {
                        _ if is_null(row) => self.insert_null(),
                        (_, NONE) => self.claim(word),
                        (_, number) => number,
                    };
                    if self.bytes.len() < self.len() {
                        self.bytes.push(bytes);
                    }
                    number
                })
                .collect(),
        }
    }

    /// The slot that holds a key or else would, and the number in it.
    #[inline(always)]
    fn seek(&self, word: u64, is_key: impl Fn(u32) -> bool) -> (usize, u32) {
        // Fibonacci hashing, under which consecutive integers almost never collide.
        let mixed = (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut at = (mixed >> (u64::BITS - self.slots.len().trailing_zeros())) as usize;
        loop {
            let Slot { word: held, number } = self.slots[at];
            if number == NONE || held == word && is_key(number) {
                return (at, number);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(always)]
    fn seek_bytes(&self, hash: u64, bytes: &[u8]) -> (usize, u32) {
        self.seek(hash, |number| self.bytes.get(number as usize) == bytes)
    }

    /// Where a word belongs in `direct`. No hash of bytes does.
    #[inline(always)]
    fn direct_index(&self, word: u64) -> Option<usize> {
        Some(word ^ SIGN).filter(|&int| int < self.direct.len() as u64).map(|int| int as usize)
    }

    #[inline(always)]
    fn find_word(&self, word: u64) -> u32 {
        match self.direct_index(word) {
            Some(at) => self.direct[at],
            None => self.seek(word, |_| true).1,
        }
    }

    fn put(&mut self, slot: Slot) {
        match self.direct_index(slot.word) {
            Some(at) => self.direct[at] = slot.number,
            None => {
                let (at, _) = self.seek(slot.word, |_| false);
                self.slots[at] = slot;
            }
        }
    }

    fn claim(&mut self, word: u64) -> u32 {
        self.put(Slot { word, number: self.len });
        self.len += 1;
        self.len - 1
    }

    fn insert_null(&mut self) -> u32 {
        if self.null == NONE {
            self.null = self.len;
            self.len += 1;
        }
        self.null
    }

    fn reserve(&mut self, more: usize) {
        let slots = (2 * (self.len() + more)).next_power_of_two();
        if slots > self.slots.len() {
            self.direct.resize(slots, NONE);
            let old = mem::replace(&mut self.slots, vec![EMPTY; slots]);
            old.into_iter().filter(|slot| slot.number != NONE).for_each(|slot| self.put(slot));
        }
    }
}

fn hash(bytes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(bytes) & !SIGN
}

/// The rows that brought new keys, given their numbers from a table that held `known` before.
pub fn first_seen(numbers: &[u32], known: usize) -> Bitmap {
    let mut next = known as u32;
    Bitmap::from_fn(numbers.len(), |row| {
        let is_new = numbers[row] == next;
        next += u32::from(is_new);
        is_new
    })
}
