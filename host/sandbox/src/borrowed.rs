//! The contract's `batch` over borrowed buffers, so that columns go from a hop into a guest with
//! no copy between. The generated types own theirs.

use samovar_rows::{Bitmap, Column, Values};
use wasmtime::component::{ComponentType, Lower};

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct PushedRef<'a> {
    pub batch: BatchRef<'a>,
    pub first: u64,
    pub offsets: Option<&'a [u32]>,
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct BatchRef<'a> {
    rows: u32,
    columns: Vec<ColumnRef<'a>>,
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct ColumnRef<'a> {
    values: ValuesRef<'a>,
    validity: Option<&'a [u8]>,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum ValuesRef<'a> {
    #[component(name = "ints")]
    Ints(&'a [i64]),
    #[component(name = "floats")]
    Floats(&'a [f64]),
    #[component(name = "bits")]
    Bits(&'a [u8]),
    #[component(name = "spans")]
    Spans(SpansRef<'a>),
    #[component(name = "skipped")]
    Skipped,
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct SpansRef<'a> {
    offsets: &'a [u32],
    data: &'a [u8],
}

impl<'a> BatchRef<'a> {
    pub fn new(rows: usize, columns: &[&'a Column]) -> Self {
        let column = |column: &&'a Column| ColumnRef {
            values: match &column.values {
                Values::Ints(ints) => ValuesRef::Ints(ints),
                Values::Floats(floats) => ValuesRef::Floats(floats),
                Values::Bits(bits) => ValuesRef::Bits(bits.as_bytes()),
                Values::Spans(spans) => {
                    ValuesRef::Spans(SpansRef { offsets: &spans.offsets, data: &spans.data })
                }
                Values::Skipped => ValuesRef::Skipped,
            },
            validity: column.validity.as_ref().map(Bitmap::as_bytes),
        };
        Self { rows: rows as u32, columns: columns.iter().map(column).collect() }
    }
}
