//! A column at a time: the usual spellings in a tight loop, and the rest through [`Parser::parse`].

use std::ops::Range;

use super::parser::boolean;
use super::{Fault, Parser, fast_read};
use crate::{BadValue, Bitmap, Column, Date, Kind, Spans, Timestamp, Value, Values};

/// A column that was read from text.
#[derive(Debug, PartialEq)]
pub struct Parsed {
    /// Null where a row failed.
    pub column: Column,
    /// The rows that failed, in order.
    pub failures: Vec<(usize, BadValue)>,
}

/// The texts of one column.
struct Cells<'a, F> {
    text: &'a str,
    rows: usize,
    range: F,
}

/// What the rows that have no value leave behind.
struct Gaps {
    rows: usize,
    validity: Option<Bitmap>,
    failures: Vec<(usize, BadValue)>,
}

impl Gaps {
    #[inline]
    fn set_null(&mut self, row: usize) {
        self.validity.get_or_insert_with(|| Bitmap::filled(self.rows, true)).set(row, false);
    }

    #[inline(never)]
    fn parse<'a>(&mut self, parser: &Parser, row: usize, text: Option<&'a str>) -> Value<'a> {
        let value = text.map_or(Ok(Value::Null), |text| parser.parse(text)).unwrap_or_else(|bad| {
            self.failures.push((row, bad));
            Value::Null
        });
        if matches!(value, Value::Null) {
            self.set_null(row);
        }
        value
    }
}

impl Parser {
    /// Reads `rows` values, each from the range of `text` that `cell` gives, or null for None.
    /// Unless `build` is set it only checks them, and the column is [`Column::SKIPPED`].
    pub fn parse_column(
        &self,
        text: &str,
        rows: usize,
        cell: impl Fn(usize) -> Option<Range<usize>>,
        build: bool,
    ) -> Parsed {
        let cells = Cells { text, rows, range: cell };
        let mut gaps = Gaps { rows, validity: None, failures: Vec::new() };
        let values = match self.field().kind {
            Kind::String => self.strings(&cells, &mut gaps, build),
            Kind::BigNumber | Kind::Binary => {
                self.scaled(&cells, &mut gaps).unwrap_or_else(|| self.one_by_one(&cells, &mut gaps))
            }
            _ => self.fixed_width(&cells, &mut gaps),
        };
        let column = if build { Column { values, validity: gaps.validity } } else { Column::SKIPPED };
        Parsed { column, failures: gaps.failures }
    }

    /// Reads a column of strings, as a cast does.
    pub fn parse_strings(&self, strings: &Spans, validity: Option<&Bitmap>) -> Result<Parsed, BadValue> {
        let text = simdutf8::basic::from_utf8(&strings.data)
            .map_err(|_| Fault::bad("is not UTF-8").about(&String::from_utf8_lossy(&strings.data)))?;
        let cell = |row| validity.is_none_or(|validity| validity.get(row)).then(|| strings.range(row));
        Ok(self.parse_column(text, strings.len(), cell, true))
    }

    fn strings(
        &self,
        cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>,
        gaps: &mut Gaps,
        build: bool,
    ) -> Values {
        if self.field().length.is_some() {
            return self.one_by_one(cells, gaps);
        }
        if !build {
            return Values::Skipped;
        }
        Values::Spans(gather(cells, gaps))
    }

    fn fixed_width(&self, cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>, gaps: &mut Gaps) -> Values {
        let text = cells.text.as_bytes();
        let int = |value: Value| match value {
            Value::Integer(int) | Value::Date(Date(int)) | Value::Timestamp(Timestamp(int)) => int,
            _ => 0,
        };
        let field = self.field();
        let iso_len = match field.format.as_deref() {
            None => None,
            Some("yyyy-MM-dd") => Some(10),
            Some("yyyy-MM-dd HH:mm:ss") => Some(19),
            Some(_) => Some(0),
        };
        match field.kind {
            Kind::Integer => {
                let plain = self.reads_plain_numbers();
                let fast = |range| fast_read::integer(text, range).filter(|_| plain);
                Values::Ints(self.fill(cells, gaps, fast, int))
            }
            Kind::Date => {
                let plain = iso_len.is_none_or(|len| len == 10);
                let fast = |range: Range<usize>| {
                    Some(fast_read::date(text.get(range)?.try_into().ok()?)?.0).filter(|_| plain)
                };
                Values::Ints(self.fill(cells, gaps, fast, int))
            }
            Kind::Timestamp => {
                let plain = self.style.zone.is_none();
                let fast = |range: Range<usize>| {
                    let fits = iso_len
                        .is_none_or(|len| len == range.len() && text.get(range.start + 10) == Some(&b' '));
                    if plain && fits { Some(fast_read::timestamp(text, range)?.0) } else { None }
                };
                Values::Ints(self.fill(cells, gaps, fast, int))
            }
            Kind::Number => {
                let point = self.plain_point();
                let fast = |range| fast_read::float(text, range, point?);
                let float = |value: Value| if let Value::Number(float) = value { float } else { 0.0 };
                Values::Floats(self.fill(cells, gaps, fast, float))
            }
            _ => {
                let bits =
                    self.fill(cells, gaps, |range| boolean(&text[range]), |value| value == true.into());
                Values::Bits(Bitmap::from_fn(bits.len(), |row| bits[row]))
            }
        }
    }

