//! One input's rows, arranged so that those with a key are found at once.

use std::mem;
use std::ops::Range;

use samovar_sdk::{Batch, Field, Result};

use super::paged::Paged;
use crate::batches::{NONE, concat, indices, take_or_last, widest_row};
use crate::key::{KeyTable, Keys};
use crate::spill::Budget;

/// What a hash table adds to a row, at most.
const SLOT_BYTES: usize = 68;

/// Each row has a *place*. Rows with one key have neighbouring places, in the order that they came.
pub struct Index {
    /// They are the last columns of what is pushed, after the values.
    keys: Keys,
    values: Vec<Field>,
    /// The one row at the place [`NONE`].
    fallback: Batch,
    nulls_match: bool,
    budget: Budget,
    widest_row: usize,
    state: State,
}

enum State {
    Gathering {
        batches: Vec<Batch>,
        bytes: usize,
    },
    Hashed {
        table: KeyTable,
        /// Each key's first place, and one more. None: every key has one row, whose place is its number.
        starts: Option<Vec<u32>>,
        /// By place, and then the fallback.
        rows: Batch,
    },
    Paged(Box<Paged>),
}

impl Index {
    /// Batches will hold the columns of `values`, and then those of `keys`.
    pub fn new(values: Vec<Field>, keys: &Keys, fallback: Batch, nulls_match: bool, budget: Budget) -> Self {
        let state = State::Gathering { batches: Vec::new(), bytes: 0 };
        let (keys, widest_row) = (keys.packed(values.len()), widest_row(&fallback));
        Self { keys, values, fallback, nulls_match, budget, widest_row, state }
    }

    pub fn widest_row(&self) -> usize {
        self.widest_row
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.widest_row = self.widest_row.max(widest_row(&batch));
        match &mut self.state {
            State::Gathering { batches, bytes } => {
                // Joining the batches takes a second copy of them.
                *bytes += 2 * batch.size() + SLOT_BYTES * batch.rows;
                batches.push(batch);
                if *bytes > self.budget.memory {
                    let mut paged = Paged::new(&self.values, self.budget);
                    batches.drain(..).try_for_each(|batch| paged.push(&self.keys, batch))?;
                    self.state = State::Paged(Box::new(paged));
                }
                Ok(())
            }
            State::Paged(paged) => paged.push(&self.keys, batch),
            State::Hashed { .. } => unreachable!("an index is built after its input has ended"),
        }
    }

    /// Does some of the work that is left once all rows are pushed. True when none is.
    pub fn build(&mut self) -> Result<bool> {
        match &mut self.state {
            State::Gathering { batches, .. } => {
                let batches = mem::take(batches);
                self.state = self.hashed(batches);
                Ok(true)
            }
            State::Paged(paged) => paged.build(),
            State::Hashed { .. } => Ok(true),
        }
    }

    fn hashed(&self, mut batches: Vec<Batch>) -> State {
        let mut table = KeyTable::default();
        let numbers: Vec<u32> = batches.iter().flat_map(|batch| table.insert(&self.keys, batch)).collect();
        batches.push(self.fallback.clone());
        let rows = concat(&self.values, &batches);
        drop(batches);
        if table.len() == numbers.len() {
            return State::Hashed { table, starts: None, rows };
        }
        // Each key's count becomes its end, and then falls back to its start as its rows are placed.
        let mut starts = vec![0; table.len() + 1];
        numbers.iter().for_each(|&number| starts[number as usize] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut order = indices(0..rows.rows);
        for (row, &number) in numbers.iter().enumerate().rev() {
            starts[number as usize] -= 1;
            order[starts[number as usize] as usize] = row as u32;
        }
        State::Hashed { table, starts: Some(starts), rows: rows.take(&order) }
    }

    /// For each row of another input, the places of the rows that match it.
    pub fn find(&mut self, keys: &Keys, batch: &Batch) -> Result<Vec<Range<u32>>> {
        let mut places = match &mut self.state {
            State::Hashed { table, starts, .. } => {
                let places = |number: u32| match &starts {
                    None => number..number + u32::from(number != NONE),
                    Some(_) if number == NONE => 0..0,
                    Some(starts) => starts[number as usize]..starts[number as usize + 1],
                };
                table.find(keys, batch).into_iter().map(places).collect()
            }
            State::Paged(paged) => paged.find(&keys.encode(batch))?,
            State::Gathering { .. } => unreachable!("an index is built before it is searched"),
        };
        if let Some(complete) = keys.complete_rows(batch).filter(|_| !self.nulls_match) {
            complete.inverted().ones().into_iter().for_each(|row| places[row as usize] = 0..0);
        }
        Ok(places)
    }

    /// The values at these places.
    pub fn take(&mut self, places: &[u32]) -> Result<Batch> {
        match &mut self.state {
            State::Hashed { rows, .. } => Ok(take_or_last(rows, places)),
            State::Paged(paged) => paged.take(places, &self.values, &self.fallback),
            State::Gathering { .. } => unreachable!("an index is built before it is read"),
        }
    }
}
