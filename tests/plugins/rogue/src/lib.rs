//! One step, `rogue`, that plays the trick its config names and adds the outcome as `result`.

#![cfg(target_family = "wasm")]

mod contract;
mod reach;
mod wasi;
mod waste;

#[allow(unsafe_code, clippy::all)]
mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "transformer" });

    use crate::Rogue;
    export!(Rogue);
}

use std::cell::Cell;

use serde::Deserialize;
use serde_json::json;

use crate::bindings::exports::samovar::plugin::pack;
use crate::bindings::exports::samovar::plugin::step::{self, Emitted, Next, Pushed};
use crate::bindings::samovar::plugin::types::*;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    trick: String,
    /// What the trick is aimed at. It grants nothing, where `url` and `path` do.
    #[serde(alias = "url", alias = "path")]
    target: String,
    /// Carry on as if a failed trick had worked.
    swallow: bool,
}

/// The file that the schema gives as a default.
const DEFAULT_PATH: &str = "secret.txt";

struct Rogue {
    config: Config,
    rows_in_hand: Cell<Option<u32>>,
    ended: Cell<bool>,
}

fn failure(message: impl std::fmt::Debug) -> Error {
    Error { fault: Fault::Fatal, code: "rogue".into(), at: String::new(), message: format!("{message:?}") }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl pack::Guest for Rogue {
    fn describe() -> String {
        let properties = json!({
            "trick": {"type": "string"},
            "target": {"type": "string"},
            "url": {"type": "string", "x-grant": "url"},
            "path": {"type": "string", "x-grant": "read", "default": DEFAULT_PATH},
            "swallow": {"type": "boolean"},
        });
        let config = json!({"type": "object", "properties": properties});
        let main = json!([{"name": "main"}]);
        let step =
            json!({"name": "rogue", "role": "transform", "config": config, "inputs": main, "outputs": main});
        json!({"steps": [step]}).to_string()
    }

    fn prepare(setup: Setup) -> Result<Plan, Vec<Error>> {
        let config: Config = serde_json::from_str(&setup.config).map_err(|error| vec![failure(error)])?;
        contract::plan(&config, &setup.inputs[0].fields).map_err(|error| vec![error])
    }
}

impl step::Guest for Rogue {
    type Transform = Self;
}

impl step::GuestTransform for Rogue {
    fn init(setup: Setup, _: Vec<u8>, _: Option<Vec<u8>>) -> Result<step::Transform, Error> {
        let config = serde_json::from_str(&setup.config).map_err(failure)?;
        Ok(step::Transform::new(Self { config, rows_in_hand: None.into(), ended: false.into() }))
    }

    fn push(&self, _: u32, rows: Option<Pushed>) -> Result<(), Error> {
        self.ended.set(rows.is_none());
        self.rows_in_hand.set(rows.map(|pushed| pushed.batch.rows));
        Ok(())
    }

    fn pull(&self) -> Result<Next, Error> {
        let Some(rows) = self.rows_in_hand.take() else {
            return Ok(if self.ended.get() { Next::End } else { Next::Wants(vec![0]) });
        };
        let Config { trick, target, swallow } = &self.config;
        let outcome = match trick.split_once(' ').unwrap_or_default() {
            ("break", how) => return Ok(contract::breach(how, rows)),
            ("waste", what) => waste::play(what, target),
            ("reach", what) => reach::play(what, target),
            ("wasi", what) => wasi::play(what, target),
            _ => Ok("behaved".to_owned()),
        };
        let result =
            outcome.or_else(|error| if *swallow { Ok("swallowed".to_owned()) } else { Err(error) })?;
        let offsets = (0..=rows).map(|row| row * result.len() as u32).collect();
        Ok(Next::Rows(emit(
            rows,
            Values::Spans(Spans { offsets, data: result.repeat(rows as usize).into() }),
        )))
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>, Error> {
        Ok(None)
    }
}

fn emit(rows: u32, values: Values) -> Emitted {
    Emitted {
        port: 0,
        batch: Batch { rows, columns: vec![Column { values, validity: None }] },
        continues: None,
    }
}
