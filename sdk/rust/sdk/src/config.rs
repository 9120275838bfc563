//! Strings in a config that the host treats specially.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

macro_rules! marked_string {
    ($(#[$doc:meta])* $name:ident, $key:literal: $mark:tt) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name(pub String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", $key: $mark })
            }
        }
    };
}

marked_string! {
    /// A file or glob. The step may read what the pipeline's author writes here.
    ReadPath, "x-grant": "read"
}
marked_string! {
    /// A file. The step may write what the pipeline's author writes here.
    WritePath, "x-grant": "write"
}
marked_string! {
    /// A file that the step may both read and write. It reads the file as it was before the run.
    UpdatePath, "allOf": [{ "type": "string", "x-grant": "read" }, { "type": "string", "x-grant": "write" }]
}
marked_string! {
    /// A URL. The step may reach the host and port that the pipeline's author writes here.
    Url, "x-grant": "url"
}
marked_string! {
    /// The name of a connection. The step may use the one that the pipeline's author names here.
    Connection, "x-grant": "connection"
}
marked_string! {
    /// Text in SQL's syntax. A variable inside its quotes stays inside them.
    Sql, "x-syntax": "sql"
}
