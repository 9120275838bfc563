//! From `sqlparser`'s tree to a checked one. Most syntax is a call of a function by another name.

use samovar_rows::{BigDecimal, Kind};
use sqlparser::ast::{
    self, BinaryOperator, CaseWhen, CastKind, DataType, Expr, FunctionArg, FunctionArgExpr,
    FunctionArguments, InTarget, TrimWhereField, UnaryOperator,
};

use crate::calendar::Clock;
use crate::call::{operation, too_deep};
use crate::node::{Bound, Node, Op};
use crate::{MAX_DEPTH, MAX_TERMS, Scope, aggregate_names, convert, functions, types};

pub(crate) fn bind(scope: &mut Scope, expr: &Expr) -> Bound {
    Binder { scope, terms: 0, depth: 0 }.bind(expr)
}

pub(crate) fn condition(node: Node, clock: &Clock) -> Bound {
    if node.kind() != Kind::Boolean && !node.is_untyped() {
        let kind = node.kind();
        return Err(format!("a condition must be true or false, but this one is of type {kind}"));
    }
    convert::coerce(node, &types::plain(Kind::Boolean), clock)
}

/// `or` if the value that settles it is true, else `and`.
#[inline(never)]
pub(crate) fn logic(settled_by: bool, args: Vec<Node>, clock: &Clock) -> Bound {
    let args = args.into_iter().map(|arg| condition(arg, clock));
    operation(types::plain(Kind::Boolean), Op::Logic { settled_by }, args.collect::<Result<_, _>>()?)
}

struct Binder<'s> {
    scope: &'s mut Scope,
    terms: usize,
    depth: usize,
}

