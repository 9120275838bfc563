//! Calls that take many rows. A step computes them, and the expression around them reads the results.

mod call;

use samovar_rows::Field;
use sqlparser::ast::{self, Expr};

use crate::node::Bound;
use crate::{Expression, Scope, syntax};

/// What the aggregates of a scope give a result for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregation {
    EachGroup,
    /// Each row of a group, which therefore has a position in it.
    EachRow,
}

/// One call. Its indices are into the inputs that [`Scope::into_aggregates`] gives with it.
pub struct Aggregate {
    pub function: AggregateFunction,
    /// The type of its result.
    pub field: Field,
    /// None for `count(*)` and ranks.
    pub argument: Option<usize>,
    /// Otherwise rows whose argument is null do not count.
    pub keeps_nulls: bool,
    /// Only rows for which this is true count.
    pub filter: Option<usize>,
    pub distinct: bool,
    pub order_by: Vec<OrderBy>,
}

pub struct OrderBy {
    pub input: usize,
    pub descending: bool,
    pub nulls_first: bool,
}

pub enum AggregateFunction {
    Count,
    /// Of floats, or else exact and a bignumber.
    Sum,
    Pick(Choice),
    Variance {
        of_population: bool,
    },
    /// At this fraction of the way from the least value to the greatest.
    Percentile(PercentileMethod, f64),
    /// Text, with this between its parts.
    Join(String),
    Position(Position),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Least,
    Greatest,
    First,
    Last,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PercentileMethod {
    /// Between the values around position `p * (n - 1) + 1`.
    Inclusive,
    /// Between those around `p * (n + 1)`.
    Exclusive,
    NearestRank,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    RowNumber,
    Rank,
    DenseRank,
    /// The argument, this many rows later.
    Offset(i64),
}

/// Each function's name and parameters.
const SIGNATURES: &[(&str, &str)] = &[
    ("count", "* or any"),
    ("sum", "numeric"),
    ("avg", "numeric"),
    ("min", "any"),
    ("max", "any"),
    ("first", "any"),
    ("last", "any"),
    ("first_value", "any"),
    ("last_value", "any"),
    ("median", "numeric"),
    ("percentile_cont", "numeric, a constant from 0 to 1"),
    ("percentile_exc", "numeric, a constant from 0 to 1"),
    ("percentile_disc", "any, a constant from 0 to 1"),
    ("stddev", "numeric"),
    ("stddev_samp", "numeric"),
    ("stddev_pop", "numeric"),
    ("variance", "numeric"),
    ("var_samp", "numeric"),
    ("var_pop", "numeric"),
    ("string_agg", "any, a constant string"),
    ("row_number", ""),
    ("rank", ""),
    ("dense_rank", ""),
    ("lag", "any, [a constant count of rows]"),
    ("lead", "any, [a constant count of rows]"),
];

pub fn aggregate_names() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().map(|(name, _)| *name)
}

/// What a scope that allows aggregates knows besides its own fields.
pub(crate) struct Aggregates {
    aggregation: Aggregation,
    /// For what is inside an aggregate.
    pub rows: Scope,
    inputs: Vec<Expression>,
    calls: Vec<Aggregate>,
    first_result: usize,
    condition: Option<Expr>,
    /// Reached through a pointer, so that a pack with no aggregates holds none of this code.
    pub bind: fn(&mut Scope, &str, &ast::Function) -> Bound,
}

impl Scope {
    /// A scope whose expressions aggregate this one's fields, and may also name the `visible` ones.
    /// Its [`reads`](Self::reads) are indices into those, followed by each call's result.
    pub fn aggregated(self, visible: &[Field], aggregation: Aggregation) -> Self {
        let mut scope = Self::new(visible, &self.clock.zone, self.clock.now);
        let (inputs, calls, first_result) = (Vec::new(), Vec::new(), visible.len());
        let aggregates = Aggregates {
            aggregation,
            rows: self,
            inputs,
            calls,
            first_result,
            condition: None,
            bind: call::bind,
        };
        scope.aggregates = Some(Box::new(aggregates));
        scope
    }

    /// Makes the aggregates compiled from now on count only the rows that meet a condition.
    pub fn restrict(&mut self, condition: Option<&str>) -> Result<(), String> {
        if let Some(aggregates) = &mut self.aggregates {
            condition.map(|text| aggregates.rows.condition(text)).transpose()?;
            aggregates.condition = condition.map(syntax::parse).transpose()?;
        }
        Ok(())
    }

    pub fn aggregates(&self) -> &[Aggregate] {
        self.aggregates.as_ref().map_or(&[], |aggregates| &aggregates.calls)
    }

    /// The fields that the aggregates' inputs read, in the order that a batch must hold them.
    pub fn row_reads(&self) -> Vec<usize> {
        self.aggregates.as_ref().map(|aggregates| aggregates.rows.reads()).unwrap_or_default()
    }

    /// What to compute from each row, and the calls that take it.
    pub fn into_aggregates(self) -> (Vec<Expression>, Vec<Aggregate>) {
        self.aggregates.map(|aggregates| (aggregates.inputs, aggregates.calls)).unwrap_or_default()
    }
}
