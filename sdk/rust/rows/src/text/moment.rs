//! A date and time as a text spells it, and the pieces that spell it.

use super::{Fault, write_padded};
use crate::{Date, Timestamp, Zone};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Parts that have been read, and not yet checked against the calendar.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    pub weekday: Option<u32>,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub micros: u32,
    pub finer_than_micros: bool,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
}

impl Moment {
    fn wall(&self) -> Result<Timestamp, Fault> {
        let date = Date::from_ymd(self.year as i32, self.month, self.day)
            .ok_or_else(|| Fault::bad("is not a day of the calendar"))?;
        if self.weekday.is_some_and(|weekday| weekday != date.weekday()) {
            return Err(Fault::bad("names the wrong day of the week"));
        }
        if self.finer_than_micros {
            return Err(Fault::overflow("is finer than a microsecond; read it as a string"));
        }
        date.at(self.hour, self.minute, self.second, self.micros)
            .ok_or_else(|| Fault::bad("is not a time of day"))
    }

    pub fn date(&self) -> Result<Date, Fault> {
        match self.wall()? {
            wall if wall == wall.date().midnight() => Ok(wall.date()),
            _ => Err(Fault::bad("has a time of day; use `type: timestamp`")),
        }
    }

    pub fn timestamp(&self, zone: Option<&Zone>) -> Result<Timestamp, Fault> {
        let wall = self.wall()?;
        match (self.offset, zone) {
            (None, None) => Ok(wall),
            (Some(_), None) => Err(Fault::bad("has an offset; set the field's `zone`, such as `zone: UTC`")),
            (Some(offset), Some(_)) => Ok(Timestamp(wall.0 - i64::from(offset) * Timestamp::SECOND)),
            (None, Some(zone)) => Some(zone.to_instant(wall))
                .filter(|&instant| zone.to_wall(instant) == wall)
                .ok_or_else(|| Fault::bad("is a time that clocks skip in the field's `zone`")),
        }
    }
}

/// The text that is left to read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    /// Takes `word`, in any case, if it comes next.
    pub fn eat(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len()).filter(|(next, _)| next.eq_ignore_ascii_case(word));
        split.map(|(_, rest)| self.0 = rest).is_some()
    }

    pub fn eat_any(&mut self, symbols: &[char]) -> Option<char> {
        let next = self.0.chars().next().filter(|next| symbols.contains(next))?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    pub fn skip_spaces(&mut self) {
        self.0 = self.0.trim_start();
    }

    fn take_while(&mut self, most: usize, wanted: fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.bytes().take(most).take_while(wanted).count());
        self.0 = rest;
        taken
    }

    pub fn digits(&mut self, most: usize) -> &'a str {
        self.take_while(most, u8::is_ascii_digit)
    }

    pub fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        Some(self.digits(most)).filter(|digits| digits.len() >= least)?.parse().ok()
    }

    /// Takes one of `names`, or its first three or more letters, and gives its number from 1.
    pub fn name(&mut self, names: &[&str]) -> Option<u32> {
        let shared = |name: &str| {
            name.bytes().zip(self.0.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        let (len, number) = names.iter().map(|name| shared(name)).zip(1..).find(|(len, _)| *len >= 3)?;
        self.0 = &self.0[len..];
        Some(number)
    }

    /// Takes AM or PM, and gives the hours that it adds.
    pub fn half_day(&mut self) -> Option<u32> {
        let halves = [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)];
        halves.into_iter().find(|(word, _)| self.eat(word)).map(|(_, hours)| hours)
    }

    /// Takes the digits of a fraction of a second.
    pub fn fraction(&mut self, most: usize, moment: &mut Moment) -> Option<()> {
        let digits = self.digits(most);
        let (micros, finer) = digits.split_at(digits.len().min(6));
        moment.micros = micros.parse::<u32>().ok()? * 10_u32.pow(6 - micros.len() as u32);
        moment.finer_than_micros = finer.bytes().any(|digit| digit != b'0');
        Some(())
    }

    /// Takes `Z`, `UTC`, `+08`, `-0330` or `GMT+5:30`, and gives the seconds ahead of UTC.
    pub fn offset(&mut self) -> Option<i32> {
        let named = self.eat("UTC") || self.eat("GMT") || self.eat("Z");
        let Some(sign) = self.eat_any(&['+', '-']) else { return named.then_some(0) };
        let mut seconds = self.number(1, 2).filter(|&hours| hours < 24)? * 3600;
        for unit in [60, 1] {
            if self.eat(":") || self.0.starts_with(|c: char| c.is_ascii_digit()) {
                seconds += self.number(2, 2).filter(|&count| count < 60)? * unit;
            }
        }
        Some(if sign == '-' { -(seconds as i32) } else { seconds as i32 })
    }
}

/// The seconds ahead of UTC, if the whole text is an offset.
pub(crate) fn parse_offset(text: &str) -> Option<i32> {
    let mut cursor = Cursor(text);
    cursor.offset().filter(|_| cursor.0.is_empty())
}

/// Writes `+08:00`, with seconds only for the old local times that have them.
pub(super) fn write_offset(offset: i32, separator: &str, out: &mut Vec<u8>) {
    let seconds = u64::from(offset.unsigned_abs());
    out.push(if offset < 0 { b'-' } else { b'+' });
    write_padded(seconds / 3600, 2, out);
    for part in [Some(seconds / 60 % 60), Some(seconds % 60).filter(|&part| part > 0)].into_iter().flatten() {
        out.extend_from_slice(separator.as_bytes());
        write_padded(part, 2, out);
    }
}
