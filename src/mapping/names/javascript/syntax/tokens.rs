//! Splitting source text into tokens, with each bracket tied to its partner.

use memchr::{memchr, memchr2, memmem};

/// Tokens take several times the room of their text.
const MAX_TEXT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub has_types: bool,
    pub has_jsx: bool,
}

impl Dialect {
    pub const JAVASCRIPT: Self = Self { has_types: false, has_jsx: true };

    /// The dialect that a file's extension stands for.
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "js" | "mjs" | "cjs" | "jsx" => Some(Self::JAVASCRIPT),
            "ts" | "mts" | "cts" => Some(Self { has_types: true, has_jsx: false }),
            "tsx" => Some(Self { has_types: true, has_jsx: true }),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An identifier, a private name or a keyword.
    Word,
    /// A string, a number or a regular expression.
    Literal,
    /// `(`, `[` or `{`. A template or JSX element is `` ` ``, and holds its expressions as a list.
    Open(u8),
    Close,
    Arrow,
    Ellipsis,
    /// `++`, `--`, or TypeScript's `!` after a value.
    Step,
    /// Punctuation of one character. `?.` is a dot.
    Sign(u8),
    /// Any longer operator.
    Operator,
    /// What lies past the last token.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    pub start: u32,
    pub end: u32,
    /// For an opening bracket the index of its closing one, and the reverse. Otherwise its own.
    pub partner: u32,
}

/// What is open, with the index of the token that opened it.
#[derive(Clone, Copy)]
enum Nest {
    Bracket(usize),
    Template(usize),
    Jsx { open: usize, depth: usize, is_in_tag: bool },
}

struct Lexer<'a> {
    text: &'a str,
    dialect: Dialect,
    at: usize,
    starts_line: bool,
    tokens: Vec<Token>,
    nests: Vec<Nest>,
}

