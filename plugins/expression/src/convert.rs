//! Casts, both those that an author writes and those that bring operands to one type.

use std::borrow::Cow;

use samovar_rows::bigdecimal::{ToPrimitive, Zero};
use samovar_rows::text::{Formatter, Parser, excerpt};
use samovar_rows::{BadValue, BigDecimal, Field, Kind, Timestamp, Value, Values};

use crate::calendar::{self, Clock, Wall};
use crate::call::{Call, bad_value};
use crate::functions::quotient_at;
use crate::node::{Bound, Node};
use crate::{decimal, loops, types};

/// A value, for a message.
pub(crate) fn show(field: &Field, value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::String(text) => excerpt(text),
        _ => excerpt(&Formatter::iso(field).to_string(value)).replace('"', ""),
    }
}

/// Brings all of a call's arguments to the one type that holds them, and gives that type.
pub(crate) fn unify(call: &mut Call) -> Result<Field, String> {
    let mut args = std::mem::take(&mut call.args);
    let guide = args.iter().find(|arg| !arg.is_untyped() && arg.as_text().is_none());
    if let Some(guide) = guide.map(|guide| types::bare(&guide.field)) {
        args = args.into_iter().map(|arg| read_literal(arg, &guide)).collect::<Result<_, _>>()?;
    }
    let mut typed = args.iter().filter(|arg| !arg.is_untyped()).map(|arg| &arg.field);
    let first = typed.next().map_or(types::plain(Kind::String), types::bare);
    let field = typed.try_fold(first, |known, next| {
        types::common(&known, next).ok_or_else(|| {
            format!("`{}` cannot mix {} and {}; cast one of them", call.name, known.kind, next.kind)
        })
    })?;
    call.args = args.into_iter().map(|arg| coerce(arg, &field, call.clock)).collect::<Result<_, _>>()?;
    Ok(field)
}

/// Reads a string constant as a value that can stand beside one of `guide`'s type.
pub(crate) fn read_literal(node: Node, guide: &Field) -> Bound {
    let Some(text) = node.as_text().filter(|_| !matches!(guide.kind, Kind::String | Kind::Binary)) else {
        return Ok(node);
    };
    let read = |field: Field| match Parser::new(&field).and_then(|parser| parser.parse(&text)) {
        Ok(Value::Null) => {
            Err(format!("'{text}' is not of type {}; test for a missing value with `is null`", guide.kind))
        }
        Ok(value @ Value::BigNumber(_)) => Node::literal(value),
        Ok(value) => Node::constant(field, &value),
        Err(bad) => Err(bad.message),
    };
    let wider = match guide.kind {
        Kind::BigNumber => return read(types::bignumber(None)),
        Kind::Integer => vec![types::bignumber(None)],
        Kind::Date | Kind::Timestamp => vec![types::timestamp(None), types::timestamp(Some("UTC".into()))],
        _ => Vec::new(),
    };
    read(guide.clone()).or_else(|message| match guide.is_instant() {
        true => Err(message),
        false => wider.into_iter().find_map(|field| read(field).ok()).ok_or(message),
    })
}

/// Converts only if the node's columns do not already mean values of this type.
pub(crate) fn coerce(node: Node, to: &Field, clock: &Clock) -> Bound {
    if node.field.shares_layout(to) && !node.is_untyped() {
        return Ok(node);
    }
    convert(node, to, false, clock)
}

/// A cast that an author asked for. If `lenient`, a value that does not convert becomes null.
pub(crate) fn cast(node: Node, to: &Field, lenient: bool, clock: &Clock) -> Bound {
    Formatter::new(to).map_err(|bad| bad.message)?;
    let node = match types::scale(to) {
        Some(precision) => quotient_at(node, precision, clock)?,
        None => node,
    };
    if let Some(text) = node.as_text().filter(|_| !lenient && to.kind != Kind::Binary) {
        let value = parser(&node.field, to)?.parse(&text).map_err(|bad| bad.message)?;
        return Node::constant(to.clone(), &value);
    }
    convert(node, to, lenient, clock)
}

fn convert(node: Node, to: &Field, lenient: bool, clock: &Clock) -> Bound {
    use Kind::{Binary, Boolean, Integer, String};
    if node.is_untyped() {
        return Node::constant(to.clone(), &Value::Null);
    }
    let (from, to) = (node.field.clone(), to.clone());
    let narrows =
        matches!(to.kind, String | Kind::BigNumber) && to.length.is_some() && to.length != from.length;
    let call = Call::new("cast", vec![node], clock).lenient(lenient);
    match (from.kind, to.kind) {
        _ if from.shares_layout(&to) && !narrows => call
            .cheap()
            .columns(|args, _| (!args[0].constant).then(|| args[0].column.values.clone()))
            .gives_field(to, |row| Ok(row.value(0))),
        (String, String) => call.gives_field(to, |row| Ok(row.text(0).into())),
        (String, Binary) => call.gives_field(to, |row| Ok(row.text(0).as_bytes().into())),
        (Binary, String) => call.gives_field(to, |row| match row.value(0) {
            Value::Binary(Cow::Borrowed(bytes)) if let Ok(text) = str::from_utf8(bytes) => Ok(text.into()),
            _ => Err(bad_value("the bytes are not UTF-8 text")),
        }),
        (String, _) => from_text(call, parser(&from, &to)?, to),
        (_, String) => to_text(call, &from, to),
        (Boolean, Integer) => call.gives_field(to, |row| Ok(i64::from(row.value(0) == true.into()).into())),
        (Integer, Boolean) => call.gives_field(to, |row| Ok((row.int(0) != 0).into())),
        (a, b) if types::is_numeric(a) && types::is_numeric(b) => between_numbers(call, &from, to),
        (a, b) if types::is_time(a) && types::is_time(b) => between_times(call, &from, to),
        (a, b) => Err(format!("there is no cast from {a} to {b}")),
    }
}

