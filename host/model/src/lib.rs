//! Pipelines as documents. Nothing here does I/O or knows of WebAssembly.

mod connections;
mod document;
mod pipeline;
mod problem;
pub mod schema;
mod units;
mod variables;
mod yaml;

pub use connections::{Connections, NamedConnection, Secret};
pub use document::Document;
pub use pipeline::{Connection, Grants, Hop, Limits, Note, Parameter, Pipeline, PluginFile, Send, Step};
pub use problem::{Pointer, Problem, Severity};
pub use units::{Bytes, Time};
pub use variables::{Syntax, Variables, is_name_or_number};
