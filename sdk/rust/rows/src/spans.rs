use std::ops::Range;

/// Byte strings end to end: value `i` is `data[offsets[i]..offsets[i + 1]]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spans {
    pub offsets: Vec<u32>,
    pub data: Vec<u8>,
}

impl Default for Spans {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Spans {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, data: Vec::with_capacity(bytes) }
    }

    /// Copies ranges of `source`, which come to at most `bytes` in all.
    #[inline]
    pub fn gather(source: &[u8], bytes: usize, ranges: impl ExactSizeIterator<Item = Range<usize>>) -> Self {
        // Most values are short, and copying a fixed block past their end is far cheaper than a
        // call to `memcpy`. The next value overwrites the excess.
        const BLOCK: usize = 32;
        let mut data = vec![0; bytes + BLOCK];
        let mut offsets = Vec::with_capacity(ranges.len() + 1);
        offsets.push(0);
        let mut end = 0;
        offsets.extend(ranges.map(|range| {
            let len = range.end - range.start;
            match source.get(range.start..range.start + BLOCK) {
                Some(block) if len <= BLOCK => data[end..end + BLOCK].copy_from_slice(block),
                _ => data[end..end + len].copy_from_slice(&source[range]),
            }
            end += len;
            end as u32
        }));
        data.truncate(end);
        Self { offsets, data }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.data[self.range(row)]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.offsets.windows(2).map(|ends| &self.data[ends[0] as usize..ends[1] as usize])
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.data.extend_from_slice(value);
        self.end_value();
    }

    pub fn append(&mut self, other: &Spans) {
        let start = self.data.len() as u32;
        self.offsets.extend(other.offsets[1..].iter().map(|offset| start + offset));
        self.data.extend_from_slice(&other.data);
    }

    /// Makes a value of what was added to `data` since the last one.
    #[inline]
    pub fn end_value(&mut self) {
        self.offsets.push(self.data.len() as u32);
    }

    /// The bytes that these rows hold together.
    pub fn bytes_in(&self, rows: &[u32]) -> usize {
        rows.iter().map(|&row| self.range(row as usize).len()).sum()
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self::gather(&self.data, self.bytes_in(rows), rows.iter().map(|&row| self.range(row as usize)))
    }

    /// The values as text, checked once for the whole column. None if the data is not UTF-8.
    pub fn strs(&self) -> Option<Strs<'_>> {
        Some(Strs { offsets: &self.offsets, text: simdutf8::basic::from_utf8(&self.data).ok()? })
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Spans {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut spans = Self::default();
        values.into_iter().for_each(|value| spans.push(value.as_ref()));
        spans
    }
}

/// A view of [`Spans`] as text.
#[derive(Clone, Copy, Debug)]
pub struct Strs<'a> {
    offsets: &'a [u32],
    text: &'a str,
}

impl<'a> Strs<'a> {
    #[inline]
    pub fn get(&self, row: usize) -> &'a str {
        &self.text[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a str> {
        (0..self.offsets.len() - 1).map(move |row| self.get(row))
    }
}
