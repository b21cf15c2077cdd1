//! Replacing the lines of a block with numbers.

use std::hash::BuildHasher;
use std::mem::replace;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use memchr::memchr;

use crate::io::common_prefix;

/// Copying stops at a line that does not repeat, so comparing much further would be in vain.
const MAX_COPIED_BYTES: usize = 4096;

/// A line's position among the distinct repeating lines that one scanner has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(u32);

impl Token {
    /// Stands for a line that does not repeat.
    pub const UNIQUE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Lines stored end to end.
#[derive(Default)]
pub struct LineList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl LineList {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [&0].into_iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }

    fn push(&mut self, line: &[u8]) {
        self.bytes.extend_from_slice(line);
        self.ends.push(self.bytes.len());
    }
}

/// What a block held.
#[derive(Default)]
pub struct Batch {
    pub scanner: usize,
    /// One for each line.
    pub tokens: Vec<Token>,
    /// The lines that got their tokens in this block.
    pub new_lines: LineList,
    /// The line for each [`Token::UNIQUE`], with its line end.
    pub unique_lines: LineList,
}

/// A repeating line.
struct Known {
    /// Where its text lies in [`Scanner::text`].
    start: usize,
    len: u32,
    /// Its position among the lines of the block in which it was last looked up.
    last_line: u32,
}

/// One thread's dictionary of repeating lines.
pub struct Scanner {
    index: usize,
    repeating: fn(&[u8]) -> Option<&[u8]>,
    text: Vec<u8>,
    known: Vec<Known>,
    tokens: HashTable<Token>,
    hasher: RandomState,
    /// Where each line of the current block ends.
    ends: Vec<u32>,
}

impl Scanner {
    pub fn new(index: usize, repeating: fn(&[u8]) -> Option<&[u8]>) -> Self {
        let (text, known, tokens, hasher, ends) = Default::default();
        Self { index, repeating, text, known, tokens, hasher, ends }
    }

    pub fn scan(&mut self, block: &[u8]) -> Batch {
        let tokens = Vec::with_capacity(self.ends.len() * 5 / 4);
        let mut batch = Batch { scanner: self.index, tokens, ..Batch::default() };
        self.ends.clear();
        let mut start = 0;
        while start < block.len() {
            let end = memchr(b'\n', &block[start..]).map_or(block.len(), |len| start + len + 1);
            let token = self.token(&block[start..end], &mut batch);
            let line = batch.tokens.len() as u32;
            let last_line =
                self.known.get_mut(token.index()).map(|known| replace(&mut known.last_line, line));
            let earlier =
                last_line.filter(|&earlier| batch.tokens.get(earlier as usize) == Some(&token));
            batch.tokens.push(token);
            self.ends.push(end as u32);
            start = match earlier {
                Some(earlier) => self.copy_followers(earlier as usize, block, &mut batch.tokens),
                None => end,
            };
        }
        batch
    }

    /// The latest line has an earlier one's token. A frame mostly has the same callers as last
    /// time, so one comparison finds the lines that follow both, with no search for their ends and
    /// no hashing. Returns where the last of them ends.
    #[inline]
    fn copy_followers(&mut self, earlier: usize, block: &[u8], tokens: &mut Vec<Token>) -> usize {
        let (from, to) = (self.ends[earlier], self.ends[tokens.len() - 1]);
        let ahead = &block[to as usize..block.len().min(to as usize + MAX_COPIED_BYTES)];
        let same = common_prefix(&block[from as usize..], ahead) as u32;
        let mut end = to;
        for line in earlier + 1.. {
            match tokens.get(line) {
                Some(&token) if token != Token::UNIQUE && self.ends[line] - from <= same => {
                    end = self.ends[line] + (to - from);
                    tokens.push(token);
                    self.ends.push(end);
                }
                _ => break,
            }
        }
        end as usize
    }

    #[inline]
    fn token(&mut self, line: &[u8], batch: &mut Batch) -> Token {
        let whole = line.strip_suffix(b"\n");
        let Some(line) = whole.and_then(|text| (self.repeating)(text.trim_ascii_end())) else {
            batch.unique_lines.push(line);
            return Token::UNIQUE;
        };
        let hash = self.hasher.hash_one(line);
        let text_of = |token: &Token| {
            let known = &self.known[token.index()];
            &self.text[known.start..][..known.len as usize]
        };
        if let Some(&token) = self.tokens.find(hash, |token| text_of(token) == line) {
            return token;
        }
        let token = Token(self.known.len() as u32);
        self.tokens.insert_unique(hash, token, |token| self.hasher.hash_one(text_of(token)));
        self.known.push(Known { start: self.text.len(), len: line.len() as u32, last_line: 0 });
        self.text.extend_from_slice(line);
        batch.new_lines.push(line);
        token
    }
}
