use base64::prelude::{BASE64_STANDARD, Engine};

use super::date_mask::DateMask;
use super::decimal::{Decimal, Symbols};
use super::moment::Moment;
use super::number_mask::NumberMask;
use super::typed_time::TypedTime;
use super::{Fault, Habits};
use crate::{BadValue, ColumnBuilder, Field, Kind, Value, Zone};

/// A field's mask and zone, ready for use.
#[derive(Clone, Debug, Default)]
pub(super) struct Style {
    pub number_mask: Option<NumberMask>,
    pub date_mask: Option<DateMask>,
    pub zone: Option<Zone>,
}

impl Style {
    pub fn of(field: &Field) -> Result<Self, BadValue> {
        if field.decimal.is_some() && field.decimal == field.grouping {
            return Err(BadValue::new("bad-mask", "`decimal` and `grouping` must differ"));
        }
        let mask = field.format.as_deref().filter(|mask| !mask.is_empty());
        let zone = field.zone.as_deref().filter(|_| field.is_instant());
        let mut style = Self { zone: zone.map(Zone::new).transpose()?, ..Self::default() };
        match (field.kind, mask) {
            (Kind::Number | Kind::Integer | Kind::BigNumber, Some(mask)) => {
                style.number_mask = Some(NumberMask::new(mask, field)?);
            }
            (Kind::Date | Kind::Timestamp, Some(mask)) => style.date_mask = Some(DateMask::new(mask, field)?),
            _ => {}
        }
        Ok(style)
    }
}

/// Reads a field's values from text.
#[derive(Clone, Debug)]
pub struct Parser {
    /// Empty; it knows what the field can hold.
    pub(super) builder: ColumnBuilder,
    pub(super) style: Style,
    symbols: Symbols,
    /// Whether the field or its column's habits say which symbol is the decimal one.
    knows_decimal: bool,
    habits: Habits,
}

impl Parser {
    /// Fails if the field's mask or zone is bad.
    pub fn new(field: &Field) -> Result<Self, BadValue> {
        let (style, symbols) = (Style::of(field)?, Symbols::of(field));
        let knows_decimal = states_decimal(field, &style);
        Ok(Self {
            builder: ColumnBuilder::new(field),
            style,
            symbols,
            knows_decimal,
            habits: Habits::default(),
        })
    }

    /// Reads by these habits from now on. The field's own mask and symbols come before them.
    pub fn follow(&mut self, habits: Habits) {
        if habits == self.habits {
            return;
        }
        let (field, stated) = (self.field(), states_decimal(self.field(), &self.style));
        self.symbols = match habits.decimal_comma {
            Some(true) if !stated => Symbols::of(&Field { decimal: Some(','), ..field.clone() }),
            _ => Symbols::of(field),
        };
        (self.knows_decimal, self.habits) = (stated || habits.decimal_comma.is_some(), habits);
    }

    pub fn field(&self) -> &Field {
        self.builder.field()
    }

    /// A value that fits the field. A string is taken as it is; for the other types spaces
    /// around the text do not count, and a blank text is null.
    pub fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>, BadValue> {
        let value = self.read(text).map_err(|fault| fault.about(text))?;
        self.builder.check(&value)?;
        Ok(value)
    }

