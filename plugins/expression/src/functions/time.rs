//! Dates and timestamps. An instant is read on the clocks of its own zone.

use samovar_rows::bigdecimal::ToPrimitive;
use samovar_rows::{BigDecimal, Date, Field, Kind, Timestamp, Values};

use super::Parameter::{Integer, Numeric, Text, Time};
use super::{Function, function};
use crate::calendar::{self, Unit, Wall, out_of_years};
use crate::call::{Call, bad_value};
use crate::node::{Bound, Node};
use crate::operand::Row;
use crate::{convert, decimal, loops, types};

pub(super) const OPERATORS: &[Function] = &[function(&["at time zone"], &[Time, Text], at_time_zone)];

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["now", "current_timestamp"], &[], |call| {
        Node::constant(types::timestamp(Some(call.clock.zone.clone())), &Timestamp(call.clock.now).into())
    }),
    function(&["localtimestamp"], &[], |call| Node::literal(wall_now(&call)?)),
    function(&["today", "current_date"], &[], |call| Node::literal(wall_now(&call)?.date())),
    function(
        &["year", "quarter", "month", "week", "day", "hour", "minute", "second", "epoch"],
        &[Time],
        |call| {
            let name = call.name;
            part(call, name)
        },
    ),
    function(&["date_part"], &[Text, Time], |mut call| {
        let name = call.constant_text(0, "unit")?;
        call.args.remove(0);
        part(call, &name)
    }),
    function(&["date_trunc"], &[Text, Time], truncate),
    function(&["date_add"], &[Text, Integer, Time], add),
    function(&["date_diff"], &[Text, Time, Time], difference),
    function(&["last_day"], &[Time], |call| {
        let wall = Wall::of(&call.args[0].field)?;
        call.gives(Kind::Date, move |row| {
            let (year, month, _) = wall.read(row.int(0)).date().ymd();
            Ok(Date::from_ymd(year, month, Date::days_in_month(year, month)).ok_or_else(out_of_years)?.into())
        })
    }),
    function(&["make_date"], &[Integer; 3], |call| {
        call.gives(Kind::Date, |row| {
            Ok(date_of(row).ok_or_else(|| bad_value("there is no such date"))?.into())
        })
    }),
    function(&["make_timestamp"], &[Integer; 6], |call| {
        call.gives(Kind::Timestamp, |row| {
            Ok(time_of(row).ok_or_else(|| bad_value("there is no such time"))?.into())
        })
    }),
    function(&["from_epoch"], &[Numeric], |call| {
        let is_float = call.args[0].kind() == Kind::Number;
        let field = types::timestamp(Some(call.clock.zone.clone()));
        call.gives_field(field, move |row| {
            let seconds = if is_float { convert::to_decimal(row.float(0))? } else { row.decimal(0) };
            let micros = decimal::round(&(seconds * BigDecimal::from(Timestamp::SECOND)), 0).to_i64();
            Ok(Timestamp(micros.ok_or_else(out_of_years)?).into())
        })
    }),
];

type Part = fn(Timestamp) -> i64;

const PARTS: [(&str, Part); 15] = [
    ("year", |time| time.date().ymd().0.into()),
    ("quarter", |time| time.date().ymd().1.div_ceil(3).into()),
    ("month", |time| time.date().ymd().1.into()),
    ("week", |time| thursday(time).day_of_year().div_ceil(7).into()),
    ("day", |time| time.date().ymd().2.into()),
    ("hour", |time| time.time().0.into()),
    ("minute", |time| time.time().1.into()),
    ("second", |time| time.time().2.into()),
    ("epoch", |time| time.0.div_euclid(Timestamp::SECOND)),
    ("dow", |time| (time.date().weekday() % 7).into()),
    ("isodow", |time| time.date().weekday().into()),
    ("doy", |time| time.date().day_of_year().into()),
    ("isoyear", |time| thursday(time).ymd().0.into()),
    ("millisecond", |time| (time.time().3 / 1000).into()),
    ("microsecond", |time| time.time().3.into()),
];

