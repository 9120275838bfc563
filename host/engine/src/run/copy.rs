//! What copies of readers, writers and transforms have in common.

use std::sync::Arc;
use std::time::Duration;

use samovar_rows::Batch;
use samovar_sandbox::{Culprit, Reject, Spread, StepError};
use tokio::sync::watch;

use super::inbox::{Numbered, Taker};
use super::turns::{Event, Turns, Unwanted};
use super::{RunError, assemble};
use crate::plan::{Copies, Node};

/// Why a copy stops before its work is done.
pub enum Halt {
    Unwanted,
    Step(StepError),
    Spill(std::io::Error),
    /// At this row of the batch that was sent to the port.
    BadRow(u32, RunError),
}

/// How a task fails the run.
pub struct Failure {
    pub error: RunError,
    /// Kept open until the run has stopped, or the steps downstream would see their input end.
    _turns: Option<Turns>,
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self { error, _turns: None }
    }
}

impl From<Unwanted> for Halt {
    fn from(_: Unwanted) -> Self {
        Halt::Unwanted
    }
}

impl From<StepError> for Halt {
    fn from(error: StepError) -> Self {
        Halt::Step(error)
    }
}

/// Copies cost time and memory to start, so all but the first wait until there is work for them.
pub enum Cue {
    /// Counts the pieces of work that the first copy has taken.
    Gives(watch::Sender<usize>),
    Awaits(watch::Receiver<usize>),
    None,
}

pub struct StepCopy {
    pub node: Arc<Node>,
    pub number: usize,
    pub turns: Turns,
    pub cue: Cue,
}

impl StepCopy {
    /// False if the first copy finished without needing this one.
    pub async fn is_needed(&mut self) -> bool {
        match &mut self.cue {
            Cue::Awaits(taken) => taken.wait_for(|&taken| taken > self.number).await.is_ok(),
            _ => true,
        }
    }

    pub fn note_work(&self) {
        if let Cue::Gives(taken) = &self.cue {
            taken.send_modify(|taken| *taken += 1);
        }
    }

    /// Whether each batch of the first input is a turn. Otherwise the copy's whole life is one.
    fn takes_turns(&self) -> bool {
        matches!(self.node.copies, Copies::InTurn(_) | Copies::Keyed(_))
    }

    pub async fn begin(&mut self) -> Result<(), Halt> {
        if !self.takes_turns() {
            self.turns.pass().await?;
            self.turns.book();
        }
        Ok(())
    }

    /// The next batch from any of these inputs, or None where that input has ended.
    pub async fn take(&mut self, taker: &Taker, inputs: &[usize]) -> Result<(usize, Option<Numbered>), Halt> {
        let takes_turns = self.takes_turns();
        loop {
            if takes_turns {
                self.turns.pass().await?;
            }
            let book = |input| {
                if takes_turns && input == 0 {
                    self.turns.book();
                }
            };
            let (input, numbered) = taker.take(inputs, book).await.map_err(Halt::Spill)?;
            let Some(rows) = numbered.as_ref().map(|numbered| numbered.parcel.rows) else {
                return Ok((input, None));
            };
            if rows > 0 {
                let is_repeat =
                    self.number > 0 && matches!(self.node.inputs[input].spread, Spread::Broadcast);
                if !self.node.is_second_stage && !is_repeat {
                    self.node.meter.received.add(rows);
                }
                self.note_work();
                return Ok((input, numbered));
            }
        }
    }

    /// Sends on produced columns, with the columns that they carry from `input`.
    pub async fn emit(
        &mut self,
        port: usize,
        produced: Batch,
        input: Option<&Numbered>,
        continues: Option<Vec<u32>>,
    ) -> Result<(), Halt> {
        if self.node.counts_as_output(port) {
            self.node.meter.emitted.add(produced.rows);
        }
        if produced.rows == 0 || !self.node.outputs[port].is_connected() {
            return Ok(());
        }
        let (Some(numbered), Some(rows)) = (input, &continues) else {
            return self.send(port, produced, input, None).await;
        };
        if assemble::is_subset(rows) {
            let is_whole = rows.len() == numbered.parcel.rows;
            return self.send(port, produced, input, (!is_whole).then_some(rows)).await;
        }
        for run in assemble::runs(&numbered.parcel, rows, self.node.setup.context.batch_bytes) {
            let part = produced.take(&(run.start as u32..run.end as u32).collect::<Vec<_>>());
            self.send(port, part, input, Some(&rows[run])).await?;
        }
        Ok(())
    }

    async fn send(
        &mut self,
        port: usize,
        produced: Batch,
        input: Option<&Numbered>,
        continues: Option<&[u32]>,
    ) -> Result<(), Halt> {
        let positions = match (input.and_then(|input| input.offsets.as_ref()), continues) {
            (Some(offsets), Some(rows)) => rows.iter().map(|&row| offsets[row as usize]).collect(),
            (offsets, _) => offsets.cloned().unwrap_or_default(),
        };
        let parcel = assemble::assemble(
            &self.node.outputs[port],
            produced,
            input.map(|input| &input.parcel),
            continues,
        );
        Ok(self.turns.send(Event::Rows { port, parcel, positions }).await?)
    }

    /// Sends rejects down the error hop, or without one fails at the first.
    pub async fn reject(&mut self, mut rejects: Vec<Reject>, input: Option<&Numbered>) -> Result<(), Halt> {
        let row_of = |reject: &Reject| if let Culprit::Row(row) = reject.culprit { row } else { 0 };
        rejects.sort_by_key(row_of);
        let Some(first) = rejects.first() else { return Ok(()) };
        let port = self.node.error_port();
        if self.node.outputs[port].targets.is_empty() {
            let position = input.map_or(0, |input| input.offset(row_of(first)));
            let row_number = input.map_or(0, |input| input.first) + u64::from(position);
            return Err(Halt::BadRow(position, RunError::rejected(&self.node, first, row_number)));
        }
        self.node.meter.rejected.add(rejects.len());
        let (produced, continues) = assemble::rejected(&rejects);
        self.emit(port, produced, input, continues).await
    }

    /// Settles how the copy ended. A failure stops the run at once, except that a bad row waits
    /// for its turn, so that the first is the one reported however many cores there are.
    pub async fn conclude<T>(mut self, outcome: Result<T, Halt>) -> Result<Option<T>, Failure> {
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Halt::Unwanted) => return Ok(None),
            Err(Halt::BadRow(position, error)) => {
                // If the collector has gone, nothing needed that row.
                _ = self.turns.send(Event::BadRow { position, error }).await;
                return Ok(None);
            }
            Err(Halt::Step(error)) => RunError::in_step(&self.node, error),
            Err(Halt::Spill(error)) => RunError::Spill(error),
        };
        Err(Failure { error, _turns: Some(self.turns) })
    }
}

pub async fn idle(milliseconds: u32) {
    match milliseconds {
        // The shortest sleep lasts a whole tick of the timer.
        0 => tokio::task::yield_now().await,
        _ => tokio::time::sleep(Duration::from_millis(milliseconds.into())).await,
    }
}
