//! Checks all that a guest returns, before the host or another guest relies on it.

mod batch;
mod plan;

pub use batch::Shape;
pub use plan::{Input, Output, Spread, StepPlan};

use crate::StepError;
pub use crate::bindings::types::{Culprit, Reject};

/// `in_hand` is the length of the batch that rejects must point into. None: they give a source.
pub fn rejects(rejects: Vec<Reject>, in_hand: Option<usize>) -> Result<Vec<Reject>, StepError> {
    for reject in &rejects {
        match (&reject.culprit, in_hand) {
            (Culprit::Row(row), Some(rows)) if *row as usize >= rows => {
                return Err(StepError::breach(format!("it rejected row {row} of a batch of {rows}")));
            }
            (Culprit::Row(_), None) => {
                return Err(StepError::breach("it rejected a row by index, but has no batch"));
            }
            (Culprit::Source(_), Some(_)) => {
                return Err(StepError::breach("it rejected a row without its index"));
            }
            _ => {}
        }
    }
    Ok(rejects)
}

/// Checks that `rows` emitted rows continue rows of a batch that is `in_hand` rows long.
pub fn continues(continues: Option<&[u32]>, rows: usize, in_hand: Option<usize>) -> Result<(), StepError> {
    let fault = match (continues, in_hand) {
        (_, None) => {
            "it emitted rows with no batch to continue, though its plan does not hold rows".to_owned()
        }
        (None, Some(pushed)) if rows != pushed => {
            format!("it emitted {rows} rows, one for one, for a batch of {pushed}")
        }
        (Some(indices), _) if indices.len() != rows => {
            format!("it gave {} row indices for {rows} rows", indices.len())
        }
        (Some(indices), Some(pushed)) => match indices.iter().copied().max() {
            Some(last) if last as usize >= pushed => {
                format!("it continued row {last} of a batch of {pushed}")
            }
            _ => return Ok(()),
        },
        (None, _) => return Ok(()),
    };
    Err(StepError::Breach(fault))
}
