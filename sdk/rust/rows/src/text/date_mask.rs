//! Java's `SimpleDateFormat` patterns, read strictly and in English.

use super::moment::{Cursor, MONTHS, Moment, WEEKDAYS, write_offset};
use super::pattern::{Token, bad_mask, tokens};
use super::write_padded;
use crate::{BadValue, Date, Field, Timestamp, Zone};

/// A two-digit year is the first at or after this one that ends in those digits.
const PIVOT_YEAR: u32 = 1950;

#[derive(Clone, Debug)]
enum Part {
    Literal(char),
    /// A pattern letter, and how often it is repeated.
    Letter(char, usize),
}

impl Part {
    fn is_numeric(&self) -> bool {
        matches!(
            self,
            Part::Letter('M', ..=2)
                | Part::Letter('y' | 'd' | 'D' | 'u' | 'H' | 'k' | 'K' | 'h' | 'm' | 's' | 'S', _)
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct DateMask(Vec<Part>);

impl DateMask {
    pub fn new(mask: &str, field: &Field) -> Result<Self, BadValue> {
        let mut parts = Vec::new();
        for run in tokens(mask)?.chunk_by(|a, b| a == b) {
            match run[0] {
                Token::Bare('z' | 'Z' | 'X') if !field.is_instant() => {
                    return Err(bad_mask(mask, "has a zone; use a timestamp and set its `zone`"));
                }
                Token::Bare(c) if "yMdDEuaHkKhmsSzZX".contains(c) => parts.push(Part::Letter(c, run.len())),
                Token::Bare(c) if c.is_ascii_alphabetic() => {
                    let hint = if c == 'Y' { "write `y` for the year" } else { "put text in single quotes" };
                    return Err(bad_mask(
                        mask,
                        &format!("has `{c}`, which is not a supported letter; {hint}"),
                    ));
                }
                Token::Bare(c) | Token::Quoted(c) => parts.extend(run.iter().map(|_| Part::Literal(c))),
            }
        }
        let this = Self(parts);
        this.slip().map_or(Ok(this), |slip| Err(bad_mask(mask, slip)))
    }

    /// Letters in the wrong case, which Java takes at their word and so reads another date.
    fn slip(&self) -> Option<&'static str> {
        let has = |letters: &str| {
            self.0.iter().any(|part| matches!(part, Part::Letter(c, _) if letters.contains(*c)))
        };
        let follows_hour = |parts: &[Part]| {
            matches!(parts, [Part::Letter('H' | 'h', _), Part::Literal(':'), Part::Letter('M', _)])
        };
        if has("D") && has("M") && !has("d") {
            Some("has `D`, the day of the year; write `d` for the day of the month")
        } else if has("m") && has("yd") && !has("MD") && (has("y") || !has("HkKh")) {
            Some("has `m`, the minute, but no month; write `M` for the month")
        } else if self.0.windows(3).any(follows_hour) {
            Some("has `M`, the month, after the hour; write `m` for the minute")
        } else if has("hK") && has("yd") && !has("a") {
            Some("has hours up to 12, but no `a` for AM or PM; write `H` for hours up to 23")
        } else {
            None
        }
    }

    /// What the mask leaves out is as in 1970-01-01 00:00.
    pub fn read(&self, text: &str) -> Option<Moment> {
        let mut cursor = Cursor(text);
        let mut moment = Moment { year: 1970, month: 1, day: 1, ..Moment::default() };
        let (mut half_day, mut hour_of_half, mut day_of_year) = (None, None, None);
        for (index, part) in self.0.iter().enumerate() {
            let (letter, count) = match *part {
                Part::Literal(' ') => {
                    cursor.skip_spaces();
                    continue;
                }
                Part::Literal(c) => {
                    cursor.eat_any(&[c])?;
                    continue;
                }
                Part::Letter(letter, count) => (letter, count),
            };
            // Only its width ends a number that another follows at once.
            let abuts = self.0.get(index + 1).is_some_and(Part::is_numeric);
            let (least, most) = if abuts { (count, count) } else { (1, 9) };
            match letter {
                'y' => {
                    let digits = cursor.digits(most);
                    moment.year = match (digits.parse::<u32>().ok()?, digits.len()) {
                        (year, 2) if count <= 2 => PIVOT_YEAR + (year + 100 - PIVOT_YEAR % 100) % 100,
                        (year, 4) => year,
                        _ => return None,
                    };
                }
                'M' if count > 2 => moment.month = cursor.name(&MONTHS)?,
                'M' => moment.month = cursor.number(least, most)?,
                'd' => moment.day = cursor.number(least, most)?,
                'D' => day_of_year = Some(cursor.number(least, most)?),
                'E' => moment.weekday = Some(cursor.name(&WEEKDAYS)?),
                'u' => moment.weekday = Some(cursor.number(least, most)?),
                'a' => half_day = Some(cursor.half_day()?),
                'H' => moment.hour = cursor.number(least, most)?,
                'k' => moment.hour = cursor.number(least, most).filter(|hour| (1..=24).contains(hour))? % 24,
                'K' => hour_of_half = Some(cursor.number(least, most).filter(|&hour| hour < 12)?),
                'h' => hour_of_half = Some(cursor.number(least, most).filter(|h| (1..=12).contains(h))? % 12),
                'm' => moment.minute = cursor.number(least, most)?,
                's' => moment.second = cursor.number(least, most)?,
                'S' => cursor.fraction(most, &mut moment)?,
                _ => moment.offset = Some(cursor.offset()?),
            }
        }
        match hour_of_half {
            Some(hour) => moment.hour = hour + half_day.unwrap_or(0),
            None if half_day.is_some_and(|hours| hours != moment.hour / 12 * 12) => return None,
            None => {}
        }
        if let Some(day) = day_of_year {
            let (year, month, day) =
                Date(Date::from_ymd(moment.year as i32, 1, 1)?.0 + i64::from(day) - 1).ymd();
            (moment.month, moment.day) = (year as u32 == moment.year).then_some((month, day))?;
        }
        cursor.0.is_empty().then_some(moment)
    }

    /// `time` is an instant if there is a zone, and otherwise on the wall clock.
    pub fn write(&self, time: Timestamp, zone: Option<&Zone>, out: &mut Vec<u8>) {
        let wall = zone.map_or(time, |zone| zone.to_wall(time));
        let offset = ((wall.0 - time.0) / Timestamp::SECOND) as i32;
        let ((year, month, day), (hour, minute, second, micros)) = (wall.date().ymd(), wall.time());
        for part in &self.0 {
            let (letter, count) = match *part {
                Part::Literal(c) => {
                    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                    continue;
                }
                Part::Letter(letter, count) => (letter, count),
            };
            let name = |name: &'static str| if count < 4 { &name.as_bytes()[..3] } else { name.as_bytes() };
            let mut number = |number: u32| write_padded(number.into(), count, out);
            match letter {
                'y' if count == 2 => number(year as u32 % 100),
                'y' => number(year as u32),
                'M' if count > 2 => out.extend_from_slice(name(MONTHS[month as usize - 1])),
                'M' => number(month),
                'd' => number(day),
                'D' => number(wall.date().day_of_year()),
                'E' => out.extend_from_slice(name(WEEKDAYS[wall.date().weekday() as usize - 1])),
                'u' => number(wall.date().weekday()),
                'a' => out.extend_from_slice(if hour < 12 { b"AM" } else { b"PM" }),
                'H' => number(hour),
                'k' => number((hour + 23) % 24 + 1),
                'K' => number(hour % 12),
                'h' => number((hour + 11) % 12 + 1),
                'm' => number(minute),
                's' => number(second),
                'S' => {
                    let end = out.len() + count;
                    write_padded(micros.into(), 6, out);
                    out.resize(end, b'0');
                }
                'z' => out.extend(zone.iter().flat_map(|zone| zone.abbreviation(time).into_bytes())),
                'X' if offset == 0 => out.push(b'Z'),
                'X' if count == 1 && offset % 3600 == 0 => {
                    write_offset(offset, "", out);
                    out.truncate(out.len() - 2);
                }
                _ => write_offset(offset, if letter == 'X' && count > 2 { ":" } else { "" }, out),
            }
        }
    }
}
