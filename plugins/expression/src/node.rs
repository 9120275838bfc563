//! The checked tree that an evaluation walks.

use samovar_rows::{BadValue, Column, ColumnBuilder, Field, Kind, Value, Values};

use crate::operand::{Operand, Row};
use crate::types;

/// A node, or a message for the expression's author.
pub(crate) type Bound = Result<Node, String>;
/// What an operation gives for one row.
pub(crate) type Outcome<'a> = Result<Value<'a>, BadValue>;
pub(crate) type RowFn = dyn for<'a> Fn(Row<'a>) -> Outcome<'a>;
/// The values for this many rows at once, whatever they are in null rows. None hands the batch to
/// the [`RowFn`].
pub(crate) type ColumnFn = dyn Fn(&[Operand], usize) -> Option<Values>;

pub(crate) struct Node {
    pub field: Field,
    pub op: Op,
    pub args: Vec<Node>,
    pub depth: usize,
}

pub(crate) enum Op {
    Source(Source),
    /// The word `null`, which takes the type that its place asks for.
    Null,
    /// A column of one row.
    Constant(Column),
    Kernel(Kernel),
    /// Conditions and results in turn, then the result for all other rows.
    Case,
    Coalesce,
    /// `or` if the value that settles it is true, else `and`.
    Logic {
        settled_by: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A column of the batch.
    Read(usize),
    /// An earlier expression's result.
    Defined(usize),
}

pub(crate) struct Kernel {
    pub name: &'static str,
    pub row: Box<RowFn>,
    pub columns: Option<Box<ColumnFn>>,
    /// Otherwise a null argument makes the result null.
    pub sees_nulls: bool,
    /// It never fails, and costs less than picking out the rows that need it.
    pub cheap: bool,
    /// A row that fails is null.
    pub lenient: bool,
}

impl Node {
    pub fn new(field: Field, op: Op, args: Vec<Node>) -> Self {
        let depth = 1 + args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        Self { field, op, args, depth }
    }

    pub fn null() -> Self {
        Self::new(types::plain(Kind::String), Op::Null, Vec::new())
    }

    pub fn constant(field: Field, value: &Value) -> Bound {
        let mut column = ColumnBuilder::new(&field);
        column.push(value).map_err(|bad| bad.message)?;
        Ok(Self::new(field, Op::Constant(column.finish()), Vec::new()))
    }

    /// A constant of the type that fits it most closely.
    pub fn literal<'a>(value: impl Into<Value<'a>>) -> Bound {
        let value = value.into();
        let field = match (&value, value.kind()) {
            (Value::BigNumber(decimal), _) => {
                let digits = u32::try_from(decimal.fractional_digit_count().max(0)).ok();
                types::bignumber(digits.filter(|&digits| digits <= Field::MAX_PRECISION))
            }
            (_, Some(kind)) => types::plain(kind),
            (_, None) => return Ok(Self::null()),
        };
        Self::constant(field, &value)
    }

    pub fn kind(&self) -> Kind {
        self.field.kind
    }

    pub fn is_untyped(&self) -> bool {
        matches!(self.op, Op::Null)
    }

    pub fn type_name(&self) -> &'static str {
        if self.is_untyped() { "null" } else { self.kind().name() }
    }

    pub fn as_column(&self) -> Option<&Column> {
        if let Op::Constant(column) = &self.op { Some(column) } else { None }
    }

    pub fn as_value(&self) -> Option<Value<'_>> {
        self.as_column().map(|column| column.value(&self.field, 0))
    }

    pub fn as_text(&self) -> Option<String> {
        if let Value::String(text) = self.as_value()? { Some(text.into_owned()) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Value::Integer(integer) = self.as_value()? { Some(integer) } else { None }
    }

    /// Whether it may as well be computed for rows that do not need it.
    pub fn is_cheap(&self) -> bool {
        let cheap = match &self.op {
            Op::Kernel(kernel) => kernel.cheap,
            Op::Case | Op::Coalesce => false,
            _ => true,
        };
        cheap && self.args.iter().all(Node::is_cheap)
    }

    /// Adds the fields that it is computed from, each once.
    pub fn add_sources<'a>(&'a self, found: &mut Vec<(Source, &'a Field)>) {
        match self.op {
            Op::Source(source) if found.iter().all(|(known, _)| *known != source) => {
                found.push((source, &self.field));
            }
            _ => self.args.iter().for_each(|arg| arg.add_sources(found)),
        }
    }
}
