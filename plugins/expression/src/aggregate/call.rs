//! Checks one call of an aggregate, and settles its types.

use samovar_rows::bigdecimal::ToPrimitive;
use samovar_rows::{Field, Kind, Value};
use sqlparser::ast::{
    self, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    OrderBySort,
};

use super::{
    Aggregate, AggregateFunction, Aggregates, Aggregation, Choice, OrderBy, PercentileMethod, Position,
    SIGNATURES,
};
use crate::node::{Bound, Node};
use crate::{Expression, Scope, bind, convert, functions, types};

/// A call's parts, as written.
struct Written<'e> {
    name: &'e str,
    args: Vec<&'e Expr>,
    distinct: bool,
    order_by: &'e [ast::OrderByExpr],
    filter: Option<&'e Expr>,
}

impl<'e> Written<'e> {
    fn new(name: &'e str, function: &'e ast::Function) -> Result<Self, String> {
        let ast::Function { over: None, null_treatment: None, parameters: FunctionArguments::None, .. } =
            function
        else {
            return Err(format!(
                "`{name}` takes no such clause; the step's config says which rows it is over"
            ));
        };
        let unsupported = || format!("`{name}` takes only `distinct`, `order by` and `filter (where ...)`");
        let (FunctionArguments::List(list), []) = (&function.args, &function.within_group[..]) else {
            return Err(unsupported());
        };
        let order_by = match &list.clauses[..] {
            [] => &[][..],
            [FunctionArgumentClause::OrderBy(order_by)] => order_by,
            _ => return Err(unsupported()),
        };
        let args = match (name, &list.args[..]) {
            ("count", [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)]) => Vec::new(),
            (_, args) => (args.iter())
                .map(|arg| match arg {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Ok(arg),
                    _ => Err(unsupported()),
                })
                .collect::<Result<_, _>>()?,
        };
        let distinct = matches!(list.duplicate_treatment, Some(DuplicateTreatment::Distinct));
        Ok(Self { name, args, distinct, order_by, filter: function.filter.as_deref() })
    }
}

pub(super) fn bind(scope: &mut Scope, name: &str, function: &ast::Function) -> Bound {
    let written = Written::new(name, function)?;
    let clock = scope.clock.clone();
    let mut call = |name| {
        let aggregates = scope.aggregates.as_mut().ok_or("there are no groups here")?;
        let (field, argument) = aggregates.add(name, &written)?;
        let column = aggregates.first_result + aggregates.calls.len() - 1;
        Ok::<_, String>((scope.result(column, Field { name: written.name.into(), ..field }), argument))
    };
    // A sum of integers is kept as a bignumber, so that only its final value can overflow.
    let narrowed = |(sum, of): (Node, Option<Kind>), to: Kind| match of {
        Some(Kind::Integer) => convert::coerce(sum, &types::plain(to), &clock),
        _ => Ok(sum),
    };
    match name {
        "sum" => narrowed(call(name)?, Kind::Integer),
        "avg" => functions::apply("/", vec![narrowed(call("sum")?, Kind::Number)?, call("count")?.0], &clock),
        "stddev" | "stddev_samp" => functions::apply("sqrt", vec![call("var_samp")?.0], &clock),
        "stddev_pop" => functions::apply("sqrt", vec![call("var_pop")?.0], &clock),
        _ => Ok(call(name)?.0),
    }
}

impl Aggregates {
    /// Adds a call of `name` with what was written. Gives its result's type, and its argument's.
    fn add(&mut self, name: &str, written: &Written) -> Result<(Field, Option<Kind>), String> {
        let args = written.args.iter().map(|arg| bind::bind(&mut self.rows, arg));
        let mut args = args.collect::<Result<Vec<_>, _>>()?;
        let Some((function, converted)) = signature(name, &args) else {
            let parameters =
                SIGNATURES.iter().find(|(name, _)| *name == written.name).map_or("", |found| found.1);
            let given: Vec<_> = args.iter().map(Node::type_name).collect();
            return Err(format!(
                "`{}` takes ({parameters}), but is given ({})",
                written.name,
                given.join(", ")
            ));
        };
        let keeps_nulls = name.ends_with("_value");
        self.check(&function, written, keeps_nulls)?;

        args.truncate(1);
        let given = args.first().map(Node::kind);
        let argument = args.pop().map(|arg| {
            let field = converted.map_or_else(|| arg.field.clone(), types::plain);
            let arg = convert::coerce(arg, &field, &self.rows.clock)?;
            // A row that the filter leaves out must not fail in the argument.
            match self.filter(written)?.filter(|_| !arg.is_cheap()) {
                Some(filter) => functions::apply("case", vec![filter, arg, Node::null()], &self.rows.clock),
                None => Ok(arg),
            }
        });
        let argument = argument.transpose()?;
        let field = match (&function, &argument) {
            (AggregateFunction::Count, _) | (_, None) => types::plain(Kind::Integer),
            (AggregateFunction::Sum, Some(arg)) if arg.kind() != Kind::Number => {
                types::bignumber(types::scale(&arg.field))
            }
            (AggregateFunction::Sum | AggregateFunction::Join(_), Some(arg)) => types::bare(&arg.field),
            (_, Some(arg)) if converted.is_some() => types::bare(&arg.field),
            (_, Some(arg)) => arg.field.clone(),
        };
        let call = Aggregate {
            function,
            field: field.clone(),
            argument: argument.map(|argument| self.input(argument)),
            keeps_nulls,
            filter: self.filter(written)?.map(|filter| self.input(filter)),
            distinct: written.distinct,
            order_by: written.order_by.iter().map(|by| self.order_by(by)).collect::<Result<_, _>>()?,
        };
        self.calls.push(call);
        Ok((field, given))
    }

