//! Expressions over a whole batch.

use samovar_expression::{Evaluation, Expression, Failure, Scope};
use samovar_sdk::{Batch, Setup};

use crate::batches::{concat, slice};

pub fn scope(setup: &Setup) -> Scope {
    Scope::new(setup.fields(), &setup.context.timezone, setup.context.started)
}

/// A column for each expression, and the rows that failed, in order.
pub fn evaluate(expressions: &[Expression], batch: &Batch) -> (Batch, Vec<Failure>) {
    let mut evaluation = Evaluation::new(batch);
    expressions.iter().for_each(|expression| evaluation.define(expression));
    if let Ok((columns, failures)) = evaluation.finish() {
        return (Batch { rows: batch.rows, columns }, failures);
    }
    let half = batch.rows / 2;
    let (head, mut failures) = evaluate(expressions, &slice(batch, 0..half));
    let (tail, later) = evaluate(expressions, &slice(batch, half..batch.rows));
    failures.extend(later.into_iter().map(|failure| Failure { row: half + failure.row, ..failure }));
    let fields: Vec<_> = expressions.iter().map(|expression| expression.field().clone()).collect();
    (concat(&fields, &[head, tail]), failures)
}
