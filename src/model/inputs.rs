//! Which inputs of a sum a function came from. Functions of different inputs never ran together.

/// Some of the inputs of a sum. Past 64 inputs it may seem to hold more than it does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inputs(u64);

impl Inputs {
    pub const ALL: Self = Self(u64::MAX);

    pub fn only(position: usize) -> Self {
        Self(1 << (position % 64))
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
