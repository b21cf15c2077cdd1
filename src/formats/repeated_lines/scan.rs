//! Replacing the lines of a block with numbers.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use memchr::memchr;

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

/// Lines with their line ends, stored end to end.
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
    /// The line for each [`Token::UNIQUE`].
    pub unique_lines: LineList,
}

/// A repeating line: where its text lies, and the line that followed it last time.
struct Known {
    start: usize,
    len: u32,
    follower: Token,
}

/// One thread's dictionary of repeating lines.
pub struct Scanner {
    index: usize,
    repeats: fn(&[u8]) -> bool,
    text: Vec<u8>,
    known: Vec<Known>,
    tokens: HashTable<Token>,
    hasher: RandomState,
}

impl Scanner {
    pub fn new(index: usize, repeats: fn(&[u8]) -> bool) -> Self {
        let (text, known, tokens, hasher) = Default::default();
        Self { index, repeats, text, known, tokens, hasher }
    }

    /// A frame is mostly followed by the same caller as last time, so most lines cost one
    /// comparison, with no search for their end and no hash.
    pub fn scan(&mut self, mut block: &[u8]) -> Batch {
        let tokens = Vec::with_capacity(block.len() / 32);
        let mut batch = Batch { scanner: self.index, tokens, ..Batch::default() };
        let mut expected = Token::UNIQUE;
        while !block.is_empty() {
            if let Some(known) = self.known.get(expected.index())
                && let Some(rest) = block.strip_prefix(known.text(&self.text))
            {
                batch.tokens.push(expected);
                (block, expected) = (rest, known.follower);
                continue;
            }
            let (line, rest) =
                block.split_at(memchr(b'\n', block).map_or(block.len(), |at| at + 1));
            let token = self.token(line, &mut batch);
            if let Some(last) =
                batch.tokens.last().and_then(|last| self.known.get_mut(last.index()))
            {
                last.follower = token;
            }
            batch.tokens.push(token);
            expected = self.known.get(token.index()).map_or(Token::UNIQUE, |known| known.follower);
            block = rest;
        }
        batch
    }

    fn token(&mut self, line: &[u8], batch: &mut Batch) -> Token {
        if !line.ends_with(b"\n") || !(self.repeats)(line.trim_ascii_end()) {
            batch.unique_lines.push(line);
            return Token::UNIQUE;
        }
        let hash = self.hasher.hash_one(line);
        let text_of = |token: &Token| self.known[token.index()].text(&self.text);
        if let Some(&token) = self.tokens.find(hash, |token| text_of(token) == line) {
            return token;
        }
        let token = Token(self.known.len() as u32);
        self.tokens.insert_unique(hash, token, |token| self.hasher.hash_one(text_of(token)));
        let (start, len) = (self.text.len(), line.len() as u32);
        self.known.push(Known { start, len, follower: Token::UNIQUE });
        self.text.extend_from_slice(line);
        batch.new_lines.push(line);
        token
    }
}

impl Known {
    #[inline]
    fn text<'a>(&self, all: &'a [u8]) -> &'a [u8] {
        &all[self.start..][..self.len as usize]
    }
}
