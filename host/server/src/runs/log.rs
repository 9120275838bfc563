//! A run's log is a file of JSON lines. Listeners read it at their own pace, so none can slow the
//! run, and a place in the file is all that it takes to resume.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_sandbox::{Level, Log};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::moment::Moment;

const LONGEST_MESSAGE: usize = 64 << 10;
/// About how much a listener holds at once.
const CHUNK_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LogLine {
    at: Moment,
    /// `debug`, `info`, `warn` or `error`.
    level: String,
    step: Option<String>,
    message: String,
}

/// The file is made by the first line, and most runs have none.
pub fn writer(path: PathBuf) -> Log {
    let file = Mutex::new(None);
    Arc::new(move |level, step, message| {
        let level = match level {
            Level::Debug => "debug",
            Level::Info => "info",
            Level::Warn => "warn",
            Level::Error => "error",
        };
        let message = message[..message.floor_char_boundary(LONGEST_MESSAGE)].to_owned();
        let line = LogLine { at: Moment::now(), level: level.into(), step: step.map(str::to_owned), message };
        let mut file = file.lock();
        if file.is_none() {
            *file = File::options().create(true).append(true).open(&path).ok();
        }
        // A log that cannot be written must not fail the run.
        _ = file.as_mut().map(|file| file.write_all(format!("{}\n", serde_json::json!(line)).as_bytes()));
    })
}

/// Some whole lines from `offset` on, each with the offset that follows it. None only at the end.
pub fn read(path: &Path, mut offset: u64) -> io::Result<Vec<(u64, LogLine)>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        file => BufReader::new(file?),
    };
    let (mut lines, mut line, enough) = (Vec::new(), Vec::new(), offset.saturating_add(CHUNK_BYTES));
    file.seek(SeekFrom::Start(offset.min(file.get_ref().metadata()?.len())))?;
    while (offset < enough || lines.is_empty())
        && file.read_until(b'\n', &mut line)? > 0
        && line.ends_with(b"\n")
    {
        offset += line.len() as u64;
        // An offset that a client made up may fall inside a line.
        lines.extend(serde_json::from_slice(&line).ok().map(|line| (offset, line)));
        line.clear();
    }
    Ok(lines)
}
