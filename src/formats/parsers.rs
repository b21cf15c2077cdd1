//! Small parsers that the line-based formats share.

use nom::bytes::complete::tag;
use nom::character::complete::hex_digit1;
use nom::combinator::all_consuming;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// The result of a parser that accepts all of a text.
pub fn whole<'a, T>(
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
    text: &'a [u8],
) -> Option<T> {
    all_consuming(parser).parse_complete(text).ok().map(|(_, value)| value)
}

/// The value of up to 16 hexadecimal digits in lower case.
pub fn hex(text: &[u8]) -> Option<u64> {
    let digit = |byte: u8| char::from(byte).to_digit(16).filter(|_| !byte.is_ascii_uppercase());
    let add = |value: u64, &byte| Some(value << 4 | u64::from(digit(byte)?));
    if (1..=16).contains(&text.len()) { text.iter().try_fold(0, add) } else { None }
}

/// `0x1c`
pub fn hex_with_prefix(text: &[u8]) -> IResult<&[u8], u64, ()> {
    preceded(tag("0x"), hex_digit1).map_opt(hex).parse(text)
}
