//! Reading text in which most lines occur many times, as the frames of stacks do.
//!
//! Threads take blocks of the input in turn and replace the lines that repeat with numbers. Every
//! line then goes to a [`LineReader`] in the input's order.

mod scan;

use std::io::Read;

use self::scan::{Batch, Scanner, Token};
use super::lines::{Blocks, Line};
use super::ordered::{Threads, ordered_pipeline};
use crate::error::Result;

/// More scanners than this would only wait for the input and for the reader.
const MAX_SCANNERS: usize = 3;

/// Lines are copied only from their own block, which must still fit the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;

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
    read_with_threads(source, reader, MAX_SCANNERS)
}

fn read_with_threads<R: LineReader>(
    source: impl Read + Send,
    reader: &mut R,
    at_most: usize,
) -> Result<()> {
    let mut replay = Replay { reader, meanings: Default::default(), lines: 0 };
    let mut blocks = Blocks::new(source, BLOCK_BYTES);
    ordered_pipeline(
        Threads { items_alone: 4, at_most, lead: 32, caller_fetches: true },
        |thread| (Scanner::new(thread, R::repeating), Vec::new()),
        |(_, block), _| blocks.fill(block),
        |(scanner, block), batch: &mut Batch| *batch = scanner.scan(block),
        |batch| replay.batch(batch),
    )
    .map_err(|error| error.at_line(replay.lines + 1))
}

/// Turns batches back into lines.
struct Replay<'a, R: LineReader> {
    reader: &'a mut R,
    /// For each scanner, what its numbers stand for.
    meanings: [Vec<R::Meaning>; MAX_SCANNERS],
    lines: u64,
}

impl<R: LineReader> Replay<'_, R> {
    fn batch(&mut self, batch: &Batch) -> Result<()> {
        let meanings = &mut self.meanings[batch.scanner];
        meanings.extend(batch.new_lines.iter().map(|text| self.reader.learn(text)));
        let mut unique_lines = batch.unique_lines.iter();
        for (&token, number) in batch.tokens.iter().zip(self.lines + 1..) {
            let read = if token == Token::UNIQUE {
                self.reader.read_unique(Line::new(unique_lines.next().unwrap_or_default(), number))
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
        for cores in 1..=MAX_SCANNERS {
            let mut numbers = Numbers::default();
            read_with_threads(text.trim_end().as_bytes(), &mut numbers, cores).unwrap();
            assert!(numbers.0 == expected, "{cores} cores");
        }
    }

    #[test]
    fn an_error_stops_the_threads_and_names_its_line() {
        let (_, text) = numbered_text();
        let endless = std::io::repeat(b'\n');
        let source = text.as_bytes().chain(&b"bad\n"[..]).chain(endless);
        let error = read_lines(source, &mut Numbers::default()).unwrap_err();
        assert_eq!(error.place(), Some(Place::Line(40_001)));
    }
}
