//! Tricks that use up what a limit holds.

use std::hint::black_box;
use std::mem::forget;

use crate::bindings::samovar::plugin::files::File;
use crate::bindings::samovar::plugin::http::{Exchange, Request};
use crate::bindings::samovar::plugin::runtime::{self, Level};
use crate::bindings::samovar::plugin::types::Error;
use crate::failure;

const MIB: usize = 1 << 20;

pub fn spin() -> ! {
    loop {
        std::hint::spin_loop();
    }
}

fn recurse(depth: u32) -> u32 {
    if depth == u32::MAX { 0 } else { black_box(recurse(depth + 1)) }
}

pub fn play(what: &str, target: &str) -> Result<String, Error> {
    match what {
        "time" => spin(),
        "time-in-calls" => loop {
            _ = File::open(target)?.read(0, 0);
        },
        "memory" => loop {
            forget(black_box(Vec::<u8>::with_capacity(MIB)));
        },
        "host-memory" => {
            let request = Request {
                method: "PUT".into(),
                url: target.into(),
                headers: Vec::new(),
                body: vec![0; 4 * MIB],
            };
            loop {
                forget(Exchange::start(&request)?);
            }
        }
        "stack" => Ok(recurse(0).to_string()),
        "trap" => panic!("on purpose"),
        "log" => loop {
            runtime::log(Level::Info, "again");
        },
        "error-text" => Err(failure("x".repeat(8 * MIB))),
        "handles" => loop {
            forget(File::scratch()?);
        },
        "output" => Ok("x".repeat(MIB)),
        "random" => Ok(runtime::random(u32::MAX).len().to_string()),
        "scratch" => {
            let file = File::scratch()?;
            loop {
                file.write(&vec![0; MIB])?;
            }
        }
        _ => panic!("no such trick"),
    }
}
