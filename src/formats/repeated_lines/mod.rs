//! Reading text in which most lines occur many times, as the frames of stacks do.
//!
//! Threads take blocks of the input in turn and replace the lines that repeat with numbers. The
//! calling thread then hands every line to a [`LineReader`] in the input's order, so the result
//! does not depend on how many threads there are.

mod scan;

use std::io::Read;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use self::scan::{Batch, Scanner, Token};
use super::lines::{Blocks, Line};
use crate::error::Result;

/// An input of no more blocks than this is read sooner than threads start.
const BLOCKS_BEFORE_THREADS: usize = 4;

/// More scanners than this would only wait for the input and for the calling thread.
const MAX_SCANNERS: usize = 3;

/// How many blocks the scanners may be ahead.
const BACKLOG: usize = 32;

/// A reader of lines. Their text comes without white space at its end.
pub trait LineReader {
    /// What a repeating line says, wherever it stands.
    type Meaning: Copy;

    /// For the kind of line that repeats, the text to learn: the line, or another that means the
    /// same. All such texts are kept in memory.
    fn repeating(text: &[u8]) -> Option<&[u8]>;

    /// Parses a repeating line, ahead of its turn. Equal lines may be learnt more than once.
    fn learn(&mut self, text: &[u8]) -> Self::Meaning;

    /// Reads a line that was learnt.
    fn read_repeated(&mut self, meaning: Self::Meaning, number: u64) -> Result<()>;

    /// Reads any other line, and a last line that has no line feed.
    fn read_unique(&mut self, line: Line) -> Result<()>;
}

/// Gives every line to the reader. An error from it gets the line's number.
pub fn read_lines(source: impl Read + Send, reader: &mut impl LineReader) -> Result<()> {
    read_with_cores(source, reader, || thread::available_parallelism().map_or(1, usize::from))
}

fn read_with_cores<R: LineReader>(
    source: impl Read + Send,
    reader: &mut R,
    cores: impl FnOnce() -> usize,
) -> Result<()> {
    let mut blocks = Blocks::new(source);
    let mut replay = Replay { reader, meanings: Default::default(), lines: 0 };
    let mut first = Scanner::new(0, R::repeating);
    if !replay.alone(&mut blocks, &mut first, BLOCKS_BEFORE_THREADS)? {
        return Ok(());
    }
    let scanners = cores().min(MAX_SCANNERS);
    if scanners == 1 {
        return replay.alone(&mut blocks, &mut first, usize::MAX).map(drop);
    }

    let blocks = &Mutex::new(Some(blocks));
    let others = (1..scanners).map(|index| Scanner::new(index, R::repeating));
    thread::scope(|scope| {
        let (queue, turns) = sync_channel(BACKLOG);
        for scanner in [first].into_iter().chain(others) {
            let queue = queue.clone();
            thread::Builder::new().spawn_scoped(scope, move || scan(blocks, scanner, queue))?;
        }
        drop(queue);
        turns.into_iter().flatten().try_for_each(|batch| replay.batch(batch))
    })
}

/// Scans blocks until the input ends or nobody listens. A block's turn in the queue is taken
/// while the input is locked, which is what keeps the order.
fn scan(
    shared: &Mutex<Option<Blocks<impl Read>>>,
    mut scanner: Scanner,
    queue: SyncSender<Receiver<Result<Batch>>>,
) {
    let mut block = Vec::new();
    while let Ok(mut input) = shared.lock()
        && let Some(blocks) = input.as_mut()
    {
        let (result, turn) = sync_channel(1);
        let filled = blocks.fill(&mut block);
        if queue.send(turn).is_err() || !matches!(filled, Ok(true)) {
            *input = None;
        }
        drop(input);
        if result.send(filled.map(|_| scanner.scan(&block))).is_err() {
            return;
        }
    }
}

/// Turns batches back into lines.
struct Replay<'a, R: LineReader> {
    reader: &'a mut R,
    /// For each scanner, what its numbers stand for.
    meanings: [Vec<R::Meaning>; MAX_SCANNERS],
    lines: u64,
}

impl<R: LineReader> Replay<'_, R> {
    /// Reads up to `count` blocks on this thread. Returns whether there may be more.
    fn alone(
        &mut self,
        blocks: &mut Blocks<impl Read>,
        scanner: &mut Scanner,
        count: usize,
    ) -> Result<bool> {
        let mut block = Vec::new();
        for _ in 0..count {
            match blocks.fill(&mut block) {
                Ok(false) => return Ok(false),
                filled => self.batch(filled.map(|_| scanner.scan(&block)))?,
            }
        }
        Ok(true)
    }

    fn batch(&mut self, batch: Result<Batch>) -> Result<()> {
        let batch = batch.map_err(|error| error.at_line(self.lines + 1))?;
        let meanings = &mut self.meanings[batch.scanner];
        meanings.extend(batch.new_lines.iter().map(|text| self.reader.learn(text)));
        let mut unique_lines = batch.unique_lines.iter();
        for (&token, number) in batch.tokens.iter().zip(self.lines + 1..) {
            let read = if token == Token::UNIQUE {
                let raw = unique_lines.next().unwrap_or_default();
                let (text, terminated) = (raw.trim_ascii_end(), raw.ends_with(b"\n"));
                self.reader.read_unique(Line { text, number, terminated })
            } else {
                self.reader.read_repeated(meanings[token.index()], number)
            };
            read.map_err(|error| error.at_line(number))?;
        }
        self.lines += batch.tokens.len() as u64;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, Place};

    /// Reads lines of one number each. Those with an indent repeat.
    #[derive(Default)]
    struct Numbers(Vec<(u64, u32)>);

    impl LineReader for Numbers {
        type Meaning = u32;

        fn repeating(text: &[u8]) -> Option<&[u8]> {
            text.starts_with(b" ").then(|| text.trim_ascii_start())
        }

        fn learn(&mut self, text: &[u8]) -> u32 {
            str::from_utf8(text).unwrap().trim().parse().unwrap()
        }

        fn read_repeated(&mut self, value: u32, number: u64) -> Result<()> {
            self.0.push((number, value));
            Ok(())
        }

        fn read_unique(&mut self, line: Line) -> Result<()> {
            if line.text == b"bad" {
                return Err(Error::new("bad"));
            }
            let value = self.learn(line.text);
            self.read_repeated(value, line.number)
        }
    }

    fn numbered_text() -> (Vec<(u64, u32)>, String) {
        let mut random = fastrand::Rng::with_seed(1);
        let lines: Vec<_> = (1..=40_000).map(|number| (number, random.u32(..120))).collect();
        let line = |&(number, value): &(u64, u32)| match number % 7 {
            0 => format!("{value}\r\n"),
            _ => format!("{value:80}\n"),
        };
        let text = lines.iter().map(line).collect();
        (lines, text)
    }

    #[test]
    fn lines_come_in_order_for_any_number_of_cores() {
        let (expected, text) = numbered_text();
        for cores in 1..=4 {
            let mut numbers = Numbers::default();
            read_with_cores(text.trim_end().as_bytes(), &mut numbers, || cores).unwrap();
            assert!(numbers.0 == expected, "{cores} cores");
        }
    }

    #[test]
    fn an_error_stops_the_threads_and_names_its_line() {
        let (_, text) = numbered_text();
        let endless = std::io::repeat(b'\n');
        let source = text.as_bytes().chain(&b"bad\n"[..]).chain(endless);
        let error = read_with_cores(source, &mut Numbers::default(), || 2).unwrap_err();
        assert_eq!(error.place(), Some(Place::Line(40_001)));
    }
}
