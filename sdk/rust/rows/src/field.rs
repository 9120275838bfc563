use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The type of a field's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    String,
    Number,
    Integer,
    BigNumber,
    Date,
    Timestamp,
    Boolean,
    Binary,
}

impl Kind {
    pub const ALL: [Kind; 8] = [
        Kind::String,
        Kind::Number,
        Kind::Integer,
        Kind::BigNumber,
        Kind::Date,
        Kind::Timestamp,
        Kind::Boolean,
        Kind::Binary,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Kind::String => "string",
            Kind::Number => "number",
            Kind::Integer => "integer",
            Kind::BigNumber => "bignumber",
            Kind::Date => "date",
            Kind::Timestamp => "timestamp",
            Kind::Boolean => "boolean",
            Kind::Binary => "binary",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A named, typed column of a row, and how it is spelled as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Field {
    /// The field's name. Letter case does not matter.
    pub name: String,
    /// The type of its values.
    #[serde(rename = "type", default)]
    pub kind: Kind,
    /// A Java mask, such as `#,##0.00` or `dd/MM/yyyy`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The most digits in a bignumber, or characters in a string.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<u32>,
    /// The digits after a bignumber's point.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = Field::MAX_PRECISION))]
    pub precision: Option<u32>,
    /// The currency symbol, for `¤` in a mask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    /// The decimal symbol.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<char>,
    /// The symbol between groups of digits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grouping: Option<char>,
    /// Makes a timestamp an instant, shown in this zone: `Europe/Paris`, `UTC` or `+08:00`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

impl Field {
    pub const MAX_PRECISION: u32 = 16_383;

    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    /// The power of ten by which a bignumber rides as integers, if it can.
    pub fn scale(&self) -> Option<u32> {
        self.precision.filter(|_| self.kind == Kind::BigNumber)
    }

    pub fn is_instant(&self) -> bool {
        self.kind == Kind::Timestamp && self.zone.is_some()
    }

    /// Whether a column of `other` means the same values as a column of this field.
    pub fn shares_layout(&self, other: &Field) -> bool {
        self.kind == other.kind && self.scale() == other.scale() && self.is_instant() == other.is_instant()
    }

    /// The contract's `meta`: all but the name and the type.
    pub fn meta(&self) -> String {
        let mut meta = serde_json::json!(self);
        if let Some(keys) = meta.as_object_mut() {
            keys.retain(|key, _| key != "name" && key != "type");
        }
        meta.to_string()
    }

    pub fn from_meta(name: String, kind: Kind, meta: &str) -> serde_json::Result<Self> {
        let mut keys: serde_json::Map<_, _> = serde_json::from_str(meta)?;
        keys.insert("name".into(), name.into());
        keys.insert("type".into(), kind.name().into());
        serde_json::from_value(keys.into())
    }
}

/// Field names match without regard to case.
pub fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The index of the field with this name, or a message that suggests another.
pub fn find_field(fields: &[Field], name: &str) -> Result<usize, String> {
    fields.iter().position(|field| same_name(&field.name, name)).ok_or_else(|| {
        let hint = crate::did_you_mean(name, fields.iter().map(|field| &field.name));
        format!("there is no field `{name}`; {hint}")
    })
}
