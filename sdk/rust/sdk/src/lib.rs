//! Write Samovar steps in Rust.
//!
//! A step is a type that implements [`Step`], and one of [`Reader`], [`Writer`] and [`Transform`]
//! to handle batches of columns, or one of [`RowReader`], [`RowWriter`] and [`RowTransform`] to
//! handle a row at a time. [`pack!`] makes a plugin of one or more steps.

mod config;
mod connector;
mod error;
#[doc(hidden)]
pub mod exports;
pub mod host;
mod output;
mod pack;
mod plan;
mod row;
mod setup;
mod transform;
mod wire;

pub use config::{Connection, ReadPath, Sql, UpdatePath, Url, WritePath};
pub use connector::{Division, Reader, Writer};
pub use error::{Culprit, Error, Fault, Reject, Result};
pub use output::Output;
pub use pack::{Port, Step, StepType};
pub use plan::{Fields, Plan, Spread};
pub use row::{FromValue, Row, RowOutput, RowReader, RowTransform, RowWriter};
pub use samovar_rows::{self as rows, Batch, BigDecimal, Column, Date, Field, Kind, Timestamp, Value};
pub use setup::{Context, Setup};
pub use transform::{Flow, Input, Transform};

/// The generated canonical ABI, which passes raw pointers.
#[doc(hidden)]
#[allow(unsafe_code, clippy::all)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../../wit",
        world: "plugin",
        pub_export_macro: true,
        default_bindings_module: "samovar_sdk::bindings",
    });
}
