//! Kettle's types and masks.

use samovar_rows::{Field, Kind};
use serde_json::{Value, json};

use crate::sql;
use crate::variables::has_reference;
use crate::xml::Xml;

/// Kettle's types by the numbers that some files use for them.
const TYPES: [(&str, Option<Kind>); 10] = [
    ("None", None),
    ("Number", Some(Kind::Number)),
    ("String", Some(Kind::String)),
    ("Date", Some(Kind::Timestamp)),
    ("Boolean", Some(Kind::Boolean)),
    ("Integer", Some(Kind::Integer)),
    ("BigNumber", Some(Kind::BigNumber)),
    ("-", None),
    ("Binary", Some(Kind::Binary)),
    ("Timestamp", Some(Kind::Timestamp)),
];

/// Where a kind of element has a field's type, mask, decimal, grouping and currency symbols, length and precision.
pub type Tags = [&'static str; 7];
pub const FIELD: Tags = ["type", "format", "decimal", "group", "currency", "length", "precision"];

pub fn kind(xml: Xml, path: &str) -> Option<Kind> {
    let written = xml.get(path)?;
    let by_number = written.parse().ok().and_then(|number: usize| TYPES.get(number));
    match by_number.or_else(|| TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(written))) {
        Some((_, kind)) => *kind,
        None => xml.refused(path, "this type is not supported"),
    }
}

/// A field's type and spelling.
#[derive(Clone, Default)]
pub struct Spec {
    /// None leaves a value's type as it is.
    pub kind: Option<Kind>,
    pub mask: String,
    decimal: String,
    grouping: String,
    /// The mask for writing alone that a length implies.
    padding: Option<String>,
    is_timestamp: bool,
}

impl Spec {
    pub fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    pub fn read(xml: Xml, [kind_at, mask_at, decimal, grouping, currency, length, precision]: Tags) -> Self {
        let (kind, mask) = (kind(xml, kind_at), xml.text(mask_at));
        xml.ignore(&[currency]);
        if mask.contains('¤') {
            xml.refuse(mask_at, "currency signs in masks are not supported");
        }
        let (length, precision) =
            (xml.size(length).filter(|length| (1..=100).contains(length)), xml.size(precision));
        let digits = length.and_then(|length| match (kind?, precision.unwrap_or(0)) {
            (Kind::Integer, _) | (Kind::Number, 0) => Some("0".repeat(length)),
            (Kind::Number, precision) if precision < length => {
                Some(format!("{}.{}", "0".repeat(length - precision - 1), "0".repeat(precision)))
            }
            _ => None,
        });
        Self {
            kind,
            mask: mask.to_owned(),
            decimal: xml.text(decimal).to_owned(),
            grouping: xml.text(grouping).to_owned(),
            padding: digits.map(|digits| format!("' '{digits};-{digits}")),
            is_timestamp: xml.text(kind_at) == "Timestamp",
        }
    }

    pub fn or(self, kind: Kind) -> Self {
        Self { kind: self.kind.or(Some(kind)), ..self }
    }

    fn is_numeric(&self) -> bool {
        matches!(self.kind, Some(Kind::Integer | Kind::Number | Kind::BigNumber))
    }

    /// Converts an expression of any type, as Kettle does.
    pub fn convert(&self, expression: &str) -> String {
        let function = match self.kind {
            None => return expression.to_owned(),
            Some(Kind::Binary) => return format!("cast({expression} as binary)"),
            Some(Kind::Boolean) => return format!("kettle_boolean({expression})"),
            Some(Kind::Date | Kind::Timestamp) => "date",
            Some(kind) => kind.name(),
        };
        let mut spelling = vec![&*self.mask, &self.decimal, &self.grouping];
        if self.kind == Some(Kind::Timestamp) {
            spelling.truncate(1);
        }
        while spelling.last() == Some(&"") {
            spelling.pop();
        }
        if self.is_timestamp && spelling.is_empty() {
            return format!("cast({expression} as timestamp)");
        }
        let arguments: String = spelling.into_iter().map(|text| format!(", {}", sql::text(text))).collect();
        format!("kettle_{function}({expression}{arguments})")
    }

    /// As [`convert`](Self::convert), for an expression whose type is known.
    pub fn convert_from(&self, from: Option<Kind>, expression: &str) -> String {
        if from == self.kind { expression.to_owned() } else { self.convert(expression) }
    }

    /// A constant of this type, which is null if its text is empty.
    pub fn constant(&self, text: &str) -> String {
        match self.kind {
            None | Some(Kind::String) if !text.is_empty() => sql::text_or_null(text),
            kind if text.is_empty() => format!("cast(null as {})", kind.unwrap_or_default()),
            Some(Kind::Integer)
                if !has_reference(text)
                    && let Ok(integer) = text.parse::<i64>() =>
            {
                integer.to_string()
            }
            _ => self.convert(&sql::text(text)),
        }
    }

    /// The native field that is written as Kettle would write this one.
    pub fn field(&self, name: &str) -> Field {
        let is_masked = self.is_numeric() || self.kind == Some(Kind::Timestamp);
        let symbol = |text: &str| text.chars().next().filter(|_| self.is_numeric());
        let mask = Some(self.mask.clone()).filter(|mask| !mask.is_empty()).or_else(|| self.padding.clone());
        Field {
            format: mask.filter(|_| is_masked),
            decimal: symbol(&self.decimal),
            grouping: symbol(&self.grouping).filter(|&grouping| Some(grouping) != symbol(&self.decimal)),
            ..Field::new(name, self.kind.unwrap_or_default())
        }
    }

    /// Adds this spelling to a calculation.
    pub fn spell(&self, mut calculation: Value) -> Value {
        let Field { format, decimal, grouping, .. } = self.field("");
        for (key, value) in
            [("format", json!(format)), ("decimal", json!(decimal)), ("grouping", json!(grouping))]
        {
            calculation[key] = value;
        }
        calculation
    }

    /// Reads a field from text, with the element's trimming and its stand-ins for null.
    pub fn parse(&self, xml: Xml, text: &str) -> String {
        let mut value = format!("nullif_empty({})", trimmed(xml, "trimtype", text));
        if let Some(default) = xml.get("ifnull") {
            value = format!("coalesce({value}, {})", sql::text(default));
        }
        if let Some(null) = xml.get("nullif") {
            value = format!("if(lower(rtrim({value})) = {}, null, {value})", sql::text(&null.to_lowercase()));
        }
        self.convert_from(Some(Kind::String), &value)
    }
}

pub fn trimmed(xml: Xml, path: &str, text: &str) -> String {
    match &*xml.text(path).to_lowercase() {
        "" | "none" => text.to_owned(),
        "left" => format!("ltrim({text})"),
        "right" => format!("rtrim({text})"),
        "both" => format!("trim({text})"),
        _ => xml.unsupported(path).unwrap_or_default(),
    }
}

/// Text, read with a mask as a value of another expression's type.
pub fn like(text: &str, other: &str, mask: &str) -> String {
    let mask = if mask.is_empty() { String::new() } else { format!(", {}", sql::text(mask)) };
    format!("kettle_like({}, {other}{mask})", sql::text(text))
}
