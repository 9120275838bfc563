//! Standard input and output, named pipes and devices, which cannot seek or be staged.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::grants::Target;
use crate::instance::Phase;

/// The most that planning may read from a pipe, all of which is kept for the run.
const MOST_REPLAYED: usize = 256 << 20;

/// A pipe that planning can read without taking anything from the run.
pub struct InputPipe {
    target: Target,
    state: Mutex<Reading>,
}

#[derive(Default)]
struct Reading {
    /// Opened on first use, since opening a named pipe waits for its writer.
    file: Option<File>,
    /// The start of the stream, as far as planning read it.
    replay: Vec<u8>,
    position: u64,
    ended: bool,
}

impl InputPipe {
    pub fn new(target: Target) -> Self {
        Self { target, state: Mutex::default() }
    }

    pub async fn read(self: &Arc<Self>, offset: u64, limit: usize, phase: Phase) -> io::Result<Vec<u8>> {
        let pipe = self.clone();
        spawn_blocking(move || pipe.read_blocking(offset, limit, phase)).await?
    }

    fn read_blocking(&self, offset: u64, limit: usize, phase: Phase) -> io::Result<Vec<u8>> {
        let state = &mut *self.state.lock();
        if let Some(replay @ [_, ..]) = state.replay.get(offset as usize..) {
            return Ok(replay[..limit.min(replay.len())].to_vec());
        }
        if offset != state.position {
            return Err(io::Error::other("a pipe can be read only once, from start to end, by one step"));
        }
        if state.ended || limit == 0 {
            return Ok(Vec::new());
        }
        if phase == Phase::Planning && state.replay.len() >= MOST_REPLAYED {
            return Err(io::Error::other(format!(
                "planning may read only {} MiB of a pipe",
                MOST_REPLAYED >> 20
            )));
        }
        let file = match (&mut state.file, &self.target) {
            (Some(file), _) => file,
            (unopened, Target::Standard) => unopened.insert(io::stdin().as_fd().try_clone_to_owned()?.into()),
            (unopened, Target::Path(path) | Target::Inherited(path)) => unopened.insert(File::open(path)?),
        };
        let mut bytes = vec![0; limit.min(1 << 20)];
        let length = file.read(&mut bytes)?;
        bytes.truncate(length);
        state.position += length as u64;
        state.ended = length == 0;
        if phase == Phase::Planning {
            state.replay.extend_from_slice(&bytes);
        }
        Ok(bytes)
    }
}

pub struct OutputPipe(Arc<File>);

impl OutputPipe {
    pub fn open(target: &Target) -> io::Result<Self> {
        Ok(Self(Arc::new(match target {
            Target::Standard => io::stdout().as_fd().try_clone_to_owned()?.into(),
            Target::Path(path) | Target::Inherited(path) => File::options().append(true).open(path)?,
        })))
    }

    pub async fn write(&self, bytes: Vec<u8>) -> io::Result<()> {
        let file = self.0.clone();
        spawn_blocking(move || (&*file).write_all(&bytes)).await?
    }
}
