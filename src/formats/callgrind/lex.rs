//! From lines to tokens. Nothing here depends on earlier lines, so blocks can be lexed ahead.
//!
//! This is the hot loop of the main job, and is written on bytes instead of with nom.

use std::ops::Range;

use memchr::memchr;

use super::numbers::{MAX_POSITIONS, Numbers, Signs};
use crate::io::parallel::reclaim;
use crate::io::parsers::HEX_DIGITS;
use crate::io::recent::Recent;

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

/// One line, or several that are the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    pub kind: Kind,
    signs: Signs,
    /// Where its numbers lie in [`Tokens::values`].
    numbers: (u32, u32),
    text: (u32, u32),
}

/// A line of up to 16 bytes with its line feed, as two numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct ShortLine(u64, u64);

impl ShortLine {
    /// The line that a text starts with and its length with the line feed, if it is short.
    #[inline]
    fn starting(text: &[u8]) -> Option<(Self, usize)> {
        const EACH_BYTE: u128 = u128::MAX / 255;
        let bytes = u128::from_le_bytes(*text.first_chunk()?);
        // The lowest bit that is set is the top bit of the first line feed.
        let others = bytes ^ (EACH_BYTE * u128::from(b'\n'));
        let ends = others.wrapping_sub(EACH_BYTE) & !others & (EACH_BYTE << 7);
        let length = ends.trailing_zeros() as usize / 8 + 1;
        let line = bytes & (ends ^ ends.checked_sub(1)?);
        Some((Self(line as u64, (line >> 64) as u64), length))
    }
}

/// The lines of one block. Most are short and repeat an earlier one, whose token they then share.
/// That spares lexing them, and leaves little to pass from one core to the other.
#[derive(Default)]
pub struct Tokens {
    /// For each line, the position of its token.
    lines: Vec<u32>,
    tokens: Vec<Token>,
    values: Vec<i64>,
}

impl Tokens {
    /// Replaces the tokens with those of `block`.
    pub fn lex(&mut self, block: &[u8]) {
        reclaim(&mut self.lines);
        reclaim(&mut self.tokens);
        reclaim(&mut self.values);
        let mut recent = Recent::<ShortLine, u32, { 1 << 12 }>::default();
        let mut at = 0;
        while at < block.len() {
            let mut token = self.tokens.len() as u32;
            match ShortLine::starting(&block[at..]) {
                Some((line, length)) => {
                    if let Some(earlier) = recent.get(line) {
                        token = earlier;
                    } else {
                        self.add(block, at);
                        recent.insert(line, token);
                    }
                    at += length;
                }
                None => at = self.add(block, at),
            }
            self.lines.push(token);
        }
    }

    /// Each line with its numbers.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Token, Numbers<'_>)> {
        self.lines.iter().map(|&position| {
            let token = &self.tokens[position as usize];
            let values = &self.values[token.numbers.0 as usize..token.numbers.1 as usize];
            (token, Numbers::new(values, token.signs))
        })
    }

    /// Adds a token for the line at `at`. Returns where the next line starts.
    #[inline(never)]
    fn add(&mut self, block: &[u8], mut at: usize) -> usize {
        while matches!(block.get(at), Some(b' ' | b'\t' | b'\r')) {
            at += 1;
        }
        let (first, mut signs) = (self.values.len(), Signs::default());
        let (kind, text) = self.line(block, at, &mut signs);
        let numbers = (first as u32, self.values.len() as u32);
        let (start, end) = (text.start as u32, text.end as u32);
        self.tokens.push(Token { kind, signs, numbers, text: (start, end) });
        text.end + 1
    }

    /// Lexes the line at `start`. The text that it returns ends at the line feed.
    #[inline]
    fn line(&mut self, block: &[u8], start: usize, signs: &mut Signs) -> (Kind, Range<usize>) {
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
        match self.numbers(block, at, kind == Kind::ConditionalJump, signs) {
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
        signs: &mut Signs,
    ) -> Result<usize, Kind> {
        let byte = |at: usize| block.get(at).copied().unwrap_or(b'\n');
        let first_value = self.values.len();
        loop {
            let (first, index) = (byte(at), self.values.len() - first_value);
            let (magnitude, end) = if first.is_ascii_digit() {
                number(block, at)?
            } else if first == b'+' || first == b'-' {
                signs.signed |= Signs::bit(index);
                number(block, at + 1)?
            } else if first == b'*' {
                signs.signed |= Signs::bit(index);
                (0, at + 1)
            } else if first == b'\n' {
                return Ok(at);
            } else if first == b'.' {
                (0, at + 1)
            } else if matches!(first, b' ' | b'\t' | b'\r') {
                at += 1;
                continue;
            } else {
                return Err(Kind::Malformed);
            };
            let mut value = magnitude as i64;
            if value < 0 || first == b'-' {
                if value < 0 && (first == b'-' || index >= MAX_POSITIONS) {
                    return Err(Kind::Overflow);
                }
                value = if first == b'-' { -value } else { value };
                signs.negative |= Signs::bit(index);
            }
            self.values.push(value);
            at = end + 1;
            let after = byte(end);
            if after == b'\n' {
                return Ok(end);
            } else if !(matches!(after, b' ' | b'\t' | b'\r') || after == b'/' && allow_slash) {
                return Err(Kind::Malformed);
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
#[inline(always)]
fn number(text: &[u8], start: usize) -> Result<(u64, usize), Kind> {
    const SAFE_DIGITS: usize = 19;
    let (mut value, mut at) = (0u64, start);
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    if text.get(at) == Some(&b'x') && text[start..at] == *b"0" {
        checked_number::<16>(text, at + 1)
    } else if (1..=SAFE_DIGITS).contains(&(at - start)) {
        Ok((value, at))
    } else {
        checked_number::<10>(text, start)
    }
}

fn checked_number<const RADIX: u8>(text: &[u8], start: usize) -> Result<(u64, usize), Kind> {
    let digits = text[start..].iter().map(|&byte| HEX_DIGITS[usize::from(byte)]);
    let (mut value, mut at) = (0u64, start);
    for digit in digits.take_while(|&digit| digit < RADIX) {
        let shifted = value.checked_mul(RADIX.into());
        value = shifted.and_then(|value| value.checked_add(digit.into())).ok_or(Kind::Overflow)?;
        at += 1;
    }
    if at == start { Err(Kind::Malformed) } else { Ok((value, at)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_line_gives_what_lexing_it_alone_gives() {
        const PIECES: [&str; 16] = [
            "\n", "\n", "\r\n", " ", " ", "*", "+", "-", "7", "42", "0x1f", "fn=", "(3)", "calls=",
            "\0", "é",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let block: String = (0..20_000).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        let meanings = |text: &str| {
            let mut tokens = Tokens::default();
            tokens.lex(text.as_bytes());
            let meaning = |(token, numbers): (&Token, Numbers)| {
                let text = token.text(text.as_bytes());
                (token.kind, token.signs, numbers.values.to_vec(), text.to_vec())
            };
            (tokens.iter().map(meaning).collect::<Vec<_>>(), tokens.tokens.len())
        };
        let (together, distinct) = meanings(&block);
        let alone: Vec<_> = block.split_inclusive('\n').flat_map(|it| meanings(it).0).collect();
        assert_eq!(together, alone);
        assert!(distinct < together.len() * 3 / 4);
    }
}
