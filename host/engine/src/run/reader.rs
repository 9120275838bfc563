//! Drives a reader: one instance cuts splits, and the copies read them.

use std::sync::Arc;

use samovar_sandbox::{Delivery, Division, Reader, StepError};
use tokio::sync::Mutex;

use super::RunError;
use super::copy::{Halt, StepCopy, idle};
use crate::plan::Node;

/// The instance that cuts splits, shared by a reader's copies.
#[derive(Default)]
pub enum Splitter {
    #[default]
    Unstarted,
    Cutting(Box<Reader>),
    Exhausted,
}

/// A position that its reader is told of once the run has committed.
pub struct Receipt {
    node: Arc<Node>,
    reader: Reader,
    position: Vec<u8>,
}

impl Receipt {
    pub async fn acknowledge(mut self) -> Result<(), RunError> {
        self.reader.committed(self.position).await.map_err(|error| RunError::in_step(&self.node, error))
    }
}

pub async fn drive(copy: &mut StepCopy, splitter: &Mutex<Splitter>) -> Result<Option<Receipt>, Halt> {
    let (mut own, mut position) = (None, None);
    loop {
        copy.turns.pass().await?;
        let mut splitter = splitter.lock().await;
        let (mut cutter, is_first) = match std::mem::replace(&mut *splitter, Splitter::Exhausted) {
            Splitter::Unstarted => (Box::new(start(copy).await?), true),
            Splitter::Cutting(cutter) => (cutter, false),
            Splitter::Exhausted => break,
        };
        let split = match cutter.next_split().await? {
            Division::Split(split) => split,
            Division::Exhausted => break,
            Division::Whole if is_first => {
                copy.turns.book();
                position = read_to_end(copy, &mut cutter).await?;
                own = Some(*cutter);
                break;
            }
            Division::Whole => {
                return Err(StepError::breach("it said that it does not split, after a split").into());
            }
        };
        *splitter = Splitter::Cutting(cutter);
        copy.turns.book();
        drop(splitter);
        copy.note_work();

        let reader = match &mut own {
            Some(reader) => reader,
            unstarted => unstarted.insert(start(copy).await?),
        };
        reader.open_split(split).await?;
        position = read_to_end(copy, reader).await?.or(position);
    }
    Ok(own.zip(position).map(|(reader, position)| Receipt { node: copy.node.clone(), reader, position }))
}

async fn start(copy: &StepCopy) -> Result<Reader, StepError> {
    let node = &copy.node;
    Reader::start(&node.plugin, &node.setup_for(copy.number), &node.plan, node.meter.scope.clone()).await
}

/// Returns the last position that the reader gave.
async fn read_to_end(copy: &mut StepCopy, reader: &mut Reader) -> Result<Option<Vec<u8>>, Halt> {
    let mut last_position = None;
    loop {
        match reader.read().await? {
            Delivery::Rows(batch) => copy.emit(0, batch, None, None).await?,
            Delivery::Rejects(rejects) => copy.reject(rejects, None).await?,
            Delivery::Position(position) => last_position = Some(position),
            Delivery::Idle(milliseconds) => idle(milliseconds).await,
            Delivery::End => return Ok(last_position),
        }
    }
}
