//! From lines to tokens. Nothing here depends on earlier lines, so blocks can be lexed ahead.
//!
//! This is the hot loop of the main job, and is written on bytes instead of with nom.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;

use super::recent_lines::{RecentLines, ShortLine};
use crate::error::{Error, ErrorKind};
use crate::model::Cost;

/// How many numbers at the start of a line may be counts or positions, which take all 64 bits.
const MAX_POSITIONS: usize = 5;

/// In a file of fewer blocks than about this, too few lines repeat for remembering them to pay.
const BLOCKS_BEFORE_REMEMBERING: usize = 6;
/// With this many numbers, a line that is remembered fills a cache line.
const REMEMBERED_NUMBERS: usize = 5;

/// What a name line sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Object,
    FunctionFile,
    InlinedFile,
    Function,
    CalledObject,
    CalledFile,
    CalledFunction,
    JumpFile,
    JumpFunction,
}

/// What a line is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Blank,
    Comment,
    Costs,
    Calls,
    Jump,
    ConditionalJump,
    /// A name line. Its number, if it has one, is the id, and its text is the name.
    Name(NameKind),
    /// A header, or something that does not belong.
    Other,
    /// A line of numbers with something else in it.
    Malformed,
    /// A line with a number of more than 64 bits.
    Overflow,
}

/// One line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    signed: u8,
    /// Where the line's numbers end in [`Tokens::values`]. They start where the last line's end.
    numbers_end: u32,
    text: (u32, u32),
}

/// The numbers on a line.
#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    /// One too large to be a cost is here with its bits as they are, and so looks negative.
    pub values: &'a [i64],
    /// Bit `i` is set if number `i` has a sign or is `*`, which is `+0`.
    signed: u8,
    /// How many of the first numbers the lexer let through whatever their size.
    wide: usize,
}

impl<'a> Numbers<'a> {
    /// All but the first `count`, which is at most 3.
    #[inline]
    pub fn skip(self, count: usize) -> Self {
        Self {
            values: self.values.get(count..).unwrap_or_default(),
            signed: self.signed >> count,
            wide: self.wide.saturating_sub(count),
        }
    }

    /// Number `index` as a position that follows `last`. A missing one is 0.
    #[inline]
    pub fn position(self, index: usize, last: u64) -> u64 {
        let base = if self.signed >> index & 1 == 1 { last } else { 0 };
        base.wrapping_add(self.values.get(index).map_or(0, |&value| value as u64))
    }

    /// Number `index` as a count, unless it is missing or has a sign.
    #[inline]
    pub fn count(self, index: usize) -> Option<u64> {
        let value = *self.values.get(index)?;
        (self.signed >> index & 1 == 0).then_some(value as u64)
    }

    /// The numbers as costs, of which a negative one counts as 0.
    #[inline]
    pub fn costs(self) -> Result<Cow<'a, [Cost]>, Error> {
        match self.values.iter().fold(0, |bits, value| bits | value) {
            0.. => Ok(Cow::Borrowed(self.values)),
            _ => self.clamped().map(Cow::Owned),
        }
    }

    #[cold]
    fn clamped(self) -> Result<Vec<Cost>, Error> {
        let clamp = |(index, &value): (usize, &i64)| match value {
            0.. => Ok(value),
            _ if index >= self.wide || self.signed >> index & 1 == 1 => Ok(0),
            _ => Err(overflowing_number()),
        };
        self.values.iter().enumerate().map(clamp).collect()
    }
}

pub fn overflowing_number() -> Error {
    ErrorKind::TooLarge.because(format!("a number overflows: costs go up to {}", Cost::MAX))
}

/// The lines of one block.
#[derive(Default)]
pub struct Tokens {
    tokens: Vec<Token>,
    values: Vec<i64>,
    blocks: usize,
    recent: Option<RecentLines<Lexed>>,
}

/// A short line, apart from where it stands.
#[derive(Clone, Copy, Default)]
struct Lexed {
    kind: Kind,
    signed: u8,
    text_offset: u8,
    count: u8,
    values: [i64; REMEMBERED_NUMBERS],
}

impl Tokens {
    /// Replaces the tokens with those of `block`.
    pub fn lex(&mut self, block: &[u8]) {
        self.tokens.clear();
        self.values.clear();
        self.blocks += 1;
        let is_large = self.blocks > BLOCKS_BEFORE_REMEMBERING;
        let mut recent = self.recent.take().or_else(|| is_large.then(RecentLines::new));
        let mut at = 0;
        while at < block.len() {
            if let Some(recent) = &mut recent
                && let Some((line, length)) = ShortLine::starting(&block[at..])
            {
                match recent.get(line) {
                    Some(lexed) => self.repeat(lexed, at..at + length),
                    None => {
                        self.add_short(block, at).into_iter().for_each(|it| recent.insert(line, it))
                    }
                }
                at += length + 1;
            } else {
                at = self.add(block, at).text.1 as usize + 1;
            }
        }
        self.recent = recent;
    }

