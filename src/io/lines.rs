//! Streaming text as blocks of whole lines, and as lines.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use bstr::ByteSlice;
use memchr::{memchr_iter, memrchr};

use super::ordered::{Threads, ordered_pipeline};
use crate::error::{ErrorKind, Result};
use crate::limits::MAX_LINE_BYTES;

/// Small enough that a block is still in the processor's cache when it is parsed.
const BLOCK_BYTES: usize = 128 << 10;

/// Cuts a stream into blocks that end with a line feed. Only the last block may end without one.
pub(super) struct Blocks<R> {
    source: R,
    /// About how many each has.
    bytes: usize,
    /// The start of a line that the previous block stopped before.
    carried: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R, bytes: usize) -> Self {
        Self { source, bytes, carried: Vec::new() }
    }

    /// Replaces `block` with the next one. Returns false at the end. An error concerns the first
    /// line that has not been returned.
    pub fn fill(&mut self, block: &mut Vec<u8>) -> Result<bool> {
        let mut filled = self.carried.len();
        block.resize(filled + self.bytes, 0);
        block[..filled].copy_from_slice(&self.carried);
        self.carried.clear();
        loop {
            filled += read_fully(&mut self.source, &mut block[filled..])?;
            if filled < block.len() {
                block.truncate(filled);
                return Ok(filled > 0);
            }
            if let Some(last) = memrchr(b'\n', block) {
                self.carried.extend_from_slice(&block[last + 1..]);
                block.truncate(last + 1);
                return Ok(true);
            }
            if filled > MAX_LINE_BYTES {
                let limit = MAX_LINE_BYTES >> 20;
                return Err(ErrorKind::TooLarge
                    .because(format!("a line is longer than the limit of {limit} MiB")));
            }
            block.resize(filled + self.bytes, 0);
        }
    }
}

/// Reads until the buffer is full or the stream ends.
fn read_fully(source: &mut impl Read, buffer: &mut [u8]) -> std::io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// Visits every block, in order, with what `prepare` made of it. While this thread visits blocks,
/// another reads and prepares the next ones.
pub fn for_each_block<T: Default + Send>(
    source: impl Read + Send,
    prepare: impl Fn(&mut T, &[u8]) + Sync,
    mut visit: impl FnMut(&[u8], &T) -> Result<()>,
) -> Result<()> {
    let mut blocks = Blocks::new(source, BLOCK_BYTES);
    ordered_pipeline(
        Threads { items_alone: 2, at_most: 2, lead: 3, caller_fetches: true },
        |_| (),
        |(), (block, _): &mut (Vec<u8>, T)| blocks.fill(block),
        |(), (block, prepared)| prepare(prepared, block),
        |(block, prepared)| visit(block, prepared),
    )
}

/// One line of an input.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Without its line end or any other white space at its end.
    pub text: &'a [u8],
    /// From 1.
    pub number: u64,
    /// False for a last line with no line feed, which a killed process may have cut.
    pub terminated: bool,
}

impl<'a> Line<'a> {
    /// A line from its bytes, with any line end.
    #[inline]
    pub fn new(raw: &'a [u8], number: u64) -> Self {
        Self { text: raw.trim_ascii_end(), number, terminated: raw.ends_with(b"\n") }
    }
}

/// Visits every line. An error from `visit` gets the line's number.
pub fn for_each_line(source: impl Read, mut visit: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let (mut blocks, mut block, mut number) = (Blocks::new(source, BLOCK_BYTES), Vec::new(), 0);
    while blocks.fill(&mut block).map_err(|error| error.at_line(number + 1))? {
        let unterminated = (!block.ends_with(b"\n")).then_some(block.len());
        let mut start = 0;
        for end in memchr_iter(b'\n', &block).map(|at| at + 1).chain(unterminated) {
            number += 1;
            visit(Line::new(&block[start..end], number)).map_err(|error| error.at_line(number))?;
            start = end;
        }
    }
    Ok(())
}

/// The lines of a text that begin with `start` after any indent, without white space at either end.
/// It searches for `start`, so a text that has none is not cut into lines.
pub fn lines_starting<'a>(text: &'a [u8], start: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let is_space = |byte: &&u8| byte.is_ascii_whitespace() && **byte != b'\n';
    let starts_line = move |&at: &usize| {
        text[..at].iter().rfind(|byte| !is_space(byte)).is_none_or(|&byte| byte == b'\n')
    };
    let starts = text.find_iter(start).filter(starts_line);
    starts.filter_map(|at| text[at..].lines_with_terminator().next()).map(<[u8]>::trim_ascii_end)
}

/// Cuts a text where lines end. Each run but the last has more than `bytes` bytes.
pub fn runs_of_lines(text: &[u8], bytes: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let line_feed = text.get(start + bytes..).and_then(|rest| rest.find_byte(b'\n'));
        let end = line_feed.map_or(text.len(), |at| start + bytes + at + 1);
        runs.push(start..end);
        start = end;
    }
    runs
}

/// Visits pieces of at least `bytes` bytes that end where a line does. Any bytes are accepted: a
/// line that is longer than the limit is cut.
pub fn for_each_piece(
    source: impl Read,
    bytes: u64,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (mut source, mut piece) = (BufReader::new(source), Vec::new());
    while source.by_ref().take(bytes).read_to_end(&mut piece)? > 0 {
        if piece.len() as u64 == bytes {
            source.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut piece)?;
        }
        visit(&piece)?;
        piece.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{lines_starting, runs_of_lines};

    #[test]
    fn runs_cover_the_text_and_end_with_its_lines() {
        assert_eq!(runs_of_lines(b"a\nb\nlong line\nc\nd", 2), [0..4, 4..14, 14..17]);
        assert!(runs_of_lines(b"", 2).is_empty());
    }

    #[test]
    fn only_an_indent_may_come_before_the_start_of_a_line() {
        let text = b"key 1\r\nno key 2\n \tkey 3 key 4\n\nkey";
        let lines: Vec<_> = lines_starting(text, b"key").collect();
        assert_eq!(lines, [&b"key 1"[..], b"key 3 key 4", b"key"]);
    }
}
