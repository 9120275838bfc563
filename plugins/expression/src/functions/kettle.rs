//! Kettle's conversions and arithmetic, for imported files. They depend on types that only planning knows.

use samovar_rows::bigdecimal::{RoundingMode, ToPrimitive};
use samovar_rows::text::{Parser, excerpt};
use samovar_rows::{BigDecimal, Field, Kind, Value};

use super::Parameter::{Any, Boolean, Text};
use super::comparison::order;
use super::{Function, Parameter, apply, function};
use crate::calendar::Clock;
use crate::call::{Call, bad_value};
use crate::convert::{self, coerce, unify};
use crate::node::{Bound, Node};
use crate::types;

const DATE_MASK: &str = "yyyy/MM/dd HH:mm:ss.SSS";
const NUMBER_MASK: &str = "0.0#########";
/// A value, and perhaps a mask, a decimal symbol and a grouping symbol.
const SPELLED: &[Parameter] = &[Any, Text, Text, Text];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["kettle_string"], SPELLED, |call| spelled(call, Kind::String)).needs(1),
    function(&["kettle_integer"], SPELLED, |call| spelled(call, Kind::Integer)).needs(1),
    function(&["kettle_number"], SPELLED, |call| spelled(call, Kind::Number)).needs(1),
    function(&["kettle_bignumber"], SPELLED, |call| spelled(call, Kind::BigNumber)).needs(1),
    function(&["kettle_date"], SPELLED, |call| spelled(call, Kind::Timestamp)).needs(1),
    function(&["kettle_boolean"], &[Any], |call| spelled(call, Kind::Boolean)),
    function(&["kettle_like"], &[Any, Any, Text], |mut call| {
        let like = call.args.remove(1).field;
        let clock = call.clock;
        if call.args.len() == 1 && call.args[0].kind() == Kind::String && types::is_time(like.kind) {
            call.args[0].field.format = like.format.clone();
        }
        let node = spelled(call, like.kind)?;
        if types::is_time(like.kind) { coerce(node, &types::bare(&like), clock) } else { Ok(node) }
    })
    .needs(2),
    function(&["kettle_add"], &[Any, Any], |call| match call.args[0].kind() {
        Kind::String => in_first_type(call, "||"),
        _ => in_first_type(call, "+"),
    })
    .last_repeats(),
    function(&["kettle_subtract"], &[Any, Any], |mut call| {
        if !types::is_numeric(call.args[0].kind()) {
            let first = call.args.remove(0);
            call.args.insert(0, to(first, Kind::Integer, call.clock)?);
        }
        in_first_type(call, "-")
    }),
    function(&["kettle_multiply"], &[Any, Any], |call| match (call.args[0].kind(), call.args[1].kind()) {
        (Kind::String, _) => apply("repeat", call.args, call.clock),
        (_, Kind::String) => apply("repeat", call.args.into_iter().rev().collect(), call.clock),
        _ => in_first_type(call, "*"),
    }),
    function(&["kettle_divide"], &[Any, Any], |call| match call.args[0].kind() {
        Kind::Integer => in_first_type(call, "div"),
        _ => in_first_type(call, "/"),
    }),
    function(&["kettle_compare"], &[Any, Any, Boolean], compare).needs(2),
];

fn in_first_type(call: Call, operator: &str) -> Bound {
    let (kind, clock) = (call.args[0].kind(), call.clock);
    let mut args = call.args.into_iter().map(|arg| to(arg, kind, clock));
    let first = args.next().unwrap_or_else(|| Ok(Node::null()))?;
    args.try_fold(first, |result, arg| apply(operator, vec![result, arg?], clock))
}

/// Null and the empty string are equal, and come first.
fn compare(mut call: Call) -> Bound {
    let ignores_case = call.args.get(2).is_some_and(|arg| arg.as_value() == Some(true.into()));
    call.args.truncate(2);
    let (kind, clock) = (call.args[0].kind(), call.clock);
    let is_comparable = types::common(&call.args[0].field, &call.args[1].field).is_some();
    let prepare = |arg| {
        let arg = if is_comparable { arg } else { to(arg, kind, clock)? };
        let arg = if ignores_case && kind == Kind::String { apply("lower", vec![arg], clock)? } else { arg };
        apply("nullif_empty", vec![arg], clock)
    };
    call.args = std::mem::take(&mut call.args).into_iter().map(prepare).collect::<Result<_, _>>()?;
    unify(&mut call)?;
    call.sees_nulls().gives(Kind::Integer, |row| {
        let ordering = match (row.is_null(0), row.is_null(1)) {
            (false, false) => order(&row.value(0), &row.value(1)),
            (a, b) => b.cmp(&a),
        };
        Ok((ordering as i64).into())
    })
}

/// Converts with the spelling that the arguments give, in place of the value's own.
fn spelled(mut call: Call, kind: Kind) -> Bound {
    let given = (1..call.args.len()).map(|arg| call.constant_text(arg, "mask and symbols"));
    let mut given = given.collect::<Result<Vec<_>, _>>()?.into_iter();
    let mut node = call.args.swap_remove(0);
    if let Some(mask) = given.next() {
        node.field.format = Some(mask).filter(|mask| !mask.is_empty());
        let mut symbol = || given.next()?.chars().next();
        (node.field.decimal, node.field.grouping) = (symbol(), symbol());
    }
    let is_converted = node.kind() != kind;
    let mut node = to(node, kind, call.clock)?;
    if is_converted {
        node.field = types::bare(&node.field);
    }
    Ok(node)
}

