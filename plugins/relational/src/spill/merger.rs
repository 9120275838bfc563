//! Merges sorted sources a batch at a time.
//!
//! It pools batches, always from the source that is furthest behind, and sorts the pool. All rows up
//! to that source's last are then in their places. That moves whole columns, where a heap would
//! compare and copy a row at a time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;

use samovar_sdk::{Batch, Column, Field, Flow, Output};

use crate::batches::{concat_column, rows_within, unnumbered};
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
    placed: VecDeque<Batch>,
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
            placed: VecDeque::new(),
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
            if let Some(batch) = self.placed.pop_front() {
                return Merged::Rows(batch);
            }
            match self.sources.peek() {
                Some(Reverse((last, source))) if last.is_empty() || self.pooled <= self.target => {
                    return Merged::Wants(*source);
                }
                None if self.pool.is_empty() => return Merged::Done,
                _ => self.place(bytes),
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

    fn place(&mut self, bytes: usize) {
        let (parts, key_columns) = (mem::take(&mut self.pool), self.keys.columns());
        let joined = |at: usize| concat_column(&self.fields, &parts, at);
        let key_column = |at: usize| if key_columns.contains(&at) { joined(at) } else { Column::SKIPPED };
        let rows = parts.iter().map(|part| part.rows).sum();
        let keyed = Batch { rows, columns: (0..self.fields.len()).map(key_column).collect() };
        let order = self.keys.sort(&keyed);
        let (placed, rest) = order.split_at(self.sources.peek().map_or(rows, |Reverse((bound, _))| {
            order.partition_point(|&row| self.keys.encode_row(&keyed, row) <= *bound)
        }));

        // A column is joined and dealt out whole before the next, while it is in cache.
        let cuts: Vec<_> = placed.chunks(rows_within(bytes, &parts)).chain([rest]).collect();
        let empty = |cut: &&[u32]| Batch { rows: cut.len(), columns: Vec::with_capacity(self.fields.len()) };
        self.placed = cuts.iter().map(empty).collect();
        for (at, column) in keyed.columns.into_iter().enumerate() {
            let column = if key_columns.contains(&at) { column } else { joined(at) };
            self.placed.iter_mut().zip(&cuts).for_each(|(batch, cut)| batch.columns.push(column.take(cut)));
        }
        self.pool.extend(self.placed.pop_back().filter(|rest| rest.rows > 0));
        self.pooled = self.pool.iter().map(Batch::size).sum();
        // What is left over is sorted again, so it must stay a small part of the pool.
        self.target = self.least_target.max(4 * self.pooled);
    }
}
