//! The lines of a trace (`grammars/lackey.ebnf`).

use nom::bytes::complete::{is_a, tag};
use nom::character::complete::{char, space0};
use nom::combinator::rest;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::debuginfo::data::{Record, hex_number};

/// What happened at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Execute,
    Load,
    Store,
    /// A load and a store.
    Modify,
}

/// `I  0401ab70,3` or ` S 1fff0004c8,8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traced {
    pub action: Action,
    pub address: u64,
    pub size: u64,
}

impl Traced {
    /// Nearly every line is one of these, some 70 million in a gigabyte, so this does without nom.
    #[inline]
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (action, fields) = match line {
            [b'I', b' ', b' ', fields @ ..] => (Action::Execute, fields),
            [b' ', b'L', b' ', fields @ ..] => (Action::Load, fields),
            [b' ', b'S', b' ', fields @ ..] => (Action::Store, fields),
            [b' ', b'M', b' ', fields @ ..] => (Action::Modify, fields),
            _ => return None,
        };
        let (address, size) = match fields {
            [address @ .., b',', _]
            | [address @ .., b',', _, _]
            | [address @ .., b',', _, _, _] => (address, &fields[address.len() + 1..]),
            _ => return None,
        };
        Some(Self { action, address: number(address, 16)?, size: number(size, 10)? })
    }
}

/// The value of each hex digit, and 0xff for other bytes.
const DIGITS: [u8; 256] = {
    let (mut digits, mut byte) = ([0xff; 256], 0);
    while byte < digits.len() {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            digits[byte] = digit as u8;
        }
        byte += 1;
    }
    digits
};

#[inline]
fn number(text: &[u8], radix: u8) -> Option<u64> {
    let (mut value, mut largest) = (0u64, 0);
    for digit in text.iter().map(|&byte| DIGITS[usize::from(byte)]) {
        value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
        largest = largest.max(digit);
    }
    (largest < radix && (1..=16).contains(&text.len())).then_some(value)
}

/// A line from Valgrind itself or, between asterisks, from the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message<'a> {
    Command(&'a [u8]),
    /// The next [`Self::LoadedAt`] is about the binary at this path.
    Reading(&'a [u8]),
    LoadedAt {
        linked: u64,
        actual: u64,
    },
    /// The binary with code at this address was unloaded.
    Discarding(u64),
    Heap(Record<'a>),
    /// It begins as a [`Record`] does, and is none.
    BadRecord,
    Other,
}

impl<'a> Message<'a> {
    /// The message, and the id of the process that wrote it.
    pub fn parse(line: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let marked =
            |mark| delimited(tag(mark), is_a::<_, _, ()>("0123456789:. "), (tag(mark), space0));
        let (text, stamp) = marked("==").or(marked("--")).or(marked("**")).parse(line).ok()?;
        let message = match line[0] {
            b'*' if text.starts_with(b"alloc ") || text.starts_with(b"free ") => {
                Record::parse(text).map_or(Self::BadRecord, Self::Heap)
            }
            b'*' => Self::Other,
            _ => Self::of_valgrind(text).map_or(Self::Other, |(_, message)| message),
        };
        Some((message, stamp.rsplit(|&byte| byte == b' ').next()?))
    }

    fn of_valgrind(text: &'a [u8]) -> IResult<&'a [u8], Self, ()> {
        let addresses = (preceded(tag("svma "), hex_number), preceded(tag(", avma "), hex_number));
        let discarding = delimited(tag("Discarding syms at "), hex_number, char('-'));
        (preceded(tag("Command: "), rest).map(Self::Command))
            .or(preceded(tag("Reading syms from "), rest).map(Self::Reading))
            .or(addresses.map(|(linked, actual)| Self::LoadedAt { linked, actual }))
            .or(discarding.map(Self::Discarding))
            .parse(text)
    }
}

/// Lines that other options add: `--trace-superblocks=yes`, and unwind rules under `-v -v`.
pub fn is_ignorable(line: &[u8]) -> bool {
    line.is_empty() || line.starts_with(b"SB ") || line.starts_with(b"0x") && line.ends_with(b"}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn reads_what_lackey_prints(address: u64, size in 1..=512u64) {
            let line = format!(" M {address:08x},{size}");
            prop_assert_eq!(Traced::parse(line.as_bytes()), Some(Traced { action: Action::Modify, address, size }));
        }
    }

    #[test]
    fn a_damaged_line_is_no_access() {
        for line in
            [" L 0401,", " L ,8", " L 04g1,8", " L 0401,a", " L 10000000000000000,8", "I 0401,3"]
        {
            assert_eq!(Traced::parse(line.as_bytes()), None, "{line}");
        }
    }

    #[test]
    fn a_message_may_have_a_time_stamp() {
        let free = Message::Heap(Record::Free { address: 0x4a0 });
        assert_eq!(
            Message::parse(b"**00:00:00:01.250 447** free 0x4A0"),
            Some((free, &b"447"[..]))
        );
    }
}