    /// Adds the line at `at`.
    #[inline(never)]
    fn add(&mut self, block: &[u8], mut at: usize) -> Token {
        while matches!(block.get(at), Some(b' ' | b'\t' | b'\r')) {
            at += 1;
        }
        let mut signed = 0;
        let (kind, text) = self.line(block, at, &mut signed);
        let text = (text.start as u32, text.end as u32);
        let token = Token { kind, signed, numbers_end: self.values.len() as u32, text };
        self.tokens.push(token);
        token
    }

    /// Like [`Self::add`]. Returns what is needed to repeat the line, unless that is too much.
    #[inline]
    fn add_short(&mut self, block: &[u8], at: usize) -> Option<Lexed> {
        let first = self.values.len();
        let Token { kind, signed, text, .. } = self.add(block, at);
        let numbers = &self.values[first..];
        (numbers.len() <= REMEMBERED_NUMBERS).then(|| Lexed {
            kind,
            signed,
            text_offset: (text.0 as usize - at) as u8,
            count: numbers.len() as u8,
            values: std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)),
        })
    }

    #[inline]
    fn repeat(&mut self, lexed: &Lexed, line: Range<usize>) {
        let Lexed { kind, signed, text_offset, count, ref values } = *lexed;
        // Copying a fixed number is quicker than copying fewer.
        let end = self.values.len() + usize::from(count);
        self.values.extend_from_slice(values);
        self.values.truncate(end);
        let text = (line.start as u32 + u32::from(text_offset), line.end as u32);
        self.tokens.push(Token { kind, signed, numbers_end: end as u32, text });
    }

    /// Each line with its numbers.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Token, Numbers<'_>)> {
        let mut start = 0;
        self.tokens.iter().map(move |token| {
            let range = std::mem::replace(&mut start, token.numbers_end as usize)..start;
            (
                token,
                Numbers { values: &self.values[range], signed: token.signed, wide: MAX_POSITIONS },
            )
        })
    }

    /// Lexes the line at `start`. The text that it returns ends at the line feed.
    #[inline]
    fn line(&mut self, block: &[u8], start: usize, signed: &mut u8) -> (Kind, Range<usize>) {
        let (kind, key_length) = match block[start..] {
            [b'0'..=b'9' | b'+' | b'-' | b'*', ..] => (Kind::Costs, 0),
            [] | [b'\n', ..] => return (Kind::Blank, start..start),
            [b'c', b'a', b'l', b'l', b's', b'=', ..] => (Kind::Calls, 6),
            [b'r', b'c', b'a', b'l', b'l', b's', b'=', ..] => (Kind::Calls, 7),
            [b'j', b'u', b'm', b'p', b'=', ..] => (Kind::Jump, 5),
            [b'j', b'c', b'n', b'd', b'=', ..] => (Kind::ConditionalJump, 5),
            [b'f', b'n', b'=', ..] => (Kind::Name(NameKind::Function), 3),
            [b'f', b'l', b'=', ..] => (Kind::Name(NameKind::FunctionFile), 3),
            [b'f', b'i' | b'e', b'=', ..] => (Kind::Name(NameKind::InlinedFile), 3),
            [b'o', b'b', b'=', ..] => (Kind::Name(NameKind::Object), 3),
            [b'c', b'f', b'n', b'=', ..] => (Kind::Name(NameKind::CalledFunction), 4),
            [b'c', b'f', b'i' | b'l', b'=', ..] => (Kind::Name(NameKind::CalledFile), 4),
            [b'c', b'o', b'b', b'=', ..] => (Kind::Name(NameKind::CalledObject), 4),
            [b'j', b'f', b'i', b'=', ..] => (Kind::Name(NameKind::JumpFile), 4),
            [b'j', b'f', b'n', b'=', ..] => (Kind::Name(NameKind::JumpFunction), 4),
            // `bb=` is Valgrind's debugging aid, and holds no cost.
            [b'#', ..] | [b'b', b'b', b'=', ..] => {
                return (Kind::Comment, start..line_end(block, start));
            }
            _ => return (Kind::Other, start..line_end(block, start)),
        };
        let mut at = start + key_length;
        if let Kind::Name(_) = kind {
            at += block[at..].iter().take_while(|&&byte| byte == b' ').count();
            if let Some((id, length)) = compression_id(&block[at..]) {
                self.values.push(id as i64);
                at += length;
            }
            return (kind, at..line_end(block, at));
        }
        match self.numbers(block, at, kind == Kind::ConditionalJump, signed) {
            Ok(end) => (kind, start..end),
            Err(fault) => (fault, start..line_end(block, start)),
        }
    }

    /// Lexes numbers up to the end of the line, and returns where that is.
    #[inline]
    fn numbers(
        &mut self,
        block: &[u8],
        mut at: usize,
        allow_slash: bool,
        signed: &mut u8,
    ) -> Result<usize, Kind> {
        let byte = |at: usize| block.get(at).copied().unwrap_or(b'\n');
        let mut index = 0;
        loop {
            let first = byte(at);
            let (has_sign, is_negative) = ((first == b'+') | (first == b'-'), first == b'-');
            let (magnitude, end) = match first {
                b'0'..=b'9' | b'+' | b'-' => number(block, at + usize::from(has_sign))?,
                b'*' | b'.' => (0, at + 1),
                b'\n' => return Ok(at),
                b' ' | b'\t' | b'\r' => {
                    at += 1;
                    continue;
                }
                _ => return Err(Kind::Malformed),
            };
            let value = magnitude as i64;
            if value < 0 && (is_negative || index >= MAX_POSITIONS) {
                return Err(Kind::Overflow);
            }
            self.values.push(if is_negative { -value } else { value });
            *signed |= u8::from(has_sign | (first == b'*')) << index.min(7);
            (at, index) = (end + 1, index + 1);
            match byte(end) {
                b' ' => {}
                b'\n' => return Ok(end),
                b'\t' | b'\r' => {}
                b'/' if allow_slash => {}
                _ => return Err(Kind::Malformed),
            }
        }
    }
}

