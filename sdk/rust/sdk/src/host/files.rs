use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{MOST_BYTES, read_into};
use crate::bindings::samovar::plugin::files;
use crate::{Error, Result};

/// The readable files that a path or pattern names, sorted. Naming none is an error.
pub fn glob(pattern: &str) -> Result<Vec<String>> {
    Ok(files::glob(pattern)?)
}

/// A granted file, or scratch space. Reads follow a cursor; writes add to the end.
#[derive(Debug)]
pub struct File {
    handle: files::File,
    cursor: u64,
}

impl File {
    pub fn open(path: &str) -> Result<Self> {
        Ok(Self { handle: files::File::open(path)?, cursor: 0 })
    }

    /// A file that takes the place of `path` when the run succeeds.
    pub fn create(path: &str) -> Result<Self> {
        Ok(Self { handle: files::File::create(path, false)?, cursor: 0 })
    }

    /// As [`create`](Self::create), but it starts with what `path` holds.
    pub fn append(path: &str) -> Result<Self> {
        Ok(Self { handle: files::File::create(path, true)?, cursor: 0 })
    }

    /// A file to write and read back, which vanishes when dropped.
    pub fn scratch() -> Result<Self> {
        Ok(Self { handle: files::File::scratch()?, cursor: 0 })
    }

    /// None for a pipe.
    pub fn size(&self) -> Option<u64> {
        self.handle.size()
    }

    /// The next bytes, up to `limit`, without the copy that `Read` makes. Empty only at the end.
    pub fn read_chunk(&mut self, limit: u32) -> Result<Vec<u8>> {
        let bytes = self.handle.read(self.cursor, limit)?;
        self.cursor += bytes.len() as u64;
        Ok(bytes)
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_into(buffer, |limit| self.read_chunk(limit))
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
        self.handle.write(bytes).map_err(Error::from)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(delta) => self.cursor.checked_add_signed(delta),
            SeekFrom::End(delta) => self.size().ok_or(io::ErrorKind::NotSeekable)?.checked_add_signed(delta),
        };
        self.cursor = target.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.cursor)
    }
}
