//! Finds where keys change between neighbouring rows.

use samovar_sdk::Batch;
use samovar_sdk::rows::Bitmap;

use super::Keys;

pub struct Runs {
    keys: Keys,
    last: Option<Vec<u8>>,
}

impl Runs {
    pub fn new(keys: Keys) -> Self {
        Self { keys, last: None }
    }

    /// The rows whose keys differ from those of the row before, in this batch or the last.
    pub fn starts(&mut self, batch: &Batch) -> Bitmap {
        let keys = self.keys.encode(batch);
        let starts = Bitmap::from_fn(batch.rows, |row| match row {
            0 => self.last.as_deref() != Some(keys.get(0)),
            _ => keys.get(row) != keys.get(row - 1),
        });
        if let Some(last) = batch.rows.checked_sub(1) {
            self.last = Some(keys.get(last).to_vec());
        }
        starts
    }
}

/// Each row's run, counted from 0, when `begun` runs came before the first row.
pub fn run_numbers(starts: impl Iterator<Item = bool>, mut begun: u32) -> Vec<u32> {
    let number = |is_start: bool| {
        begun += u32::from(is_start);
        begun - 1
    };
    starts.map(number).collect()
}
