//! An index too large for memory: rows sorted by key in small pages, of which only the last keys
//! stay in memory. A batch is searched in key order, so that it reads no page twice.

use std::ops::Range;

use samovar_sdk::rows::{Spans, Values};
use samovar_sdk::{Batch, Error, Field, Kind, Result};

use crate::batches::{NONE, concat, indices, integers, numbered_fields, unnumbered};
use crate::key::{Key, Keys};
use crate::spill::{Budget, Shelf, Shelved, Sorter};

const PAGE_BYTES: usize = 4 << 10;

pub struct Paged {
    /// Of the values and then the encoded key. None once it has been emptied into pages.
    sorter: Option<Sorter>,
    values: usize,
    rows: u32,
    shelf: Shelf,
    pages: Vec<Shelved>,
    last_keys: Spans,
    /// Each page's first place, and one more.
    starts: Vec<u32>,
    /// The page that was read last, with its keys apart.
    open: Option<(usize, Batch, Spans)>,
}

impl Paged {
    pub fn new(values: &[Field], budget: Budget) -> Self {
        let key = Field::new("key", Kind::Binary);
        let keys = Keys(vec![Key::new(values.len(), &key)]);
        let fields = numbered_fields(&[values, &[key]].concat());
        Self {
            sorter: Some(Sorter::new(&fields, &keys, Budget { batch: PAGE_BYTES, ..budget.share(2) })),
            values: values.len(),
            rows: 0,
            shelf: Shelf::new(budget.memory / 2),
            pages: Vec::new(),
            last_keys: Spans::default(),
            starts: vec![0],
            open: None,
        }
    }

    pub fn push(&mut self, keys: &Keys, mut batch: Batch) -> Result<()> {
        let first = self.rows;
        self.rows = (first.checked_add(batch.rows as u32).filter(|&rows| rows < NONE))
            .ok_or_else(|| Error::fatal("the input to match against has over 4 billion rows"))?;
        let encoded = Values::Spans(keys.encode(&batch)).into();
        batch.columns.truncate(self.values);
        batch.columns.extend([encoded, integers(first.into()..self.rows.into())]);
        self.sorter.as_mut().map_or(Ok(()), |sorter| sorter.push(batch))
    }

    /// Writes some pages. True when all are written.
    pub fn build(&mut self) -> Result<bool> {
        const PAGES_AT_ONCE: usize = 256;
        for _ in 0..PAGES_AT_ONCE {
            let Some(page) = self.sorter.as_mut().map_or(Ok(None), Sorter::next)? else {
                self.sorter = None;
                return Ok(true);
            };
            if let (Values::Spans(keys), 1..) = (&page.columns[self.values].values, page.rows) {
                self.last_keys.push(keys.get(page.rows - 1));
                self.starts.push(self.starts[self.pages.len()] + page.rows as u32);
                self.pages.push(self.shelf.put(unnumbered(page))?);
            }
        }
        Ok(false)
    }

    fn page(&mut self, number: usize) -> Result<(&Batch, &Spans)> {
        let open = match self.open.take() {
            Some(open) if open.0 == number => open,
            _ => {
                let mut values = self.shelf.copy(&self.pages[number])?;
                let Some(Values::Spans(keys)) = values.columns.pop().map(|column| column.values) else {
                    return Err(Error::fatal("a page came back from scratch without its keys"));
                };
                (number, values, keys)
            }
        };
        let (_, values, keys) = self.open.insert(open);
        Ok((values, keys))
    }

    /// The first place whose key is not `before`.
    fn bound(&mut self, before: impl Fn(&[u8]) -> bool) -> Result<u32> {
        let number = partition_point(&self.last_keys, &before);
        let within =
            if number < self.pages.len() { partition_point(self.page(number)?.1, &before) } else { 0 };
        Ok(self.starts[number] + within as u32)
    }

    pub fn find(&mut self, keys: &Spans) -> Result<Vec<Range<u32>>> {
        let mut order = indices(0..keys.len());
        order.sort_unstable_by_key(|&row| keys.get(row as usize));
        let mut places = vec![0..0; keys.len()];
        for rows in order.chunk_by(|&a, &b| keys.get(a as usize) == keys.get(b as usize)) {
            let key = keys.get(rows[0] as usize);
            let found = self.bound(|held| held < key)?..self.bound(|held| held <= key)?;
            rows.iter().for_each(|&row| places[row as usize] = found.clone());
        }
        Ok(places)
    }

    pub fn take(&mut self, places: &[u32], fields: &[Field], fallback: &Batch) -> Result<Batch> {
        let mut order = indices(0..places.len());
        order.sort_unstable_by_key(|&at| places[at as usize]);
        let (mut parts, mut left) = (Vec::new(), &order[..]);
        while let Some(&first) = left.first().filter(|&&at| places[at as usize] != NONE) {
            let number = self.starts.partition_point(|&start| start <= places[first as usize]) - 1;
            let (start, end) = (self.starts[number], self.starts[number + 1]);
            let (here, rest) = left.split_at(left.partition_point(|&at| places[at as usize] < end));
            let rows: Vec<_> = here.iter().map(|&at| places[at as usize] - start).collect();
            parts.push(self.page(number)?.0.take(&rows));
            left = rest;
        }
        parts.push(fallback.take(&vec![0; left.len()]));
        let mut asked = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&at, row)| asked[at as usize] = row);
        Ok(concat(fields, &parts).take(&asked))
    }
}

fn partition_point(keys: &Spans, before: impl Fn(&[u8]) -> bool) -> usize {
    let (mut low, mut high) = (0, keys.len());
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if before(keys.get(middle)) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
