//! Streaming text as blocks of whole lines, and as lines.

use std::io::Read;
use std::sync::mpsc::{Receiver, Sender, channel};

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

/// Visits every block, in order, with what `prepare` made of it.
///
/// Past the first few blocks two threads take turns: while one visits its block, the other reads and
/// prepares the next. A block so stays in one core's cache, and neither step holds up the other.
pub fn for_each_block<T: Default>(
    source: impl Read + Send,
    prepare: impl Fn(&mut T, &[u8]) + Sync,
    mut visit: impl FnMut(&[u8], &T) -> Result<()> + Send,
) -> Result<()> {
    const BLOCKS_ALONE: usize = 2;
    let (mut blocks, mut block, mut prepared) = (Blocks::new(source), Vec::new(), T::default());
    for _ in 0..BLOCKS_ALONE {
        if !blocks.fill(&mut block)? {
            return Ok(());
        }
        prepare(&mut prepared, &block);
        visit(&block, &prepared)?;
    }

    let ([read_here, read_there], [visit_here, visit_there]) =
        (Turn::pair(blocks), Turn::pair(visit));
    std::thread::scope(|scope| {
        let there = || take_turns(read_there, &prepare, visit_there, (Vec::new(), T::default()));
        let there = std::thread::Builder::new().spawn_scoped(scope, there)?;
        let here = take_turns(read_here, &prepare, visit_here, (block, prepared));
        here.and(there.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// One thread's hold on something that two pass back and forth.
struct Turn<T> {
    take: Receiver<T>,
    pass: Sender<T>,
}

impl<T> Turn<T> {
    /// The first of the two starts.
    fn pair(shared: T) -> [Self; 2] {
        let ((to_first, at_first), (to_second, at_second)) = (channel(), channel());
        _ = to_first.send(shared);
        [Self { take: at_first, pass: to_second }, Self { take: at_second, pass: to_first }]
    }
}

/// Ends with the input, with an error, or when the other thread has ended and passes nothing on.
fn take_turns<T>(
    reading: Turn<Blocks<impl Read>>,
    prepare: &impl Fn(&mut T, &[u8]),
    visiting: Turn<impl FnMut(&[u8], &T) -> Result<()>>,
    (mut block, mut prepared): (Vec<u8>, T),
) -> Result<()> {
    while let Ok(mut blocks) = reading.take.recv() {
        let is_filled = blocks.fill(&mut block);
        if let Ok(true) = is_filled {
            _ = reading.pass.send(blocks);
            prepare(&mut prepared, &block);
        }
        let Ok(mut visit) = visiting.take.recv() else { break };
        if !is_filled? {
            break;
        }
        visit(&block, &prepared)?;
        _ = visiting.pass.send(visit);
    }
    Ok(())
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
