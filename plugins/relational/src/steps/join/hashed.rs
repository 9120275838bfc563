//! A join that indexes `right`, and then searches it for each batch of `left`.

use std::collections::VecDeque;

use samovar_sdk::rows::Bitmap;
use samovar_sdk::{Batch, Fields, Flow, Input, Output, Plan, Result, Setup, Spread, Transform};

use super::Layout;
use crate::BUSY;
use crate::batches::{integers, ints, null_row, numbered_fields, widest_row};
use crate::key::Keys;
use crate::matching::{FALLBACK, Index, Matches};
use crate::spill::{Budget, Shelf, Shelved};

pub struct Hashed {
    layout: Layout,
    /// In the batches of `left` as they are read.
    keys: Keys,
    index: Index,
    matches: Matches,
    /// None if the rows that only `right` has are dropped, so that copies can share the work.
    leftovers: Option<Leftovers>,
    has_ended: [bool; 2],
    batch_bytes: usize,
}

/// What it takes to emit the rows of `right` that nothing matched.
struct Leftovers {
    shelf: Shelf,
    right: VecDeque<Shelved>,
    matched: Bitmap,
    replayed: usize,
    /// The latest batch of `left`, which the host does not carry for a step that holds rows.
    left: Batch,
    widest_left: usize,
}

impl Hashed {
    pub fn new(layout: Layout, nulls_match: bool, setup: &Setup) -> (Plan, Self) {
        let mut budget = Budget::of(setup);
        let (plan, keys, values, leftovers) = if layout.keeps_right {
            let leftovers = Leftovers {
                shelf: Shelf::new(budget.memory / 4),
                right: VecDeque::new(),
                matched: Bitmap::default(),
                replayed: 0,
                left: Batch::default(),
                widest_left: 0,
            };
            budget.memory -= budget.memory / 4;
            (layout.holding_plan(), layout.left_keys.clone(), numbered_fields(&layout.added), Some(leftovers))
        } else {
            let plan = Plan::default()
                .input("left", layout.left_keys.columns(), Spread::Any)
                .input("right", layout.right_reads.clone(), Spread::Broadcast)
                .output(
                    "main",
                    layout.added.iter().cloned().fold(Fields::carried(&layout.left), Fields::produce),
                );
            (plan, layout.left_keys.packed(0), layout.added.clone(), None)
        };
        let nulls = null_row(&values);
        let index = Index::new(values, &layout.right_keys, nulls, nulls_match, budget);
        let (matches, has_ended) = Default::default();
        (plan, Self { layout, keys, index, matches, leftovers, has_ended, batch_bytes: budget.batch })
    }

    fn push_right(&mut self, mut batch: Batch) -> Result<()> {
        if let Some(Leftovers { shelf, right, matched, .. }) = &mut self.leftovers {
            right.push_back(shelf.put(batch.clone())?);
            let first = matched.len() as i64;
            batch.columns.insert(self.layout.added.len(), integers((first..).take(batch.rows)));
            (0..batch.rows).for_each(|_| matched.push(false));
        }
        self.index.push(batch)
    }

    fn emit_pairs(&mut self, rows: Vec<u32>, places: &[u32], output: &mut Output) -> Result<()> {
        let right = self.index.take(places)?;
        let Some(Leftovers { matched, left, .. }) = &mut self.leftovers else {
            output.emit_continuing(0, rows, right.columns);
            return Ok(());
        };
        let numbers = &right.columns[self.layout.added.len()];
        for (_, &number) in ints(numbers).iter().enumerate().filter(|&(row, _)| !numbers.is_null(row)) {
            matched.set(number as usize, true);
        }
        output.emit(0, self.layout.combine(left.take(&rows), right, |_| true));
        Ok(())
    }

    fn emit_leftovers(&mut self, output: &mut Output) -> Result<Flow> {
        let Some(Leftovers { shelf, right, matched, replayed, .. }) = &mut self.leftovers else {
            return Ok(Flow::End);
        };
        let Some(right) = right.pop_front() else { return Ok(Flow::End) };
        let right = shelf.take(right)?;
        let unmatched = Bitmap::from_fn(right.rows, |row| !matched.get(*replayed + row)).ones();
        *replayed += right.rows;
        let nulls = null_row(&self.layout.left).take(&vec![0; unmatched.len()]);
        output.emit(0, self.layout.combine(nulls, right.take(&unmatched), |_| false));
        Ok(BUSY)
    }
}

impl Transform for Hashed {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        if input.port == 1 {
            return self.push_right(input.batch);
        }
        let mut found = self.index.find(&self.keys, &input.batch)?;
        if self.layout.keeps_left {
            found
                .iter_mut()
                .filter(|places| places.start == places.end)
                .for_each(|places| *places = FALLBACK);
        }
        self.matches = Matches::new(found);
        if let Some(leftovers) = &mut self.leftovers {
            (leftovers.widest_left, leftovers.left) = (widest_row(&input.batch), input.batch);
        }
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.has_ended[port] = true;
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if !self.has_ended[1] {
            return Ok(Flow::Inputs(vec![1]));
        } else if !self.index.build()? {
            return Ok(BUSY);
        }
        let widest =
            self.index.widest_row() + self.leftovers.as_ref().map_or(0, |leftovers| leftovers.widest_left);
        match self.matches.next(self.batch_bytes / widest) {
            Some((rows, places)) => self.emit_pairs(rows, &places, output).map(|()| Flow::More),
            None if self.has_ended[0] => self.emit_leftovers(output),
            None => Ok(Flow::AnyInput),
        }
    }
}
