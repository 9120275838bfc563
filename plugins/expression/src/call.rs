//! Makes a node of an operation and its arguments.

use samovar_rows::{BadValue, Field, Kind, Values};

use crate::calendar::Clock;
use crate::node::{Bound, ColumnFn, Kernel, Node, Op, Outcome, RowFn};
use crate::operand::{Operand, Row};
use crate::{MAX_DEPTH, MAX_STRING, evaluate, types};

pub(crate) struct Call<'c> {
    pub name: &'static str,
    pub args: Vec<Node>,
    pub clock: &'c Clock,
    columns: Option<Box<ColumnFn>>,
    sees_nulls: bool,
    cheap: bool,
    lenient: bool,
}

impl<'c> Call<'c> {
    pub fn new(name: &'static str, args: Vec<Node>, clock: &'c Clock) -> Self {
        Self { name, args, clock, columns: None, sees_nulls: false, cheap: false, lenient: false }
    }

    /// Adds a loop that gives what the row's definition does, or gives up.
    pub fn columns(self, columns: impl Fn(&[Operand], usize) -> Option<Values> + 'static) -> Self {
        Self { columns: Some(Box::new(columns)), ..self }
    }

    pub fn sees_nulls(self) -> Self {
        Self { sees_nulls: true, ..self }
    }

    pub fn cheap(self) -> Self {
        Self { cheap: true, ..self }
    }

    pub fn lenient(self, lenient: bool) -> Self {
        Self { lenient, ..self }
    }

    /// Defines the operation, for one row.
    pub fn gives(self, kind: Kind, row: impl for<'a> Fn(Row<'a>) -> Outcome<'a> + 'static) -> Bound {
        self.finish(types::plain(kind), Box::new(row))
    }

    pub fn gives_field(self, field: Field, row: impl for<'a> Fn(Row<'a>) -> Outcome<'a> + 'static) -> Bound {
        self.finish(field, Box::new(row))
    }

    fn finish(self, field: Field, row: Box<RowFn>) -> Bound {
        let Self { name, args, columns, sees_nulls, cheap, lenient, .. } = self;
        let kernel = Kernel { name, row, columns, sees_nulls, cheap, lenient };
        operation(field, Op::Kernel(kernel), args)
    }

    /// An argument that decides the result's type or meaning, so must be known at planning.
    pub fn constant_text(&self, arg: usize, what: &str) -> Result<String, String> {
        self.args[arg].as_text().ok_or_else(|| format!("`{}` needs its {what} as a constant", self.name))
    }
}

/// Works out an operation on constants at once. One that fails is left for the rows that reach it.
pub(crate) fn operation(field: Field, op: Op, args: Vec<Node>) -> Bound {
    let node = Node::new(field, op, args);
    if node.depth > MAX_DEPTH {
        return Err(too_deep());
    }
    let constant = node.args.iter().all(|arg| arg.as_column().is_some());
    Ok(match constant.then(|| evaluate::fold(&node)).flatten() {
        Some(column) => Node::new(node.field, Op::Constant(column), Vec::new()),
        None => node,
    })
}

pub(crate) fn too_deep() -> String {
    format!("the expression chains over {MAX_DEPTH} operations; split it into several fields")
}

pub(crate) fn bad_value(message: impl Into<String>) -> BadValue {
    BadValue::new("bad-value", message)
}

pub(crate) fn integer_overflow() -> BadValue {
    BadValue::new("overflow", "the result is too large for an integer; cast to bignumber")
}

/// Refuses a string of this many bytes before it is built.
pub(crate) fn check_size(bytes: usize) -> Result<(), BadValue> {
    match bytes {
        0..=MAX_STRING => Ok(()),
        _ => Err(BadValue::new("overflow", format!("the string would be over {} MiB", MAX_STRING >> 20))),
    }
}
