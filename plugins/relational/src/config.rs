//! The parts of a config that several steps share.

use samovar_sdk::rows::{find_field, same_name};
use samovar_sdk::{Error, Field, Kind, Result, Setup};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::key::{Key, Keys};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum NameOr<T> {
    Name(String),
    Settings(T),
}

impl<T: From<String>> NameOr<T> {
    pub fn settings(self) -> T {
        match self {
            Self::Name(name) => name.into(),
            Self::Settings(settings) => settings,
        }
    }
}

/// Resolves each entry of the list at `pointer`, and reports all that are wrong.
pub fn each<T, R>(
    list: Vec<T>,
    pointer: &str,
    mut resolve: impl FnMut(T, &str) -> Result<R>,
) -> Result<Vec<R>> {
    Error::collect(list.into_iter().enumerate().map(|(at, entry)| resolve(entry, &format!("{pointer}/{at}"))))
}

/// The key on the field that the config names at `pointer`.
pub fn key(fields: &[Field], name: &str, pointer: &str) -> Result<Key> {
    let column = find_field(fields, name).map_err(|message| Error::config(pointer, message))?;
    Ok(Key::new(column, &fields[column]))
}

/// Refuses a new field's name if one of `fields` has it.
pub fn check_unused(fields: &[Field], name: &str, pointer: &str) -> Result<()> {
    match fields.iter().any(|field| same_name(&field.name, name)) {
        true => {
            Err(Error::config(pointer, format!("there is a field `{name}` already; choose another name")))
        }
        false => Ok(()),
    }
}

/// For each field at port `like`, the index of its namesake at `port`, which must have the same ones.
pub fn same_fields(setup: &Setup, port: &str, like: &str) -> Result<Vec<usize>> {
    let (fields, model) = (setup.fields_at(port), setup.fields_at(like));
    let differ = |how: String| {
        Error::config("", format!("`{port}` and `{like}` must have the same fields, but {how}; use `select`"))
    };
    if let Some(extra) = fields.iter().find(|field| find_field(model, &field.name).is_err()) {
        return Err(differ(format!("only `{port}` has `{}`", extra.name)));
    }
    Error::collect(model.iter().map(|field| match find_field(fields, &field.name) {
        Ok(at) if fields[at].shares_layout(field) => Ok(at),
        Ok(_) => Err(differ(format!("`{}` differs in type, precision or zone", field.name))),
        Err(_) => Err(differ(format!("only `{like}` has `{}`", field.name))),
    }))
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderKey {
    /// The field to order by.
    field: String,
    /// Puts the greatest value first.
    #[serde(default)]
    descending: bool,
    /// Where nulls go, in either direction.
    #[serde(default)]
    nulls: Nulls,
    /// Takes upper and lower case for the same.
    #[serde(default)]
    ignore_case: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Nulls {
    First,
    #[default]
    Last,
}

impl From<String> for OrderKey {
    fn from(field: String) -> Self {
        Self { field, ..Self::default() }
    }
}

pub fn order_keys(list: Vec<NameOr<OrderKey>>, fields: &[Field], utf16: bool, pointer: &str) -> Result<Keys> {
    let resolve = |entry: NameOr<OrderKey>, pointer: &str| {
        let OrderKey { field, descending, nulls, ignore_case } = entry.settings();
        let nulls_first = nulls == Nulls::First;
        Ok(Key { descending, nulls_first, ignore_case, utf16, ..key(fields, &field, pointer)? })
    };
    each(list, pointer, resolve).map(Keys)
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupKey {
    /// The field whose values are compared.
    field: String,
    /// Takes upper and lower case for the same.
    #[serde(default)]
    ignore_case: bool,
}

impl From<String> for GroupKey {
    fn from(field: String) -> Self {
        Self { field, ignore_case: false }
    }
}

/// Resolves a config's `keys`.
pub fn group_keys(list: Vec<NameOr<GroupKey>>, fields: &[Field]) -> Result<Keys> {
    let mut columns = Vec::new();
    let resolve = |entry: NameOr<GroupKey>, pointer: &str| {
        let GroupKey { field, ignore_case } = entry.settings();
        let key = Key { ignore_case, ..key(fields, &field, pointer)? };
        if columns.contains(&key.column) {
            return Err(Error::config(pointer, format!("`{field}` is a key already")));
        }
        columns.push(key.column);
        Ok(key)
    };
    each(list, "/keys", resolve).map(Keys)
}

/// Makes two keys compare as one type, if there is one that holds the values of both.
pub fn paired([a, b]: [Key; 2], pointer: &str) -> Result<(Key, Key)> {
    use Kind::{BigNumber, Date, Integer, Number, Timestamp};
    let mismatch = |how: String| {
        let (a, b) = (&a.field.name, &b.field.name);
        Error::config(pointer, format!("`{a}` cannot match `{b}`: {how}; convert one of them with `select`"))
    };
    let compared_as = match (a.field.kind, b.field.kind) {
        (Date | Timestamp, Date | Timestamp) if a.field.is_instant() != b.field.is_instant() => {
            return Err(mismatch("only one has a zone".into()));
        }
        (a, b) if a == b => a,
        (Integer | BigNumber | Number, Integer | BigNumber | Number) => BigNumber,
        (Date | Timestamp, Date | Timestamp) => Timestamp,
        (a, b) => return Err(mismatch(format!("their types are {a} and {b}"))),
    };
    Ok((Key { compared_as, ..a }, Key { compared_as, ..b }))
}
