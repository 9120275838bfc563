//! The settings by which a config changes a field's type or spelling.

use samovar_sdk::rows::text::Formatter;
use samovar_sdk::{Error, Field, Kind, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema, PartialEq)]
pub struct Typing {
    /// The type to convert to, as `cast` does. A value that does not convert rejects its row.
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// A Java mask, such as `#,##0.00` or `dd/MM/yyyy`, for reading or writing the value as text.
    format: Option<String>,
    /// The most digits in a bignumber, or characters in a string. A longer value rejects its row.
    length: Option<u32>,
    /// Makes a bignumber with this many digits after the point, rounding halves away from zero.
    #[schemars(range(max = Field::MAX_PRECISION))]
    precision: Option<u32>,
    /// The currency symbol, for `¤` in a mask.
    currency: Option<String>,
    /// The decimal symbol.
    decimal: Option<char>,
    /// The symbol between groups of digits.
    grouping: Option<char>,
    /// Makes a timestamp an instant, shown in this zone: `Europe/Paris`, `UTC` or `+08:00`.
    zone: Option<String>,
}

impl Typing {
    /// The field that these settings, given at `pointer`, make of another. It keeps the settings
    /// that it had, unless its type changes.
    pub fn apply(&self, from: &Field, pointer: &str) -> Result<Field> {
        let kind = self.kind.or(self.precision.map(|_| Kind::BigNumber)).unwrap_or(from.kind);
        let base = if kind == from.kind { from.clone() } else { Field::new(&from.name, kind) };
        // More digits after the point must not take the room of those before it.
        let widened = |length: u32| match (base.scale(), self.precision) {
            (Some(old), Some(new)) => (length.saturating_sub(old)).saturating_add(new),
            _ => length,
        };
        let field = Field {
            length: self.length.or(base.length.map(widened)),
            format: self.format.clone().or(base.format),
            precision: self.precision.or(base.precision),
            currency: self.currency.clone().or(base.currency),
            decimal: self.decimal.or(base.decimal),
            grouping: self.grouping.or(base.grouping),
            zone: self.zone.clone().or(base.zone),
            ..base
        };
        // A mask on a string is for the value that the string is made from.
        let spelled = if kind == Kind::String { from.kind } else { kind };
        let is_numeric = matches!(spelled, Kind::Integer | Kind::BigNumber | Kind::Number);
        let settings = [
            ("format", self.format.is_some(), is_numeric || matches!(spelled, Kind::Date | Kind::Timestamp)),
            ("length", self.length.is_some(), matches!(kind, Kind::String | Kind::BigNumber)),
            ("precision", self.precision.is_some(), kind == Kind::BigNumber),
            ("currency", self.currency.is_some(), is_numeric),
            ("decimal", self.decimal.is_some(), is_numeric),
            ("grouping", self.grouping.is_some(), is_numeric),
            ("zone", self.zone.is_some(), kind == Kind::Timestamp),
        ];
        Error::collect(settings.map(|(key, given, applies)| match given && !applies {
            true => Err(Error::config(
                format!("{pointer}/{key}"),
                format!("`{key}` does not apply to type {kind}"),
            )),
            false => Ok(()),
        }))?;
        check_spelling(&Field { kind: spelled, ..field.clone() }, pointer)?;
        Ok(field)
    }
}

/// Checks the mask, zone and sizes of a field that the config gives at `pointer`.
pub fn check_spelling(field: &Field, pointer: &str) -> Result<()> {
    if field.scale().zip(field.length).is_some_and(|(precision, length)| precision > length) {
        let message = "`length` counts all digits, so it cannot be less than `precision`";
        return Err(Error::config(format!("{pointer}/length"), message));
    }
    Formatter::new(field).map(drop).map_err(|bad| {
        let key = if bad.code == "bad-zone" { "zone" } else { "format" };
        Error::config(format!("{pointer}/{key}"), bad)
    })
}