/// An ISO week belongs to the year that its Thursday is in.
fn thursday(time: Timestamp) -> Date {
    Date(time.date().0 + 4 - i64::from(time.date().weekday()))
}

fn wall_now(call: &Call) -> Result<Timestamp, String> {
    Ok(calendar::zone(&call.clock.zone)?.to_wall(Timestamp(call.clock.now)))
}

fn date_of(row: Row) -> Option<Date> {
    Date::from_ymd(row.int(0).try_into().ok()?, row.int(1).try_into().ok()?, row.int(2).try_into().ok()?)
}

fn time_of(row: Row) -> Option<Timestamp> {
    let [hour, minute, second] = [3, 4, 5].map(|arg| row.int(arg).try_into().ok());
    date_of(row)?.at(hour?, minute?, second?, 0)
}

/// Takes the unit off the front of the arguments.
fn take_unit(call: &mut Call) -> Result<Unit, String> {
    let unit = Unit::named(&call.constant_text(0, "unit")?);
    call.args.remove(0);
    unit
}

fn part(call: Call, name: &str) -> Bound {
    let part = calendar::look_up(&PARTS, name)?;
    let field = &call.args[0].field;
    let wall = || {
        if name.eq_ignore_ascii_case("epoch") && field.is_instant() {
            Ok(Wall::Plain)
        } else {
            Wall::of(field)
        }
    };
    let (column_wall, wall) = (wall()?, wall()?);
    call.columns(move |args, rows| {
        Some(Values::Ints(loops::map(&args[0].ints(rows)?, |raw| part(column_wall.read(raw)))))
    })
    .gives(Kind::Integer, move |row| Ok(part(wall.read(row.int(0))).into()))
}

fn truncate(mut call: Call) -> Bound {
    let unit = take_unit(&mut call)?;
    let field = types::bare(&call.args[0].field);
    let wall = Wall::of(&field)?;
    call.gives_field(field, move |row| {
        let time = wall.read(row.int(0));
        let start = unit.start(time).ok_or_else(out_of_years)?;
        Ok(match (unit, &wall) {
            // Stays in the second of two hours that the clocks show alike.
            (Unit::Micros(_), Wall::Zoned(_)) => Timestamp(row.int(0) - (time.0 - start.0)).into(),
            _ => wall.value(start),
        })
    })
}

/// Hours and smaller units are elapsed time, whatever a zone's clocks do meanwhile.
fn wall_for(unit: Unit, field: &Field) -> Result<Wall, String> {
    if matches!(unit, Unit::Micros(_)) && field.is_instant() { Ok(Wall::Plain) } else { Wall::of(field) }
}

fn add(mut call: Call) -> Bound {
    let unit = take_unit(&mut call)?;
    let from = types::bare(&call.args[1].field);
    let to = if matches!(unit, Unit::Micros(_)) { types::timestamp(from.zone.clone()) } else { from.clone() };
    let (source, target) = (wall_for(unit, &from)?, wall_for(unit, &to)?);
    call.gives_field(to, move |row| {
        Ok(target.value(unit.add(source.read(row.int(1)), row.int(0)).ok_or_else(out_of_years)?))
    })
}

fn difference(mut call: Call) -> Bound {
    let unit = take_unit(&mut call)?;
    let wall = wall_for(unit, &convert::unify(&mut call)?)?;
    call.gives(Kind::Integer, move |row| {
        Ok(unit.between(wall.read(row.int(0)), wall.read(row.int(1))).into())
    })
}

fn at_time_zone(call: Call) -> Bound {
    let name = call.constant_text(1, "zone")?;
    let (zone, from) = (calendar::zone(&name)?, &call.args[0].field);
    if from.is_instant() {
        return call.gives(Kind::Timestamp, move |row| Ok(zone.to_wall(Timestamp(row.int(0))).into()));
    }
    let wall = Wall::of(from)?;
    call.gives_field(types::timestamp(Some(name)), move |row| {
        Ok(zone.to_instant(wall.read(row.int(0))).into())
    })
}
