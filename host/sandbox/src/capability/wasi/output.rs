//! Standard output and error, which go to the step's log a line at a time.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::{Level, Limit, Scope};

/// A longer line is logged in pieces.
const LONGEST_LINE: usize = 64 << 10;

#[derive(Clone)]
pub struct Output(Arc<Mutex<Line>>);

struct Line {
    scope: Arc<Scope>,
    level: Level,
    bytes: Vec<u8>,
}

impl Output {
    pub fn new(scope: Arc<Scope>, level: Level) -> Self {
        Self(Arc::new(Mutex::new(Line { scope, level, bytes: Vec::new() })))
    }

    fn print(&self, bytes: &[u8]) -> Result<(), Limit> {
        let mut line = self.0.lock();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.bytes.extend_from_slice(piece);
            if piece.ends_with(b"\n") || line.bytes.len() >= LONGEST_LINE {
                line.log()?;
            }
        }
        Ok(())
    }
}

impl Line {
    fn log(&mut self) -> Result<(), Limit> {
        let bytes = std::mem::take(&mut self.bytes);
        self.scope.log(self.level, String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']))
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        if !self.bytes.is_empty() {
            // The guest is gone, so there is nothing left to stop.
            _ = self.log();
        }
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.print(&bytes).map_err(|limit| StreamError::Trap(limit.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(LONGEST_LINE)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(self.print(bytes).map(|()| bytes.len()).map_err(io::Error::other))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
