//! Keeps batches in memory while there is room, and the rest in a scratch file.

use std::io::{Read, Seek, SeekFrom, Write};

use samovar_sdk::host::File;
use samovar_sdk::{Batch, Column, Result};

pub enum Shelved {
    Held(Batch),
    Written { offset: u64, bytes: u32, rows: u32 },
}

pub struct Shelf {
    room: usize,
    /// Made when first needed.
    file: Option<File>,
    written: u64,
    buffer: Vec<u8>,
}

impl Shelf {
    pub fn new(room: usize) -> Self {
        Self { room, file: None, written: 0, buffer: Vec::new() }
    }

    pub fn put(&mut self, batch: Batch) -> Result<Shelved> {
        if let Some(room) = self.room.checked_sub(footprint(&batch)) {
            self.room = room;
            return Ok(Shelved::Held(batch));
        }
        self.buffer.clear();
        batch.columns.iter().for_each(|column| column.store(&mut self.buffer));
        scratch(&mut self.file)?.write_all(&self.buffer)?;
        let offset = self.written;
        self.written += self.buffer.len() as u64;
        Ok(Shelved::Written { offset, bytes: self.buffer.len() as u32, rows: batch.rows as u32 })
    }

    /// Gives a batch back for good.
    pub fn take(&mut self, shelved: Shelved) -> Result<Batch> {
        match shelved {
            Shelved::Held(batch) => {
                self.room += footprint(&batch);
                Ok(batch)
            }
            written => self.copy(&written),
        }
    }

    pub fn copy(&mut self, shelved: &Shelved) -> Result<Batch> {
        let (offset, bytes, rows) = match *shelved {
            Shelved::Held(ref batch) => return Ok(batch.clone()),
            Shelved::Written { offset, bytes, rows } => (offset, bytes, rows as usize),
        };
        let file = scratch(&mut self.file)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut stored = file.read_chunk(bytes)?;
        let read = stored.len();
        stored.resize(bytes as usize, 0);
        file.read_exact(&mut stored[read..])?;
        let (mut rest, mut columns) = (&stored[..], Vec::new());
        while !rest.is_empty() {
            columns.push(Column::load(&mut rest, rows)?);
        }
        Ok(Batch { rows, columns })
    }
}

fn scratch(file: &mut Option<File>) -> Result<&mut File> {
    let open = file.take().map_or_else(File::scratch, Ok)?;
    Ok(file.insert(open))
}

/// A batch's bytes, with what the allocator adds to them.
pub fn footprint(batch: &Batch) -> usize {
    batch.size() + 96 * batch.columns.len()
}
