use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::civil::DAYS_IN_400_YEARS;
use crate::{BadValue, Timestamp, text};

/// A time zone, which converts between instants and wall-clock times.
///
/// Within a day of year 1 or 9999 a result may lie outside [`Timestamp::RANGE`].
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Zone = Zone(TimeZone::UTC);

    /// From an IANA name such as `Europe/Paris`, or an offset such as `+08:00`.
    pub fn new(name: &str) -> Result<Self, BadValue> {
        let zone = match text::parse_offset(name) {
            Some(seconds) => Offset::from_seconds(seconds).map(TimeZone::fixed),
            None => TimeZone::get(name),
        };
        zone.map(Self).map_err(|_| {
            let message = format!("{name:?} is not a time zone such as `Europe/Paris`, `UTC` or `+08:00`");
            BadValue::new("bad-zone", message)
        })
    }

    /// The seconds by which the zone's clocks are ahead of UTC at this instant.
    pub fn offset(&self, instant: Timestamp) -> i32 {
        self.0.to_offset(within_jiff(instant)).seconds()
    }

    /// Such as `CEST`.
    pub fn abbreviation(&self, instant: Timestamp) -> String {
        self.0.to_offset_info(within_jiff(instant)).abbreviation().to_owned()
    }

    /// What the zone's clocks show at this instant.
    pub fn to_wall(&self, instant: Timestamp) -> Timestamp {
        Timestamp(instant.0 + i64::from(self.offset(instant)) * Timestamp::SECOND)
    }

    /// When the zone's clocks show this time. A time that they show twice is the earlier instant;
    /// one that they skip moves forward by the length of the gap.
    pub fn to_instant(&self, wall: Timestamp) -> Timestamp {
        let civil = Offset::UTC.to_datetime(within_jiff(wall));
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) = self.0.to_ambiguous_timestamp(civil).offset();
        Timestamp(wall.0 - i64::from(offset.seconds()) * Timestamp::SECOND)
    }
}

impl From<Zone> for TimeZone {
    fn from(zone: Zone) -> Self {
        zone.0
    }
}

/// jiff's instants end before 9999-12-31. The calendar, and so each zone's last rule, repeats
/// every 400 years, so an earlier time stands in for a late one.
fn within_jiff(time: Timestamp) -> jiff::Timestamp {
    const CYCLE: i64 = DAYS_IN_400_YEARS as i64 * Timestamp::DAY;
    let micros = if time.0 > *Timestamp::RANGE.end() - CYCLE { time.0 - CYCLE } else { time.0 };
    jiff::Timestamp::from_second(micros.div_euclid(Timestamp::SECOND)).unwrap_or_default()
}
