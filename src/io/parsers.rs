//! Small parsers that several kinds of file share.

use nom::bytes::complete::tag_no_case;
use nom::character::complete::hex_digit1;
use nom::combinator::{all_consuming, opt, verify};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::error::Error;

/// The value of each hexadecimal digit of either case, and 16 for any other byte.
pub const HEX_DIGITS: [u8; 256] = {
    let (mut digits, mut byte) = ([16; 256], 0);
    while byte < digits.len() {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            digits[byte] = digit as u8;
        }
        byte += 1;
    }
    digits
};

/// The result of a parser that accepts all of a text.
pub fn whole<'a, T>(
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
    text: &'a [u8],
) -> Option<T> {
    all_consuming(parser).parse_complete(text).ok().map(|(_, value)| value)
}

/// The value of up to 16 hexadecimal digits in lower case.
pub fn hex(text: &[u8]) -> Option<u64> {
    let digit =
        |byte: u8| if byte.is_ascii_uppercase() { None } else { char::from(byte).to_digit(16) };
    let add = |value: u64, &byte| Some(value << 4 | u64::from(digit(byte)?));
    if (1..=16).contains(&text.len()) { text.iter().try_fold(0, add) } else { None }
}

/// A number in hex of either case, with or without `0x`.
pub fn hex_number(text: &[u8]) -> IResult<&[u8], u64, ()> {
    let digits = preceded(opt(tag_no_case("0x")), verify(hex_digit1, |it: &[u8]| it.len() <= 16));
    let value = |digit: u8| u64::from((digit & 0xf) + (digit >> 6) * 9);
    digits
        .map(|digits: &[u8]| digits.iter().fold(0, |sum, &digit| sum << 4 | value(digit)))
        .parse(text)
}

/// A table of which bytes are among these.
pub const fn byte_set(mut bytes: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = bytes {
        set[*byte as usize] = true;
        bytes = rest;
    }
    set
}

/// Moves the line from the end of serde's message to where every other error has it.
pub fn json_error(error: serde_json::Error) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    Error::new(format!("{cause} (column {})", error.column())).at_line(error.line() as u64)
}
