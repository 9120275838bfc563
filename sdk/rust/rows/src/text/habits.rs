use serde::{Deserialize, Serialize};

use super::decimal::{Decimal, Symbols};
use super::typed_time::TypedTime;
use crate::Kind;

/// What a column's values show about how to read those that could mean two things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Habits {
    /// Whether `1,234` is a little over one.
    pub decimal_comma: Option<bool>,
    /// Whether `01/02/2024` is in February.
    pub day_first: Option<bool>,
    /// The source hints at decimal commas, so even `1.234` is ambiguous until a value proves one way.
    pub doubts_points: bool,
}

impl Habits {
    /// Learns what some of these texts prove and none contradicts.
    pub fn learn<'a>(kind: Kind, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let texts = texts.into_iter().map(str::trim);
        match kind {
            Kind::Number | Kind::Integer | Kind::BigNumber => {
                Self { decimal_comma: unanimous(texts.filter_map(proves_decimal_comma)), ..Self::default() }
            }
            Kind::Date | Kind::Timestamp => {
                let proofs = texts.filter_map(|text| TypedTime::read(text)?.proves_day_first());
                Self { day_first: unanimous(proofs), ..Self::default() }
            }
            Kind::String | Kind::Boolean | Kind::Binary => Self::default(),
        }
    }

    /// Settles what a column leaves open by what the other columns of its source agree on.
    pub fn share(columns: &mut [Self]) {
        let decimal_comma = unanimous(columns.iter().filter_map(|habits| habits.decimal_comma));
        let day_first = unanimous(columns.iter().filter_map(|habits| habits.day_first));
        for habits in columns {
            habits.decimal_comma = habits.decimal_comma.or(decimal_comma);
            habits.day_first = habits.day_first.or(day_first);
        }
    }
}

fn proves_decimal_comma(text: &str) -> Option<bool> {
    if !text.contains(['.', ',']) {
        return None;
    }
    let reads = |decimal| Decimal::read(text, &Symbols::with_decimal(decimal)).is_some();
    let comma = reads(',');
    (comma != reads('.')).then_some(comma)
}

fn unanimous(mut proofs: impl Iterator<Item = bool>) -> Option<bool> {
    proofs.next().filter(|&first| proofs.all(|proof| proof == first))
}
