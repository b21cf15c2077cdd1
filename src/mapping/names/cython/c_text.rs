//! The text of the functions in Cython's C, and the source that its comments quote.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memchr_iter;

use crate::demangle::is_word_byte;
use crate::mapping::names::generated_c::Definition;

/// Ends the quoted line that a comment is about. Up to two lines stand on either side of it.
const ARROW: &str = "# <<<<<<<<<<<<<<";
const MAX_QUOTED_LINES: u32 = 5;

pub struct CText<'a> {
    text: &'a [u8],
    /// The offset of each line, which count from 1, and then the end of the text.
    starts: Vec<usize>,
}

impl<'a> CText<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let after_line_ends = memchr_iter(b'\n', text).map(|at| at + 1);
        Self {
            text,
            starts: [0, 0].into_iter().chain(after_line_ends).chain([text.len()]).collect(),
        }
    }

    pub fn all(&self) -> &'a [u8] {
        self.text
    }

    /// A function from the line of its name on.
    pub fn of(&self, definition: &Definition) -> &'a [u8] {
        self.lines(definition.lines.clone())
    }

    /// The line of source that the comment at a line is about, and those that it quotes after it.
    /// Cython leaves out of them what is not ASCII.
    pub fn quoted(&self, comment: u32) -> impl Iterator<Item = &'a [u8]> {
        let lines = self.lines(comment + 1..comment + 1 + MAX_QUOTED_LINES).lines();
        let quoted = lines.map_while(|line| line.trim_ascii_start().strip_prefix(b"* "));
        let from_arrow = quoted.skip_while(|line| !line.trim_ascii_end().ends_with_str(ARROW));
        from_arrow.map(|line| line.rsplit_once_str(ARROW).map_or(line, |it| it.0).trim_ascii())
    }

    fn lines(&self, lines: Range<u32>) -> &'a [u8] {
        let start = |line: u32| self.starts[(line as usize).min(self.starts.len() - 1)];
        &self.text[start(lines.start)..start(lines.end)]
    }
}

/// The first identifier in a text that has this start.
pub fn word_starting<'a>(text: &'a [u8], start: &str) -> Option<&'a str> {
    let rest = &text[text.find(start)?..];
    rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()].to_str().ok()
}
