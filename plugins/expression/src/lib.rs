//! SQL's scalar expressions, checked at planning and evaluated a column at a time.
//!
//! A [`Scope`] compiles text into an [`Expression`] and notes which columns it reads. An
//! [`Evaluation`] then computes expressions over a batch of those columns, and keeps the rows that
//! fail apart from the rest.
//!
//! Each operation is defined once, for a single row. The common ones also have a loop over whole
//! columns, which gives way to the definition for any batch that it cannot finish exactly.

mod aggregate;
mod bind;
mod calendar;
mod call;
mod convert;
mod decimal;
mod evaluate;
mod functions;
mod loops;
mod merge;
mod node;
mod operand;
mod scope;
mod syntax;
mod types;

pub use aggregate::{
    Aggregate, AggregateFunction, Aggregation, Choice, OrderBy, PercentileMethod, Position, aggregate_names,
};
pub use evaluate::{Evaluation, Failure, TooLarge};
pub use functions::function_names;
pub use scope::{Expression, Scope};

/// The most bytes in an expression's text.
pub const MAX_LENGTH: usize = 1 << 20;
/// The most parentheses, calls and cases inside one another.
pub const MAX_NESTING: usize = 64;
/// The most operators in an expression. With [`MAX_DEPTH`], it keeps recursion within the stack.
pub const MAX_OPERATORS: usize = 2_000;
/// The most operations that feed one another in a line, as in `a + b + c`.
pub const MAX_DEPTH: usize = 256;
/// The most fields, constants and operations in an expression.
pub const MAX_TERMS: usize = 100_000;
/// The most bytes in a string that a function makes longer.
pub const MAX_STRING: usize = 16 << 20;
