//! Finding the function definitions in C, a line at a time, without parsing it.

use std::ops::Range;

use memchr::memmem;

use crate::demangle::is_word_byte;
use crate::io::parsers::byte_set;

/// The bytes that matter inside a block, and those that also matter between functions.
const IN_BLOCK: [bool; 256] = byte_set(b"{}\"'/");
const AT_TOP: [bool; 256] = byte_set(b"{}\"'/();=");

pub struct Function<'a> {
    pub name: &'a [u8],
    pub is_static: bool,
    /// From the name to the closing brace.
    pub lines: Range<u32>,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub functions: Vec<Function<'a>>,
    braces: u32,
    parentheses: u32,
    in_comment: bool,
    /// What is a function if a block comes next.
    head: Option<Function<'a>>,
    /// The depth of braces at each open `#if`, since its branches may each open the same block.
    conditionals: Vec<u32>,
}

impl<'a> Outline<'a> {
    pub fn in_comment(&self) -> bool {
        self.in_comment
    }

    /// Takes a preprocessor line, after its `#`.
    pub fn directive(&mut self, text: &[u8]) {
        if text.starts_with(b"if") {
            self.conditionals.push(self.braces);
        } else if text.starts_with(b"el") {
            self.braces = *self.conditionals.last().unwrap_or(&self.braces);
        } else if text.starts_with(b"endif") {
            self.conditionals.pop();
        }
    }

    /// Takes any other line, without its indentation. Returns whether it is more than comments.
    pub fn line(&mut self, text: &'a [u8], number: u32) -> bool {
        let (mut at, mut has_code) = (0, false);
        while at < text.len() {
            if self.in_comment {
                let Some(end) = memmem::find(&text[at..], b"*/") else { break };
                self.in_comment = false;
                at = text.len() - text[at + end + 2..].trim_ascii_start().len();
                continue;
            }
            let wanted = if self.braces == 0 { &AT_TOP } else { &IN_BLOCK };
            let Some(plain) = position_in(wanted, &text[at..]) else { return true };
            let (before, rest) = text.split_at(at + plain);
            has_code |= plain > 0;
            at += plain + 1;
            match rest {
                [b'/', b'/', ..] => break,
                [b'/', b'*', ..] => (self.in_comment, at) = (true, at + 1),
                [quote @ (b'"' | b'\''), inside @ ..] => {
                    (has_code, at) = (true, at + literal_length(*quote, inside));
                }
                _ => {
                    has_code = true;
                    self.punctuation(rest[0], before, number);
                }
            }
        }
        has_code
    }

    fn punctuation(&mut self, sign: u8, before: &'a [u8], line: u32) {
        match sign {
            b'(' => {
                // Nim writes `N_NIMCALL(void, name)(parameters)`.
                let before = before.trim_ascii_end();
                let before = before.strip_suffix(b")").unwrap_or(before);
                let is_in_name = |byte: &&u8| is_word_byte(**byte) || !byte.is_ascii();
                let length = before.iter().rev().take_while(is_in_name).count();
                if self.parentheses == 0 && length > 0 {
                    let (name, is_static) =
                        (&before[before.len() - length..], before.starts_with(b"static"));
                    self.head = Some(Function { name, is_static, lines: line..line });
                }
                self.parentheses += 1;
            }
            b')' => self.parentheses = self.parentheses.saturating_sub(1),
            b';' => (self.head, self.parentheses) = (None, 0),
            b'=' if self.parentheses == 0 => self.head = None,
            b'{' if self.braces == 0 && is_transparent(before) => self.head = None,
            b'{' => self.braces += 1,
            b'}' if self.braces > 1 => self.braces -= 1,
            b'}' => {
                let close =
                    |head: Function<'a>| Function { lines: head.lines.start..line + 1, ..head };
                self.functions.extend(self.head.take().map(close));
                (self.braces, self.parentheses) = (0, 0);
            }
            _ => {}
        }
    }
}

/// Whether a block holds functions, as `extern "C" {` does.
fn is_transparent(before_brace: &[u8]) -> bool {
    before_brace.trim_ascii_end().ends_with(b"\"C\"") || before_brace.starts_with(b"namespace")
}

/// The first byte that is in a set. Testing eight at a time saves a branch for each.
fn position_in(set: &[bool; 256], text: &[u8]) -> Option<usize> {
    let has = |byte: &u8| set[usize::from(*byte)];
    let is_plain = |chunk: &&[u8; 8]| !chunk.iter().fold(false, |any, byte| any | has(byte));
    let skipped = 8 * text.as_chunks().0.iter().take_while(is_plain).count();
    Some(skipped + text[skipped..].iter().position(has)?)
}

/// The length of the rest of a string or character literal, with its closing quote.
fn literal_length(quote: u8, inside: &[u8]) -> usize {
    let mut at = 0;
    while let Some(found) = inside.get(at..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)) {
        if inside[at + found] == quote {
            return at + found + 1;
        }
        at += found + 2;
    }
    inside.len()
}
