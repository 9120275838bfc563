//! The step behind `group-by` and `pivot`.
//!
//! Groups live in a hash table until it fills its share of memory. After that, rows with new keys
//! are sorted by key and grouped as neighbours, and their results sorted back into first-seen order.

use std::marker::PhantomData;
use std::rc::Rc;

use samovar_sdk::rows::Bitmap;
use samovar_sdk::{Batch, Fields, Flow, Input, Kind, Output, Plan, Result, Setup, Spread, Step, Transform};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Formulas;
use super::groups::{AdjacentGroups, Groups};
use crate::BUSY;
use crate::batches::{NONE, numbered_fields, split, unnumbered};
use crate::key::{KeyTable, Keys, first_seen};
use crate::spill::{Budget, Sorter};
use crate::steps::merge_copies;

const WAITING_BYTES_A_GROUP: usize = 32;
const MOST_WAITING_BYTES: usize = 4 << 20;

pub struct Grouping {
    /// On the input's fields. They are the formulas' passed fields.
    pub keys: Keys,
    pub formulas: Formulas,
    pub adjacent: bool,
    pub row_if_empty: bool,
}

pub trait GroupingConfig: DeserializeOwned + JsonSchema + 'static {
    fn grouping(self, setup: &Setup) -> Result<Grouping>;
}

/// Generic only in its config, so that the pack holds one copy of the rest.
pub struct Grouper<C>(State, PhantomData<C>);

impl<C: GroupingConfig> Step for Grouper<C> {
    type Config = C;

    fn new(config: C, setup: &Setup) -> Result<(Plan, Self)> {
        let (plan, state) = State::new(config.grouping(setup)?, Budget::of(setup));
        Ok((plan, Self(state, PhantomData)))
    }
}

impl<C> Transform for Grouper<C> {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        self.0.push(input, output)
    }

    fn close(&mut self, port: usize, output: &mut Output) -> Result<()> {
        self.0.close(port, output)
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        self.0.advance(output)
    }
}

struct State {
    formulas: Rc<Formulas>,
    keys: Keys,
    is_adjacent: bool,
    /// Whether a second stage merges the copies by row number.
    is_merged: bool,
    owes_row: bool,
    has_ended: bool,
    /// With many groups, batches are taken several at a time, so that each aggregate's state is
    /// brought into cache once for them all.
    waiting: Vec<Batch>,
    waiting_bytes: usize,
    table: KeyTable,
    hashed: Option<Groups>,
    overflow: Option<Sorter>,
    adjacent: AdjacentGroups,
    late_results: Sorter,
    /// The table's, and each sorter's.
    budget: Budget,
}

impl State {
    fn new(Grouping { keys, formulas, adjacent, row_if_empty }: Grouping, budget: Budget) -> (Plan, Self) {
        let exact = keys.0.iter().filter(|key| !key.ignore_case || key.field.kind != Kind::String);
        let exact: Vec<_> = exact.map(|key| key.column).collect();
        let is_merged = !adjacent && !row_if_empty && !exact.is_empty();
        let (reads, numbered) = (formulas.reads.clone(), numbered_fields(&formulas.output));
        let alone = Plan::transform(reads.clone(), Spread::Single, Fields::produced(formulas.output.clone()));
        let plan = match (is_merged, adjacent) {
            (true, _) => merge_copies::plan(reads, Spread::ByKey(exact), &formulas.output, &Keys::default()),
            (false, true) => alone.holds_rows(),
            (false, false) => alone.blocks(),
        };
        let (keys, formulas, third) =
            (keys.packed(formulas.first_passed()), Rc::new(formulas), budget.share(3));
        let state = Self {
            is_adjacent: adjacent,
            is_merged,
            owes_row: row_if_empty,
            has_ended: false,
            waiting: Vec::new(),
            waiting_bytes: 0,
            table: KeyTable::default(),
            hashed: Some(Groups::new(&formulas, third)),
            overflow: None,
            adjacent: AdjacentGroups::new(&formulas, keys.clone(), third),
            late_results: Sorter::new(&numbered, &Keys::default(), third),
            budget: third,
            formulas,
            keys,
        };
        (plan, state)
    }

    fn hash_waiting(&mut self) -> Result<()> {
        let Some(hashed) = &mut self.hashed else { return Ok(()) };
        let mut grouped = Vec::new();
        self.waiting_bytes = 0;
        for batch in self.waiting.drain(..) {
            let known = self.table.len();
            if self.overflow.is_none()
                && (known == 0 || self.table.size() + hashed.size() < self.budget.memory)
            {
                let groups = self.table.insert(&self.keys, &batch);
                if self.table.len() > known {
                    hashed.open_at(&batch, &first_seen(&groups, known).ones());
                }
                grouped.push((batch, groups));
                continue;
            }
            let mut groups = self.table.find(&self.keys, &batch);
            let (old, new) = split(&batch, &Bitmap::from_fn(batch.rows, |row| groups[row] != NONE));
            groups.retain(|&group| group != NONE);
            grouped.push((old, groups));
            let sorter = || Sorter::new(&self.formulas.prepared, &self.keys, self.budget);
            self.overflow.get_or_insert_with(sorter).push(new)?;
        }
        hashed.add(&grouped)
    }

    fn emit(&self, batch: Batch, output: &mut Output) {
        output.emit(0, if self.is_merged { batch } else { unnumbered(batch) });
    }
}

impl Transform for State {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        let batch = self.formulas.prepare(input, output);
        self.owes_row &= batch.rows == 0;
        if self.is_adjacent {
            return self.adjacent.push(batch);
        }
        self.waiting_bytes += batch.size();
        self.waiting.push(batch);
        let enough =
            (WAITING_BYTES_A_GROUP * self.table.len()).min(MOST_WAITING_BYTES).min(self.budget.memory / 8);
        if self.waiting_bytes < enough { Ok(()) } else { self.hash_waiting() }
    }

    fn close(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.hash_waiting()?;
        (self.has_ended, self.table) = (true, KeyTable::default());
        self.adjacent.close();
        self.hashed.iter_mut().filter(|_| self.owes_row).for_each(Groups::open_empty);
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        if let Some(batch) = self.adjacent.next(output)? {
            if self.is_adjacent { self.emit(batch, output) } else { self.late_results.push(batch)? }
        } else if !self.has_ended {
            return Ok(Flow::AnyInput);
        } else if let Some(hashed) = &mut self.hashed {
            match hashed.next(output)? {
                Some(batch) => self.emit(batch, output),
                None => self.hashed = None,
            }
        } else if let Some(overflow) = &mut self.overflow {
            match overflow.next()? {
                Some(batch) => self.adjacent.push(batch)?,
                None => {
                    self.overflow = None;
                    self.adjacent.close();
                }
            }
        } else {
            let Some(batch) = self.late_results.next()? else { return Ok(Flow::End) };
            self.emit(batch, output);
        }
        Ok(BUSY)
    }
}
