//! Tight loops over columns. Each takes eight rows a turn, because the sandbox checks its deadline
//! at every turn of a loop.

use std::array;

use samovar_rows::{Bitmap, Spans};

#[inline]
pub(crate) fn zip<A: Copy, B: Copy, T: Copy + Default>(
    a: &[A],
    b: &[B],
    mut combine: impl FnMut(A, B) -> T,
) -> Vec<T> {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut blocks: Vec<[T; 8]> = Vec::with_capacity(a_blocks.len() + 1);
    blocks.extend(a_blocks.iter().zip(b_blocks).map(|(a, b)| {
        let mut block = [T::default(); 8];
        (0..8).for_each(|i| block[i] = combine(a[i], b[i]));
        block
    }));
    let mut results = blocks.into_flattened();
    results.extend(a_rest.iter().zip(b_rest).map(|(&a, &b)| combine(a, b)));
    results
}

#[inline]
pub(crate) fn map<A: Copy, T: Copy + Default>(values: &[A], mut change: impl FnMut(A) -> T) -> Vec<T> {
    zip(values, values, |value, _| change(value))
}

/// None if any row fails.
#[inline]
pub(crate) fn try_zip<A: Copy, T: Copy + Default>(
    a: &[A],
    b: &[A],
    combine: impl Fn(A, A) -> Option<T>,
) -> Option<Vec<T>> {
    let mut failed = false;
    let results = zip(a, b, |a, b| {
        let result = combine(a, b);
        failed |= result.is_none();
        result.unwrap_or_default()
    });
    (!failed).then_some(results)
}

#[inline]
pub(crate) fn try_map<A: Copy, T: Copy + Default>(
    values: &[A],
    change: impl Fn(A) -> Option<T>,
) -> Option<Vec<T>> {
    try_zip(values, values, |value, _| change(value))
}

#[inline]
pub(crate) fn zip_bits<A: Copy>(a: &[A], b: &[A], test: impl Fn(A, A) -> bool) -> Bitmap {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut bytes = Vec::with_capacity(a_blocks.len() + 1);
    let byte = |(a, b): (&[A; 8], &[A; 8])| (0..8).fold(0, |byte, i| byte | u8::from(test(a[i], b[i])) << i);
    bytes.extend(a_blocks.iter().zip(b_blocks).map(byte));
    let mut bits = Bitmap::from_bytes(bytes, a_blocks.len() * 8).unwrap_or_default();
    a_rest.iter().zip(b_rest).for_each(|(&a, &b)| bits.push(test(a, b)));
    bits
}

#[inline]
pub(crate) fn bits<A: Copy>(values: &[A], test: impl Fn(A) -> bool) -> Bitmap {
    zip_bits(values, values, |value, _| test(value))
}

/// A number of bits that every value's magnitude fits in, or just reaches.
pub(crate) fn width(values: &[i64]) -> u32 {
    let magnitude = |all: i64, value: &i64| all | (value ^ (value >> 63));
    let (blocks, rest) = values.as_chunks::<8>();
    let all = blocks.iter().fold(0, |all, block| block.iter().fold(all, magnitude));
    64 - rest.iter().fold(all, magnitude).leading_zeros()
}

/// A string's first 15 bytes and then its length, up to 16, so that short strings compare as
/// machine words with no call to `memcmp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Head(u128);

impl Head {
    const BYTES: usize = 15;
    const MASKS: [u128; 17] = {
        let mut masks = [u128::MAX >> 8; 17];
        let mut len = 0;
        while len < Self::BYTES {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };

    #[inline(always)]
    fn at(data: &[u8], start: usize, len: usize) -> Self {
        #[cold]
        fn padded(rest: &[u8]) -> [u8; 16] {
            array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
        }
        let rest = &data[start..];
        let block = u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
        let len = len.min(Self::BYTES + 1);
        Self(block & Self::MASKS[len] | (len as u128) << 120)
    }

    pub fn of(bytes: &[u8]) -> Self {
        Self::at(bytes, 0, bytes.len())
    }

    pub fn of_each(spans: &Spans) -> Vec<Self> {
        zip(&spans.offsets[..spans.len()], &spans.offsets[1..], |start, end| {
            Self::at(&spans.data, start as usize, (end - start) as usize)
        })
    }

    /// Whether it stands for the whole string.
    #[inline]
    pub fn is_whole(self) -> bool {
        (self.0 >> 120) as usize <= Self::BYTES
    }

    /// Orders as the strings do, as far as it sees.
    #[inline]
    pub fn rank(self) -> u128 {
        self.0.swap_bytes()
    }
}
