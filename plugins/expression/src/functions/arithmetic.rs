//! `+ - * / %` and `div`.

use std::borrow::Cow;

use samovar_rows::bigdecimal::Zero;
use samovar_rows::{BadValue, BigDecimal, Field, Kind, Values};

use super::Parameter::{Any, Numeric};
use super::{Function, apply, function};
use crate::calendar::Clock;
use crate::call::{Call, integer_overflow};
use crate::node::{Bound, Node, Op};
use crate::operand::{Operand, Row};
use crate::{convert, decimal, loops, types};

/// The digits that a quotient has after the point, beyond those of its operands.
const QUOTIENT_DIGITS: u32 = 6;

pub(super) const OPERATORS: &[Function] = &[
    function(&["+"], &[Any, Any], |call| sum(call, Operator::Add)),
    function(&["-"], &[Any, Any], |call| sum(call, Operator::Subtract)),
    function(&["*"], &[Numeric, Numeric], |call| numeric(call, Operator::Multiply)),
    function(&["/"], &[Numeric, Numeric], |call| numeric(call, Operator::Divide)),
    function(&["%"], &[Numeric, Numeric], |call| numeric(call, Operator::Remainder)),
];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["mod"], &[Numeric, Numeric], |call| numeric(call, Operator::Remainder)),
    function(&["div"], &[Numeric, Numeric], |call| numeric(call, Operator::Whole)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// Division that drops the fraction.
    Whole,
}

use Operator::{Add, Divide, Multiply, Remainder, Subtract, Whole};

impl Operator {
    fn check_divisor(self, is_zero: bool) -> Result<(), BadValue> {
        match self {
            Divide | Remainder | Whole if is_zero => {
                Err(BadValue::new("division-by-zero", "division by zero"))
            }
            _ => Ok(()),
        }
    }
}

/// Adds or subtracts numbers, or days and dates.
fn sum(mut call: Call, operator: Operator) -> Bound {
    let kinds =
        [0, 1].map(|at| if call.args[at].is_untyped() { Kind::Integer } else { call.args[at].kind() });
    match (kinds, operator) {
        ([a, b], _) if types::is_numeric(a) && types::is_numeric(b) => numeric(call, operator),
        ([Kind::Date, Kind::Date], Subtract) => {
            call.args.reverse();
            call.args.insert(0, Node::literal("day")?);
            apply("date_diff", call.args, call.clock)
        }
        ([Kind::Date, Kind::Integer], _) | ([Kind::Integer, Kind::Date], Add) => {
            let date = call.args.remove(usize::from(kinds[1] == Kind::Date));
            call.args.insert(0, Node::literal(0)?);
            let days = apply(call.name, call.args, call.clock)?;
            apply("date_add", vec![Node::literal("day")?, days, date], call.clock)
        }
        ([a, b], _) => {
            let hint = match () {
                _ if types::is_time(a) || types::is_time(b) => "use an interval, `date_add` or `date_diff`",
                _ if operator == Add && kinds.contains(&Kind::String) => "join text with `||`, or cast it",
                _ => "cast them to numbers",
            };
            Err(format!("`{}` does not apply to {a} and {b}; {hint}", call.name))
        }
    }
}

fn numeric(mut call: Call, operator: Operator) -> Bound {
    let has = |kind| call.args.iter().any(|arg| arg.kind() == kind);
    let kind = match (has(Kind::Number), has(Kind::BigNumber)) {
        (false, true) => Kind::BigNumber,
        (false, false) if operator != Divide => Kind::Integer,
        _ => Kind::Number,
    };
    let clock = call.clock;
    let admit = |arg: Node| match kind {
        Kind::BigNumber if arg.is_untyped() => convert::coerce(arg, &types::plain(Kind::Integer), clock),
        Kind::BigNumber => Ok(arg),
        _ => convert::coerce(arg, &types::plain(kind), clock),
    };
    call.args = call.args.into_iter().map(admit).collect::<Result<_, _>>()?;
    match kind {
        Kind::Number => floats(call, operator),
        Kind::Integer => integers(call, operator),
        _ => {
            let precision = scales(&call.args).map(|[a, b]| match operator {
                Add | Subtract | Remainder => a.max(b),
                Multiply => a + b,
                Divide => a.max(b) + QUOTIENT_DIGITS,
                Whole => 0,
            });
            decimals(call, operator, precision.filter(|&precision| precision <= Field::MAX_PRECISION))
        }
    }
}

/// Has a quotient of bignumbers that is about to be rounded worked out to just those digits, so
/// that all are right and it is not rounded twice. Any other node stays as it is.
pub(crate) fn quotient_at(node: Node, precision: u32, clock: &Clock) -> Bound {
    match &node.op {
        Op::Kernel(kernel) if kernel.name == "/" && node.kind() == Kind::BigNumber => {
            decimals(Call::new("rounded quotient", node.args, clock), Divide, Some(precision))
        }
        _ => Ok(node),
    }
}

