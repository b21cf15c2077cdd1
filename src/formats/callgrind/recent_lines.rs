//! What short lines were last made into. A large file has the same few thousand over and over.

const SLOT_BITS: u32 = 12;

/// A line of up to 16 bytes with its line feed, as a number.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ShortLine(u128);

impl ShortLine {
    /// The line that a text starts with and its length without the line feed, if it is short.
    #[inline]
    pub fn starting(text: &[u8]) -> Option<(Self, usize)> {
        const ONES: u128 = u128::MAX / 255;
        let bytes = u128::from_le_bytes(*text.first_chunk()?);
        // The lowest bit that is set is the top bit of the first line feed.
        let others = bytes ^ (ONES * u128::from(b'\n'));
        let ends = others.wrapping_sub(ONES) & !others & (ONES << 7);
        (ends != 0).then(|| (Self(bytes & (ends ^ (ends - 1))), ends.trailing_zeros() as usize / 8))
    }

    #[inline]
    fn slot(self) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = self.0 as u64 ^ ((self.0 >> 64) as u64).rotate_left(29);
        (folded.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOT_BITS)) as usize
    }
}

/// A value for some lines. A new line pushes out the one in its slot.
pub struct RecentLines<T>(Box<[(ShortLine, T)]>);

impl<T: Copy + Default> RecentLines<T> {
    pub fn new() -> Self {
        Self(vec![Default::default(); 1 << SLOT_BITS].into())
    }

    #[inline]
    pub fn get(&self, line: ShortLine) -> Option<&T> {
        let (known, value) = &self.0[line.slot()];
        (*known == line).then_some(value)
    }

    #[inline]
    pub fn insert(&mut self, line: ShortLine, value: T) {
        self.0[line.slot()] = (line, value);
    }
}
