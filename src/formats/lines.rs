//! Streaming text as blocks of whole lines, and as lines.

use std::io::Read;
use std::sync::mpsc::{channel, sync_channel};

use memchr::{memchr_iter, memrchr};

use crate::error::{Error, Result};
use crate::limits::MAX_LINE_BYTES;

/// Small enough that a block is still in the processor's cache when it is parsed.
const BLOCK_BYTES: u64 = 256 << 10;

/// Cuts a stream into blocks that end with a line feed. Only the last block may end without one.
pub struct Blocks<R> {
    source: R,
    /// The start of a line that the previous block stopped before.
    carried: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R) -> Self {
        Self { source, carried: Vec::new() }
    }

    /// Replaces `block` with the next one. Returns false at the end. An error concerns the first
    /// line that has not been returned.
    pub fn fill(&mut self, block: &mut Vec<u8>) -> Result<bool> {
        let mut filled = self.carried.len();
        block.resize(filled + BLOCK_BYTES as usize, 0);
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
                return Err(Error::new(format!("a line is longer than the limit of {limit} MiB")));
            }
            block.resize(filled + BLOCK_BYTES as usize, 0);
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

/// Visits every block with what `prepare` made of it. Past the first few blocks, reading and
/// preparing run ahead on another thread.
pub fn for_each_block<T: Default + Send>(
    source: impl Read + Send,
    prepare: impl Fn(&mut T, &[u8]) + Sync,
    mut visit: impl FnMut(&[u8], &T) -> Result<()>,
) -> Result<()> {
    const BLOCKS_ALONE: usize = 2;
    const BLOCKS_AHEAD: usize = 8;
    let mut blocks = Blocks::new(source);
    let mut next = |(mut block, mut prepared): (Vec<u8>, T)| {
        match blocks.fill(&mut block) {
            Ok(true) => prepare(&mut prepared, &block),
            Ok(false) => return None,
            Err(error) => return Some(Err(error)),
        }
        Some(Ok((block, prepared)))
    };
    let mut buffers = Default::default();
    for _ in 0..BLOCKS_ALONE {
        let Some(filled) = next(buffers) else { return Ok(()) };
        buffers = filled?;
        visit(&buffers.0, &buffers.1)?;
    }
    std::thread::scope(|scope| {
        let (send_filled, filled) = sync_channel(BLOCKS_AHEAD);
        let (send_spare, spare) = channel();
        std::thread::Builder::new().spawn_scoped(scope, move || {
            while let Some(filled) = next(spare.try_recv().unwrap_or_default()) {
                if filled.is_err() | send_filled.send(filled).is_err() {
                    break;
                }
            }
        })?;
        for buffers in filled {
            let buffers = buffers?;
            visit(&buffers.0, &buffers.1)?;
            // The other thread has ended if it has read everything.
            _ = send_spare.send(buffers);
        }
        Ok(())
    })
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

/// Visits every line. An error from `visit` gets the line's number.
pub fn for_each_line(source: impl Read, mut visit: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let (mut blocks, mut block, mut number) = (Blocks::new(source), Vec::new(), 0);
    while blocks.fill(&mut block).map_err(|error| error.at_line(number + 1))? {
        let unterminated = (!block.ends_with(b"\n")).then_some(block.len());
        let mut start = 0;
        for end in memchr_iter(b'\n', &block).chain(unterminated) {
            number += 1;
            let text = block[start..end].trim_ascii_end();
            visit(Line { text, number, terminated: end < block.len() })
                .map_err(|error| error.at_line(number))?;
            start = end + 1;
        }
    }
    Ok(())
}
