//! Sets of a node's callers, and values for each of them.

/// The most callers that are told apart at one node. Smaller ones are taken together.
pub const MAX_CALLERS: usize = 12;

/// A value for each caller.
pub type ByCaller = [f64; MAX_CALLERS];

/// A set of positions among a node's callers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callers(u16);

impl Callers {
    pub fn only(position: usize) -> Self {
        Self(1 << position)
    }

    /// All of so many.
    pub fn all(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, position: usize) -> bool {
        Self::only(position).is_within(self)
    }

    pub fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let without_first = |rest: &Self| Some(Self(rest.0 & rest.0.wrapping_sub(1)));
        std::iter::successors(Some(self), without_first)
            .take_while(|rest| rest.0 != 0)
            .map(Self::first)
    }
}

impl FromIterator<usize> for Callers {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        positions.into_iter().map(Self::only).fold(Self::default(), Self::with)
    }
}

/// Scales values so that they add up to 1, unless all are 0.
pub fn normalise(values: &mut [f64]) {
    let sum: f64 = values.iter().sum();
    if sum > 0.0 {
        values.iter_mut().for_each(|value| *value /= sum);
    }
}
