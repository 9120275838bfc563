//! `samovar serve`, driven over HTTP.

mod access;
mod crashes;
mod harness;
mod plugins;
mod projects;
mod remote;
mod runs;
mod schedules;
mod secrets;

use crate::guests::guest;

/// One row, and no file.
const SMALL: &str = "steps:
- { name: one, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [drop] }
- { name: drop, type: discard }
";

/// Copies `input` to `output`.
const COPY: &str = "parameters: { input: in.csv, output: out.csv }
steps:
- { name: read, type: csv-input, config: { path: '${input}' }, connections: [write] }
- { name: write, type: csv-output, config: { path: '${output}' } }
";

/// Writes the plugin's version to `output`, once the file `gate` exists.
const GATED: &str = "parameters: { output: out.csv, gate: gate, spin: false }
steps:
- { name: one, type: generate, config: { fields: [{ name: n }], rows: [[1]] }, connections: [stamp] }
- { name: stamp, type: stamp, config: { gate: '${gate}', spin: '${spin}' }, connections: [write] }
- { name: write, type: csv-output, config: { path: '${output}' } }
";

/// The `stamp` plugin, as a component that differs for each version.
fn stamp(version: usize) -> Vec<u8> {
    let mut wasm = std::fs::read(guest("stamp")).unwrap();
    let at = wasm.windows(12).position(|bytes| bytes == b"version-0000").unwrap();
    wasm[at..at + 12].copy_from_slice(format!("version-{version:04}").as_bytes());
    wasm
}

fn stamped(version: usize) -> String {
    format!("n,stamp\n1,version-{version:04}\n")
}
