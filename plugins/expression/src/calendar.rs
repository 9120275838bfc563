//! Units of time, and the clock on the wall that a date or timestamp is read from.

use samovar_rows::{BadValue, Date, Field, Kind, Timestamp, Value, Zone, did_you_mean};

/// The run's zone and start.
#[derive(Clone)]
pub(crate) struct Clock {
    pub zone: String,
    pub now: i64,
}

pub(crate) fn zone(name: &str) -> Result<Zone, String> {
    Zone::new(name).map_err(|bad| bad.message)
}

pub(crate) fn out_of_years() -> BadValue {
    BadValue::new("overflow", "the date is outside years 1 to 9999")
}

/// How a field's values stand to wall-clock time.
pub(crate) enum Wall {
    Date,
    Plain,
    Zoned(Zone),
}

impl Wall {
    pub fn of(field: &Field) -> Result<Self, String> {
        Ok(match &field.zone {
            _ if field.kind == Kind::Date => Self::Date,
            Some(name) => Self::Zoned(zone(name)?),
            None => Self::Plain,
        })
    }

    /// From a column's days or microseconds.
    #[inline]
    pub fn read(&self, raw: i64) -> Timestamp {
        match self {
            Self::Date => Date(raw).midnight(),
            Self::Plain => Timestamp(raw),
            Self::Zoned(zone) => zone.to_wall(Timestamp(raw)),
        }
    }

    pub fn value(&self, wall: Timestamp) -> Value<'static> {
        match self {
            Self::Date => wall.date().into(),
            Self::Plain => wall.into(),
            Self::Zoned(zone) => zone.to_instant(wall).into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Months(i64),
    /// Days of the calendar, which are not all 24 hours long in a zone.
    Days(i64),
    Micros(i64),
}

const UNITS: [(&str, Unit); 10] = [
    ("year", Unit::Months(12)),
    ("quarter", Unit::Months(3)),
    ("month", Unit::Months(1)),
    ("week", Unit::Days(7)),
    ("day", Unit::Days(1)),
    ("hour", Unit::Micros(3600 * Timestamp::SECOND)),
    ("minute", Unit::Micros(60 * Timestamp::SECOND)),
    ("second", Unit::Micros(Timestamp::SECOND)),
    ("millisecond", Unit::Micros(1000)),
    ("microsecond", Unit::Micros(1)),
];

/// Finds a unit or a part of a date by its name, in any case and perhaps in the plural.
pub(crate) fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Result<T, String> {
    let name = name.to_lowercase();
    let found = table.iter().find(|(known, _)| *known == name.strip_suffix('s').unwrap_or(&name));
    found.map(|(_, entry)| *entry).ok_or_else(|| {
        format!("there is no unit `{name}`; {}", did_you_mean(&name, table.iter().map(|(known, _)| known)))
    })
}

impl Unit {
    pub fn named(name: &str) -> Result<Self, String> {
        look_up(&UNITS, name)
    }

    /// A day that the month lacks becomes its last. None outside years 1 to 9999.
    pub fn add(self, time: Timestamp, count: i64) -> Option<Timestamp> {
        let micros = match self {
            Self::Micros(micros) => count.checked_mul(micros)?,
            Self::Days(days) => count.checked_mul(days * Timestamp::DAY)?,
            Self::Months(months) => {
                let month = month_number(time).checked_add(count.checked_mul(months)?)?;
                let (year, month) =
                    (i32::try_from(month.div_euclid(12)).ok()?, month.rem_euclid(12) as u32 + 1);
                let day = time.date().ymd().2.min(Date::days_in_month(year, month));
                (Date::from_ymd(year, month, day)?.0 - time.date().0) * Timestamp::DAY
            }
        };
        time.0.checked_add(micros).filter(|time| Timestamp::RANGE.contains(time)).map(Timestamp)
    }

    /// How many can be added to `from` without passing `to`.
    pub fn between(self, from: Timestamp, to: Timestamp) -> i64 {
        match self {
            _ if to < from => -self.between(to, from),
            Self::Micros(micros) => (to.0 - from.0) / micros,
            Self::Days(days) => (to.0 - from.0) / (days * Timestamp::DAY),
            Self::Months(months) => {
                let crossed = month_number(to) - month_number(from);
                let short = Self::Months(1).add(from, crossed).is_some_and(|reached| reached > to);
                (crossed - i64::from(short)) / months
            }
        }
    }

    /// The start of the unit that a time is in. Weeks start on Monday.
    pub fn start(self, time: Timestamp) -> Option<Timestamp> {
        let date = time.date();
        Some(match self {
            Self::Micros(micros) => Timestamp(time.0 - time.0.rem_euclid(micros)),
            Self::Days(days) => Date(date.0 - i64::from(date.weekday() - 1) % days).midnight(),
            Self::Months(months) => {
                let (year, month, _) = date.ymd();
                Date::from_ymd(year, month - (month - 1) % months as u32, 1)?.midnight()
            }
        })
    }
}

fn month_number(time: Timestamp) -> i64 {
    let (year, month, _) = time.date().ymd();
    i64::from(year) * 12 + i64::from(month) - 1
}
