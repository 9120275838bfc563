use samovar_rows::Batch;

pub use crate::bindings::exports::samovar::plugin::data_connector::Division;
use crate::{Error, Flow, Output, Result};

/// A source of rows, a batch at a time.
pub trait Reader {
    /// Emits about a batch, then returns [`Flow::More`], [`Flow::Idle`] or [`Flow::End`].
    fn read(&mut self, output: &mut Output) -> Result<Flow>;

    /// Cuts the next piece off the input, so that other copies can read pieces at once.
    fn next_split(&mut self) -> Result<Division> {
        Ok(Division::Whole)
    }

    /// Makes [`read`](Self::read) yield this split, then end.
    fn open_split(&mut self, _split: Vec<u8>) -> Result<()> {
        Err(Error::fatal("this reader does not split"))
    }

    /// Starts from a position given to [`Output::position`] in an earlier run.
    fn resume(&mut self, _position: &[u8]) -> Result<()> {
        Err(Error::fatal("this reader cannot resume from a position"))
    }

    /// Everything before this position is safely written.
    fn committed(&mut self, _position: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// A sink of rows, a batch at a time.
pub trait Writer {
    /// Writes a batch. `output` takes the rows that it rejects.
    fn write(&mut self, batch: Batch, output: &mut Output) -> Result<()>;

    /// Hands all that is buffered to the host, which then commits. `last` ends the run.
    fn flush(&mut self, _last: bool) -> Result<()> {
        Ok(())
    }
}