fn scales(args: &[Node]) -> Option<[u32; 2]> {
    Some([types::scale(&args[0].field)?, types::scale(&args[1].field)?])
}

fn floats(call: Call, operator: Operator) -> Bound {
    let columns = move |args: &[Operand], rows| {
        let (a, b) = (args[0].floats(rows)?, args[1].floats(rows)?);
        let mut results = match operator {
            Add => loops::zip(&a, &b, |a, b| a + b),
            Subtract => loops::zip(&a, &b, |a, b| a - b),
            Multiply => loops::zip(&a, &b, |a, b| a * b),
            Divide => loops::zip(&a, &b, |a, b| a / b),
            Remainder | Whole => return None,
        };
        fill_nulls(&mut results, &args[1], 0.0);
        (loops::bits(&results, f64::is_finite).count_ones() == rows).then_some(Values::Floats(results))
    };
    call.columns(columns).gives(Kind::Number, move |row| {
        let (a, b) = (row.float(0), row.float(1));
        operator.check_divisor(b == 0.0)?;
        let result = match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder => a % b,
            Whole => (a / b).trunc(),
        };
        super::number::finite(result, row)
    })
}

fn integers(call: Call, operator: Operator) -> Bound {
    let columns = move |args: &[Operand], rows| scaled(operator, args, rows, [0, 0]);
    call.columns(columns).gives(Kind::Integer, move |row| {
        let (a, b) = (row.int(0), row.int(1));
        operator.check_divisor(b == 0)?;
        let result = match operator {
            Add => a.checked_add(b),
            Subtract => a.checked_sub(b),
            Multiply => a.checked_mul(b),
            Remainder => Some(a.wrapping_rem(b)),
            Divide | Whole => a.checked_div(b),
        };
        Ok(result.ok_or_else(integer_overflow)?.into())
    })
}

fn decimals(mut call: Call, operator: Operator, precision: Option<u32>) -> Bound {
    if let (Some([a, b]), Some(precision)) = (scales(&call.args), precision) {
        let shifts = match operator {
            Multiply => [0, 0],
            Divide => [(precision + b).saturating_sub(a), a.saturating_sub(precision + b)],
            _ => [a.max(b) - a, a.max(b) - b],
        };
        call = call.columns(move |args, rows| scaled(operator, args, rows, shifts));
    }
    call.gives_field(types::bignumber(precision), move |row| Ok(exact(operator, row, precision)?.into()))
}

fn exact(operator: Operator, row: Row, precision: Option<u32>) -> Result<BigDecimal, BadValue> {
    let (a, b) = (row.decimal(0), row.decimal(1));
    operator.check_divisor(b.is_zero())?;
    let (a_scale, b_scale) = (a.fractional_digit_count(), b.fractional_digit_count());
    // The library drops trailing zeros for some operands and not others.
    Ok(match operator {
        Add => (a + b).with_scale(a_scale.max(b_scale)),
        Subtract => (a - b).with_scale(a_scale.max(b_scale)),
        Multiply => (a * b).with_scale(a_scale + b_scale),
        Remainder => (a % b).with_scale(a_scale.max(b_scale)),
        Divide => decimal::quotient(&a, &b, precision),
        Whole => decimal::truncated_quotient(&a, &b, 0),
    })
}

/// Works on machine integers, each side first multiplied by ten to its shift. None if any row
/// overflows or divides by zero.
fn scaled(operator: Operator, args: &[Operand], rows: usize, shifts: [u32; 2]) -> Option<Values> {
    let a = decimal::shift_up(args[0].ints(rows)?, shifts[0])?;
    let mut b = decimal::shift_up(args[1].ints(rows)?, shifts[1])?;
    if matches!(operator, Divide | Remainder | Whole) && args[1].column.validity.is_some() {
        fill_nulls(Cow::to_mut(&mut b), &args[1], 1);
    }
    let widths = || [loops::width(&a), loops::width(&b)];
    let results = match operator {
        Add | Subtract if widths().iter().any(|&width| width > 61) => return None,
        Add => loops::zip(&a, &b, i64::wrapping_add),
        Subtract => loops::zip(&a, &b, i64::wrapping_sub),
        // WebAssembly has no cheap test for a product's overflow.
        Multiply if widths().iter().sum::<u32>() < 63 => loops::zip(&a, &b, i64::wrapping_mul),
        Multiply => loops::try_zip(&a, &b, i64::checked_mul)?,
        Divide => loops::try_zip(&a, &b, decimal::divide_half_up)?,
        Remainder => loops::try_zip(&a, &b, i64::checked_rem)?,
        Whole => loops::try_zip(&a, &b, i64::checked_div)?,
    };
    Some(Values::Ints(results))
}

/// A null divisor's slot holds zero, which must not count as a division by it.
fn fill_nulls<T: Copy>(values: &mut [T], divisor: &Operand, filler: T) {
    let nulls = divisor.validity(values.len()).map(|validity| validity.inverted().ones());
    nulls.into_iter().flatten().for_each(|row| values[row as usize] = filler);
}
