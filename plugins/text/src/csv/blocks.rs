//! Finds the structure of well-formed CSV 64 bytes at a time, as masks with a bit for each byte.

use wide::i8x16;

use super::Dialect;

pub const BLOCK: usize = 64;

pub struct Bytes([i8x16; 4]);

impl Bytes {
    #[inline(always)]
    pub fn new(block: &[u8; BLOCK]) -> Self {
        Self(bytemuck::cast(*block))
    }

    /// The bytes that equal any of `wanted`.
    #[inline(always)]
    pub fn find<const N: usize>(&self, wanted: [u8; N]) -> u64 {
        let mut mask = 0;
        for (lane, bytes) in self.0.iter().enumerate() {
            let found = wanted
                .iter()
                .fold(i8x16::ZERO, |found, &byte| found | bytes.simd_eq(i8x16::splat(byte as i8)));
            mask |= u64::from(found.to_bitmask()) << (16 * lane);
        }
        mask
    }
}

/// Copies text within a buffer up to the next quote or `end`, but at most 16 bytes. Gives their
/// number, and whether a quote is next. The buffer must have 16 bytes of room after both places.
#[inline(always)]
pub fn copy_to_quote(buffer: &mut [u8], from: usize, end: usize, to: usize, quote: u8) -> (usize, bool) {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&buffer[from..from + 16]);
    buffer[to..to + 16].copy_from_slice(&bytes);
    let quotes = bytemuck::cast::<_, i8x16>(bytes).simd_eq(i8x16::splat(quote as i8)).to_bitmask();
    let (before_quote, most) = (quotes.trailing_zeros() as usize, (end - from).min(16));
    (before_quote.min(most), before_quote < most)
}

pub struct Block {
    /// Where it starts in the text.
    pub at: usize,
    /// Separators and line ends outside quotes.
    pub cell_ends: u64,
    /// Each `\r` and `\n` outside quotes.
    pub row_ends: u64,
    /// The first byte of each line end, in quotes or not.
    pub line_ends: u64,
    /// The quote that opens a cell, and the second of each doubled quote.
    pub openings: u64,
}

/// Visits whole blocks from a row's start, for as long as every quote opens a cell, closes one or
/// is doubled. Gives the end of the last block visited.
#[inline(always)]
pub fn visit(text: &[u8], start: usize, dialect: Dialect, mut visitor: impl FnMut(Block)) -> usize {
    let (quote, quoting) = dialect.quote.map_or((0, 0), |quote| (quote, u64::MAX));
    // What the byte before the block was: all ones in `was_inside`, and the lowest bit in the others.
    let (mut was_inside, mut was_edge, mut was_closing) = (0, 1, 0);
    let mut was_return = u64::from(start > 0 && text[start - 1] == b'\r');
    let mut at = start;
    for block in text[start..].as_chunks().0 {
        let bytes = Bytes::new(block);
        let (feeds, returns) = (bytes.find([b'\n']), bytes.find([b'\r']));
        let quotes = bytes.find([quote]) & quoting;
        let delimiters = bytes.find([dialect.separator]) | feeds | returns;
        let inside = running_parity(quotes) ^ was_inside;
        let (openings, closings, edges) = (quotes & inside, quotes & !inside, delimiters | quotes);
        if openings & !(edges << 1 | was_edge) | (closings << 1 | was_closing) & !edges != 0 {
            break;
        }
        visitor(Block {
            at,
            cell_ends: delimiters & !inside,
            row_ends: (feeds | returns) & !inside,
            line_ends: returns | feeds & !(returns << 1 | was_return),
            openings,
        });
        was_inside = (inside as i64 >> 63) as u64;
        (was_edge, was_closing, was_return) = (edges >> 63, closings >> 63, returns >> 63);
        at += BLOCK;
    }
    at
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}
