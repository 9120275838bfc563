//! Dates and times as people type them, for fields with no mask.

use super::Fault;
use super::moment::{Cursor, MONTHS, Moment, WEEKDAYS};

/// A text that has been read as far as it can be without knowing its column's habits.
pub(super) struct TypedTime {
    moment: Moment,
    /// The separator in `01/02/2024`, where the moment's day and month may have to change places.
    unordered: Option<char>,
}

impl TypedTime {
    pub fn read(text: &str) -> Option<Self> {
        let mut cursor = Cursor(text);
        let mut moment = Moment { weekday: cursor.name(&WEEKDAYS), ..Moment::default() };
        if moment.weekday.is_some() {
            skip_separators(&mut cursor);
        }
        let unordered = read_date(&mut cursor, &mut moment)?;
        if !cursor.0.is_empty() {
            read_time(&mut cursor, &mut moment)?;
        }
        cursor.0.is_empty().then_some(Self { moment, unordered })
    }

    /// Whether the day comes before the month, if this text leaves that open and then proves it.
    pub fn proves_day_first(&self) -> Option<bool> {
        let Moment { day, month, .. } = self.moment;
        (self.unordered.is_some() && (day > 12) != (month > 12)).then_some(day > 12)
    }

    pub fn moment(self, day_first: Option<bool>) -> Result<Moment, Fault> {
        let Self { moment, unordered } = self;
        let Some(by) = unordered.filter(|_| moment.day != moment.month) else { return Ok(moment) };
        match day_first.filter(|&first| self.proves_day_first() != Some(!first)) {
            Some(true) => Ok(moment),
            Some(false) => Ok(Moment { day: moment.month, month: moment.day, ..moment }),
            None => Err(Fault::ambiguous(format!(
                "is in a column that may put the day or the month first; \
                 set the field's `format`, such as `dd{by}MM{by}yyyy` or `MM{by}dd{by}yyyy`"
            ))),
        }
    }
}

fn skip_separators(cursor: &mut Cursor) {
    cursor.0 = cursor.0.trim_start_matches([' ', ',', '.', '-', '/']);
}

/// Gives the separator if the day and month could stand in either order.
fn read_date(cursor: &mut Cursor, moment: &mut Moment) -> Option<Option<char>> {
    let day = |cursor: &mut Cursor| {
        let day = cursor.number(1, 2)?;
        ["st", "nd", "rd", "th"].iter().any(|ending| cursor.eat(ending));
        Some(day)
    };
    let year = |cursor: &mut Cursor| {
        skip_separators(cursor);
        cursor.number(4, 5)
    };
    let mut unordered = None;
    (moment.year, moment.month, moment.day) = match { *cursor }.digits(usize::MAX).len() {
        0 => {
            let month = cursor.name(&MONTHS)?;
            skip_separators(cursor);
            let day = day(cursor)?;
            (year(cursor)?, month, day)
        }
        1 | 2 => {
            let day = day(cursor)?;
            let separator = cursor.eat_any(&['/', '-', '.', ' '])?;
            cursor.skip_spaces();
            let month = cursor.name(&MONTHS).or_else(|| {
                // Those who write dots put the day first.
                unordered = Some(separator).filter(|&separator| separator != '.');
                cursor.number(1, 2)
            })?;
            (year(cursor)?, month, day)
        }
        4 => {
            let year = cursor.number(4, 4)?;
            cursor.eat_any(&['-', '/', '.', ' ', '年'])?;
            let month = cursor.number(1, 2).or_else(|| cursor.name(&MONTHS))?;
            cursor.eat_any(&['-', '/', '.', ' ', '月'])?;
            let day = cursor.number(1, 2)?;
            cursor.eat("日");
            (year, month, day)
        }
        8 | 14 => (cursor.number(4, 4)?, cursor.number(2, 2)?, cursor.number(2, 2)?),
        _ => return None,
    };
    Some(unordered)
}

fn read_time(cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    let digits = |cursor: &Cursor| { *cursor }.digits(usize::MAX).len();
    let joined = digits(cursor) > 0;
    cursor.eat_any(&['T', 't', ',']);
    cursor.skip_spaces();
    if digits(cursor) == 6 {
        (moment.hour, moment.minute) = (cursor.number(2, 2)?, cursor.number(2, 2)?);
    } else {
        moment.hour = cursor.number(1, 2).filter(|_| !joined)?;
        cursor.eat_any(&[':'])?;
        moment.minute = cursor.number(2, 2)?;
    }
    if cursor.eat(":") || digits(cursor) > 0 {
        moment.second = cursor.number(2, 2)?;
        if cursor.eat_any(&['.', ',']).is_some() {
            cursor.fraction(usize::MAX, moment)?;
        }
    }
    cursor.skip_spaces();
    if let Some(hours) = cursor.half_day() {
        moment.hour = (1..=12).contains(&moment.hour).then_some(moment.hour % 12 + hours)?;
        cursor.skip_spaces();
    }
    if !cursor.0.is_empty() {
        moment.offset = Some(cursor.offset()?);
    }
    Some(())
}
