//! Runs a plan: a task for each copy of each node, and one that puts their output in order.
//!
//! ```text
//! inbox -> copy --turns--> collector -> router -> the inboxes downstream
//!      \-> copy --turns-/
//! ```

mod assemble;
mod collect;
mod copy;
mod error;
mod inbox;
mod keys;
mod launch;
mod preview;
mod reader;
mod router;
mod spill;
mod transform;
mod turns;
mod writer;

use tokio::task::JoinSet;

use self::copy::Failure;
pub use self::error::RunError;
use self::launch::{Launched, launch};
pub use self::preview::Preview;
use self::reader::Receipt;
use crate::Plan;

/// A task of a run. A reader's may leave a position to acknowledge.
type Tasks = JoinSet<Result<Option<Receipt>, Failure>>;

impl Plan {
    /// Runs every step, and commits if all succeed. If one fails, or `cancelled` completes first,
    /// all stop and nothing is committed.
    pub async fn run(self, cancelled: impl Future<Output = ()>) -> Result<(), RunError> {
        let Launched { mut tasks, .. } = launch(self.nodes, self.batch_bytes);
        let finished = tokio::select! {
            biased;
            () = cancelled => Err(RunError::Cancelled),
            finished = finish(&mut tasks) => finished,
        };
        tasks.shutdown().await;
        let receipts = finished.inspect_err(|_| self.files.roll_back())?;
        self.files.commit().await.map_err(RunError::Commit)?;
        for receipt in receipts {
            receipt.acknowledge().await?;
        }
        Ok(())
    }
}

/// Waits for every task, or for the first that fails.
async fn finish(tasks: &mut Tasks) -> Result<Vec<Receipt>, RunError> {
    let mut receipts = Vec::new();
    while let Some(joined) = tasks.join_next().await {
        match joined.map_err(RunError::Panic)? {
            Ok(receipt) => receipts.extend(receipt),
            Err(failure) => {
                tasks.abort_all();
                return Err(failure.error);
            }
        }
    }
    Ok(receipts)
}
