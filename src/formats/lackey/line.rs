//! The lines of a trace (`grammars/lackey.ebnf`).

use std::ops::Range;

use nom::bytes::complete::{is_a, tag};
use nom::character::complete::{char, space0};
use nom::combinator::rest;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::data::{Action, HeapRecord, Traced};
use crate::io::parsers::{HEX_DIGITS, hex_number};

/// The line like `I  0401ab70,3` or ` S 1fff0004c8,8` at the start of `text`, if it is whole, and what follows it. Nearly every line is
/// one of these, and with nom a whole conversion takes more than twice the processor time.
#[inline]
pub fn parse_traced(text: &[u8]) -> Option<(Traced, &[u8])> {
    let (start, text) = text.split_first_chunk()?;
    let action = match start {
        b"I  " => Action::Execute,
        b" L " => Action::Load,
        b" S " => Action::Store,
        b" M " => Action::Modify,
        _ => return None,
    };
    let (address, text) = number(text, 16, 16)?;
    let (size, mut text) = number(text.strip_prefix(b",")?, 10, 3)?;
    while let [b' ' | b'\t' | b'\r', rest @ ..] = text {
        text = rest;
    }
    Some((Traced { action, address, size: size as u32 }, text.strip_prefix(b"\n")?))
}

/// A line of a block.
pub enum Parsed {
    Traced(Traced),
    /// Where in the block any other line lies, with its line feed.
    Other(Range<u32>),
}

/// Replaces `lines` with those of a block.
pub fn parse_block(lines: &mut Vec<Parsed>, block: &[u8]) {
    lines.clear();
    let mut rest = block;
    while !rest.is_empty() {
        if let Some((traced, after)) = parse_traced(rest) {
            lines.push(Parsed::Traced(traced));
            rest = after;
        } else {
            let start = block.len() - rest.len();
            rest = memchr::memchr(b'\n', rest).map_or(&[], |end| &rest[end + 1..]);
            lines.push(Parsed::Other(start as u32..(block.len() - rest.len()) as u32));
        }
    }
}

#[inline]
fn number(text: &[u8], radix: u8, most_digits: usize) -> Option<(u64, &[u8])> {
    let mut value = 0u64;
    for (count, &byte) in text.iter().enumerate().take(most_digits + 1) {
        let digit = HEX_DIGITS[usize::from(byte)];
        if digit >= radix {
            return (count > 0).then_some((value, &text[count..]));
        }
        value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
    }
    None
}

/// A line from Valgrind itself or, between asterisks, from the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValgrindMessage<'a> {
    Command(&'a [u8]),
    /// The next [`Self::LoadedAt`] is about the binary at this path.
    Reading(&'a [u8]),
    LoadedAt {
        linked: u64,
        actual: u64,
    },
    /// The binary with code at this address was unloaded.
    Discarding(u64),
    Heap(HeapRecord<'a>),
    /// It begins as a [`HeapRecord`] does, and is none.
    BadRecord,
    Other,
}

impl<'a> ValgrindMessage<'a> {
    /// The message, and the id of the process that wrote it.
    pub fn parse(line: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let marked =
            |mark| delimited(tag(mark), is_a::<_, _, ()>("0123456789:. "), (tag(mark), space0));
        let (text, stamp) = marked("==").or(marked("--")).or(marked("**")).parse(line).ok()?;
        let message = match line[0] {
            b'*' if text.starts_with(b"alloc ") || text.starts_with(b"free ") => {
                HeapRecord::parse(text).map_or(Self::BadRecord, Self::Heap)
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
        fn reads_what_lackey_prints(address: u64, size in 1..=512u32) {
            let line = format!(" M {address:08x},{size}\r\n");
            prop_assert_eq!(parse_traced(line.as_bytes()), Some((Traced { action: Action::Modify, address, size }, &b""[..])));
        }
    }

    #[test]
    fn a_damaged_line_is_no_access() {
        for line in
            [" L 0401,", " L ,8", " L 04g1,8", " L 0401,a", " L 10000000000000000,8", "I 0401,3"]
        {
            assert_eq!(parse_traced(format!("{line}\n").as_bytes()), None, "{line}");
        }
    }

    #[test]
    fn a_message_may_have_a_time_stamp() {
        let free = ValgrindMessage::Heap(HeapRecord::Free { address: 0x4a0 });
        assert_eq!(
            ValgrindMessage::parse(b"**00:00:00:01.250 447** free 0x4A0"),
            Some((free, &b"447"[..]))
        );
    }
}
