use std::path::Path;
use std::process::Command;

use crate::{Announce, Error, output, reactor};

/// Builds the main package in `project` with the Go on the path.
pub fn build(project: &Path, _: Announce) -> Result<Vec<u8>, Error> {
    output(Command::new("go").arg("version")).ok_or_else(|| Error::Missing {
        tool: "Go 1.24 or later (https://go.dev/dl)",
        command: "conda install --channel conda-forge go".into(),
    })?;
    let mut go = Command::new("go");
    go.env("GOOS", "wasip1").env("GOARCH", "wasm");
    go.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", reactor::MODULE]);
    // The SDK takes memory for the host from the runtime's `sbrk`, clear of the collector.
    go.arg("-ldflags=-checklinkname=0 -s");
    reactor::build(project, &mut go)
}
