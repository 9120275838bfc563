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
mod reader;
mod router;
mod sample;
mod spill;
mod transform;
mod turns;
mod writer;

use tokio::task::JoinSet;

use self::copy::Failure;
pub use self::error::RunError;
pub(crate) use self::inbox::Gauge;
use self::launch::{Launched, launch};
use self::reader::Receipt;
pub use self::sample::Sample;
use crate::Plan;

/// The most rows of one output that a test keeps.
const MOST_OBSERVED: usize = 200_000;

/// A task of a run. A reader's may leave a position to acknowledge.
type Tasks = JoinSet<Result<Option<Receipt>, Failure>>;

impl Plan {
    /// Runs every step, and commits if all succeed. If one fails, or `cancelled` completes first,
    /// all stop and nothing is committed.
    pub async fn run(self, cancelled: impl Future<Output = ()>) -> Result<(), RunError> {
        self.observe(cancelled).await.map(drop)
    }

    /// As [`run`](Self::run), and returns each output of the steps that the goal observes.
    pub async fn observe(mut self, cancelled: impl Future<Output = ()>) -> Result<Vec<Sample>, RunError> {
        let Launched { mut tasks, taps } = launch(self.nodes, self.taps.len(), self.batch_bytes);
        let observing = async {
            sample::fill(&mut self.taps, &taps, MOST_OBSERVED + 1).await?;
            let is_overfull = |sample: &&Sample| sample.rows.len() > MOST_OBSERVED;
            let overfull = self.taps.iter().find(is_overfull);
            overfull.map_or(Ok(()), |sample| Err(RunError::TooManyRows(sample.step.clone())))
        };
        let running = async { tokio::try_join!(finish(&mut tasks), observing) };
        let finished = tokio::select! {
            biased;
            () = cancelled => Err(RunError::Cancelled),
            finished = running => finished,
        };
        tasks.shutdown().await;
        if finished.is_err() {
            self.files.roll_back().await;
        }
        let (receipts, ()) = finished?;
        self.files.commit().await.map_err(RunError::Commit)?;
        for receipt in receipts {
            receipt.acknowledge().await?;
        }
        Ok(self.taps)
    }

    /// Runs a plan that was made for a preview, until it has `limit` rows or there are no more.
    pub async fn preview(
        mut self,
        limit: usize,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Sample, RunError> {
        let Launched { mut tasks, taps } = launch(self.nodes, self.taps.len(), self.batch_bytes);
        tokio::select! {
            biased;
            () = cancelled => Err(RunError::Cancelled),
            filled = sample::fill(&mut self.taps, &taps, limit) => filled,
            Err(error) = finish(&mut tasks) => Err(error),
        }?;
        Ok(self.taps.pop().unwrap_or_default())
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