/// A type, spelled as `first` says or else as `second` does.
fn spelled(field: &Field, first: &Field, second: &Field) -> Field {
    Field {
        format: first.format.clone().or_else(|| second.format.clone()),
        currency: first.currency.clone().or_else(|| second.currency.clone()),
        decimal: first.decimal.or(second.decimal),
        grouping: first.grouping.or(second.grouping),
        ..field.clone()
    }
}

fn parser(from: &Field, to: &Field) -> Result<Parser, String> {
    Parser::new(&spelled(to, to, from)).map_err(|bad| bad.message)
}

fn from_text(call: Call, parser: Parser, to: Field) -> Bound {
    let column_parser = parser.clone();
    call.columns(move |args, _| {
        let validity = args[0].column.validity.as_ref();
        let column = column_parser.parse_strings(args[0].spans()?, validity).ok()?.column;
        column.validity.is_none_or(|parsed| Some(&parsed) == validity).then_some(column.values)
    })
    .gives_field(to, move |row| parser.parse(row.text(0)))
}

fn to_text(mut call: Call, from: &Field, to: Field) -> Bound {
    let formatter = Formatter::new(&spelled(from, &to, from)).map_err(|bad| bad.message)?;
    if to.length.is_none() {
        let formatter = formatter.clone();
        call = call.columns(move |args, rows| {
            (!args[0].constant)
                .then(|| Values::Spans(formatter.format_column(&args[0].column, rows).into_owned()))
        });
    }
    let field = Field { length: to.length, ..types::plain(Kind::String) };
    call.gives_field(field, move |row| Ok(formatter.to_string(&row.value(0)).into()))
}

fn between_numbers(mut call: Call, from: &Field, to: Field) -> Bound {
    let (kind, precision) = (to.kind, types::scale(&to));
    let bound = to.length.filter(|_| kind == Kind::BigNumber).and_then(|length| 10_u64.checked_pow(length));
    match (types::scale(from), precision) {
        (Some(from), Some(precision)) => {
            call = call.columns(move |args, rows| {
                let values = decimal::rescale(args[0].ints(rows)?, from, precision)?;
                let fits =
                    |bound| loops::bits(&values, |value| value.unsigned_abs() < bound).count_ones() == rows;
                bound.is_none_or(fits).then_some(Values::Ints(values))
            });
        }
        // With both sides exact as floats, their quotient is the float nearest to the decimal.
        (Some(from @ ..=15), None) if kind == Kind::Number => {
            call = call.columns(move |args, rows| {
                let ints = args[0].ints(rows).filter(|ints| from == 0 || loops::width(ints) <= 53)?;
                let divisor = 10_i64.pow(from) as f64;
                Some(Values::Floats(loops::map(&ints, |value| value as f64 / divisor)))
            });
        }
        _ => {}
    }
    let is_float = from.kind == Kind::Number;
    call.gives_field(to, move |row| {
        let exact = if is_float { to_decimal(row.float(0))? } else { row.decimal(0) };
        let rounded = precision.map(|digits| decimal::round(&exact, digits.into())).unwrap_or(exact);
        let too_large =
            || BadValue::new("overflow", "the value is too large for an integer; cast to bignumber");
        Ok(match kind {
            Kind::Number => to_float(&rounded)?.into(),
            Kind::Integer => rounded.to_i64().ok_or_else(too_large)?.into(),
            _ => rounded.into(),
        })
    })
}

/// The shortest decimal that reads back as this number.
pub(crate) fn to_decimal(number: f64) -> Result<BigDecimal, BadValue> {
    format!("{number:e}").parse().map_err(|_| bad_value(format!("{number} has no digits to convert")))
}

pub(crate) fn to_float(decimal: &BigDecimal) -> Result<f64, BadValue> {
    let (digits, scale) = decimal.as_bigint_and_scale();
    let number = format!("{digits}e{}", -scale).parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && (*number != 0.0 || decimal.is_zero()))
        .ok_or_else(|| BadValue::new("overflow", "the value is beyond the range of a number"))
}

/// An instant's date is the one in its own zone; its wall-clock time is the one in the run's.
fn between_times(call: Call, from: &Field, to: Field) -> Bound {
    let wall = |field: &Field, other: &Field| match field.is_instant() && other.kind == Kind::Timestamp {
        true => calendar::zone(&call.clock.zone).map(Wall::Zoned),
        false => Wall::of(field),
    };
    let (source, target) = (wall(from, &to)?, wall(&to, from)?);
    let call = match (&source, &target) {
        (Wall::Date, Wall::Plain) => call.cheap().columns(|args, rows| {
            Some(Values::Ints(loops::map(&args[0].ints(rows)?, |days| days * Timestamp::DAY)))
        }),
        (Wall::Plain, Wall::Date) => call.cheap().columns(|args, rows| {
            Some(Values::Ints(loops::map(&args[0].ints(rows)?, |micros| Timestamp(micros).date().0)))
        }),
        _ => call,
    };
    call.gives_field(to, move |row| Ok(target.value(source.read(row.int(0)))))
}
