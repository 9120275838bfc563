//! Plans and batches that break the contract.

use crate::bindings::exports::samovar::plugin::step::{Emitted, Next};
use crate::bindings::samovar::plugin::files::File;
use crate::bindings::samovar::plugin::types::*;
use crate::{Config, emit, failure};

/// Produces `result`, and carries nothing unless the trick says so.
pub fn plan(config: &Config, shown: &[Field]) -> Result<Plan, Error> {
    let field = |name: &str, kind, origin| OutputField {
        field: Field { name: name.into(), kind, meta: "{}".into() },
        origin,
    };
    let unseen = shown.len() as u32;
    let (mut reads, mut fields) = (vec![0], vec![field("result", Kind::String, Origin::Produced)]);
    match &*config.trick {
        "plan loop" => crate::waste::spin(),
        "plan tell" => return Err(failure(shown.iter().map(|field| &field.name).collect::<Vec<_>>())),
        "plan write" => _ = File::create(&config.target, false)?,
        "plan read-unseen" => reads.push(unseen),
        "plan carry-unseen" => fields.push(field("stolen", Kind::String, Origin::Carried(unseen))),
        "plan replace-unseen" => fields.push(field(&config.target, Kind::String, Origin::Produced)),
        "plan retype" => fields.push(field("retyped", Kind::Date, Origin::Carried(0))),
        "plan multiply" => fields
            .extend((0..1000).map(|copy| field(&format!("copy{copy}"), Kind::String, Origin::Carried(0)))),
        _ => {}
    }
    Ok(Plan {
        inputs: vec![Input { port: "main".into(), reads, spread: Spread::Single }],
        outputs: vec![Output { port: "main".into(), fields }],
        holds_rows: false,
        blocks: false,
        second_stage: None,
        memo: Vec::new(),
        extras: "{}".into(),
    })
}

/// Answers a batch of two rows wrongly.
pub fn breach(how: &str, rows: u32) -> Next {
    let spans =
        |offsets: &[u32], data: &[u8]| Values::Spans(Spans { offsets: offsets.into(), data: data.into() });
    let sound = emit(rows, spans(&[0, 1, 2], b"ab"));
    Next::Rows(match how {
        "offsets-past-data" => emit(rows, spans(&[0, 1, 9000], b"ab")),
        "offsets-fall" => emit(rows, spans(&[0, 3, 2], b"ab")),
        "length" => emit(rows, spans(&[0, 2], b"ab")),
        "utf8" => emit(rows, spans(&[0, 1, 2], b"a\xff")),
        "split-character" => emit(rows, spans(&[0, 1, 2], "é".as_bytes())),
        "type" => emit(rows, Values::Floats(vec![0.0; 2])),
        "skipped" => emit(rows, Values::Skipped),
        "row-count" => emit(3, spans(&[0, 1, 2, 3], b"abc")),
        "row-index" => Emitted { continues: Some(vec![0, rows]), ..sound },
        "index-count" => Emitted { continues: Some(vec![0]), ..sound },
        "port" => Emitted { port: 7, ..sound },
        "columns" => Emitted { batch: Batch { rows, columns: Vec::new() }, ..sound },
        "null-bits" => {
            let column = Column { values: spans(&[0, 1, 2], b"ab"), validity: Some(Vec::new()) };
            Emitted { batch: Batch { rows, columns: vec![column] }, ..sound }
        }
        "reject-index" => {
            return Next::Rejects(vec![Reject { culprit: Culprit::Row(rows), error: failure("bad") }]);
        }
        "wants" => return Next::Wants(vec![7]),
        _ => panic!("no such trick"),
    })
}
