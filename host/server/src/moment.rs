use std::borrow::Cow;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// An instant, written as RFC 3339 has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(pub Timestamp);

impl Moment {
    pub fn now() -> Self {
        Self(Timestamp::now())
    }

    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.duration_since(earlier.0).try_into().unwrap_or_default()
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("`{text}` is not a time such as `2030-01-31T09:30:00Z`"))
    }
}

impl From<Moment> for String {
    fn from(moment: Moment) -> Self {
        format!("{:.3}", moment.0)
    }
}

impl JsonSchema for Moment {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

/// An id that sorts after all those before it: the time in microseconds, made unique.
pub fn next_id() -> String {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_max(Timestamp::now().as_microsecond(), Relaxed);
    format!("{:014x}", LAST.fetch_add(1, Relaxed))
}

/// What the ids that are older than `age` sort before.
pub fn id_aged(age: Duration) -> String {
    let age = i64::try_from(age.as_micros()).unwrap_or(i64::MAX);
    format!("{:014x}", Timestamp::now().as_microsecond().saturating_sub(age).max(0))
}
