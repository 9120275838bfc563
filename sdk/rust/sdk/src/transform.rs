use samovar_rows::Batch;

use crate::{Error, Output, Result};

/// A batch that arrived at one of a step's inputs.
#[derive(Debug)]
pub struct Input {
    /// An index into the plan's inputs.
    pub port: usize,
    /// The columns that the plan reads.
    pub batch: Batch,
    pub(crate) first: u64,
    pub(crate) offsets: Option<Vec<u32>>,
}

impl Input {
    /// A row's place, from 0, among all that the port receives, whichever copy gets them.
    pub fn row_number(&self, row: usize) -> u64 {
        self.first + self.offsets.as_ref().map_or(row as u64, |offsets| offsets[row].into())
    }
}

/// What a step does next, once the host has taken its output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    /// It has more to emit.
    More,
    /// It takes a batch from any input, and ends when they all have.
    AnyInput,
    /// It takes a batch from one of these inputs, and ends when they all have.
    Inputs(Vec<usize>),
    /// Nothing yet: ask again within this many milliseconds.
    Idle(u32),
    /// It has finished, even if its inputs have not.
    End,
}

/// A step between others, that handles a batch at a time.
pub trait Transform {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()>;

    /// An input has ended.
    fn close(&mut self, _port: usize, _output: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Called whenever the host has taken all output. A step with much to emit emits one batch
    /// here and returns [`Flow::More`].
    fn advance(&mut self, _output: &mut Output) -> Result<Flow> {
        Ok(Flow::AnyInput)
    }

    /// Its state, for a checkpoint or its next version. None: it cannot be saved.
    fn snapshot(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn restore(&mut self, _state: &[u8]) -> Result<()> {
        Err(Error::fatal("this step cannot resume from a snapshot"))
    }
}
