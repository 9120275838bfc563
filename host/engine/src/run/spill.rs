use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use samovar_rows::{Column, Values};

use super::inbox::Numbered;
use crate::parcel::Parcel;

/// The part of a queue that is on disk, in a file that the system removes however the run ends.
pub struct Spill {
    file: File,
    read: u64,
    written: u64,
}

/// A record's length, its first row's number, its rows and its columns.
type Header = [[u8; 8]; 4];

impl Spill {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, read: 0, written: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.read == self.written
    }

    pub fn push(&mut self, Numbered { parcel, first, offsets }: &Numbered) -> io::Result<()> {
        let mut body = Vec::with_capacity(parcel.size());
        parcel.columns.iter().for_each(|column| column.store(&mut body));
        let offsets = offsets
            .as_ref()
            .map(|offsets| Values::Ints(offsets.iter().map(|&offset| offset.into()).collect()));
        Column::from(offsets.unwrap_or(Values::Skipped)).store(&mut body);
        let header: Header = [body.len() as u64, *first, parcel.rows as u64, parcel.columns.len() as u64]
            .map(u64::to_le_bytes);
        for bytes in [header.as_flattened(), &body] {
            self.file.write_all_at(bytes, self.written)?;
            self.written += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn pop(&mut self) -> io::Result<Numbered> {
        let mut header = Header::default();
        self.read_next(header.as_flattened_mut())?;
        let [length, first, rows, columns] = header.map(u64::from_le_bytes);
        let mut body = vec![0; length as usize];
        self.read_next(&mut body)?;
        let mut body = &body[..];
        let columns =
            (0..columns).map(|_| Column::load(&mut body, rows as usize)).collect::<io::Result<Vec<_>>>()?;
        let offsets = match Column::load(&mut body, rows as usize)?.values {
            Values::Ints(offsets) => Some(offsets.into_iter().map(|offset| offset as u32).collect()),
            _ => None,
        };
        Ok(Numbered { parcel: Parcel::new(rows as usize, columns), first, offsets })
    }

    fn read_next(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(bytes, self.read)?;
        self.read += bytes.len() as u64;
        Ok(())
    }
}
