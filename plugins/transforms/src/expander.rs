//! What the steps that make many rows of one share: emitting a bounded number at a time.

use samovar_sdk::{Batch, Flow, Input, Output, Plan, Result, Setup, Step, Transform};

const ROWS_AT_ONCE: usize = 4096;

/// How far the expansion of a batch has come.
#[derive(Default)]
pub struct Cursor {
    pub row: usize,
    /// The rows that this row has given so far.
    pub emitted: u64,
    /// For the step's own use. It starts at 0 for each row.
    pub offset: usize,
}

pub trait Expansion: Step {
    /// Emits the next row that comes of the cursor's, or says that there are no more.
    fn next(&self, batch: &Batch, cursor: &mut Cursor, output: &mut Output) -> Result<bool>;
}

pub struct Expander<E> {
    expansion: E,
    batch: Batch,
    cursor: Cursor,
}

impl<E: Expansion> Step for Expander<E> {
    type Config = E::Config;

    fn new(config: E::Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (plan, expansion) = E::new(config, setup)?;
        Ok((plan, Self { expansion, batch: Batch::default(), cursor: Cursor::default() }))
    }
}

impl<E: Expansion> Transform for Expander<E> {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        (self.batch, self.cursor) = (input.batch, Cursor::default());
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        for _ in 0..ROWS_AT_ONCE {
            if self.cursor.row == self.batch.rows {
                return Ok(Flow::AnyInput);
            }
            if self.expansion.next(&self.batch, &mut self.cursor, output)? {
                self.cursor.emitted += 1;
            } else {
                self.cursor = Cursor { row: self.cursor.row + 1, ..Cursor::default() };
            }
        }
        Ok(Flow::More)
    }
}
