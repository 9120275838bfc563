//! Walks two sorted inputs in step, pairing the rows whose keys are equal.

use std::cmp::Ordering;
use std::mem;

use samovar_sdk::rows::{Bitmap, Spans};
use samovar_sdk::{Batch, Field};

use crate::batches::{NONE, concat, null_row, slice, take_or_last, widest_row};
use crate::key::Keys;

#[derive(Clone, Copy)]
pub enum Pairing {
    /// The first row of a key with the first, the second with the second, and so on.
    InTurn,
    /// Every row of a key with every other.
    All { nulls_match: bool },
}

pub enum Zipped {
    /// A row of each side, or [`NONE`] for one of them, to [take](Zipper::take).
    Pairs(Vec<[u32; 2]>),
    /// This side must be [fed](Zipper::feed) first.
    Wants(usize),
    Done,
}

struct Side {
    fields: Vec<Field>,
    keys: Keys,
    /// With a last row of nulls.
    batch: Batch,
    encoded: Spans,
    complete: Option<Bitmap>,
    widest_row: usize,
    at: usize,
    waiting: Vec<Batch>,
    has_ended: bool,
}

impl Side {
    fn new((fields, keys): (Vec<Field>, Keys)) -> Self {
        let (batch, encoded, waiting) = (null_row(&fields), Spans::default(), Vec::new());
        Self { fields, keys, batch, encoded, complete: None, widest_row: 1, at: 0, waiting, has_ended: false }
    }

    fn rows_left(&self) -> usize {
        self.batch.rows - 1 - self.at
    }

    fn feed(&mut self, batch: Option<Batch>) {
        self.has_ended = batch.is_none();
        self.waiting.extend(batch);
        // The rows of a long run are copied again only when as many more have come.
        if self.has_ended || self.waiting.iter().map(|batch| batch.rows).sum::<usize>() >= self.rows_left() {
            let mut parts = vec![slice(&self.batch, self.at..self.batch.rows - 1)];
            parts.append(&mut self.waiting);
            parts.push(null_row(&self.fields));
            (self.batch, self.at) = (concat(&self.fields, &parts), 0);
            self.encoded = self.keys.encode(&self.batch);
            self.complete = self.keys.complete_rows(&self.batch);
            self.widest_row = widest_row(&self.batch);
        }
    }

    fn is_starved(&self) -> bool {
        !self.has_ended && (self.rows_left() == 0 || !self.waiting.is_empty())
    }

    fn key(&self) -> Option<&[u8]> {
        (self.rows_left() > 0).then(|| self.encoded.get(self.at))
    }

    /// How many rows have the current key. None if more may come.
    fn run(&self) -> Option<usize> {
        let rows =
            (self.at..self.batch.rows - 1).take_while(|&row| Some(self.encoded.get(row)) == self.key());
        Some(rows.count()).filter(|&run| self.has_ended || run < self.rows_left())
    }

    fn step(&mut self) -> u32 {
        self.at += 1;
        self.at as u32 - 1
    }
}

pub struct Zipper {
    sides: [Side; 2],
    pairing: Pairing,
    /// How many rows of the second side have been found to match, and stay for the first side's next.
    run: usize,
    /// How many of them the first side's current row has been paired with.
    paired: usize,
}

impl Zipper {
    pub fn new(sides: [(Vec<Field>, Keys); 2], pairing: Pairing) -> Self {
        Self { sides: sides.map(Side::new), pairing, run: 0, paired: 0 }
    }

    /// None: that side has ended.
    pub fn feed(&mut self, side: usize, batch: Option<Batch>) {
        self.sides[side].feed(batch);
    }

    /// One side's rows of these pairs, with nulls where it has none.
    pub fn take(&self, side: usize, pairs: &[[u32; 2]]) -> Batch {
        take_or_last(&self.sides[side].batch, &pairs.iter().map(|pair| pair[side]).collect::<Vec<_>>())
    }

    pub fn next(&mut self, bytes: usize) -> Zipped {
        let most = bytes / (self.sides[0].widest_row + self.sides[1].widest_row);
        let mut pairs = Vec::new();
        while pairs.len() <= most {
            match self.pair() {
                Ok(pair) => pairs.extend(pair),
                Err(stop) if pairs.is_empty() => return stop,
                Err(_) => break,
            }
        }
        Zipped::Pairs(pairs)
    }

    fn pair(&mut self) -> Result<Option<[u32; 2]>, Zipped> {
        if let Some(side) = self.sides.iter().position(Side::is_starved) {
            return Err(Zipped::Wants(side));
        }
        let [first, second] = &mut self.sides;
        let order = match (first.key(), second.key()) {
            (Some(first), Some(second)) => first.cmp(second),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => return Err(Zipped::Done),
        };
        let is_complete = first.complete.as_ref().is_none_or(|complete| complete.get(first.at));
        Ok(Some(match (order, self.pairing) {
            (Ordering::Equal, Pairing::InTurn) => [first.step(), second.step()],
            (Ordering::Equal, Pairing::All { nulls_match }) if nulls_match || is_complete => {
                if self.run == 0 {
                    self.run = second.run().ok_or(Zipped::Wants(1))?;
                }
                let pair = [first.at as u32, (second.at + self.paired) as u32];
                self.paired = (self.paired + 1) % self.run;
                first.at += usize::from(self.paired == 0);
                pair
            }
            (Ordering::Greater, _) if self.run > 0 => {
                second.at += mem::take(&mut self.run);
                return Ok(None);
            }
            (Ordering::Greater, _) => [NONE, second.step()],
            _ => [first.step(), NONE],
        }))
    }
}