    /// Bignumbers as scaled integers. None, with no gaps noted, if one does not fit in 64 bits.
    fn scaled(
        &self,
        cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>,
        gaps: &mut Gaps,
    ) -> Option<Values> {
        let scale = self.field().scale()?;
        let limit = self.field().length.and_then(|length| 10_u64.checked_pow(length)).unwrap_or(u64::MAX);
        let (text, point) = (cells.text.as_bytes(), self.plain_point());
        let fast = |range| {
            fast_read::scaled(text, range, point?, scale as usize)
                .filter(|scaled| scaled.unsigned_abs() < limit)
        };
        let mut fits = true;
        let ints = self.fill(cells, gaps, fast, |value| {
            let Value::BigNumber(decimal) = value else { return 0 };
            let scaled = i64::try_from(decimal.with_scale(scale.into()).into_bigint_and_scale().0);
            fits &= scaled.is_ok();
            scaled.unwrap_or(0)
        });
        if !fits {
            (gaps.validity, gaps.failures) = (None, Vec::new());
        }
        fits.then_some(Values::Ints(ints))
    }

    /// A function of its own for each type, so that its loop has the registers to itself.
    #[inline(never)]
    fn fill<T: Copy + Default>(
        &self,
        cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>,
        gaps: &mut Gaps,
        fast: impl Fn(Range<usize>) -> Option<T>,
        mut unwrap: impl FnMut(Value) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); cells.rows];
        for (row, slot) in values.iter_mut().enumerate() {
            match (cells.range)(row) {
                Some(range) => match fast(range.clone()) {
                    Some(value) => *slot = value,
                    None => *slot = unwrap(gaps.parse(self, row, Some(&cells.text[range]))),
                },
                None => gaps.set_null(row),
            }
        }
        values
    }

    fn one_by_one(&self, cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>, gaps: &mut Gaps) -> Values {
        let mut builder = self.builder.clone();
        for row in 0..cells.rows {
            builder.push_checked(&gaps.parse(self, row, (cells.range)(row).map(|range| &cells.text[range])));
        }
        builder.finish().values
    }
}

/// As [`Spans::gather`], but in one pass, with a size that is guessed from the first rows.
#[inline(never)]
fn gather(cells: &Cells<impl Fn(usize) -> Option<Range<usize>>>, gaps: &mut Gaps) -> Spans {
    const BLOCK: usize = 32;
    let (text, sampled) = (cells.text.as_bytes(), cells.rows.min(16));
    let sample: usize = (0..sampled).filter_map(&cells.range).map(|range| range.len()).sum();
    let guess = (sample / sampled.max(1) + 2).saturating_mul(cells.rows).min(text.len());
    let (mut data, mut offsets, mut end) = (vec![0; guess + BLOCK], vec![0; cells.rows + 1], 0);
    for (row, offset) in offsets[1..].iter_mut().enumerate() {
        if let Some(range) = (cells.range)(row) {
            let len = range.end - range.start;
            match (text.get(range.start..range.start + BLOCK), data.get_mut(end..end + BLOCK)) {
                (Some(block), Some(room)) if len <= BLOCK => room.copy_from_slice(block),
                _ => {
                    if data.len() < end + len + BLOCK {
                        data.resize(end + end / 2 + len + BLOCK, 0);
                    }
                    data[end..end + len].copy_from_slice(&text[range]);
                }
            }
            end += len;
        } else {
            gaps.set_null(row);
        }
        *offset = end as u32;
    }
    data.truncate(end);
    Spans { offsets, data }
}