fn to(mut node: Node, kind: Kind, clock: &Clock) -> Bound {
    use Kind::{BigNumber, Binary, Boolean, Date, Integer, Number, String, Timestamp};
    let call = |name, args| apply(name, args, clock);
    let cast = |node, kind| coerce(node, &types::plain(kind), clock);
    match (node.kind(), kind) {
        _ if node.is_untyped() => cast(node, kind),
        (Timestamp, Timestamp | Date) | (BigNumber, BigNumber) => Ok(node),
        (Date, Timestamp | Date) => cast(node, Timestamp),
        (Boolean, String) => Call::new("kettle_string", vec![node], clock)
            .gives(String, |row| Ok(if row.value(0) == true.into() { "Y" } else { "N" }.into())),
        (from @ (Number | BigNumber | Date | Timestamp), String) => {
            let mask = if types::is_time(from) { DATE_MASK } else { NUMBER_MASK };
            node.field.format.get_or_insert_with(|| mask.into());
            cast(node, String)
        }
        (String, Boolean) => Call::new("kettle_boolean", vec![call("nullif_empty", vec![node])?], clock)
            .gives(Boolean, |row| {
                Ok(["Y", "YES", "TRUE", "1"].iter().any(|word| word.eq_ignore_ascii_case(row.text(0))).into())
            }),
        (String, Integer | Number | BigNumber) => read_number(node, kind, clock),
        (String, Date | Timestamp) => read_date(node, clock),
        (Number, Integer) => cast(call("floor", vec![call("+", vec![node, Node::literal(0.5)?])?])?, Integer),
        (BigNumber, Integer) => cast(call("trunc", vec![node])?, Integer),
        (Number | BigNumber, Boolean) => cast(cast(call("trunc", vec![node])?, Integer)?, Boolean),
        (Boolean, Number | BigNumber) => cast(cast(node, Integer)?, kind),
        (Date | Timestamp, Integer | Number | BigNumber) => {
            let instant = coerce(node, &types::timestamp(Some(clock.zone.clone())), clock)?;
            let milliseconds = Call::new("kettle_integer", vec![instant], clock)
                .gives(Integer, |row| Ok(row.int(0).div_euclid(1000).into()));
            cast(milliseconds?, kind)
        }
        (Integer | Number | BigNumber, Date | Timestamp) => {
            let epoch = call("from_epoch", vec![Node::literal(0)?])?;
            cast(
                call("date_add", vec![Node::literal("millisecond")?, to(node, Integer, clock)?, epoch])?,
                Timestamp,
            )
        }
        (Binary, Integer | Number | BigNumber | Date | Timestamp | Boolean) => {
            to(cast(node, String)?, kind, clock)
        }
        _ => cast(node, kind),
    }
}

/// Grouping symbols count for nothing wherever they stand, and an integer loses its fraction.
fn read_number(node: Node, kind: Kind, clock: &Clock) -> Bound {
    let decimal = node.field.decimal.unwrap_or('.');
    let grouping = node.field.grouping.unwrap_or(if decimal == ',' { '.' } else { ',' });
    let exact = Field { kind: Kind::BigNumber, length: None, ..node.field.clone() };
    let masked = exact.format.as_ref().map(|_| Parser::new(&exact)).transpose().map_err(|bad| bad.message)?;
    let plain = Parser::new(&types::bignumber(None)).map_err(|bad| bad.message)?;
    Call::new("cast", vec![node], clock).gives(kind, move |row| {
        let text = row.text(0).trim();
        let digits = text.replace(grouping, "").replace(decimal, ".");
        let by_mask = masked.as_ref().and_then(|parser| parser.parse(text).ok());
        let Value::BigNumber(exact) = by_mask.map_or_else(|| plain.parse(&digits), Ok)? else {
            return Ok(Value::Null);
        };
        let whole = |exact: BigDecimal| exact.with_scale_round(0, RoundingMode::Down).to_i64();
        Ok(match kind {
            Kind::Number => convert::to_float(&exact)?.into(),
            Kind::Integer => whole(exact)
                .ok_or_else(|| bad_value(format!("{} is too large for an integer", excerpt(text))))?
                .into(),
            _ => exact.into(),
        })
    })
}

/// Text after the date is ignored.
fn read_date(node: Node, clock: &Clock) -> Bound {
    const LONGEST_DATE: usize = 80;
    let mask = node.field.format.clone().unwrap_or_else(|| DATE_MASK.into());
    let has_zone = mask.split('\'').step_by(2).any(|letters| letters.contains(['Z', 'X', 'z']));
    let field = types::timestamp(has_zone.then(|| clock.zone.clone()));
    let parser = Parser::new(&Field { format: Some(mask), ..field.clone() }).map_err(|bad| bad.message)?;
    let read = Call::new("cast", vec![node], clock).gives_field(field, move |row| {
        let text = row.text(0).trim();
        parser.parse(text).or_else(|bad| {
            let ends =
                text.char_indices().skip(1).take(LONGEST_DATE).filter(|(_, next)| !next.is_ascii_digit());
            ends.filter_map(|(end, _)| parser.parse(&text[..end]).ok()).last().ok_or(bad)
        })
    });
    coerce(read?, &types::timestamp(None), clock)
}
