//! A stable sort of any number of rows: runs that fit in cache, shelved in blocks, and then merged.

use std::collections::VecDeque;
use std::mem;

use samovar_sdk::{Batch, Field, Result};

use super::shelf::footprint;
use super::{Budget, Merged, Merger, Shelf, Shelved};
use crate::batches::concat;
use crate::key::Keys;

const MOST_RUN_BYTES: usize = 4 << 20;
const BLOCKS_A_RUN: usize = 128;
const LEAST_BLOCK_BYTES: usize = 2 << 10;

type Run = VecDeque<Shelved>;

pub struct Sorter {
    fields: Vec<Field>,
    keys: Keys,
    budget: Budget,
    shelf: Shelf,
    unsorted: Vec<Batch>,
    unsorted_bytes: usize,
    runs: VecDeque<Run>,
    largest_block: usize,
    pass: Option<Pass>,
}

/// A merge of as many runs as there is memory for.
struct Pass {
    merger: Merger,
    sources: Vec<Run>,
    /// The run that it makes, unless it is the last pass.
    into: Option<Run>,
}

impl Sorter {
    /// Batches are numbered, and `fields` include the number's. With no keys it restores input order.
    pub fn new(fields: &[Field], keys: &Keys, budget: Budget) -> Self {
        Self {
            fields: fields.to_vec(),
            keys: keys.clone(),
            budget,
            // The rest is for sorting a run, or for the pool of a merge.
            shelf: Shelf::new(budget.memory / 8 * 5),
            unsorted: Vec::new(),
            unsorted_bytes: 0,
            runs: VecDeque::new(),
            largest_block: 1,
            pass: None,
        }
    }

    fn run_bytes(&self) -> usize {
        (self.budget.memory / 16).min(MOST_RUN_BYTES)
    }

    fn block_bytes(&self) -> usize {
        (self.run_bytes() / BLOCKS_A_RUN).max(LEAST_BLOCK_BYTES)
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.rows > 0 {
            self.unsorted_bytes += footprint(&batch);
            self.unsorted.push(batch);
        }
        if self.unsorted_bytes > self.run_bytes() { self.end_run() } else { Ok(()) }
    }

    fn sort_unsorted(&mut self) -> Merger {
        self.unsorted_bytes = 0;
        Merger::of_unsorted(&self.fields, &self.keys, mem::take(&mut self.unsorted))
    }

    fn end_run(&mut self) -> Result<()> {
        let (mut sorted, mut run) = (self.sort_unsorted(), Run::new());
        while let Merged::Rows(block) = sorted.next(self.block_bytes()) {
            self.largest_block = self.largest_block.max(block.size());
            run.push_back(self.shelf.put(block)?);
        }
        self.runs.push_back(run);
        Ok(())
    }

    fn begin_pass(&mut self) -> Result<Pass> {
        if self.runs.is_empty() {
            return Ok(Pass { merger: self.sort_unsorted(), sources: Vec::new(), into: None });
        }
        if !self.unsorted.is_empty() {
            self.end_run()?;
        }
        // An early pass merges no more runs than it must for the last to take all that remain.
        let most = (self.budget.memory / 16 / self.largest_block).max(2);
        let count =
            if self.runs.len() <= most { self.runs.len() } else { most.min(self.runs.len() - most + 1) };
        Ok(Pass {
            merger: Merger::new(&self.fields, &self.keys, count, self.run_bytes() / 4),
            sources: self.runs.drain(..count).collect(),
            into: (!self.runs.is_empty()).then(Run::new),
        })
    }

    /// The next rows in order, once all are pushed. A batch is empty while an early pass runs.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        let mut pass = self.pass.take().map_or_else(|| self.begin_pass(), Ok)?;
        let bytes = if pass.into.is_some() { self.block_bytes() } else { self.budget.batch };
        let batch = loop {
            match (pass.merger.next(bytes), &mut pass.into) {
                (Merged::Wants(source), _) => {
                    let block = pass.sources[source].pop_front().map(|block| self.shelf.take(block));
                    pass.merger.feed(block.transpose()?);
                }
                (Merged::Rows(batch), None) => break batch,
                (Merged::Rows(block), Some(run)) => {
                    run.push_back(self.shelf.put(block)?);
                    break concat(&self.fields, &[]);
                }
                (Merged::Done, None) => return Ok(None),
                (Merged::Done, Some(run)) => {
                    self.runs.push_back(mem::take(run));
                    pass = self.begin_pass()?;
                }
            }
        };
        self.pass = Some(pass);
        Ok(Some(batch))
    }
}
