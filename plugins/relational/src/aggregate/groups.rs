//! Groups and their aggregates, from the first row to the output.

use std::mem;
use std::rc::Rc;

use samovar_sdk::{Batch, Output, Result};

use super::Formulas;
use super::accumulator::{Accumulator, keeps_values};
use super::fold::Members;
use crate::batches::{concat, indices, null_row, numbered_fields, slice};
use crate::key::{Keys, Runs, run_numbers};
use crate::spill::Budget;

pub struct Groups {
    formulas: Rc<Formulas>,
    budget: Budget,
    /// The keys and number of each group's first row.
    firsts: Vec<Batch>,
    firsts_size: usize,
    count: usize,
    accumulators: Vec<Accumulator>,
    emitted: usize,
}

impl Groups {
    /// The budget is for the aggregates that keep their values.
    pub fn new(formulas: &Rc<Formulas>, budget: Budget) -> Self {
        let each = budget.share(formulas.calls.iter().filter(|call| keeps_values(call)).count());
        let accumulators = formulas.calls.iter().map(|call| Accumulator::new(call, formulas, each)).collect();
        let formulas = formulas.clone();
        Self { formulas, budget, firsts: Vec::new(), firsts_size: 0, count: 0, accumulators, emitted: 0 }
    }

    pub fn size(&self) -> usize {
        self.firsts_size + self.accumulators.iter().map(Accumulator::size).sum::<usize>()
    }

    fn open(&mut self, firsts: Batch) {
        self.count += firsts.rows;
        self.firsts_size += firsts.size();
        self.firsts.push(firsts);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.grow(self.count));
    }

    /// Adds a group that has no rows, and null keys.
    pub fn open_empty(&mut self) {
        self.open(null_row(&numbered_fields(&self.formulas.passed)));
    }

    /// Begins a group at each of these rows of a prepared batch.
    pub fn open_at(&mut self, batch: &Batch, rows: &[u32]) {
        if !rows.is_empty() {
            let columns =
                batch.columns[self.formulas.first_passed()..].iter().map(|column| column.take(rows));
            self.open(Batch { rows: rows.len(), columns: columns.collect() });
        }
    }

    /// Adds prepared batches, each with its rows' groups, to one aggregate after another.
    pub fn add(&mut self, batches: &[(Batch, Vec<u32>)]) -> Result<()> {
        let all = indices(0..batches.iter().map(|(batch, _)| batch.rows).max().unwrap_or(0));
        for (accumulator, call) in self.accumulators.iter_mut().zip(&self.formulas.calls) {
            for (batch, groups) in batches {
                accumulator.add(call, batch, Members { rows: &all[..batch.rows], groups })?;
            }
        }
        Ok(())
    }

    /// Once all rows are added, the next groups as numbered output.
    pub fn next(&mut self, output: &mut Output) -> Result<Option<Batch>> {
        if self.emitted == self.count {
            return Ok(None);
        }
        if self.firsts.len() > 1 {
            self.firsts = vec![concat(&numbered_fields(&self.formulas.passed), &self.firsts)];
        }
        let sizes = self
            .accumulators
            .iter()
            .zip(&self.formulas.calls)
            .map(|(results, call)| results.results_size(call));
        let width = (sizes.sum::<u64>() + self.firsts_size as u64) / self.count as u64;
        let groups = self.emitted..self.count.min(self.emitted + 1 + self.budget.batch / width as usize);
        self.emitted = groups.end;
        let mut results = slice(&self.firsts[0], groups.clone());
        let numbers = results.columns.pop();
        for (accumulator, call) in self.accumulators.iter_mut().zip(&self.formulas.calls) {
            results.columns.push(accumulator.results(call, groups.clone())?);
        }
        results.columns.extend(numbers);
        Ok(Some(self.formulas.conclude(&results, output)))
    }
}

/// Groups that are runs of neighbouring rows, each complete as soon as the next begins.
pub struct AdjacentGroups {
    runs: Runs,
    open: Groups,
    complete: Option<Groups>,
}

impl AdjacentGroups {
    pub fn new(formulas: &Rc<Formulas>, keys: Keys, budget: Budget) -> Self {
        Self { runs: Runs::new(keys), open: Groups::new(formulas, budget), complete: None }
    }

    /// Adds a prepared batch, once [`next`](Self::next) has no more to give.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        let is_start = self.runs.starts(&batch);
        let mut starts = is_start.ones();
        let tail = match starts.pop().map(|last| last as usize) {
            None => batch,
            Some(last) => {
                let groups = run_numbers(is_start.iter().take(last), self.open.count as u32);
                self.open.open_at(&batch, &starts);
                self.open.add(&[(slice(&batch, 0..last), groups)])?;
                self.close();
                self.open.open_at(&batch, &[last as u32]);
                slice(&batch, last..batch.rows)
            }
        };
        let groups = vec![0; tail.rows];
        self.open.add(&[(tail, groups)])
    }

    /// Completes the open group.
    pub fn close(&mut self) {
        let fresh = Groups::new(&self.open.formulas, self.open.budget);
        self.complete = Some(mem::replace(&mut self.open, fresh));
    }

    pub fn next(&mut self, output: &mut Output) -> Result<Option<Batch>> {
        let batch = self.complete.as_mut().map_or(Ok(None), |groups| groups.next(output))?;
        self.complete.take_if(|_| batch.is_none());
        Ok(batch)
    }
}
