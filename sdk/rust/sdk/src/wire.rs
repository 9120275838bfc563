//! Between the SDK's types and the contract's. Buffers move; none is copied.

use samovar_rows::{Batch, Bitmap, Column, Field, Kind, Spans, Values};

use crate::bindings::samovar::plugin::types as wit;
use crate::{Culprit, Error, Plan, Reject, Result, Setup, Spread};

/// In the order of [`Kind::ALL`].
const KINDS: [wit::Kind; 8] = {
    use wit::Kind::*;
    [String, Number, Integer, Bignumber, Date, Timestamp, Boolean, Binary]
};

pub(crate) fn setup(inputs: Vec<wit::PortFields>, context: &str, memo: Vec<u8>) -> Result<Setup> {
    let field = |field: wit::Field| Field::from_meta(field.name, Kind::ALL[field.kind as usize], &field.meta);
    let port = |input: wit::PortFields| -> serde_json::Result<_> {
        Ok((input.port, input.fields.into_iter().map(field).collect::<Result<_, _>>()?))
    };
    Ok(Setup {
        inputs: inputs.into_iter().map(port).collect::<Result<_, _>>().map_err(Error::fatal)?,
        context: serde_json::from_str(context).map_err(Error::fatal)?,
        memo: memo.into(),
    })
}

pub(crate) fn plan(plan: Plan, memo: Vec<u8>) -> wit::Plan {
    let indices = |indices: Vec<usize>| indices.into_iter().map(|index| index as u32).collect();
    let inputs = plan.inputs.into_iter().map(|input| wit::Input {
        port: input.port,
        reads: indices(input.reads),
        spread: match input.spread {
            Spread::Single => wit::Spread::Single,
            Spread::Any => wit::Spread::Any,
            Spread::ByKey(keys) => wit::Spread::ByKey(indices(keys)),
            Spread::Broadcast => wit::Spread::Broadcast,
        },
    });
    let output_field = |(field, from): (Field, Option<usize>)| wit::OutputField {
        field: wit::Field { meta: field.meta(), kind: KINDS[field.kind as usize], name: field.name },
        origin: from.map_or(wit::Origin::Produced, |from| wit::Origin::Carried(from as u32)),
    };
    let outputs = plan.outputs.into_iter();
    wit::Plan {
        inputs: inputs.collect(),
        outputs: outputs
            .map(|(port, fields)| wit::Output {
                port,
                fields: fields.0.into_iter().map(output_field).collect(),
            })
            .collect(),
        holds_rows: plan.holds_rows,
        blocks: plan.blocks,
        second_stage: plan.second_stage.map(|(step_type, config)| wit::Stage { step_type, config }),
        memo,
        extras: "{}".into(),
    }
}

pub(crate) fn rejects(rejects: Vec<Reject>) -> Vec<wit::Reject> {
    let culprit = |culprit| match culprit {
        Culprit::Row(row) => wit::Culprit::Row(row as u32),
        Culprit::Source { file, line, raw } => wit::Culprit::Source(wit::Source { file, line, raw }),
    };
    let reject =
        |reject: Reject| wit::Reject { culprit: culprit(reject.culprit), error: reject.error.into() };
    rejects.into_iter().map(reject).collect()
}

impl From<Error> for wit::Error {
    fn from(Error { fault, code, at, message, .. }: Error) -> Self {
        Self { fault, code, at, message }
    }
}

impl From<wit::Error> for Error {
    fn from(error: wit::Error) -> Self {
        Self::new(error.fault, &error.code, error.at, error.message)
    }
}

impl From<Batch> for wit::Batch {
    fn from(batch: Batch) -> Self {
        let column = |column: Column| wit::Column {
            values: match column.values {
                Values::Ints(ints) => wit::Values::Ints(ints),
                Values::Floats(floats) => wit::Values::Floats(floats),
                Values::Bits(bits) => wit::Values::Bits(bits.into_bytes()),
                Values::Spans(Spans { offsets, data }) => wit::Values::Spans(wit::Spans { offsets, data }),
                Values::Skipped => wit::Values::Skipped,
            },
            validity: column.validity.map(Bitmap::into_bytes),
        };
        Self { rows: batch.rows as u32, columns: batch.columns.into_iter().map(column).collect() }
    }
}

impl From<wit::Batch> for Batch {
    fn from(batch: wit::Batch) -> Self {
        let rows = batch.rows as usize;
        let bitmap = |bytes| Bitmap::from_bytes(bytes, rows).expect("the host sends a bit for each row");
        let column = |column: wit::Column| Column {
            values: match column.values {
                wit::Values::Ints(ints) => Values::Ints(ints),
                wit::Values::Floats(floats) => Values::Floats(floats),
                wit::Values::Bits(bytes) => Values::Bits(bitmap(bytes)),
                wit::Values::Spans(wit::Spans { offsets, data }) => Values::Spans(Spans { offsets, data }),
                wit::Values::Skipped => Values::Skipped,
            },
            validity: column.validity.map(bitmap),
        };
        Self { rows, columns: batch.columns.into_iter().map(column).collect() }
    }
}
