use serde::{Deserialize, Serialize};

use super::decimal::{Decimal, Symbols};
use super::typed_time::TypedTime;
use crate::Kind;

/// What a column's values show about how to read those that could mean two things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub struct Habits {
    /// Whether `1,234` is a little over one.
    pub decimal_comma: Option<bool>,
    /// Whether `01/02/2024` is in February.
    pub day_first: Option<bool>,
    /// The source hints at decimal commas, so even `1.234` is ambiguous until a value proves one way.
    pub doubts_points: bool,
    /// It has values such as `48.137`, which no other column's decimal commas can make a thousand.
    pub has_points: bool,
}

/// Every split carries every column's habits, so they go without their names.
type Packed = (Option<bool>, Option<bool>, bool, bool);

impl From<Habits> for Packed {
    fn from(habits: Habits) -> Self {
        (habits.decimal_comma, habits.day_first, habits.doubts_points, habits.has_points)
    }
}

impl From<Packed> for Habits {
    fn from((decimal_comma, day_first, doubts_points, has_points): Packed) -> Self {
        Self { decimal_comma, day_first, doubts_points, has_points }
    }
}

impl Habits {
    /// Learns what some of these texts prove and none contradicts.
    pub fn learn<'a>(kind: Kind, texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        const MOST_NUMBERS: usize = 500;
        let (texts, read) = (texts.into_iter(), |bytes| str::from_utf8(bytes).ok().map(str::trim));
        match kind {
            Kind::Number | Kind::Integer | Kind::BigNumber => {
                let marked = texts.filter(|text| text.iter().any(|byte| matches!(byte, b'.' | b',')));
                let marked: Vec<_> = marked.filter_map(read).take(MOST_NUMBERS).collect();
                Self {
                    decimal_comma: unanimous(marked.iter().copied().filter_map(proves_decimal_comma)),
                    has_points: kind != Kind::Integer && marked.iter().any(|text| text.contains('.')),
                    ..Self::default()
                }
            }
            Kind::Date | Kind::Timestamp => {
                let starts_with_year = |text: &&[u8]| text.iter().take(3).all(u8::is_ascii_digit);
                let others = texts.filter(|text| !starts_with_year(text)).filter_map(read);
                let proofs = others.filter_map(|text| TypedTime::read(text)?.proves_day_first());
                Self { day_first: unanimous(proofs), ..Self::default() }
            }
            Kind::String | Kind::Boolean | Kind::Binary => Self::default(),
        }
    }

    /// Settles what a column leaves open by what the other columns of its source agree on.
    pub fn share(columns: &mut [Self]) {
        let decimal_comma = unanimous(columns.iter().filter_map(|habits| habits.decimal_comma));
        let day_first = unanimous(columns.iter().filter_map(|habits| habits.day_first));
        columns
            .iter_mut()
            .for_each(|habits| habits.inherit(&Self { decimal_comma, day_first, ..Self::default() }));
    }

    /// Takes from another column what this one leaves open.
    pub fn inherit(&mut self, other: &Self) {
        self.day_first = self.day_first.or(other.day_first);
        if self.has_points && other.decimal_comma == Some(true) {
            self.doubts_points = true;
        } else {
            self.decimal_comma = self.decimal_comma.or(other.decimal_comma);
        }
    }
}

fn proves_decimal_comma(text: &str) -> Option<bool> {
    let reads = |decimal| Decimal::read(text, &Symbols::with_decimal(decimal)).is_some();
    let comma = reads(',');
    (comma != reads('.')).then_some(comma)
}

fn unanimous(mut proofs: impl Iterator<Item = bool>) -> Option<bool> {
    proofs.next().filter(|&first| proofs.all(|proof| proof == first))
}
