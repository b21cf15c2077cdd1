//! The part of a JSON text that is in memory.

use std::io::Read;

use memchr::memchr_iter;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_LINE_BYTES;

/// Small enough that a block is still in the processor's cache when it is parsed.
const BLOCK_BYTES: usize = 64 << 10;

/// A view of a stream that moves forward. It never ends inside what may be a number, since a parser
/// would take the first digits for all of them.
pub struct Window<'a> {
    source: &'a mut dyn Read,
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    /// What came before `bytes`.
    past_bytes: u64,
    past_lines: u64,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, bytes: Vec::new(), start: 0, end: 0, past_bytes: 0, past_lines: 0 }
    }

    /// What can be parsed now.
    #[inline(always)]
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.start += count;
    }

    /// The last `count` bytes that were passed. They stay until the next refill.
    #[inline(always)]
    pub fn passed(&self, count: usize) -> &[u8] {
        &self.bytes[self.start - count..self.start]
    }

    /// Reads on, at least doubling what is unread. Returns false at the end of the stream.
    pub fn refill(&mut self) -> Result<bool> {
        self.past_lines = self.line() - 1;
        self.past_bytes = self.offset();
        self.bytes.drain(..self.start);
        (self.start, self.end) = (0, self.end - self.start);
        if self.bytes.len() >= MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            return Err(ErrorKind::TooLarge
                .because(format!("a JSON value is longer than the limit of {limit} MiB")));
        }
        let wanted = self.bytes.len().max(BLOCK_BYTES);
        self.bytes.reserve(wanted);
        let count = self.source.take(wanted as u64).read_to_end(&mut self.bytes)?;
        let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
        self.end = self.bytes.iter().rposition(|byte| !is_numeric(byte)).map_or(0, |last| last + 1);
        Ok(count > 0)
    }

    /// Passes white space, and says whether the stream ends after it.
    pub fn is_exhausted(&mut self) -> Result<bool> {
        loop {
            self.advance(self.unread().len() - self.unread().trim_ascii_start().len());
            if self.start < self.bytes.len() {
                return Ok(false);
            }
            if !self.refill()? {
                return Ok(true);
            }
        }
    }

    /// How many bytes have been taken from the stream.
    pub fn bytes_read(&self) -> u64 {
        self.past_bytes + self.bytes.len() as u64
    }

    /// Gives an error the present line, or the offset in a text that is all on one line.
    pub fn locate(&self, error: Error) -> Error {
        match self.line() {
            1 => error.at_offset(self.offset()),
            line => error.at_line(line),
        }
    }

    /// How many bytes have been passed.
    pub fn offset(&self) -> u64 {
        self.past_bytes + self.start as u64
    }

    fn line(&self) -> u64 {
        self.past_lines + memchr_iter(b'\n', &self.bytes[..self.start]).count() as u64 + 1
    }
}
