//! Finding the rows of one input whose keys match those of another's.

mod index;
mod paged;
mod zipper;

use std::ops::Range;

pub use index::Index;
pub use zipper::{Pairing, Zipped, Zipper};

use crate::batches::NONE;

/// Pairs a row that matches nothing with the index's fallback row.
pub const FALLBACK: Range<u32> = NONE..NONE + 1;

/// For each row of a batch, the places in an [`Index`] that it is yet to be paired with.
#[derive(Default)]
pub struct Matches {
    places: Vec<Range<u32>>,
    row: usize,
}

impl Matches {
    pub fn new(places: Vec<Range<u32>>) -> Self {
        Self { places, row: 0 }
    }

    /// Up to `most` pairs, as their rows and their places.
    pub fn next(&mut self, most: usize) -> Option<(Vec<u32>, Vec<u32>)> {
        let expected = most.min(self.places.len() - self.row);
        let (mut rows, mut places) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        while let Some(left) = self.places.get_mut(self.row).filter(|_| rows.len() < most.max(1)) {
            if let Some(place) = left.next() {
                rows.push(self.row as u32);
                places.push(place);
            }
            self.row += usize::from(left.start >= left.end);
        }
        (!rows.is_empty()).then_some((rows, places))
    }
}
