//! Walks a tree over a batch. A branch is computed only for the rows that reach it.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use samovar_rows::{BadValue, Batch, Bitmap, Column, ColumnBuilder, Field, Value, Values};

use crate::merge::{self, Piece};
use crate::node::{Kernel, Node, Op, Source};
use crate::operand::{Argument, Operand, Row};
use crate::{Expression, convert};

/// The most bytes in a column of more than one row.
pub(crate) const MAX_COLUMN: usize = 32 << 20;

/// A row for which an expression has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub row: usize,
    /// The field being defined, or else the first that the failed operation read.
    pub field: String,
    /// Its message gives the values that led to it.
    pub error: BadValue,
}

/// These rows make too much text to hold at once. Evaluate fewer: one alone is never too many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Computes a [`Scope`](crate::Scope)'s expressions over one batch of the columns that it reads.
/// A row that fails is null, and is listed by [`finish`](Self::finish).
pub struct Evaluation<'b> {
    batch: &'b Batch,
    defined: Vec<Column>,
    defining: Option<String>,
    /// Each row's first failure.
    failures: RefCell<BTreeMap<usize, Failure>>,
    too_large: Cell<bool>,
}

/// Some of the batch's rows, in order.
#[derive(Clone, Copy)]
enum Rows<'r> {
    All(usize),
    Some(&'r [u32]),
}

impl Rows<'_> {
    fn len(self) -> usize {
        match self {
            Rows::All(rows) => rows,
            Rows::Some(rows) => rows.len(),
        }
    }

    fn row(self, index: usize) -> usize {
        match self {
            Rows::All(_) => index,
            Rows::Some(rows) => rows[index] as usize,
        }
    }
}

impl<'b> Evaluation<'b> {
    pub fn new(batch: &'b Batch) -> Self {
        let (failures, too_large) = Default::default();
        Self { batch, defined: Vec::new(), defining: None, failures, too_large }
    }

    /// Computes the field that [`Scope::define`](crate::Scope::define) next made of an expression.
    pub fn define(&mut self, expression: &Expression) {
        self.defining = Some(expression.field().name.clone()).filter(|name| !name.is_empty());
        let rows = self.batch.rows;
        let operand = self.evaluate(&expression.node, Rows::All(rows));
        let column = match operand.constant {
            true => self.merge(expression.field(), rows, &[((0..rows as u32).collect(), operand)]),
            false => operand.column.into_owned(),
        };
        self.defined.push(column);
        self.defining = None;
    }

    /// For each condition, the rows for which it is the first to be true; then all other rows.
    pub fn partition(&self, conditions: &[Expression]) -> Vec<Vec<u32>> {
        let rows = Rows::All(self.batch.rows);
        let mut left = (0..rows.len() as u32).collect();
        let mut parts: Vec<_> =
            conditions.iter().map(|when| self.claim(&when.node, rows, &mut left)).collect();
        parts.push(left);
        parts
    }

    /// The rows for which a condition is true.
    pub fn matches(&self, condition: &Expression) -> Bitmap {
        self.evaluate(&condition.node, Rows::All(self.batch.rows)).rows_that_are(true, self.batch.rows)
    }

    /// The defined columns, and the rows that failed, in order.
    pub fn finish(self) -> Result<(Vec<Column>, Vec<Failure>), TooLarge> {
        match self.too_large.get() {
            true => Err(TooLarge),
            false => Ok((self.defined, self.failures.into_inner().into_values().collect())),
        }
    }

    fn evaluate<'a>(&'a self, node: &'a Node, rows: Rows) -> Operand<'a> {
        match (&node.op, rows) {
            (Op::Source(source), Rows::All(_)) => {
                Operand { column: Cow::Borrowed(self.column(*source)), constant: false }
            }
            (Op::Source(source), Rows::Some(rows)) => Operand::owned(self.column(*source).take(rows)),
            (Op::Constant(column), _) => Operand { column: Cow::Borrowed(column), constant: true },
            (Op::Null, _) => nulls(&node.field),
            (Op::Kernel(kernel), _) => {
                let args: Vec<_> = node.args.iter().map(|arg| self.evaluate(arg, rows)).collect();
                self.apply(node, kernel, &args, rows)
            }
            (Op::Case, _) => Operand::owned(self.case(node, rows)),
            (Op::Coalesce, _) => Operand::owned(self.coalesce(node, rows)),
            (Op::Logic { settled_by }, _) => Operand::owned(self.logic(&node.args, *settled_by, rows)),
        }
    }

    /// Evaluates for the rows at these places among `rows`.
    fn evaluate_at<'a>(&'a self, node: &'a Node, rows: Rows, places: &[u32]) -> Operand<'a> {
        match rows {
            _ if places.len() == rows.len() => self.evaluate(node, rows),
            Rows::All(_) => self.evaluate(node, Rows::Some(places)),
            Rows::Some(rows) => {
                let chosen: Vec<u32> = places.iter().map(|&place| rows[place as usize]).collect();
                self.evaluate(node, Rows::Some(&chosen))
            }
        }
    }

    fn column(&self, source: Source) -> &Column {
        match source {
            Source::Read(index) => &self.batch.columns[index],
            Source::Defined(index) => &self.defined[index],
        }
    }

