//! Merges sorted sources a batch at a time.
//!
//! It pools batches, always from the source that is furthest behind, and sorts the pool. All rows up
//! to that source's last are then in their places. That moves whole columns, where a heap would
//! compare and copy a row at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use samovar_sdk::{Batch, Field, Flow, Output};

use crate::batches::{Pieces, concat, unnumbered};
use crate::key::Keys;

pub enum Merged {
    Rows(Batch),
    /// This source must be [fed](Merger::feed) first.
    Wants(usize),
    Done,
}

pub struct Merger {
    fields: Vec<Field>,
    keys: Keys,
    /// Each open source, by the last key that it gave. Empty: it has given none.
    sources: BinaryHeap<Reverse<(Vec<u8>, usize)>>,
    pool: Vec<Batch>,
    pooled: usize,
    /// The bytes at which the pool is next sorted.
    target: usize,
    least_target: usize,
    placed: Pieces,
}

impl Merger {
    /// Batches are numbered, and `fields` include the number's. It pools at least `bytes`.
    pub fn new(fields: &[Field], keys: &Keys, sources: usize, bytes: usize) -> Self {
        Self {
            fields: fields.to_vec(),
            keys: keys.stable(fields),
            sources: (0..sources).map(|source| Reverse((Vec::new(), source))).collect(),
            pool: Vec::new(),
            pooled: 0,
            target: bytes,
            least_target: bytes,
            placed: Pieces::default(),
        }
    }

    /// Sorts these batches, which may be in any order.
    pub fn of_unsorted(fields: &[Field], keys: &Keys, pool: Vec<Batch>) -> Self {
        Self { pool, ..Self::new(fields, keys, 0, 0) }
    }

    /// The wanted source's next batch, which has rows. None: it has ended.
    pub fn feed(&mut self, batch: Option<Batch>) {
        if let (Some(Reverse((_, source))), Some(batch)) = (self.sources.pop(), batch) {
            self.sources.push(Reverse((self.keys.encode_row(&batch, batch.rows as u32 - 1), source)));
            self.pooled += batch.size();
            self.pool.push(batch);
        }
    }

    pub fn next(&mut self, bytes: usize) -> Merged {
        loop {
            if let Some(batch) = self.placed.next(bytes) {
                return Merged::Rows(batch);
            }
            match self.sources.peek() {
                Some(Reverse((last, source))) if last.is_empty() || self.pooled <= self.target => {
                    return Merged::Wants(*source);
                }
                None if self.pool.is_empty() => return Merged::Done,
                _ => self.place(),
            }
        }
    }

    /// As a step whose inputs are the sources: emits the next rows without their numbers.
    pub fn emit(&mut self, bytes: usize, output: &mut Output) -> Flow {
        match self.next(bytes) {
            Merged::Rows(batch) => {
                output.emit(0, unnumbered(batch));
                Flow::More
            }
            Merged::Wants(source) => Flow::Inputs(vec![source]),
            Merged::Done => Flow::End,
        }
    }

    fn place(&mut self) {
        let pool = concat(&self.fields, &mem::take(&mut self.pool));
        let mut order = self.keys.sort(&pool);
        if let Some(Reverse((bound, _))) = self.sources.peek() {
            let placed = order.partition_point(|&row| self.keys.encode_row(&pool, row) <= *bound);
            let rest = pool.take(&order.split_off(placed));
            self.pooled = rest.size();
            // What is left over is sorted again, so it must stay a small part of the pool.
            self.target = self.least_target.max(4 * self.pooled);
            self.pool.push(rest);
        }
        self.placed = Pieces::new(pool, order);
    }
}