    fn read<'a>(&self, text: &'a str) -> Result<Value<'a>, Fault> {
        let trimmed = text.trim();
        match self.field().kind {
            Kind::String => Ok(text.into()),
            Kind::Binary => match BASE64_STANDARD.decode(trimmed) {
                Ok(bytes) => Ok(bytes.into()),
                Err(_) => Err(Fault::bad("is not base64")),
            },
            _ if trimmed.is_empty() => Ok(Value::Null),
            Kind::Boolean => boolean(trimmed.as_bytes())
                .map(Value::Boolean)
                .ok_or_else(|| Fault::bad("is not a boolean such as `true`, `no`, `Y` or `0`")),
            Kind::Date => self.moment(trimmed)?.date().map(Value::Date),
            Kind::Timestamp => {
                self.moment(trimmed)?.timestamp(self.style.zone.as_ref()).map(Value::Timestamp)
            }
            Kind::Number if let Some(number) = non_finite(trimmed) => Ok(number.into()),
            kind => self.decimal(trimmed)?.into_value(kind),
        }
    }

    fn moment(&self, text: &str) -> Result<Moment, Fault> {
        if let Some(mask) = &self.style.date_mask {
            return mask.read(text).ok_or_else(|| self.mismatch());
        }
        let unknown = || {
            let kind = self.field().kind;
            let example = if kind == Kind::Date { "2024-01-31" } else { "2024-01-31 09:30:00" };
            Fault::bad(format!(
                "is not a {kind} such as `{example}`; for another spelling set the field's `format`"
            ))
        };
        TypedTime::read(text).ok_or_else(unknown)?.moment(self.habits.day_first)
    }

    fn decimal(&self, text: &str) -> Result<Decimal, Fault> {
        if let Some(mask) = &self.style.number_mask {
            return mask.read(text).ok_or_else(|| self.mismatch());
        }
        let text = self.without_currency(text);
        let other = if self.symbols.decimal == ',' { '.' } else { ',' };
        let reads_otherwise = || Decimal::read(&text, &Symbols::with_decimal(other)).is_some();
        let in_doubt = || text.contains(',') || self.doubts_points() && text.contains('.');
        match Decimal::read(&text, &self.symbols) {
            Some(_) if !self.knows_decimal && in_doubt() && reads_otherwise() => Err(Fault::ambiguous(
                "may have a decimal or a thousands separator; set the field's `decimal` to \".\" or \",\"",
            )),
            Some(decimal) => Ok(decimal),
            None if reads_otherwise() => Err(Fault::ambiguous(format!(
                "needs \"{other}\" as its decimal symbol, but the column is read with \"{}\"; \
                 set the field's `decimal`",
                self.symbols.decimal
            ))),
            None if self.field().kind == Kind::Integer => Err(Fault::bad("is not an integer")),
            None => {
                Err(Fault::bad("is not a number; if it has a symbol, set the field's `format` or `currency`"))
            }
        }
    }

    fn without_currency<'a>(&self, text: &'a str) -> std::borrow::Cow<'a, str> {
        let around = self.field().currency.as_deref().and_then(|currency| text.split_once(currency));
        match around {
            Some((sign @ ("" | "-" | "+"), size)) => format!("{sign}{}", size.trim_start()).into(),
            Some((amount, "")) => amount.trim_end().into(),
            _ => text.into(),
        }
    }

    /// Whether `1.000` might be a thousand. Nobody writes an integer with three decimals.
    fn doubts_points(&self) -> bool {
        !self.knows_decimal && (self.habits.doubts_points || self.field().kind == Kind::Integer)
    }

    /// Whether digits with at most a minus sign mean just that.
    pub(super) fn reads_plain_numbers(&self) -> bool {
        self.style.number_mask.as_ref().is_none_or(NumberMask::reads_plain_numbers)
    }

    /// The byte that is sure to be the decimal symbol wherever it stands among digits.
    pub(super) fn plain_point(&self) -> Option<u8> {
        let sure = self.reads_plain_numbers() && !self.doubts_points();
        matches!(self.symbols.decimal, '.' | ',' if sure).then_some(self.symbols.decimal as u8)
    }

    fn mismatch(&self) -> Fault {
        Fault::bad(format!(
            "does not match the format `{}`",
            self.field().format.as_deref().unwrap_or_default()
        ))
    }
}

fn states_decimal(field: &Field, style: &Style) -> bool {
    field.decimal.is_some() || matches!(field.grouping, Some('.' | ',')) || style.number_mask.is_some()
}

pub(super) fn boolean(text: &[u8]) -> Option<bool> {
    let mut word = [0; 5];
    let word = word.get_mut(..text.len())?;
    word.iter_mut().zip(text).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    match &*word {
        b"true" | b"t" | b"yes" | b"y" | b"on" | b"1" => Some(true),
        b"false" | b"f" | b"no" | b"n" | b"off" | b"0" => Some(false),
        _ => None,
    }
}

fn non_finite(text: &str) -> Option<f64> {
    let is_word = text.ends_with(|c: char| c.is_ascii_alphabetic());
    is_word.then(|| fast_float2::parse(text).ok()).flatten()
}
