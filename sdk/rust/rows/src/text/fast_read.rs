//! The usual spellings, read eight bytes at a time with no loop. None means only "ask the parser".
//!
//! These look at bytes past a value's end, so the last values of a buffer may get None.

use std::ops::Range;

use crate::{Date, Timestamp};

pub(super) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
pub(super) const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut at) = ([1; 20], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

#[inline(always)]
fn word(text: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

/// The top bit of the first byte above 9, and perhaps of later ones.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080
}

/// Makes each byte ten times itself plus the next.
#[inline(always)]
fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8)
}

/// The number that the first `len` bytes of `word` spell, for a `len` from 1 to 8.
#[inline(always)]
fn word_value(word: u64, len: usize) -> Option<u64> {
    let digits = (word ^ ZEROS) << (64 - 8 * len);
    let fours = (pairs(digits) & 0x00ff_00ff_00ff_00ff).wrapping_mul(100 << 16 | 1) >> 16;
    (non_digits(digits) == 0).then_some((fours & 0x0000_ffff_0000_ffff).wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// From 1 to 19 digits.
#[inline(always)]
fn unsigned(text: &[u8], start: usize, end: usize) -> Option<u64> {
    match end.wrapping_sub(start) {
        len @ 1..=8 => word_value(word(text, start)?, len),
        _ => long_unsigned(text, start, end),
    }
}

#[inline(never)]
fn long_unsigned(text: &[u8], start: usize, end: usize) -> Option<u64> {
    if !(9..=19).contains(&end.wrapping_sub(start)) {
        return None;
    }
    Some(unsigned(text, start, end - 8)? * POWERS_OF_TEN[8] + word_value(word(text, end - 8)?, 8)?)
}

/// Whether a minus sign comes first, and where the digits start.
#[inline(always)]
fn sign(text: &[u8], start: usize) -> Option<(bool, usize)> {
    let negative = *text.get(start)? == b'-';
    Some((negative, start + usize::from(negative)))
}

#[inline(always)]
fn signed(negative: bool, size: u64) -> Option<i64> {
    i64::try_from(size).ok().map(|size| if negative { -size } else { size })
}

#[inline(always)]
pub(super) fn integer(text: &[u8], range: Range<usize>) -> Option<i64> {
    let (negative, start) = sign(text, range.start)?;
    signed(negative, unsigned(text, start, range.end)?)
}

/// Up to 19 digits, perhaps with a point among them: their value, and how many follow the point.
#[inline(always)]
fn pointed(text: &[u8], start: usize, end: usize, point: u8) -> Option<(u64, usize)> {
    let (first, len) = (word(text, start)?, end.checked_sub(start)?);
    let mut whole = non_digits(first ^ ZEROS).trailing_zeros() as usize / 8;
    if whole == 8 {
        whole += non_digits(word(text, start + 8)? ^ ZEROS).trailing_zeros() as usize / 8;
    }
    if whole >= len {
        return Some((unsigned(text, start, end)?, 0));
    }
    if *text.get(start + whole)? != point || !(2..=20).contains(&len) {
        return None;
    }
    let fraction = len - whole - 1;
    if len <= 8 {
        let before = (1 << (8 * whole)) - 1;
        return Some((word_value(first & before | (first >> 8) & !before, len - 1)?, fraction));
    }
    let size = unsigned(text, start, start + whole)? * POWERS_OF_TEN[fraction];
    Some((size + unsigned(text, end - fraction, end)?, fraction))
}

/// A decimal times ten to the power `scale`.
#[inline(always)]
pub(super) fn scaled(text: &[u8], range: Range<usize>, point: u8, scale: usize) -> Option<i64> {
    let (negative, start) = sign(text, range.start)?;
    let (digits, fraction) = pointed(text, start, range.end, point)?;
    match scale.checked_sub(fraction)? {
        0 => signed(negative, digits),
        // Cheaper than an overflow check, for which WebAssembly has no instruction.
        zeros @ ..=18 if digits < POWERS_OF_TEN[18 - zeros] => {
            signed(negative, digits * POWERS_OF_TEN[zeros])
        }
        _ => None,
    }
}

#[inline(always)]
pub(super) fn float(text: &[u8], range: Range<usize>, point: u8) -> Option<f64> {
    let (negative, start) = sign(text, range.start)?;
    // Both sides of the division are exact, so it rounds correctly.
    if range.len() <= 16
        && let Some((digits @ ..0x20_0000_0000_0000, fraction)) = pointed(text, start, range.end, point)
    {
        let size = digits as i64 as f64 / POWERS_OF_TEN[fraction] as i64 as f64;
        return Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63));
    }
    if point != b'.' {
        return None;
    }
    fast_float2::parse(&text[range]).ok().filter(|float: &f64| float.is_normal())
}

/// The pairs of digits in `word`, if it has digits where `pattern` has zeros and matches it elsewhere.
#[inline(always)]
fn matching(word: u64, pattern: &[u8; 8], separators: u64) -> Option<u64> {
    let digits = word ^ u64::from_le_bytes(*pattern);
    (non_digits(digits) | digits & separators == 0).then_some(pairs(digits))
}

#[inline(always)]
fn byte(word: u64, index: u32) -> u32 {
    (word >> (8 * index)) as u32 & 0xff
}

/// `2024-01-31`
#[inline(always)]
pub(super) fn date(text: &[u8; 10]) -> Option<Date> {
    let century = matching(word(text, 0)?, b"0000-00-", 0xff00_00ff_0000_0000)?;
    let rest = matching(word(text, 2)?, b"00-00-00", 0x0000_ff00_00ff_0000)?;
    Date::from_ymd((byte(century, 0) * 100 + byte(rest, 0)) as i32, byte(rest, 3), byte(rest, 6))
}

/// `2024-01-31 09:30:00`, perhaps with a `T` or a fraction.
#[inline(always)]
pub(super) fn timestamp(text: &[u8], range: Range<usize>) -> Option<Timestamp> {
    let (head, tail) = text.get(range.clone())?.split_first_chunk::<19>()?;
    let micros = match tail {
        [] => 0,
        [b'.', digits @ ..] if digits.len() <= 6 => {
            unsigned(text, range.start + 20, range.end)? * POWERS_OF_TEN[6 - digits.len()]
        }
        _ => return None,
    };
    let time = matching(word(head, 11)?, b"00:00:00", 0x0000_ff00_00ff_0000)?;
    let date = date(head.first_chunk()?).filter(|_| matches!(head[10], b' ' | b'T'))?;
    date.at(byte(time, 0), byte(time, 3), byte(time, 6), micros as u32)
}