    #[inline(never)]
    fn apply(&self, node: &Node, kernel: &Kernel, args: &[Operand], rows: Rows) -> Operand<'static> {
        let validities =
            args.iter().filter(|_| !kernel.sees_nulls).filter_map(|arg| arg.validity(rows.len()));
        let validity = validities.reduce(|a, b| a.zip(&b, |a, b| a & b));
        if let Some(values) = kernel.columns.as_ref().and_then(|columns| columns(args, rows.len())) {
            return Operand::owned(merge::with_nulls(values, validity));
        }
        let args: Vec<_> =
            args.iter().zip(&node.args).map(|(arg, of)| Argument::new(arg, &of.field)).collect();
        let mut column = ColumnBuilder::new(&node.field);
        for index in 0..rows.len() {
            if self.too_large.get() || (index > 0 && column.size() > MAX_COLUMN) {
                self.too_large.set(true);
                return nulls(&node.field);
            }
            if validity.as_ref().is_some_and(|validity| !validity.get(index)) {
                column.push_checked(&Value::Null);
            } else if let Err(bad) =
                (kernel.row)(Row { args: &args, index }).and_then(|value| column.push(&value))
            {
                column.push_checked(&Value::Null);
                if !kernel.lenient {
                    self.fail(node, rows.row(index), bad);
                }
            }
        }
        Operand::owned(column.finish())
    }

    #[cold]
    fn fail(&self, node: &Node, row: usize, bad: BadValue) {
        const MOST_SHOWN: usize = 5;
        self.failures.borrow_mut().entry(row).or_insert_with(|| {
            let mut sources = Vec::new();
            node.add_sources(&mut sources);
            let shown = sources.iter().take(MOST_SHOWN).map(|&(source, field)| {
                format!("{} = {}", field.name, convert::show(field, &self.column(source).value(field, row)))
            });
            let message = match shown.collect::<Vec<_>>().join(", ") {
                values if values.is_empty() => bad.message,
                values => format!("{} ({values})", bad.message),
            };
            let field = self.defining.as_ref().or(sources.first().map(|(_, field)| &field.name));
            Failure { row, field: field.cloned().unwrap_or_default(), error: BadValue { message, ..bad } }
        });
    }

    /// Takes from `left` the places at which a condition is true.
    fn claim(&self, condition: &Node, rows: Rows, left: &mut Vec<u32>) -> Vec<u32> {
        let holds = self.evaluate_at(condition, rows, left).rows_that_are(true, left.len());
        let claimed = merge::pick(left, &holds);
        if !claimed.is_empty() {
            *left = merge::pick(left, &holds.inverted());
        }
        claimed
    }

    #[inline(never)]
    fn case(&self, node: &Node, rows: Rows) -> Column {
        let mut left: Vec<u32> = (0..rows.len() as u32).collect();
        let mut pieces = Vec::new();
        for branch in node.args.chunks(2) {
            let (places, result) = match branch {
                _ if left.is_empty() => break,
                [condition, result] => (self.claim(condition, rows, &mut left), result),
                _ => (std::mem::take(&mut left), &branch[0]),
            };
            if !places.is_empty() {
                let values = self.evaluate_at(result, rows, &places);
                pieces.push((places, values));
            }
        }
        self.merge(&node.field, rows.len(), &pieces)
    }

    #[inline(never)]
    fn coalesce(&self, node: &Node, rows: Rows) -> Column {
        let mut left: Vec<u32> = (0..rows.len() as u32).collect();
        let mut pieces = Vec::new();
        for arg in &node.args {
            let values = self.evaluate_at(arg, rows, &left);
            let nulls = values.validity(left.len()).map(|validity| merge::pick(&left, &validity.inverted()));
            pieces.push((std::mem::replace(&mut left, nulls.unwrap_or_default()), values));
            if left.is_empty() {
                break;
            }
        }
        self.merge(&node.field, rows.len(), &pieces)
    }

    #[inline(never)]
    fn logic(&self, args: &[Node], settled_by: bool, rows: Rows) -> Column {
        let mut settled = Bitmap::filled(rows.len(), false);
        let mut unknown = settled.clone();
        for (position, arg) in args.iter().enumerate() {
            let values = if position == 0 || arg.is_cheap() {
                self.evaluate(arg, rows)
            } else {
                let open = settled.inverted().ones();
                let values = self.evaluate_at(arg, rows, &open);
                Operand::owned(merge::scatter_bits(&values, &open, rows.len()))
            };
            settled = settled.zip(&values.rows_that_are(settled_by, rows.len()), |a, b| a | b);
            if let Some(validity) = values.validity(rows.len()) {
                unknown = unknown.zip(&validity, |unknown, valid| unknown | !valid);
            }
        }
        let validity = settled.zip(&unknown, |settled, unknown| settled | !unknown);
        merge::with_nulls(Values::Bits(if settled_by { settled } else { settled.inverted() }), Some(validity))
    }

    fn merge(&self, field: &Field, rows: usize, pieces: &[Piece]) -> Column {
        merge::merge(field, rows, pieces).unwrap_or_else(|TooLarge| {
            self.too_large.set(true);
            nulls(field).column.take(&vec![0; rows])
        })
    }
}

fn nulls(field: &Field) -> Operand<'static> {
    let mut column = ColumnBuilder::new(field);
    column.push_checked(&Value::Null);
    Operand { column: Cow::Owned(column.finish()), constant: true }
}

/// The value of an operation on constants, unless it fails.
pub(crate) fn fold(node: &Node) -> Option<Column> {
    let batch = Batch { rows: 1, columns: Vec::new() };
    let evaluation = Evaluation::new(&batch);
    let column = evaluation.evaluate(node, Rows::All(1)).column.into_owned();
    evaluation.failures.into_inner().is_empty().then_some(column)
}
