//! What the steps that evaluate expressions share: rejecting the rows that fail, and taking a
//! batch in parts when its results would not fit in memory.

use std::ops::Range;

use samovar_expression::{Evaluation, Scope, TooLarge};
use samovar_sdk::{
    Batch, Column, Culprit, Error, Flow, Input, Output, Plan, Port, Result, Setup, Step, Transform,
};

pub fn scope(setup: &Setup) -> Scope {
    Scope::new(setup.fields(), &setup.context.timezone, setup.context.started)
}

/// A step that treats each row by itself.
pub trait Rule: Step {
    /// Defines the step's fields, and gives the rows that leave by each output, in order.
    fn evaluate(&self, evaluation: &mut Evaluation, rows: usize) -> Vec<Vec<u32>>;

    /// The rows to reject, in order, given the defined columns. A row may have several faults.
    fn faults(&self, _defined: &[Column], _rows: usize) -> Vec<(usize, Error)> {
        Vec::new()
    }

    /// The produced columns, from the defined ones.
    fn produce(&self, defined: Vec<Column>) -> Vec<Column> {
        defined
    }
}

pub struct Evaluator<R> {
    rule: R,
    batch: Batch,
    /// The rows of the batch that are still to do, the next part last.
    parts: Vec<Range<u32>>,
}

impl<R: Rule> Step for Evaluator<R> {
    type Config = R::Config;
    const OUTPUTS: &[Port] = R::OUTPUTS;

    fn new(config: R::Config, setup: &Setup) -> Result<(Plan, Self)> {
        let (plan, rule) = R::new(config, setup)?;
        Ok((plan, Self { rule, batch: Batch::default(), parts: Vec::new() }))
    }
}

impl<R: Rule> Evaluator<R> {
    fn emit(&self, part: Range<u32>, output: &mut Output) -> Result<(), TooLarge> {
        let taken = (part.len() < self.batch.rows).then(|| self.batch.take(&Vec::from_iter(part.clone())));
        let mut evaluation = Evaluation::new(taken.as_ref().unwrap_or(&self.batch));
        let outputs = self.rule.evaluate(&mut evaluation, part.len());
        let (defined, failures) = evaluation.finish()?;
        let mut faults = self.rule.faults(&defined, part.len());
        faults.retain(|(row, _)| failures.binary_search_by_key(row, |failure| failure.row).is_err());
        faults.extend(
            failures.into_iter().map(|failure| (failure.row, Error::bad_value(failure.field, failure.error))),
        );
        faults.sort_by_key(|(row, _)| *row);
        let mut columns = self.rule.produce(defined);
        for (port, mut rows) in outputs.into_iter().enumerate() {
            if !faults.is_empty() {
                rows.retain(|&row| faults.binary_search_by_key(&(row as usize), |(row, _)| *row).is_err());
            }
            if rows.len() == self.batch.rows {
                output.emit(port, Batch { rows: rows.len(), columns: std::mem::take(&mut columns) });
                continue;
            }
            let columns = columns.iter().map(|column| column.take(&rows)).collect();
            if part.start > 0 {
                rows.iter_mut().for_each(|row| *row += part.start);
            }
            output.emit_continuing(port, rows, columns);
        }
        for (row, error) in faults {
            output.reject(Culprit::Row(part.start as usize + row), error);
        }
        Ok(())
    }
}

impl<R: Rule> Transform for Evaluator<R> {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        self.parts.push(0..input.batch.rows as u32);
        self.batch = input.batch;
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        while let Some(part) = self.parts.pop() {
            if self.emit(part.clone(), output).is_ok() {
                break;
            }
            let middle = part.start.midpoint(part.end);
            self.parts.extend([middle..part.end, part.start..middle]);
        }
        Ok(if self.parts.is_empty() { Flow::AnyInput } else { Flow::More })
    }

    fn snapshot(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(Some(Vec::new()))
    }

    fn restore(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }
}
