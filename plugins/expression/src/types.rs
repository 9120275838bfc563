//! An expression's type is a [`Field`]: its kind, a bignumber's precision, an instant's zone.

use samovar_rows::{Field, Kind, did_you_mean};

pub(crate) fn plain(kind: Kind) -> Field {
    Field::new("", kind)
}

pub(crate) fn bignumber(precision: Option<u32>) -> Field {
    Field { precision, ..plain(Kind::BigNumber) }
}

pub(crate) fn timestamp(zone: Option<String>) -> Field {
    Field { zone, ..plain(Kind::Timestamp) }
}

/// The type alone, without a name, a mask or a length.
pub(crate) fn bare(field: &Field) -> Field {
    Field { precision: field.scale(), zone: zone(field), ..plain(field.kind) }
}

pub(crate) fn zone(field: &Field) -> Option<String> {
    field.zone.clone().filter(|_| field.is_instant())
}

pub(crate) fn is_numeric(kind: Kind) -> bool {
    matches!(kind, Kind::Integer | Kind::BigNumber | Kind::Number)
}

pub(crate) fn is_time(kind: Kind) -> bool {
    matches!(kind, Kind::Date | Kind::Timestamp)
}

/// The digits after the point of an integer, or of a bignumber that has a fixed number of them.
pub(crate) fn scale(field: &Field) -> Option<u32> {
    if field.kind == Kind::Integer { Some(0) } else { field.scale() }
}

/// The type that holds the values of both.
pub(crate) fn common(a: &Field, b: &Field) -> Option<Field> {
    use Kind::{BigNumber, Date, Integer, Number, Timestamp};
    Some(match (a.kind, b.kind) {
        (Number, other) | (other, Number) if is_numeric(other) => plain(Number),
        (BigNumber, Integer | BigNumber) | (Integer, BigNumber) => {
            bignumber(scale(a).zip(scale(b)).map(|(a, b)| a.max(b)))
        }
        (Timestamp, Date | Timestamp) | (Date, Timestamp) => timestamp(zone(a).or_else(|| zone(b))),
        (a, b) if a == b => plain(a),
        _ => return None,
    })
}

/// The type that a cast names, such as `decimal(10,2)`.
pub(crate) fn named(spelling: &str, run_zone: &str) -> Result<Field, String> {
    let spelling = spelling.to_lowercase();
    let (name, sizes) = spelling.split_once('(').unwrap_or((&spelling, ""));
    let sizes = sizes.split([',', ')']).map(str::trim).filter(|size| !size.is_empty()).map(str::parse);
    let unusable = || format!("the type `{spelling}` cannot have that size");
    let sizes: Vec<u32> = sizes.collect::<Result<_, _>>().map_err(|_| unusable())?;
    let kind = match name {
        "text" | "varchar" | "char" | "character varying" => Kind::String,
        "int" | "bigint" => Kind::Integer,
        "double" | "double precision" | "float" => Kind::Number,
        "decimal" | "numeric" => Kind::BigNumber,
        "bool" => Kind::Boolean,
        "blob" | "bytea" => Kind::Binary,
        "datetime" | "timestamp without time zone" => Kind::Timestamp,
        "timestamptz" | "timestamp with time zone" => return Ok(timestamp(Some(run_zone.into()))),
        _ => Kind::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            format!("there is no type `{name}`; {}", did_you_mean(name, Kind::ALL.map(Kind::name)))
        })?,
    };
    match (kind, &sizes[..]) {
        (_, []) => Ok(plain(kind)),
        (Kind::String, &[length]) => Ok(Field { length: Some(length), ..plain(kind) }),
        (Kind::BigNumber, &[length]) => Ok(Field { length: Some(length), ..bignumber(Some(0)) }),
        (Kind::BigNumber, &[length, precision]) if precision <= length.min(Field::MAX_PRECISION) => {
            Ok(Field { length: Some(length), ..bignumber(Some(precision)) })
        }
        _ => Err(unusable()),
    }
}