impl Binder<'_> {
    fn bind(&mut self, expr: &Expr) -> Bound {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(format!("the expression has over {MAX_TERMS} terms; split it, or use a lookup"));
        }
        if self.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let node = match expr {
            Expr::BinaryOp { left, op, right } => self.binary(expr, left, op, right),
            _ => self.bind_other(expr),
        };
        self.depth -= 1;
        node
    }

    /// Apart from [`bind`](Self::bind), so that a long chain of operators takes little stack.
    #[inline(never)]
    fn bind_other(&mut self, expr: &Expr) -> Bound {
        match expr {
            Expr::Nested(inner) => self.bind(inner),
            Expr::Identifier(name) => self.name(name),
            Expr::Value(value) => literal(&value.value),
            Expr::TypedString(typed) => self.cast(literal(&typed.value.value)?, &typed.data_type, false),
            Expr::Cast { kind, expr, data_type, format: None } => {
                let value = self.bind(expr)?;
                self.cast(value, data_type, *kind == CastKind::TryCast)
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => self.call("not", [expr]),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => self.signed("-", expr),
            Expr::UnaryOp { op: UnaryOperator::Plus, expr } => self.signed("+", expr),
            Expr::IsNull(value) => self.call("is null", [value]),
            Expr::IsNotNull(value) => self.call_negated(true, "is null", [value]),
            Expr::IsTrue(value) => self.call("is true", [value]),
            Expr::IsNotTrue(value) => self.call_negated(true, "is true", [value]),
            Expr::IsFalse(value) => self.call("is false", [value]),
            Expr::IsNotFalse(value) => self.call_negated(true, "is false", [value]),
            Expr::IsDistinctFrom(a, b) => self.call("is distinct from", [a, b]),
            Expr::IsNotDistinctFrom(a, b) => self.call_negated(true, "is distinct from", [a, b]),
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                let args = self.bind_all([&**expr].into_iter().chain(list))?;
                self.negate(*negated, self.apply("in", args)?)
            }
            Expr::Between { expr, negated, low, high } => {
                let bounds = vec![self.call(">=", [expr, low])?, self.call("<=", [expr, high])?];
                self.negate(*negated, logic(false, bounds, &self.scope.clock)?)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char } => {
                self.call_negated(*negated, "like", [expr, pattern].into_iter().chain(escape_char))
            }
            Expr::ILike { negated, any: false, expr, pattern, escape_char } => {
                self.call_negated(*negated, "ilike", [expr, pattern].into_iter().chain(escape_char))
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::AtTimeZone { timestamp, time_zone } => self.call("at time zone", [timestamp, time_zone]),
            Expr::Extract { field, expr, .. } => {
                let args = vec![Node::literal(field.to_string())?, self.bind(expr)?];
                self.apply("date_part", args)
            }
            Expr::Position { expr, r#in } => self.call("strpos", [r#in, expr]),
            Expr::Substring { expr, substring_from, substring_for, .. } => {
                let mut args = vec![self.bind(expr)?];
                args.push(substring_from.as_ref().map_or_else(|| Node::literal(1), |from| self.bind(from))?);
                args.extend(self.bind_all(substring_for.as_deref())?);
                self.apply("substring", args)
            }
            Expr::Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                let args = self.bind_all([&**expr].into_iter().chain(characters))?;
                self.apply(name, args)
            }
            Expr::Function(function) => self.function(function),
            Expr::Interval(_) => Err("an interval can only be added to or taken from a date or time".into()),
            Expr::CompoundIdentifier(_) => Err("put a field's name in double quotes if it has a dot".into()),
            _ => Err(unsupported()),
        }
    }

    fn bind_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Node>, String> {
        exprs.into_iter().map(|expr| self.bind(expr)).collect()
    }

    fn apply(&self, name: &str, args: Vec<Node>) -> Bound {
        functions::apply(name, args, &self.scope.clock)
    }

    fn call<'e>(&mut self, name: &str, args: impl IntoIterator<Item = &'e Box<Expr>>) -> Bound {
        self.call_negated(false, name, args)
    }

    fn call_negated<'e>(
        &mut self,
        negated: bool,
        name: &str,
        args: impl IntoIterator<Item = &'e Box<Expr>>,
    ) -> Bound {
        let args = self.bind_all(args.into_iter().map(Box::as_ref))?;
        self.negate(negated, self.apply(name, args)?)
    }

    fn negate(&self, negated: bool, node: Node) -> Bound {
        if negated { self.apply("not", vec![node]) } else { Ok(node) }
    }

    fn signed(&mut self, sign: &str, value: &Expr) -> Bound {
        let args = vec![Node::literal(0)?, self.bind(value)?];
        self.apply(sign, args)
    }

    fn name(&mut self, name: &ast::Ident) -> Bound {
        let word = name.value.to_lowercase();
        let is_call = matches!(&*word, "current_date" | "current_timestamp" | "localtimestamp");
        if is_call && name.quote_style.is_none() && !self.scope.has(&word) {
            return self.apply(&word, Vec::new());
        }
        self.scope.source(&name.value).map_err(|message| match name.quote_style {
            Some(_) => format!("{message} (text goes in single quotes)"),
            None => message,
        })
    }

    fn cast(&self, value: Node, to: &DataType, lenient: bool) -> Bound {
        let clock = &self.scope.clock;
        let mut field = types::named(&to.to_string(), &clock.zone)?;
        if field.kind == Kind::BigNumber && field.precision.is_none() {
            field.precision = types::scale(&value.field);
        }
        convert::cast(value, &field, lenient, clock)
    }

    fn binary(&mut self, whole: &Expr, left: &Expr, op: &BinaryOperator, right: &Expr) -> Bound {
        use BinaryOperator::{And, Minus, Or, Plus, StringConcat};
        let operands = match (left, op, right) {
            (time, Plus | Minus, Expr::Interval(interval)) | (Expr::Interval(interval), Plus, time) => {
                return self.shift(time, interval, *op == Minus);
            }
            (_, And | Or | StringConcat, _) => chain(whole, op),
            _ => vec![left, right],
        };
        let args = self.bind_all(operands)?;
        match op {
            And | Or => logic(*op == Or, args, &self.scope.clock),
            _ => self.apply(&op.to_string(), args),
        }
    }

    /// Adds `interval '1 month 2 days'` or `interval 3 day`, a unit at a time.
    #[inline(never)]
    fn shift(&mut self, time: &Expr, interval: &ast::Interval, backwards: bool) -> Bound {
        let malformed =
            || "write an interval as whole counts and units: `interval '1 day 2 hours'`".to_owned();
        let text = match &*interval.value {
            Expr::Value(value) if interval.last_field.is_none() => value.value.to_string(),
            _ => return Err(malformed()),
        };
        let unit = interval.leading_field.as_ref().map(ToString::to_string);
        let words: Vec<&str> = text.trim_matches('\'').split_whitespace().chain(unit.as_deref()).collect();
        let (terms @ [_, ..], []) = words.as_chunks::<2>() else { return Err(malformed()) };
        terms.iter().try_fold(self.bind(time)?, |time, [count, unit]| {
            let count = count.parse::<i64>().map_err(|_| malformed())?;
            let count = if backwards { count.saturating_neg() } else { count };
            self.apply("date_add", vec![Node::literal(*unit)?, Node::literal(count)?, time])
        })
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[CaseWhen], otherwise: Option<&Expr>) -> Bound {
        let mut args = Vec::new();
        for CaseWhen { condition, result } in branches {
            let sides = self.bind_all(operand.into_iter().chain([condition]))?;
            match operand {
                Some(_) => args.push(self.apply("=", sides)?),
                None => args.extend(sides),
            }
            args.push(self.bind(result)?);
        }
        args.push(otherwise.map_or_else(|| Ok(Node::null()), |otherwise| self.bind(otherwise))?);
        self.apply("case", args)
    }

    fn function(&mut self, function: &ast::Function) -> Bound {
        let name = function.name.to_string().to_lowercase();
        if aggregate_names().any(|known| known == name) {
            let misplaced = || {
                format!(
                    "`{name}` takes many rows, so belongs in `group-by` or `window`, outside any other aggregate"
                )
            };
            let bind = self.scope.aggregates.as_ref().ok_or_else(misplaced)?.bind;
            return bind(self.scope, &name, function);
        }
        functions::find(&name)?;
        let plain = function.over.is_none()
            && function.filter.is_none()
            && function.null_treatment.is_none()
            && function.within_group.is_empty()
            && matches!(function.parameters, FunctionArguments::None);
        let args = match &function.args {
            FunctionArguments::List(list)
                if plain && list.duplicate_treatment.is_none() && list.clauses.is_empty() =>
            {
                list.args.iter().map(|arg| match arg {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => self.bind(arg),
                    _ => Err(unsupported()),
                })
            }
            _ => return Err(unsupported()),
        };
        let args = args.collect::<Result<_, _>>()?;
        let node = self.apply(&name, args)?;
        // Only here are the fields at hand.
        match node.as_text().filter(|_| name == "field_or_null") {
            Some(field) if self.scope.has(&field) => self.scope.source(&field),
            Some(_) => Ok(Node::null()),
            None => Ok(node),
        }
    }
}

