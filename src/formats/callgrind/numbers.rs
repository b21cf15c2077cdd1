//! The numbers on a line, as positions, counts and costs.

use crate::error::{Error, ErrorKind};
use crate::model::Cost;

/// How many numbers at the start of a line may be counts or positions, which take all 64 bits.
pub const MAX_POSITIONS: usize = 5;

/// A bit for each number on a line. The last bit stands for all further numbers too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signs {
    /// It has a sign or is `*`, which is `+0`.
    pub signed: u8,
    /// It has a minus sign, or looks negative.
    pub negative: u8,
}

impl Signs {
    pub fn bit(index: usize) -> u8 {
        1 << index.min(7)
    }
}

/// The numbers on a line.
#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    /// One too large to be a cost is here with its bits as they are, and so looks negative.
    pub values: &'a [i64],
    signs: Signs,
    /// How many of the first numbers the lexer let through whatever their size.
    wide: usize,
}

impl<'a> Numbers<'a> {
    #[inline]
    pub fn new(values: &'a [i64], signs: Signs) -> Self {
        Self { values, signs, wide: MAX_POSITIONS }
    }

    /// All but the first `count`, which is at most 3.
    #[inline]
    pub fn skip(self, count: usize) -> Self {
        let Signs { signed, negative } = self.signs;
        Self {
            values: self.values.get(count..).unwrap_or_default(),
            signs: Signs { signed: signed >> count, negative: negative >> count },
            wide: self.wide.saturating_sub(count),
        }
    }

    /// Number `index` as a position that follows `last`. A missing one is 0.
    #[inline]
    pub fn position(self, index: usize, last: u64) -> u64 {
        let base = if self.is_signed(index) { last } else { 0 };
        base.wrapping_add(self.values.get(index).map_or(0, |&value| value as u64))
    }

    /// Number `index` as a count, unless it is missing or has a sign.
    #[inline]
    pub fn count(self, index: usize) -> Option<u64> {
        let value = *self.values.get(index)?;
        (!self.is_signed(index)).then_some(value as u64)
    }

    /// Whether the values are costs as they stand.
    #[inline]
    pub fn are_costs(self) -> bool {
        self.signs.negative == 0
    }

    /// The numbers as costs, of which a negative one counts as 0.
    pub fn clamped(self) -> Result<Vec<Cost>, Error> {
        let clamp = |(index, &value): (usize, &i64)| match value {
            0.. => Ok(value),
            _ if index >= self.wide || self.is_signed(index) => Ok(0),
            _ => Err(overflowing_number()),
        };
        self.values.iter().enumerate().map(clamp).collect()
    }

    #[inline]
    fn is_signed(self, index: usize) -> bool {
        self.signs.signed >> index & 1 == 1
    }
}

pub fn overflowing_number() -> Error {
    ErrorKind::TooLarge.because(format!("a number overflows: costs go up to {}", Cost::MAX))
}