impl Token {
    /// The name on a name line, or the whole of any other line.
    #[inline]
    pub fn text<'a>(&self, block: &'a [u8]) -> &'a [u8] {
        block[self.text.0 as usize..self.text.1 as usize].trim_ascii()
    }

    /// Whether the line ends with a line feed.
    #[inline]
    pub fn is_terminated(&self, block: &[u8]) -> bool {
        (self.text.1 as usize) < block.len()
    }
}

/// The id in the `(12)` that `text` starts with, and the length of that.
#[inline]
pub fn compression_id(text: &[u8]) -> Option<(u64, usize)> {
    let [b'(', ..] = text else { return None };
    let (id, end) = number(text, 1).ok()?;
    (text.get(end) == Some(&b')')).then_some((id, end + 1))
}

#[inline]
fn line_end(block: &[u8], at: usize) -> usize {
    if block.get(at) == Some(&b'\n') {
        return at;
    }
    memchr(b'\n', &block[at..]).map_or(block.len(), |length| at + length)
}

/// The decimal or hexadecimal number at `start`, and where it ends.
#[inline]
fn number(text: &[u8], start: usize) -> Result<(u64, usize), Kind> {
    const SAFE_DIGITS: usize = 19;
    let (mut value, mut at) = (0u64, start);
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    match at - start {
        0 => Err(Kind::Malformed),
        1 if value == 0 && text.get(at) == Some(&b'x') => long_number(text, at + 1, 16),
        1..=SAFE_DIGITS => Ok((value, at)),
        _ => long_number(text, start, 10),
    }
}

fn long_number(text: &[u8], start: usize, radix: u32) -> Result<(u64, usize), Kind> {
    let (mut value, mut at) = (0u64, start);
    while let Some(digit) = text.get(at).and_then(|&byte| char::from(byte).to_digit(radix)) {
        let shifted = value.checked_mul(radix.into());
        value = shifted.and_then(|value| value.checked_add(digit.into())).ok_or(Kind::Overflow)?;
        at += 1;
    }
    if at == start { Err(Kind::Malformed) } else { Ok((value, at)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remembered_line_gives_what_lexing_it_gives() {
        const PIECES: [&str; 16] = [
            "\n", "\n", "\r\n", " ", " ", "*", "+", "-", "7", "42", "0x1f", "fn=", "(3)", "calls=",
            "\0", "é",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut used = Tokens::default();
        for _ in 0..4 * BLOCKS_BEFORE_REMEMBERING {
            let block: String = (0..5_000).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
            let mut fresh = Tokens::default();
            fresh.lex(block.as_bytes());
            used.lex(block.as_bytes());
            assert_eq!((&used.tokens, &used.values), (&fresh.tokens, &fresh.values));
        }
        assert!(used.recent.is_some());
    }
}
