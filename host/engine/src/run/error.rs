use std::io;

use samovar_sandbox::{Culprit, Fault, Reject, StepError};

use crate::plan::Node;

/// Why a run did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("step `{name}`: {message}")]
    Step {
        /// Its index in the pipeline.
        step: usize,
        name: String,
        /// None if the plugin trapped, passed a limit or broke its contract.
        fault: Option<Fault>,
        message: String,
        remedy: Option<&'static str>,
    },
    #[error("the run was cancelled")]
    Cancelled,
    #[error("step `{0}` gave over {most} rows, the most that a test can compare", most = super::MOST_OBSERVED)]
    TooManyRows(String),
    #[error("cannot spill rows to {folder}: {0}", folder = std::env::temp_dir().display())]
    Spill(io::Error),
    #[error(transparent)]
    Commit(io::Error),
    #[error("the engine has a bug: {0}")]
    Panic(tokio::task::JoinError),
}

impl RunError {
    pub(crate) fn in_step(node: &Node, error: StepError) -> Self {
        let fault = if let StepError::Reported(report) = &error { Some(report.fault) } else { None };
        Self::Step {
            step: node.step,
            name: node.meter.name.clone(),
            fault,
            message: error.to_string(),
            remedy: None,
        }
    }

    /// A reject with no error hop to leave by. `row_number` is its place in the input, from 0.
    pub(crate) fn rejected(node: &Node, reject: &Reject, row_number: u64) -> Self {
        let mut place = match &reject.culprit {
            Culprit::Row(_) => vec![format!("row {} of its input", row_number + 1)],
            Culprit::Source(source) => {
                let file = (!source.file.is_empty()).then(|| source.file.clone());
                file.into_iter().chain((source.line > 0).then(|| format!("line {}", source.line))).collect()
            }
        };
        place.extend((!reject.error.at.is_empty()).then(|| format!("field `{}`", reject.error.at)));
        let separator = if place.is_empty() { "" } else { ": " };
        Self::Step {
            step: node.step,
            name: node.meter.name.clone(),
            fault: Some(Fault::Row),
            message: format!("{}{separator}{}", place.join(", "), reject.error.message),
            remedy: (!node.is_second_stage).then_some(
                "to set such rows aside and go on, add `{ from: error, to: STEP }` to the step's connections",
            ),
        }
    }
}
