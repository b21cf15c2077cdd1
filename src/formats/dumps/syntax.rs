//! What the text dumps of jemalloc and gperftools write alike.

use nom::character::complete::{char, space0, u64};
use nom::sequence::{delimited, separated_pair};
use nom::{IResult, Parser};

use crate::io::parsers::HEX_DIGITS;

/// A number of blocks, and their bytes in all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Blocks {
    pub count: u64,
    pub bytes: u64,
}

/// `N: BYTES [N: BYTES]`.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub live: Blocks,
    pub cumulative: Blocks,
}

/// Spaces may stand around every part.
pub fn counts(text: &[u8]) -> IResult<&[u8], Counts, ()> {
    let number = || delimited(space0, u64, space0);
    let blocks = || {
        separated_pair(number(), char(':'), number()).map(|(count, bytes)| Blocks { count, bytes })
    };
    (blocks(), delimited(char('['), blocks(), (char(']'), space0)))
        .map(|(live, cumulative)| Counts { live, cumulative })
        .parse(text)
}

/// Replaces `addresses` with those in `0xADDR 0xADDR …`. Returns false if the text holds anything
/// else. Nearly all of a dump goes through here, which takes general parsers three times as long.
pub fn read_addresses(mut text: &[u8], addresses: &mut Vec<u64>) -> bool {
    addresses.clear();
    loop {
        text = match text.trim_ascii_start() {
            [] => return true,
            [b'0', b'x', digits @ ..] => digits,
            // `%#x` writes 0 with no prefix.
            zero @ ([b'0'] | [b'0', b' ', ..]) => zero,
            _ => return false,
        };
        let (mut address, mut len) = (0u64, 0);
        while let Some(digit @ 0..16) = text.get(len).map(|&byte| HEX_DIGITS[usize::from(byte)]) {
            (address, len) = (address << 4 | u64::from(digit), len + 1);
        }
        if !(1..=16).contains(&len) {
            return false;
        }
        // Some unwinders end a stack with the null address that stopped them.
        if address != 0 {
            addresses.push(address);
        }
        text = &text[len..];
    }
}
