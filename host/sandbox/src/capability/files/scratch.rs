use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use crate::{Limit, Scope};

/// A file with no name, which the system removes however the process ends.
pub struct Scratch {
    file: File,
    size: u64,
    scope: Arc<Scope>,
}

impl Scratch {
    pub fn new(scope: Arc<Scope>) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, size: 0, scope })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn read(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        super::read_at(&self.file, offset, limit)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<io::Result<()>, Limit> {
        self.scope.take_scratch(bytes.len() as u64)?;
        self.size += bytes.len() as u64;
        Ok(self.file.write_all(bytes))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.scope.return_scratch(self.size);
    }
}
