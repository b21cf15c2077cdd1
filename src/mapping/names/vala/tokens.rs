//! Vala's tokens, as far as its outline needs them.

use crate::demangle::is_word_byte;
use crate::mapping::names::generated_c::scan::literal;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
    /// For an opening bracket, how many tokens later it is closed. Otherwise 0.
    pub reach: usize,
}

impl<'a> Token<'a> {
    /// An identifier, without the `@` that lets it be a keyword.
    pub fn name(&self) -> Option<&'a str> {
        let name = self.text.strip_prefix('@').unwrap_or(self.text);
        (!name.is_empty() && name.bytes().all(is_word_byte)).then_some(name)
    }
}

/// The tokens outside comments and preprocessor lines.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
    let (mut rest, mut line) = (text, 1);
    while !rest.is_empty() {
        let skipped = skipped_length(rest);
        let previous = tokens.last().map_or("", |token| token.text);
        let length = if skipped > 0 { skipped } else { token_length(rest, previous) };
        let (text, after) = rest.split_at(rest.ceil_char_boundary(length));
        if skipped == 0 {
            match text {
                "(" | "[" | "{" => open.push(tokens.len()),
                ")" | "]" | "}" => {
                    if let Some(start) = open.pop() {
                        tokens[start].reach = tokens.len() - start;
                    }
                }
                _ => {}
            }
            tokens.push(Token { text, line, reach: 0 });
        }
        line += text.matches('\n').count() as u32;
        rest = after;
    }
    tokens
}

/// The positions of the tokens that are not inside brackets. A pair has that of its first.
pub fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> + Clone {
    let next = |&at: &usize| Some(at + tokens.get(at)?.reach + 1);
    std::iter::successors(Some(0), next).take_while(|&at| at < tokens.len())
}

fn skipped_length(text: &str) -> usize {
    if text.starts_with("//") || text.starts_with('#') {
        text.find('\n').unwrap_or(text.len())
    } else if text.starts_with("/*") {
        length_through(text, 2, "*/")
    } else {
        text.len() - text.trim_start().len()
    }
}

fn token_length(text: &str, previous: &str) -> usize {
    let bytes = text.as_bytes();
    let word =
        |from: usize| from + bytes[from..].iter().take_while(|&&it| is_word_byte(it)).count();
    match bytes {
        [b'"', b'"', b'"', ..] => {
            let end = length_through(text, 3, "\"\"\"");
            end + bytes[end..].iter().take_while(|&&byte| byte == b'"').count()
        }
        [b'"', ..] => literal(bytes).map_or(text.len(), |(_, inside)| inside.len() + 2),
        [b'\'', ..] => quoted_length(bytes),
        // Where no operand precedes it, this starts a regular expression.
        [b'/', ..]
            if ["(", ",", "=", "return", "!", "&", "|", "?", ":", "{", ";"].contains(&previous) =>
        {
            quoted_length(bytes)
        }
        [b'=', b'>', ..] => 2,
        [b'@', ..] => word(1),
        _ => word(0).max(1),
    }
}

/// Up to the next unescaped byte like the first, or to the end of the line.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    at
}

fn length_through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}
