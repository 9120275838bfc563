//! Fields, columns and values: the rows that the host and its plugins both handle.
//!
//! Nothing here knows of WebAssembly or does I/O.

mod bitmap;
mod builder;
mod civil;
mod column;
mod field;
mod spans;
mod stored;
mod suggest;
pub mod text;
mod value;
mod zone;

pub use bigdecimal::{self, BigDecimal};
pub use bitmap::Bitmap;
pub use builder::{BadValue, ColumnBuilder};
pub use column::{Batch, Column, Values};
pub use field::{Field, Kind, find_field, same_name};
pub use spans::{Spans, Strs};
pub use suggest::{closest, did_you_mean};
pub use value::{Date, Timestamp, Value};
pub use zone::Zone;
