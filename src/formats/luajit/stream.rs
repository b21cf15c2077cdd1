//! The bytes of a stream: integers, strings, and records that arrive a block at a time.

use std::io::Read;

use nom::combinator::fail;
use nom::multi::length_data;
use nom::{Err, Needed, Parser};

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_LINE_BYTES;
use crate::model::Ending;

const BLOCK_BYTES: usize = 128 << 10;

/// The byte that ends the symbol table, the body, and a Lua stack.
pub const END: u8 = 0x80;

/// What a parser gives. It fails as incomplete if more bytes could help.
pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

pub use nom::number::streaming::u8 as byte;

/// An unsigned LEB128.
#[inline]
pub fn number(bytes: &[u8]) -> Parsed<'_, u64> {
    const LONGEST: usize = 10;
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(LONGEST).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((&bytes[index + 1..], value));
        }
    }
    if bytes.len() < LONGEST { Err(Err::Incomplete(Needed::Unknown)) } else { fail().parse(bytes) }
}

pub fn string(bytes: &[u8]) -> Parsed<'_, &[u8]> {
    length_data(number.map_opt(|len| usize::try_from(len).ok())).parse(bytes)
}

/// A list of records, which [`END`] ends.
pub trait Records {
    type Record<'a>;

    /// What to call the list in an error.
    const NAME: &str;

    fn parse<'a>(&self, bytes: &'a [u8]) -> Parsed<'a, Self::Record<'a>>;

    fn apply(&mut self, record: Self::Record<'_>) -> Result<()>;
}

pub struct Stream<R> {
    source: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been parsed.
    used: usize,
    /// How much of the stream came before the buffer.
    passed: u64,
}

impl<R: Read> Stream<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), used: 0, passed: 0 }
    }

    /// The offset of the first byte that has not been parsed.
    pub fn offset(&self) -> u64 {
        self.passed + self.used as u64
    }

    /// The next bytes, unless the stream ends first.
    pub fn take<const N: usize>(&mut self) -> Result<Option<[u8; N]>> {
        if self.buffer.len() - self.used < N {
            self.refill()?;
        }
        let bytes = self.buffer[self.used..].first_chunk().copied();
        self.used += bytes.map_or(0, |_| N);
        Ok(bytes)
    }

    /// Applies every whole record of a list.
    pub fn read(&mut self, list: &mut impl Records) -> Result<Ending> {
        loop {
            if let Some(ending) = self.read_block(list)? {
                return Ok(ending);
            }
        }
    }

    /// Applies some more records of a list. Returns how the list ended, once it has.
    pub fn read_block<L: Records>(&mut self, list: &mut L) -> Result<Option<Ending>> {
        loop {
            let bytes = &self.buffer[self.used..];
            if bytes.first() == Some(&END) {
                self.used += 1;
                return Ok(Some(Ending::Whole));
            }
            match list.parse(bytes) {
                Ok((rest, record)) => {
                    list.apply(record).map_err(|error| error.at_offset(self.offset()))?;
                    self.used = self.buffer.len() - rest.len();
                }
                Err(Err::Incomplete(_)) => break,
                Err(_) => {
                    let cause =
                        format!("{} has no record like this one, {:#04x}…", L::NAME, bytes[0]);
                    return Err(Error::new(cause).at_offset(self.offset()));
                }
            }
        }
        Ok((!self.refill()?).then_some(Ending::CutShort))
    }

    /// Reads on. Returns false at the end of the stream.
    fn refill(&mut self) -> Result<bool> {
        self.buffer.drain(..self.used);
        (self.passed, self.used) = (self.offset(), 0);
        if self.buffer.len() > MAX_LINE_BYTES {
            let cause =
                format!("a record is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(ErrorKind::TooLarge.because(cause).at_offset(self.passed));
        }
        let wanted = BLOCK_BYTES.max(self.buffer.len());
        self.buffer.reserve(wanted);
        Ok(self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? > 0)
    }
}
