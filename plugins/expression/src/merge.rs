//! Puts together a column whose rows were computed apart.

use samovar_rows::{Bitmap, Column, ColumnBuilder, Field, Spans, Values};

use crate::TooLarge;
use crate::evaluate::MAX_COLUMN;
use crate::operand::Operand;

/// Some places in a column, and their values.
pub(crate) type Piece<'a> = (Vec<u32>, Operand<'a>);

/// The items whose bits are set.
pub(crate) fn pick(items: &[u32], bits: &Bitmap) -> Vec<u32> {
    let mut picked = bits.ones();
    picked.iter_mut().for_each(|index| *index = items[*index as usize]);
    picked
}

/// Empties the slots of null rows. A loop that makes spans leaves those empty by itself.
pub(crate) fn with_nulls(mut values: Values, validity: Option<Bitmap>) -> Column {
    let validity = validity.filter(|validity| validity.count_ones() < validity.len());
    match (&mut values, &validity) {
        (Values::Ints(ints), Some(validity)) => clear_nulls(ints, validity),
        (Values::Floats(floats), Some(validity)) => clear_nulls(floats, validity),
        (Values::Bits(bits), Some(validity)) => *bits = bits.zip(validity, |bits, valid| bits & valid),
        _ => {}
    }
    Column { values, validity }
}

fn clear_nulls<T: Default>(values: &mut [T], validity: &Bitmap) {
    for (block, valid) in values.chunks_mut(8).zip(validity.as_bytes()) {
        let mut nulls = !valid;
        while nulls != 0
            && let Some(slot) = block.get_mut(nulls.trailing_zeros() as usize)
        {
            *slot = T::default();
            nulls &= nulls - 1;
        }
    }
}

/// Booleans at these places, and null elsewhere.
pub(crate) fn scatter_bits(values: &Operand, places: &[u32], rows: usize) -> Column {
    let scatter = |bit| {
        let mut bits = Bitmap::filled(rows, false);
        for place in pick(places, &values.rows_that_are(bit, places.len())) {
            bits.set(place as usize, true);
        }
        bits
    };
    let trues = scatter(true);
    let validity = values.column.validity.as_ref().map(|_| scatter(false).zip(&trues, |a, b| a | b));
    Column { values: Values::Bits(trues), validity }
}

/// Every place is in some piece. Where it is in several, the last has its value.
pub(crate) fn merge(field: &Field, rows: usize, pieces: &[Piece]) -> Result<Column, TooLarge> {
    let mut order = vec![0; rows];
    let mut start = 0;
    for (places, values) in pieces {
        for (index, &place) in places.iter().enumerate() {
            order[place as usize] = (start + values.index(index)) as u32;
        }
        start += held(places, values);
    }
    let joined = join(field, pieces);
    match &joined.values {
        Values::Spans(spans) if rows > 1 && bytes(spans, &order) > MAX_COLUMN as u64 => Err(TooLarge),
        _ => Ok(joined.take(&order)),
    }
}

fn held(places: &[u32], values: &Operand) -> usize {
    if values.constant { 1 } else { places.len() }
}

fn bytes(spans: &Spans, rows: &[u32]) -> u64 {
    rows.iter().map(|&row| spans.range(row as usize).len() as u64).sum()
}

/// The pieces end to end.
fn join(field: &Field, pieces: &[Piece]) -> Column {
    let mut joined = Values::empty(field);
    for (_, piece) in pieces {
        match (&mut joined, &piece.column.values) {
            (Values::Ints(all), Values::Ints(ints)) => all.extend(ints),
            (Values::Floats(all), Values::Floats(floats)) => all.extend(floats),
            (Values::Bits(all), Values::Bits(bits)) => bits.iter().for_each(|bit| all.push(bit)),
            (Values::Spans(all), Values::Spans(spans)) => {
                let start = all.data.len() as u32;
                all.offsets.extend(spans.offsets[1..].iter().map(|end| start + end));
                all.data.extend(&spans.data);
            }
            _ => return join_values(field, pieces),
        }
    }
    let has_nulls = pieces.iter().any(|(_, piece)| piece.column.validity.is_some());
    let validity = pieces
        .iter()
        .flat_map(|(places, piece)| (0..held(places, piece)).map(|row| !piece.column.is_null(row)));
    Column { values: joined, validity: has_nulls.then(|| validity.collect()) }
}

/// For bignumbers of which some ride as integers and some as text.
fn join_values(field: &Field, pieces: &[Piece]) -> Column {
    let mut joined = ColumnBuilder::new(field);
    for (places, piece) in pieces {
        (0..held(places, piece)).for_each(|row| joined.push_checked(&piece.column.value(field, row)));
    }
    joined.finish()
}
