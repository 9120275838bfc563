#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "the generated bindings use it")]

wit_bindgen::generate!({ path: "../../../wit", world: "base" });

use exports::samovar::plugin::pack::{Error, Guest, Plan, Setup};

struct Endless;

impl Guest for Endless {
    fn describe() -> String {
        loop {
            std::hint::spin_loop();
        }
    }

    fn prepare(_: Setup) -> Result<Plan, Vec<Error>> {
        Err(Vec::new())
    }
}

export!(Endless);
