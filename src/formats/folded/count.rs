//! The number at the end of a line, which may have a fraction or an exponent.

use memchr::memrchr2;
use nom::character::complete::{char, digit0, digit1, i32, i64, one_of};
use nom::combinator::opt;
use nom::sequence::preceded;

use crate::io::parsers::whole;
use crate::model::Cost;

/// Fractions are read to this many digits.
pub const FRACTION_DIGITS: u32 = 18;

#[derive(Clone, Copy)]
pub enum Count {
    Whole(Cost),
    /// In units of its last digit.
    Fraction(i128),
    TooLarge,
}

/// Takes the number off the end of a line.
#[inline]
pub fn split_count(line: &[u8]) -> Option<(&[u8], Count)> {
    let (stack, number) = line.split_at(memrchr2(b' ', b'\t', line)? + 1);
    Some((stack.trim_ascii(), parse_count(number)?))
}

#[inline]
pub fn parse_count(number: &[u8]) -> Option<Count> {
    whole(i64, number).map(Count::Whole).or_else(|| decimal(number))
}

#[cold]
fn decimal(number: &[u8]) -> Option<Count> {
    let parts = (
        opt(one_of("+-")),
        digit1,
        opt(preceded(char('.'), digit0)),
        opt(preceded(one_of("eE"), i32)),
    );
    let (sign, units, fraction, exponent) = whole(parts, number)?;
    let digits =
        units.iter().chain(fraction.unwrap_or_default()).map(|digit| i128::from(digit - b'0'));
    // The number of digits before the point, were it moved behind the last that is kept.
    let kept = units.len() as i64 + i64::from(exponent.unwrap_or(0)) + i64::from(FRACTION_DIGITS);
    let mut padded = digits.chain(std::iter::repeat_n(0, 40)).take(kept.max(0) as usize);
    let Some(size) =
        padded.try_fold(0_i128, |value, digit| value.checked_mul(10)?.checked_add(digit))
    else {
        return Some(Count::TooLarge);
    };
    let (value, one) = (if sign == Some('-') { -size } else { size }, 10_i128.pow(FRACTION_DIGITS));
    Some(match Cost::try_from(value / one) {
        Ok(count) if value % one == 0 => Count::Whole(count),
        Ok(_) => Count::Fraction(value),
        Err(_) => Count::TooLarge,
    })
}