pub fn split(text: &str, dialect: Dialect) -> Option<Vec<Token>> {
    if text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let tokens = Vec::with_capacity(text.len() / 6);
    let mut lexer = Lexer { text, dialect, at: 0, starts_line: true, tokens, nests: Vec::new() };
    if text.trim_start_matches('\u{feff}').starts_with("#!") {
        lexer.skip_line();
    }
    while lexer.at < text.len() {
        lexer.step()?;
    }
    lexer.nests.is_empty().then_some(lexer.tokens)
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Takes one token, comment or run of blanks.
    fn step(&mut self) -> Option<()> {
        match *self.rest() {
            [b' ' | b'\t', ..] => {
                self.at += self.rest().iter().take_while(|it| matches!(it, b' ' | b'\t')).count();
            }
            [b'\n' | b'\r', ..] => (self.at, self.starts_line) = (self.at + 1, true),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'#' | b'\\', ..] => self.word()?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let is_in_number = |it: &&u8| it.is_ascii_alphanumeric() || b"._".contains(it);
                self.push(Kind::Literal, self.rest().iter().take_while(is_in_number).count());
            }
            [b'/', b'/', ..] => self.skip_line(),
            [b'/', b'*', ..] => self.skip_comment()?,
            [b'/', ..] if self.expects_value() => self.regular_expression()?,
            [quote @ (b'"' | b'\''), ..] => self.string(quote)?,
            [b'`', ..] => {
                self.nests.push(Nest::Template(self.tokens.len()));
                self.push(Kind::Open(b'`'), 1);
                self.template()?;
            }
            [b'<', ..] if self.starts_jsx() => {
                self.nests.push(Nest::Jsx { open: self.tokens.len(), depth: 1, is_in_tag: true });
                self.push(Kind::Open(b'`'), 1);
                self.jsx()?;
            }
            [bracket @ (b'(' | b'[' | b'{'), ..] => {
                self.nests.push(Nest::Bracket(self.tokens.len()));
                self.push(Kind::Open(bracket), 1);
            }
            [bracket @ (b')' | b']' | b'}'), ..] => self.closing_bracket(bracket)?,
            [b'!'..=b'~', ..] => self.punctuation(),
            _ => match self.text.get(self.at..)?.chars().next()? {
                space if is_space(space) => {
                    self.at += space.len_utf8();
                    self.starts_line |= matches!(space, '\u{2028}' | '\u{2029}');
                }
                _ => self.word()?,
            },
        }
        Some(())
    }

    fn push(&mut self, kind: Kind, length: usize) {
        let (start, partner) = (self.at as u32, self.tokens.len() as u32);
        self.at += length;
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token { kind, starts_line, start, end: self.at as u32, partner });
    }

    fn close(&mut self, open: usize) {
        self.nests.pop();
        self.push(Kind::Close, 1);
        let close = self.tokens.len() - 1;
        (self.tokens[open].partner, self.tokens[close].partner) = (close as u32, open as u32);
    }

    fn closing_bracket(&mut self, bracket: u8) -> Option<()> {
        match (*self.nests.last()?, bracket) {
            (Nest::Bracket(open), _) => match (self.tokens[open].kind, bracket) {
                (Kind::Open(b'('), b')') | (Kind::Open(b'['), b']') | (Kind::Open(b'{'), b'}') => {
                    self.close(open);
                    Some(())
                }
                _ => None,
            },
            (Nest::Template(_), b'}') => {
                self.push(Kind::Sign(b','), 1);
                self.template()
            }
            (Nest::Jsx { .. }, b'}') => {
                self.push(Kind::Sign(b','), 1);
                self.jsx()
            }
            _ => None,
        }
    }

    fn word(&mut self) -> Option<()> {
        let rest = self.text.get(self.at..)?;
        let is_in_word = |character: char| match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' | '#' | '\\' => true,
            _ => !character.is_ascii() && !is_space(character),
        };
        let length = rest.find(|character| !is_in_word(character)).unwrap_or(rest.len());
        (length > 0).then(|| self.push(Kind::Word, length))
    }

    fn punctuation(&mut self) {
        let (kind, length) = match *self.rest() {
            [b'=', b'>', ..] => (Kind::Arrow, 2),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'+', b'+', ..] | [b'-', b'-', ..] => (Kind::Step, 2),
            [b'?', b'.', b'0'..=b'9', ..] => (Kind::Sign(b'?'), 1),
            [b'?', b'.', ..] => (Kind::Sign(b'.'), 2),
            [b'=' | b'!', b'=', b'=', ..] => (Kind::Operator, 3),
            [first @ (b'&' | b'|' | b'?' | b'*'), second, third, ..] if first == second => {
                (Kind::Operator, if third == b'=' { 3 } else { 2 })
            }
            [first, b'=', ..] if b"=!<>+-*/%&|^".contains(&first) => (Kind::Operator, 2),
            [b'!', ..] if self.dialect.has_types && !self.starts_line && !self.expects_value() => {
                (Kind::Step, 1)
            }
            _ => (Kind::Sign(self.rest()[0]), 1),
        };
        self.push(kind, length);
    }

    fn skip_line(&mut self) {
        self.at += memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_comment(&mut self) -> Option<()> {
        let comment = &self.rest()[2..];
        let length = memmem::find(comment, b"*/")?;
        self.starts_line |= memchr(b'\n', &comment[..length]).is_some();
        self.at += length + 4;
        Some(())
    }

    fn string(&mut self, quote: u8) -> Option<()> {
        let (rest, mut length) = (self.rest(), 1);
        loop {
            match *rest.get(length..)? {
                [b'\\', b'\r', b'\n', ..] => length += 3,
                [b'\\', ..] => length += 2,
                [] | [b'\n', ..] => return None,
                [byte, ..] if byte == quote => break,
                _ => length += 1,
            }
        }
        self.push(Kind::Literal, length + 1);
        Some(())
    }

    fn regular_expression(&mut self) -> Option<()> {
        let (rest, mut length, mut is_in_class) = (self.rest(), 1, false);
        loop {
            match *rest.get(length)? {
                b'\\' => length += 1,
                b'\n' => return None,
                b'[' => is_in_class = true,
                b']' => is_in_class = false,
                b'/' if !is_in_class => break,
                _ => {}
            }
            length += 1;
        }
        let flags = rest[length + 1..].iter().take_while(|it| it.is_ascii_alphabetic()).count();
        self.push(Kind::Literal, length + 1 + flags);
        Some(())
    }

    /// Goes on to the end of the open template, or into its next expression.
    fn template(&mut self) -> Option<()> {
        let Nest::Template(open) = *self.nests.last()? else { return None };
        loop {
            match self.rest() {
                [] => return None,
                [b'\\', ..] => self.at += 2,
                [b'`', ..] => break self.close(open),
                [b'$', b'{', ..] => break self.at += 2,
                _ => self.at += 1,
            }
        }
        Some(())
    }

    fn starts_jsx(&self) -> bool {
        let follows_less = self.tokens.last().is_some_and(|it| it.kind == Kind::Sign(b'<'));
        if !self.dialect.has_jsx || follows_less || !self.expects_value() {
            return false;
        }
        let is_in_name = |it: &&u8| it.is_ascii_alphanumeric() || b"_$".contains(it);
        let rest = &self.rest()[1..];
        let (name, after) = rest.split_at(rest.iter().take_while(is_in_name).count());
        let after = after.trim_ascii_start();
        match name {
            [] => rest.first().is_some_and(|&it| it == b'>' || !it.is_ascii()),
            b"const" => false,
            // A type parameter, as in `<T,>(x: T) => x`.
            [b'A'..=b'Z', ..] if self.dialect.has_types => {
                ![&b","[..], b"extends", b"=", b">("].iter().any(|it| after.starts_with(it))
            }
            _ => true,
        }
    }

    /// Goes on to the end of the outermost open element, or into its next expression.
    fn jsx(&mut self) -> Option<()> {
        let Nest::Jsx { open, mut depth, mut is_in_tag } = *self.nests.last()? else { return None };
        let mut type_arguments = 0;
        while depth > 0 {
            match (is_in_tag, self.rest()) {
                (_, []) => return None,
                (_, [b'{', ..]) if type_arguments == 0 => {
                    *self.nests.last_mut()? = Nest::Jsx { open, depth, is_in_tag };
                    self.at += 1;
                    return Some(());
                }
                (true, [quote @ (b'"' | b'\''), rest @ ..]) => self.at += 1 + memchr(*quote, rest)?,
                (true, [b'/', b'/', ..]) => self.skip_line(),
                (true, [b'/', b'*', rest @ ..]) => self.at += 3 + memmem::find(rest, b"*/")?,
                (true, [b'/', b'>', ..]) => {
                    (self.at, depth, is_in_tag) = (self.at + 1, depth - 1, false);
                }
                (true, [b'<', ..]) => type_arguments += 1,
                (true, [b'>', ..]) if type_arguments > 0 => type_arguments -= 1,
                (true, [b'>', ..]) => is_in_tag = false,
                (false, [b'<', b'/', ..]) => {
                    (self.at, depth) = (self.at + memchr(b'>', self.rest())?, depth - 1);
                }
                (false, [b'<', ..]) => (depth, is_in_tag) = (depth + 1, true),
                _ => {}
            }
            self.at += 1;
        }
        self.at -= 1;
        self.close(open);
        Some(())
    }

    /// Whether a `/` or `<` here would start a value, and not follow one.
    fn expects_value(&self) -> bool {
        let Some(index) = self.tokens.len().checked_sub(1) else { return true };
        let last = self.tokens[index];
        match last.kind {
            Kind::Literal | Kind::Step => false,
            Kind::Word => matches!(
                self.keyword(index),
                "return"
                    | "typeof"
                    | "instanceof"
                    | "in"
                    | "of"
                    | "void"
                    | "delete"
                    | "throw"
                    | "case"
                    | "do"
                    | "else"
                    | "yield"
                    | "await"
                    | "default"
            ),
            Kind::Close => match self.tokens[last.partner as usize].kind {
                // Nobody divides an object or a function.
                Kind::Open(b'{') => true,
                Kind::Open(b'(') => (last.partner as usize)
                    .checked_sub(1)
                    .is_some_and(|before| matches!(self.keyword(before), "if" | "for" | "while")),
                _ => false,
            },
            _ => true,
        }
    }

    /// A token's text, unless it is a property's name.
    fn keyword(&self, index: usize) -> &str {
        let before = |distance| index.checked_sub(distance).map(|it: usize| self.tokens[it].kind);
        let Token { start, end, .. } = self.tokens[index];
        match &self.text[start as usize..end as usize] {
            _ if before(1) == Some(Kind::Sign(b'.')) => "",
            // Minifiers use it for variables.
            "of" if !matches!(before(1), Some(Kind::Word | Kind::Close)) => "",
            word => word,
        }
    }
}
