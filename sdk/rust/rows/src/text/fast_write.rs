//! The default spellings, written eight bytes at a time with no loop.
//!
//! Each function gives the end of its text, and may leave stray bytes in the slot after that.

use super::fast_read::{POWERS_OF_TEN, ZEROS};
use crate::{Date, Timestamp};

pub(super) const SLOT: usize = 40;
pub(super) type Slot = [u8; SLOT];
/// The most digits after the point that [`scaled`] writes.
pub(super) const MOST_SCALE: usize = 8;
const EIGHT_DIGITS: u64 = POWERS_OF_TEN[8];

#[inline(always)]
fn put(slot: &mut Slot, at: usize, word: u64) {
    // No text reaches byte 32, and saying so spares the bounds check.
    let at = at % 32;
    slot[at..at + 8].copy_from_slice(&word.to_le_bytes());
}

/// Splits each number below 100 in these lanes into its tens and, a byte up, its units.
#[inline(always)]
fn split_pairs(pairs: u64, lanes: u64) -> u64 {
    let tens = ((pairs * 103) >> 10) & lanes;
    tens | (pairs - tens * 10) << 8
}

/// The eight digits of a number below 10^8, each from 0 to 9, with the first in the lowest byte.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let high = (number * 109_951_163) >> 40;
    let fours = high | (number - high * 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    split_pairs(hundreds | (fours - hundreds * 100) << 16, 0x000f_000f_000f_000f)
}

#[inline(always)]
pub(super) fn unsigned(number: u64, slot: &mut Slot, at: usize) -> usize {
    if number >= EIGHT_DIGITS {
        return long_unsigned(number, slot, at);
    }
    let digits = eight_digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    put(slot, at, (digits | ZEROS) >> (8 * zeros));
    at + 8 - zeros
}

#[inline(never)]
fn long_unsigned(number: u64, slot: &mut Slot, at: usize) -> usize {
    let at = unsigned(number / EIGHT_DIGITS, slot, at);
    put(slot, at, eight_digits(number % EIGHT_DIGITS) | ZEROS);
    at + 8
}

#[inline(always)]
pub(super) fn integer(integer: i64, slot: &mut Slot) -> usize {
    slot[0] = b'-';
    unsigned(integer.unsigned_abs(), slot, usize::from(integer < 0))
}

/// A decimal that is given times ten to the power `scale`, from 1 to [`MOST_SCALE`].
#[inline(always)]
pub(super) fn scaled(scaled: i64, scale: usize, point: u8, slot: &mut Slot) -> usize {
    slot[0] = b'-';
    let (size, at) = (scaled.unsigned_abs(), usize::from(scaled < 0));
    let (digits, at) = if size < EIGHT_DIGITS && scale < 8 {
        let digits = eight_digits(size);
        let zeros = (digits | 1 << (56 - 8 * scale)).trailing_zeros() as usize / 8;
        put(slot, at, (digits | ZEROS) >> (8 * zeros));
        (digits, at + 8 - scale - zeros)
    } else {
        (eight_digits(size % EIGHT_DIGITS), unsigned(size / POWERS_OF_TEN[scale], slot, at))
    };
    slot[at % 32] = point;
    put(slot, at + 1, (digits | ZEROS) >> (64 - 8 * scale));
    at + 1 + scale
}

/// The shortest text that reads back as this float.
#[inline(always)]
pub(super) fn float(float: f64, slot: &mut Slot) -> usize {
    // Most floats were typed with a few decimals. Only one decimal of up to 15 digits reads back
    // as a given float, so if this one does, it is the shortest once its last zeros are gone.
    let millionths = (float * 1e6).round_ties_even();
    if !(1e-4..1e9).contains(&float.abs()) || millionths / 1e6 != float {
        return any_float(float, slot);
    }
    let millionths = millionths as i64;
    let fraction = eight_digits(millionths.unsigned_abs() % 1_000_000);
    let zeros = (fraction | 1 << 16).leading_zeros() as usize / 8;
    scaled(millionths, 6, b'.', slot) - zeros
}

#[inline(never)]
fn any_float(float: f64, slot: &mut Slot) -> usize {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(float).as_bytes();
    slot[..text.len()].copy_from_slice(text);
    text.len()
}

/// Three numbers below 100, as `01:02:03` is laid out.
#[inline(always)]
fn three_pairs(a: u32, b: u32, c: u32, pattern: &[u8; 8]) -> u64 {
    let pairs = u64::from(a) | u64::from(b) << 24 | u64::from(c) << 48;
    split_pairs(pairs, 0x000f_0000_0f00_000f) | u64::from_le_bytes(*pattern)
}

#[inline(always)]
pub(super) fn date(date: Date, slot: &mut Slot) -> usize {
    let (year, month, day) = date.ymd();
    let (century, year) = (year as u32 / 100, year as u32 % 100);
    put(slot, 0, split_pairs(century.into(), 0xf) | ZEROS);
    put(slot, 2, three_pairs(year, month, day, b"00-00-00"));
    10
}

#[inline(always)]
pub(super) fn timestamp(time: Timestamp, separator: u8, slot: &mut Slot) -> usize {
    let (hour, minute, second, micros) = time.time();
    date(time.date(), slot);
    slot[10] = separator;
    put(slot, 11, three_pairs(hour, minute, second, b"00:00:00"));
    if micros == 0 {
        return 19;
    }
    let digits = eight_digits(u64::from(micros) * 100);
    slot[19] = b'.';
    put(slot, 20, digits | ZEROS);
    28 - digits.leading_zeros() as usize / 8
}