    fn check(
        &self,
        function: &AggregateFunction,
        written: &Written,
        keeps_nulls: bool,
    ) -> Result<(), String> {
        let (distinct, is_ordered) = (written.distinct, !written.order_by.is_empty());
        let fault = match function {
            AggregateFunction::Position(_) if self.aggregation == Aggregation::EachGroup => {
                "belongs in a `window` step"
            }
            AggregateFunction::Position(_) if written.filter.is_some() => "takes no `filter`",
            AggregateFunction::Position(_) | AggregateFunction::Percentile(..) if distinct || is_ordered => {
                "takes neither `distinct` nor `order by`"
            }
            _ if written.args.is_empty() && (distinct || is_ordered) => {
                "needs a value, to take `distinct` or `order by`"
            }
            _ if distinct && keeps_nulls => "takes no `distinct`",
            _ if distinct && is_ordered => "takes distinct values in ascending order, so no `order by`",
            _ => return Ok(()),
        };
        Err(format!("`{}` {fault}", written.name))
    }

    fn filter(&mut self, written: &Written) -> Result<Option<Node>, String> {
        let conditions = self
            .condition
            .iter()
            .chain(written.filter)
            .map(|condition| bind::bind(&mut self.rows, condition));
        let conditions = conditions.collect::<Result<Vec<_>, _>>()?;
        (!conditions.is_empty()).then(|| bind::logic(false, conditions, &self.rows.clock)).transpose()
    }

    fn order_by(&mut self, by: &ast::OrderByExpr) -> Result<OrderBy, String> {
        if by.with_fill.is_some() || matches!(by.options.sort, Some(OrderBySort::Using(_))) {
            return Err("`order by` takes only `asc`, `desc`, `nulls first` and `nulls last`".into());
        }
        let node = bind::bind(&mut self.rows, &by.expr)?;
        let descending = matches!(by.options.sort, Some(OrderBySort::Desc));
        Ok(OrderBy { input: self.input(node), descending, nulls_first: by.options.nulls_first == Some(true) })
    }

    fn input(&mut self, node: Node) -> usize {
        self.inputs.push(Expression::new(node).named(""));
        self.inputs.len() - 1
    }
}

/// The function that a name and its arguments mean, and the type that its first must be brought to.
fn signature(name: &str, args: &[Node]) -> Option<(AggregateFunction, Option<Kind>)> {
    use AggregateFunction as Function;
    use PercentileMethod::{Exclusive, Inclusive, NearestRank};
    let is_numeric = args.first().is_some_and(|arg| types::is_numeric(arg.kind()));
    let (as_it_is, as_float) = (|function| (function, None), |function| (function, Some(Kind::Number)));
    let rows = |arg: &Node| arg.as_integer().filter(|&rows| rows >= 0);
    Some(match (name, args) {
        ("count", [] | [_]) => as_it_is(Function::Count),
        ("sum", [_]) if is_numeric => as_it_is(Function::Sum),
        ("min", [_]) => as_it_is(Function::Pick(Choice::Least)),
        ("max", [_]) => as_it_is(Function::Pick(Choice::Greatest)),
        ("first" | "first_value", [_]) => as_it_is(Function::Pick(Choice::First)),
        ("last" | "last_value", [_]) => as_it_is(Function::Pick(Choice::Last)),
        ("median", [_]) if is_numeric => as_float(Function::Percentile(Inclusive, 0.5)),
        ("percentile_cont", [_, at]) if is_numeric => {
            as_float(Function::Percentile(Inclusive, fraction(at)?))
        }
        ("percentile_exc", [_, at]) if is_numeric => as_float(Function::Percentile(Exclusive, fraction(at)?)),
        ("percentile_disc", [_, at]) => as_it_is(Function::Percentile(NearestRank, fraction(at)?)),
        ("variance" | "var_samp", [_]) if is_numeric => as_float(Function::Variance { of_population: false }),
        ("var_pop", [_]) if is_numeric => as_float(Function::Variance { of_population: true }),
        ("string_agg", [_, separator]) => (Function::Join(separator.as_text()?), Some(Kind::String)),
        ("row_number", []) => as_it_is(Function::Position(Position::RowNumber)),
        ("rank", []) => as_it_is(Function::Position(Position::Rank)),
        ("dense_rank", []) => as_it_is(Function::Position(Position::DenseRank)),
        ("lag", [_] | [_, _]) => {
            as_it_is(Function::Position(Position::Offset(-args.get(1).map_or(Some(1), rows)?)))
        }
        ("lead", [_] | [_, _]) => {
            as_it_is(Function::Position(Position::Offset(args.get(1).map_or(Some(1), rows)?)))
        }
        _ => return None,
    })
}

fn fraction(arg: &Node) -> Option<f64> {
    let fraction = match arg.as_value()? {
        Value::Integer(integer) => integer as f64,
        Value::BigNumber(decimal) => decimal.to_f64()?,
        Value::Number(number) => number,
        _ => return None,
    };
    (0.0..=1.0).contains(&fraction).then_some(fraction)
}
