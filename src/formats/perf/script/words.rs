//! The words of a line and the room that they take.
//!
//! `perf script` does not name its fields, and any may be left out. What tells a thread id from a
//! period, or a data address from an instruction's, is the width that each is padded to.

use memchr::{memchr, memrchr};

use crate::io::parsers::hex;

/// The width of addresses and of the other numbers that follow the event's name.
pub const COLUMN: usize = 16;

/// A run of bytes between spaces.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a [u8],
    /// Its length together with all the spaces before it.
    pub width: usize,
    /// The text on the side that is still to be read.
    pub rest: &'a [u8],
}

impl<'a> Word<'a> {
    pub fn first(text: &'a [u8]) -> Option<Self> {
        let start = text.iter().position(|&byte| byte != b' ')?;
        let end = memchr(b' ', &text[start..]).map_or(text.len(), |len| start + len);
        Some(Self { text: &text[start..end], width: end, rest: &text[end..] })
    }

    pub fn last(text: &'a [u8]) -> Option<Self> {
        let text = text.trim_ascii_end();
        let start = memrchr(b' ', text).map_or(0, |space| space + 1);
        let rest = text[..start].trim_ascii_end();
        (!text.is_empty()).then(|| Self {
            text: &text[start..],
            width: text.len() - rest.len(),
            rest,
        })
    }

    pub fn next(&self) -> Option<Self> {
        Self::first(self.rest)
    }

    /// The value of a word that is padded like an address.
    pub fn column(&self) -> Option<u64> {
        if self.width >= COLUMN { hex(self.text) } else { None }
    }
}

/// The words of a text from left to right.
pub fn words(text: &[u8]) -> impl Iterator<Item = Word<'_>> {
    std::iter::successors(Word::first(text), Word::next)
}
