//! The log, the clock and randomness, which need no grant.

use std::time::UNIX_EPOCH;

use super::Host;
use crate::bindings::runtime::{self, Level};

pub const MOST_RANDOM_BYTES: u32 = 65_536;

impl runtime::Host for Host {
    async fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        Ok(self.scope.log(level, &message)?)
    }

    async fn now_micros(&mut self) -> wasmtime::Result<i64> {
        Ok(UNIX_EPOCH.elapsed()?.as_micros().try_into()?)
    }

    async fn random(&mut self, bytes: u32) -> wasmtime::Result<Vec<u8>> {
        wasmtime::ensure!(
            bytes <= MOST_RANDOM_BYTES,
            "it asked for over {MOST_RANDOM_BYTES} random bytes at once"
        );
        let mut random = vec![0; bytes as usize];
        getrandom::fill(&mut random)?;
        Ok(random)
    }
}
