/// A bit a row, least significant first. Bits past the length are clear.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bitmap {
    bytes: Vec<u8>,
    len: usize,
}

impl Bitmap {
    pub fn filled(len: usize, bit: bool) -> Self {
        Self::trimmed(vec![if bit { 0xff } else { 0 }; len.div_ceil(8)], len)
    }

    /// None unless `bytes` is just long enough for `len` bits.
    pub fn from_bytes(bytes: Vec<u8>, len: usize) -> Option<Self> {
        (bytes.len() == len.div_ceil(8)).then(|| Self::trimmed(bytes, len))
    }

    #[inline]
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let mut bytes = Vec::with_capacity(len.div_ceil(8));
        bytes.extend((0..len / 8).map(|at| (0..8).fold(0, |byte, i| byte | u8::from(bit(at * 8 + i)) << i)));
        let mut bitmap = Self { bytes, len: len / 8 * 8 };
        (bitmap.len..len).for_each(|index| bitmap.push(bit(index)));
        bitmap
    }

    fn trimmed(mut bytes: Vec<u8>, len: usize) -> Self {
        if let (Some(last), spare @ 1..) = (bytes.last_mut(), len % 8) {
            *last &= (1 << spare) - 1;
        }
        Self { bytes, len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    #[inline]
    pub fn get(&self, index: usize) -> bool {
        self.bytes[index / 8] >> (index % 8) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, index: usize, bit: bool) {
        assert!(index < self.len);
        let byte = &mut self.bytes[index / 8];
        *byte = *byte & !(1 << (index % 8)) | u8::from(bit) << (index % 8);
    }

    #[inline]
    pub fn push(&mut self, bit: bool) {
        if self.len.is_multiple_of(8) {
            self.bytes.push(0);
        }
        self.bytes[self.len / 8] |= u8::from(bit) << (self.len % 8);
        self.len += 1;
    }

    /// Adds another's bits, eight at a time.
    pub fn append(&mut self, other: &Bitmap) {
        let (whole, spare) = (self.len / 8, self.len % 8);
        let mut carry = self.bytes.split_off(whole).first().map_or(0, |&byte| u16::from(byte));
        self.bytes.extend(other.bytes.iter().chain(&[0]).map(|&byte| {
            let bits = carry | u16::from(byte) << spare;
            carry = bits >> 8;
            bits as u8
        }));
        self.len += other.len;
        self.bytes.truncate(self.len.div_ceil(8));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = bool> {
        (0..self.len).map(|index| self.get(index))
    }

    pub fn count_ones(&self) -> usize {
        self.bytes.iter().map(|byte| byte.count_ones() as usize).sum()
    }

    /// The indices of the set bits, in order.
    pub fn ones(&self) -> Vec<u32> {
        let mut ones = vec![0; self.bytes.len() * 8 + 1];
        let mut count = 0;
        // Writing every index and advancing only past set bits has no branch to mispredict.
        for (at, byte) in self.bytes.iter().enumerate() {
            for bit in 0..8 {
                ones[count] = (at * 8 + bit) as u32;
                count += usize::from(byte >> bit & 1);
            }
        }
        ones.truncate(count);
        ones
    }

    /// Combines two bitmaps of one length, eight bits at a time.
    pub fn zip(&self, other: &Bitmap, combine: impl Fn(u8, u8) -> u8) -> Self {
        assert_eq!(self.len, other.len);
        Self::trimmed(self.bytes.iter().zip(&other.bytes).map(|(a, b)| combine(*a, *b)).collect(), self.len)
    }

    pub fn inverted(&self) -> Self {
        self.zip(self, |byte, _| !byte)
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self::from_fn(rows.len(), |index| self.get(rows[index] as usize))
    }
}

impl FromIterator<bool> for Bitmap {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut bitmap = Self::default();
        bits.into_iter().for_each(|bit| bitmap.push(bit));
        bitmap
    }
}