/// The operands of `a op b op c`, in order.
fn chain<'e>(mut expr: &'e Expr, operator: &BinaryOperator) -> Vec<&'e Expr> {
    let mut operands = Vec::new();
    while let Expr::BinaryOp { left, op, right } = expr
        && op == operator
    {
        operands.push(&**right);
        expr = left;
    }
    operands.push(expr);
    operands.reverse();
    operands
}

fn literal(value: &ast::Value) -> Bound {
    match value {
        ast::Value::Null => Ok(Node::null()),
        ast::Value::Boolean(bit) => Node::literal(*bit),
        ast::Value::SingleQuotedString(text) => Node::literal(text.as_str()),
        ast::Value::Number(digits, false) => {
            let unreadable = || format!("`{digits}` is not a number that can be held");
            if digits.contains(['e', 'E']) {
                Node::literal(digits.parse().ok().filter(|n: &f64| n.is_finite()).ok_or_else(unreadable)?)
            } else if let Ok(integer) = digits.parse::<i64>() {
                Node::literal(integer)
            } else {
                Node::literal(digits.parse::<BigDecimal>().map_err(|_| unreadable())?)
            }
        }
        _ => Err(format!("`{value}` is not a number, or text in single quotes")),
    }
}

fn unsupported() -> String {
    "this part of SQL is not in the expression language, which works on one row's fields".into()
}
