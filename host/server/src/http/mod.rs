//! From a socket to a handler and back.

mod extract;
mod guard;
mod listen;
mod openapi;
mod reply;
mod routes;

pub use self::extract::{
    Body, Header, IfMatch, MOST_DOCUMENT_BYTES, NamedHeader, Query, Upload, YamlOrJson, fit,
};
pub use self::guard::Call;
pub use self::listen::Listener;
pub use self::reply::{Download, Events, Json, NoContent, PlainText, Reply};
pub use self::routes::router;
