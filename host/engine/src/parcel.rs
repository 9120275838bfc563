use std::sync::Arc;

use samovar_rows::{Column, Field};

/// A batch inside the host, whose columns several hops and steps can share.
#[derive(Clone, Debug)]
pub struct Parcel {
    pub rows: usize,
    pub columns: Vec<Arc<Column>>,
}

impl Parcel {
    pub fn new(rows: usize, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { rows, columns: columns.into_iter().map(Arc::new).collect() }
    }

    /// Counts a little for each column, so that even a parcel with no values fills a hop.
    pub fn size(&self) -> usize {
        const OVERHEAD: usize = 128;
        OVERHEAD + self.columns.iter().map(|column| OVERHEAD + column.size()).sum::<usize>()
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self::new(rows.len(), self.columns.iter().map(|column| column.take(rows)))
    }

    pub fn concat(fields: &[Field], parts: &[Parcel]) -> Self {
        let columns = fields.iter().enumerate().map(|(index, field)| {
            let parts: Vec<_> = parts.iter().map(|part| (&*part.columns[index], part.rows)).collect();
            Column::concat(field, &parts)
        });
        Self::new(parts.iter().map(|part| part.rows).sum(), columns)
    }
}
