//! A file or pipe as a stream of UTF-8, whatever its compression and encoding.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use samovar_sdk::host::File;
use samovar_sdk::{Error, Result};

use crate::charset::Charset;

const CHUNK: usize = 128 << 10;

pub struct Source {
    pub path: String,
    text: Box<dyn BufRead>,
}

impl Source {
    pub fn open(path: &str, charset: Charset) -> Result<Self> {
        let chunks = Chunks { file: File::open(path)?, chunk: Cursor::default() };
        Self::new(path, Box::new(chunks), charset)
    }

    pub fn new(path: &str, bytes: Box<dyn BufRead>, charset: Charset) -> Result<Self> {
        let open = || {
            let mut bytes = with_mark_buffered(bytes)?;
            if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
                bytes = with_mark_buffered(Box::new(BufReader::with_capacity(
                    CHUNK,
                    MultiGzDecoder::new(bytes),
                )))?;
            }
            charset.decode(bytes)
        };
        Ok(Self { path: path.to_owned(), text: open().map_err(|error| unreadable(path, error))? })
    }

    /// Reads until `buffer` is `len` bytes long. False if the text ends first.
    pub fn fill(&mut self, buffer: &mut Vec<u8>, len: usize) -> Result<bool> {
        while buffer.len() < len {
            let text = self.text.fill_buf().map_err(|error| unreadable(&self.path, error))?;
            if text.is_empty() {
                return Ok(false);
            }
            let count = text.len().min(len - buffer.len());
            buffer.extend_from_slice(&text[..count]);
            self.text.consume(count);
        }
        Ok(true)
    }

    /// Puts text back, to be read next.
    pub fn unread(self, text: Vec<u8>) -> Self {
        Self { path: self.path, text: Box::new(Cursor::new(text).chain(self.text)) }
    }
}

/// A pipe may deliver a magic number or byte-order mark in pieces.
fn with_mark_buffered(mut bytes: Box<dyn BufRead>) -> io::Result<Box<dyn BufRead>> {
    let mut mark = Vec::new();
    bytes.by_ref().take(3).read_to_end(&mut mark)?;
    Ok(Box::new(Cursor::new(mark).chain(bytes)))
}

fn unreadable(path: &str, error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::fatal(format!("{path} is cut off or corrupt: {error}")))
}

/// Lends the host's chunks, where a `BufReader` would copy them.
struct Chunks {
    file: File,
    chunk: Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.chunk.read(buffer)
    }
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.chunk.fill_buf()?.is_empty() {
            self.chunk = Cursor::new(self.file.read_chunk(CHUNK as u32)?);
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.chunk.consume(count);
    }
}
