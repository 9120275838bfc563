use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::moment::Moment;

/// One version of something that people edit.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Saved{T}")]
pub struct Saved<T> {
    pub name: String,
    /// Also its ETag. To replace it, send this as `If-Match`.
    pub version: u64,
    pub saved_at: Moment,
    /// The name of the token that saved it.
    pub saved_by: String,
    pub value: T,
}

impl<T: Record> Record for Saved<T> {
    const KIND: &str = T::KIND;
}

impl<T> Saved<T> {
    /// The version that follows `previous`.
    pub fn after(previous: Option<u64>, name: &str, by: &str, value: T) -> Self {
        let version = previous.map_or(1, |previous| previous + 1);
        Self { name: name.to_owned(), version, saved_at: Moment::now(), saved_by: by.to_owned(), value }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Saved<U> {
        let Self { name, version, saved_at, saved_by, value } = self;
        Saved { name, version, saved_at, saved_by, value: change(value) }
    }
}
