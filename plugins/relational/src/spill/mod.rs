//! Holding and ordering more rows than fit in memory.

mod merger;
mod shelf;
mod sorter;

pub use merger::{Merged, Merger};
use samovar_sdk::Setup;
pub use shelf::{Shelf, Shelved};
pub use sorter::Sorter;

/// What one part of a step may use, in bytes.
#[derive(Clone, Copy)]
pub struct Budget {
    pub memory: usize,
    /// About how large a batch that it gives out should be.
    pub batch: usize,
}

impl Budget {
    pub fn of(setup: &Setup) -> Self {
        let memory = usize::try_from(setup.context.memory).unwrap_or(usize::MAX);
        Self { memory, batch: setup.context.batch_bytes }
    }

    pub fn share(self, parts: usize) -> Self {
        Self { memory: self.memory / parts.max(1), ..self }
    }
}
