//! Granted files and scratch space.
//!
//! Regular files are read and written on the calling thread: the page cache answers at the speed
//! of memory, and handing each batch to another thread would cost more than the call.

mod pipe;
mod run;
mod scratch;
mod staged;

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tokio::task::spawn_blocking;
use wasmtime::component::Resource;

use self::pipe::{InputPipe, OutputPipe};
pub use self::run::{RunFiles, Writes};
use self::scratch::Scratch;
use self::staged::Staged;
pub use self::staged::names;
use super::{Answer, Host};
use crate::Report;
use crate::bindings::files;
use crate::instance::Phase;

/// The most that one read returns, whatever the guest asks for.
const MOST_READ: u32 = 16 << 20;

/// An open file.
pub struct Handle {
    /// As the guest gave it, for messages.
    name: String,
    opened: Opened,
}

enum Opened {
    Input {
        file: File,
        size: u64,
        furthest_read: Arc<AtomicU64>,
    },
    InputPipe(Arc<InputPipe>),
    Staged(Arc<Staged>),
    OutputPipe(OutputPipe),
    /// Written in a preview.
    Discarded {
        size: u64,
    },
    Scratch(Scratch),
}

fn failure(verb: &str, name: &str, error: &io::Error) -> Report {
    let code = if error.kind() == io::ErrorKind::NotFound { "not-found" } else { "io" };
    Report::fatal(code, format!("cannot {verb} `{name}`: {error}"))
}

/// Reads into fresh memory without clearing it first.
fn read_at(file: &File, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit);
    if limit > 0 {
        rustix::io::retry_on_intr(|| {
            rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), offset)
        })?;
    }
    bytes.truncate(limit);
    Ok(bytes)
}

impl files::Host for Host {
    async fn glob(&mut self, pattern: String) -> Answer<Vec<String>> {
        let scope = self.scope.clone();
        // On a thread of its own, so that the time limit can end the wait for a large folder.
        let listing = spawn_blocking(move || {
            let paths = scope.permit(|granted| granted.glob(&pattern))?;
            for path in &paths {
                scope
                    .files
                    .expect(scope.granted.readable(path)?)
                    .map_err(|error| failure("open", path, &error))?;
            }
            Ok(paths)
        });
        Ok(listing.await?)
    }
}

impl files::HostFile for Host {
    async fn open(&mut self, path: String) -> Answer<Resource<Handle>> {
        let target = self.scope.permit(|granted| granted.readable(&path));
        let opened = target
            .and_then(|target| self.scope.files.open(target).map_err(|error| failure("open", &path, &error)));
        self.hand_over(opened.map(|opened| Handle { name: path, opened }))
    }

    async fn create(&mut self, path: String, append: bool) -> Answer<Resource<Handle>> {
        if self.phase == Phase::Planning {
            let report = Report::refused("the step may not write a file while it plans");
            self.scope.log_denial(&report);
            return Ok(Err(report));
        }
        let opened = match self.scope.permit(|granted| granted.writable(&path)) {
            Ok(target) => {
                let created = self.clock.excuse(self.scope.files.create(target, append)).await;
                created.map_err(|error| failure("write", &path, &error))
            }
            Err(report) => Err(report),
        };
        self.hand_over(opened.map(|opened| Handle { name: path, opened }))
    }

    async fn scratch(&mut self) -> Answer<Resource<Handle>> {
        let name = std::env::temp_dir().display().to_string();
        let scratch =
            Scratch::new(self.scope.clone()).map_err(|error| failure("make scratch space in", &name, &error));
        self.hand_over(scratch.map(|scratch| Handle { name, opened: Opened::Scratch(scratch) }))
    }

    async fn size(&mut self, handle: Resource<Handle>) -> wasmtime::Result<Option<u64>> {
        Ok(match &self.handles.get(&handle)?.opened {
            Opened::Input { size, .. } | Opened::Discarded { size } => Some(*size),
            Opened::Staged(staged) => Some(staged.size()),
            Opened::Scratch(scratch) => Some(scratch.size()),
            Opened::InputPipe(_) | Opened::OutputPipe(_) => None,
        })
    }

    async fn read(&mut self, handle: Resource<Handle>, offset: u64, limit: u32) -> Answer<Vec<u8>> {
        let Handle { name, opened } = self.handles.get_mut(&handle)?;
        let limit = limit.min(MOST_READ) as usize;
        let read = match opened {
            Opened::Input { file, furthest_read, .. } => read_at(file, offset, limit).inspect(|bytes| {
                if self.phase == Phase::Running && !bytes.is_empty() {
                    furthest_read.fetch_max(offset + bytes.len() as u64, Relaxed);
                }
            }),
            Opened::InputPipe(pipe) => self.clock.excuse(pipe.read(offset, limit, self.phase)).await,
            Opened::Scratch(scratch) => scratch.read(offset, limit),
            _ => Err(io::Error::other("it was opened to write")),
        };
        Ok(read.map_err(|error| failure("read", name, &error)))
    }

    async fn write(&mut self, handle: Resource<Handle>, bytes: Vec<u8>) -> Answer<()> {
        let Handle { name, opened } = self.handles.get_mut(&handle)?;
        let written = match opened {
            Opened::Staged(staged) => staged.write(&bytes),
            Opened::OutputPipe(pipe) => self.clock.excuse(pipe.write(bytes)).await,
            Opened::Scratch(scratch) => scratch.write(&bytes)?,
            Opened::Discarded { size } => {
                *size += bytes.len() as u64;
                Ok(())
            }
            _ => Err(io::Error::other("it was opened to read")),
        };
        Ok(written.map_err(|error| failure("write", name, &error)))
    }

    async fn drop(&mut self, handle: Resource<Handle>) -> wasmtime::Result<()> {
        self.handles.delete(handle)?;
        Ok(())
    }
}
