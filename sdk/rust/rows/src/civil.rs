//! The Gregorian calendar, extended back to year 1.

use crate::{Date, Timestamp};

/// The days from 0000-03-01 to 1970-01-01. Counting from March puts the leap day last.
const EPOCH: i64 = 719_468;
pub(crate) const DAYS_IN_400_YEARS: u32 = 146_097;

impl Date {
    /// None unless there is such a day in years 1 to 9999.
    #[inline(always)]
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        let in_range = (1..=9999).contains(&year) && (1..=12).contains(&month) && day >= 1;
        if !in_range || day > 28 && day > Self::days_in_month(year, month) {
            return None;
        }
        let early = u32::from(month <= 2);
        let (year, month) = (year as u32 - early, month + 12 * early);
        let century = year / 100;
        let days = 1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32 + day - 1;
        Some(Self(i64::from(days) - EPOCH))
    }

    /// The year, and the month and day from 1.
    #[inline(always)]
    pub fn ymd(self) -> (i32, u32, u32) {
        let quarters = ((self.0 + EPOCH) as u32).wrapping_mul(4) | 3;
        let (century, quarters) = (quarters / DAYS_IN_400_YEARS, (quarters % DAYS_IN_400_YEARS) | 3);
        let (year, day_of_year) = (100 * century + quarters / 1461, quarters % 1461 / 4);
        let month_and_day = 2141 * day_of_year + 197_913;
        let early = u32::from(day_of_year >= 306);
        ((year + early) as i32, (month_and_day >> 16) - 12 * early, (month_and_day & 0xffff) / 2141 + 1)
    }

    #[inline(always)]
    pub fn days_in_month(year: i32, month: u32) -> u32 {
        match month {
            2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            _ => 30 | (month ^ (month >> 3)),
        }
    }

    /// From 1 for Monday to 7 for Sunday.
    pub fn weekday(self) -> u32 {
        (self.0 + 3).rem_euclid(7) as u32 + 1
    }

    /// From 1 for the first of January.
    pub fn day_of_year(self) -> u32 {
        let (year, month, day) = self.ymd();
        (1..month).map(|month| Self::days_in_month(year, month)).sum::<u32>() + day
    }

    #[inline(always)]
    pub fn midnight(self) -> Timestamp {
        Timestamp(self.0 * Timestamp::DAY)
    }

    /// None unless there is such a time of day.
    #[inline(always)]
    pub fn at(self, hour: u32, minute: u32, second: u32, micros: u32) -> Option<Timestamp> {
        if hour >= 24 || minute >= 60 || second >= 60 || micros >= 1_000_000 {
            return None;
        }
        let seconds = i64::from(hour * 3600 + minute * 60 + second);
        Some(Timestamp(self.midnight().0 + seconds * Timestamp::SECOND + i64::from(micros)))
    }
}

impl Timestamp {
    pub const SECOND: i64 = 1_000_000;

    #[inline(always)]
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(Self::DAY))
    }

    /// The hour, minute, second and microsecond.
    #[inline(always)]
    pub fn time(self) -> (u32, u32, u32, u32) {
        let micros = (self.0 - self.date().midnight().0) as u64;
        let seconds = (micros / 1_000_000) as u32;
        (seconds / 3600, seconds / 60 % 60, seconds % 60, (micros % 1_000_000) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_agrees_with_jiff() {
        let mut expected = jiff::civil::date(1, 1, 1);
        for date in Date::RANGE.map(Date) {
            let (year, month, day) = date.ymd();
            assert_eq!(jiff::civil::date(year as i16, month as i8, day as i8), expected);
            assert_eq!(Date::from_ymd(year, month, day), Some(date));
            assert_eq!(Date::days_in_month(year, month), expected.days_in_month() as u32);
            assert_eq!(date.weekday(), expected.weekday().to_monday_one_offset() as u32);
            expected = expected.tomorrow().unwrap_or(expected);
        }
        assert_eq!(Date::from_ymd(1900, 2, 29), None);
    }
}
