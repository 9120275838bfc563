//! What the host offers a step. All but the log, the clock and randomness needs a grant.

mod files;
mod net;

pub use files::{File, glob};
pub use net::{Request, Response, Socket};

pub use crate::bindings::samovar::plugin::runtime::{Level, log, now_micros, random};

/// One of the run's variables, if it is set.
pub fn variable(name: &str) -> crate::Result<Option<String>> {
    Ok(crate::bindings::samovar::plugin::variables::get(name)?)
}

/// The most that one call hands the host or asks of it.
const MOST_BYTES: usize = 4 << 20;

/// Serves `Read::read` from a host call that returns up to a given number of bytes.
fn read_into(buffer: &mut [u8], read: impl FnOnce(u32) -> crate::Result<Vec<u8>>) -> std::io::Result<usize> {
    let bytes = read(buffer.len().min(MOST_BYTES) as u32)?;
    buffer[..bytes.len()].copy_from_slice(&bytes);
    Ok(bytes.len())
}
