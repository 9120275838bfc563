//! Computing aggregates over groups of rows.
//!
//! All rows of a group reach one copy, in their order, so even a sum of floats does not depend on
//! batch size or core count, and no partial totals are ever combined.

mod accumulator;
mod fold;
mod formulas;
mod frames;
mod grouper;
mod groups;
mod pick;
mod statistics;
mod sum;

pub use formulas::{Draft, Formulas};
pub use frames::{Frame, compute_windows, needs_whole_group};
pub use grouper::{Grouper, Grouping, GroupingConfig};
