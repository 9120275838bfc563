//! A step's expressions, split into what is computed from each row before the aggregates, and what
//! is computed from their results.
//!
//! *Passed* fields are those that an expression may name outside an aggregate: a group's keys, or in
//! a window all of them.

use samovar_expression::{Aggregate, Aggregation, Expression, Failure, Scope};
use samovar_sdk::rows::Bitmap;
use samovar_sdk::rows::text::Formatter;
use samovar_sdk::{Batch, Culprit, Error, Field, Input, Output, Result, Setup};

use crate::batches::{numbered, numbered_fields, row_numbers};
use crate::evaluate::{evaluate, scope};

pub struct Draft {
    pub scope: Scope,
    /// The passed fields, and then each one that has been added.
    pub fields: Vec<Field>,
    input: Vec<Field>,
    passed: Vec<usize>,
    expressions: Vec<Expression>,
}

impl Draft {
    pub fn new(setup: &Setup, passed: Vec<usize>, aggregation: Aggregation) -> Self {
        let fields: Vec<_> = passed.iter().map(|&at| setup.fields()[at].clone()).collect();
        let scope = scope(setup).aggregated(&fields, aggregation);
        Self { scope, fields, input: setup.fields().to_vec(), passed, expressions: Vec::new() }
    }

    /// Adds a field whose expression is at `pointer`, and gives its index in [`fields`](Self::fields).
    pub fn add(&mut self, name: &str, expression: &str, pointer: &str) -> Result<usize> {
        let expression = self.scope.compile(expression).map_err(|message| Error::config(pointer, message))?;
        let expression = self.scope.define(name, expression);
        self.fields.push(expression.field().clone());
        self.expressions.push(expression);
        Ok(self.fields.len() - 1)
    }

    /// `layout` lists the output's fields, as indices into [`fields`](Self::fields).
    pub fn finish(self, layout: Vec<usize>) -> Formulas {
        let Self { scope, fields, input, passed, expressions } = self;
        let reads: Vec<_> = scope.row_reads().into_iter().chain(passed.iter().copied()).collect();
        let result_reads = scope.reads();
        let (inputs, calls) = scope.into_aggregates();
        let passed = fields[..passed.len()].to_vec();
        let computed: Vec<_> = inputs.iter().map(|input| input.field().clone()).collect();
        Formulas {
            prepared: numbered_fields(&[&computed[..], &passed].concat()),
            output: layout.iter().map(|&at| fields[at].clone()).collect(),
            read_fields: reads.iter().map(|&at| input[at].clone()).collect(),
            reads,
            passed,
            calls,
            inputs,
            expressions,
            result_reads,
            layout,
        }
    }
}

pub struct Formulas {
    /// The input fields that the step must be sent.
    pub reads: Vec<usize>,
    /// A prepared batch has the aggregates' inputs, the passed fields, and the row's number.
    pub prepared: Vec<Field>,
    pub passed: Vec<Field>,
    pub calls: Vec<Aggregate>,
    pub output: Vec<Field>,
    read_fields: Vec<Field>,
    inputs: Vec<Expression>,
    expressions: Vec<Expression>,
    result_reads: Vec<usize>,
    layout: Vec<usize>,
}

impl Formulas {
    /// The column of a prepared batch at which the passed fields begin.
    pub fn first_passed(&self) -> usize {
        self.inputs.len()
    }

    /// Computes the aggregates' inputs, and rejects the rows for which one fails.
    pub fn prepare(&self, input: Input, output: &mut Output) -> Batch {
        let mut batch = numbered(input);
        let (mut prepared, failures) = evaluate(&self.inputs, &batch);
        let kept = reject(failures, &batch, &self.read_fields, output);
        prepared.columns.extend(batch.columns.drain(self.reads.len() - self.passed.len()..));
        kept.map(|kept| prepared.take(&kept)).unwrap_or(prepared)
    }

    /// Makes numbered output of a batch of the passed fields, each call's results, and numbers.
    pub fn conclude(&self, results: &Batch, output: &mut Output) -> Batch {
        let read = self.result_reads.iter().map(|&at| results.columns[at].clone()).collect();
        let (defined, failures) = evaluate(&self.expressions, &Batch { rows: results.rows, columns: read });
        let kept = reject(failures, results, &self.passed, output);
        let column = |&at: &usize| match at.checked_sub(self.passed.len()) {
            Some(added) => &defined.columns[added],
            None => &results.columns[at],
        };
        let columns = self.layout.iter().map(column).chain(results.columns.last()).cloned().collect();
        let batch = Batch { rows: results.rows, columns };
        kept.map(|kept| batch.take(&kept)).unwrap_or(batch)
    }
}

/// Rejects rows of a numbered batch that begins with these fields. Gives the other rows, or None for all.
fn reject(failures: Vec<Failure>, batch: &Batch, fields: &[Field], output: &mut Output) -> Option<Vec<u32>> {
    let mut kept = (!failures.is_empty()).then(|| Bitmap::filled(batch.rows, true))?;
    for Failure { row, field, mut error } in failures {
        kept.set(row, false);
        let values = fields.iter().zip(&batch.columns).filter(|(_, column)| !column.is_null(row));
        let values = values.map(|(field, column)| {
            format!("{} = {}", field.name, Formatter::iso(field).to_string(&column.value(field, row)))
        });
        let raw = values.collect::<Vec<_>>().join(", ");
        error.message += &format!(", from row {} of its input", row_numbers(batch)[row] + 1);
        output.reject(Culprit::Source { file: String::new(), line: 0, raw }, Error::bad_value(field, error));
    }
    Some(kept.ones())
}
