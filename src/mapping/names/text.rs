//! `--rewrite-text`: mapping the symbols and places in any text, and keeping every other byte.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::ops::Range;

use bstr::ByteSlice;

use super::javascript::{Position, V8Function};
use super::mapper::{Mapped, Mapper};
use super::name::Language;
use super::programs::SymbolOrigin;
use crate::demangle::is_word_byte;
use crate::demangle::nim::Scheme;
use crate::error::Result;
use crate::io::lines::{for_each_piece, runs_of_lines};
use crate::io::parsers::byte_set;
use crate::io::{is_plain_ascii, parallel};
use crate::model::{Function, FunctionId, IdVec, ObjectId, Remarks, Symbols, TextId};
use crate::options::MapOptions;
use crate::paths::file_name;

/// This much text is judged together, as a profile is.
const BLOCK_BYTES: u64 = 8 << 20;
/// A thread searches this much of it at a time.
const RUN_BYTES: usize = 128 << 10;
/// How far a symbol's parameters, or the path in one of Node's, may reach.
const MAX_REACH: usize = 4096;
const JULIA_PREFIXES: &[&str] = &["julia_", "japi1_", "japi3_", "jfptr_"];

/// A piece of a line that may have to change.
enum Token<S> {
    Symbol(S),
    /// `main.c:12` or `app.js:12:5`.
    Place,
}

pub fn rewrite_text(
    text: &mut dyn Read,
    out: &mut dyn Write,
    options: &MapOptions,
    remarks: &mut Remarks,
) -> Result<()> {
    let mut mapper = Mapper::new(options, remarks)?;
    for_each_piece(text, BLOCK_BYTES, |block| {
        let mut symbols = Symbols::default();
        let tokens = tokens(block, &mut symbols, !options.maps.is_empty())?;
        let mut mapped = mapper.map(&symbols, SymbolOrigin::Text, remarks)?;
        let mut copied = 0;
        for (range, token) in tokens {
            let replacement = match token {
                Token::Symbol(function) => {
                    // With no map, V8's symbol says more than a name: it has the place too.
                    let name = mapped.names[function].as_ref();
                    let name = name.filter(|name| name.language != Language::JavaScript);
                    name.map(|name| Cow::from(&name.text))
                }
                Token::Place => {
                    place(&block[range.clone()].to_str_lossy(), &mut mapped, remarks).map(Cow::from)
                }
            };
            if let Some(replacement) = replacement {
                out.write_all(&block[copied..range.start])?;
                out.write_all(harmless(replacement).as_bytes())?;
                copied = range.end;
            }
        }
        Ok(out.write_all(&block[copied..])?)
    })?;
    mapper.finish(remarks);
    Ok(())
}

/// A mapping file must not be able to add lines or terminal codes to the text.
fn harmless(text: Cow<str>) -> Cow<str> {
    if is_plain_ascii(&text) { text } else { text.replace(char::is_control, "\u{fffd}").into() }
}

/// Finds the candidates in a text, and gives each distinct symbol a function.
fn tokens(
    text: &[u8],
    symbols: &mut Symbols,
    wants_words: bool,
) -> Result<Vec<(Range<usize>, Token<FunctionId>)>> {
    let (mut tokens, mut functions) = (Vec::new(), IdVec::<TextId, Option<FunctionId>>::default());
    let mut function_of = |symbol| {
        let id = symbols.texts.intern(symbol);
        functions.grow_to(symbols.texts.count());
        let add = || symbols.add_function(Function::new(ObjectId::UNKNOWN, id, TextId::EMPTY));
        *functions[id].get_or_insert_with(add)
    };
    parallel::for_each_in_order(
        &runs_of_lines(text, RUN_BYTES),
        |_, run| Ok(candidates(&text[..run.end], run.start, wants_words)),
        |candidates| {
            tokens.extend(candidates.into_iter().map(|(range, token)| match token {
                Token::Symbol(symbol) => (range, Token::Symbol(function_of(symbol))),
                Token::Place => (range, Token::Place),
            }));
            Ok(())
        },
    )?;
    Ok(tokens)
}

/// The candidates from `start` on. A plain word can be one only by a mapping file's say.
fn candidates(
    text: &[u8],
    mut start: usize,
    wants_words: bool,
) -> Vec<(Range<usize>, Token<&str>)> {
    let mut tokens = Vec::new();
    // The end of the last path that turned out to have no line after it.
    let mut plain_path_end = 0;
    while let Some(skipped) =
        text[start..].iter().position(|&byte| is_path_byte(byte) || byte == b'?')
    {
        start += skipped;
        let rest = &text[start..];
        let symbol = &rest[..symbol_length(rest)];
        // Most words end before a space, and so start no place.
        let is_alone = rest.get(symbol.len()).is_none_or(u8::is_ascii_whitespace)
            && symbol.find_byte(b':').is_none();
        if start >= plain_path_end && !is_alone {
            match place_length(rest) {
                Ok(length) => {
                    tokens.push((start..start + length, Token::Place));
                    start += length;
                    continue;
                }
                Err(length) => plain_path_end = start + length,
            }
        }
        let can_be_mangled = symbol.iter().any(|byte| matches!(byte, b'_' | b':' | b'?' | b'N'));
        if !symbol.is_empty()
            && (wants_words || can_be_mangled)
            && let Ok(symbol) = symbol.to_str()
        {
            tokens.push((start..start + symbol.len(), Token::Symbol(symbol)));
        }
        start += symbol.len().max(1);
    }
    tokens
}

fn is_path_byte(byte: u8) -> bool {
    const PATH_BYTES: [bool; 256] = word_bytes_and(b"$./@-%~");
    PATH_BYTES[usize::from(byte)] || !byte.is_ascii()
}

/// A table, since these tests run on every byte of the text.
const fn word_bytes_and(others: &[u8]) -> [bool; 256] {
    let (mut set, mut byte) = (byte_set(others), 0);
    while byte < 128 {
        set[byte as usize] |= is_word_byte(byte);
        byte += 1;
    }
    set
}

fn run_length(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

/// The length of the `path:line` or `path:line:column` at the start, or else of the path alone.
fn place_length(text: &[u8]) -> Result<usize, usize> {
    let scheme = if text.starts_with(b"file:/") { "file:".len() } else { 0 };
    let path = scheme + run_length(&text[scheme..], is_path_byte);
    let number = |at: usize| {
        let digits = run_length(text[at..].strip_prefix(b":")?, |byte| byte.is_ascii_digit());
        (digits > 0).then_some(at + 1 + digits)
    };
    match number(path) {
        Some(line) if text[..path].contains(&b'.') => Ok(number(line).unwrap_or(line)),
        _ => Err(path),
    }
}

/// The length of the symbol at the start, which may be 0.
fn symbol_length(text: &[u8]) -> usize {
    if text.starts_with(b"?") {
        let length = run_length(text, |byte| is_word_byte(byte) || b"?@$".contains(&byte));
        return text[..length].rfind_not_byteset("?").map_or(length, |last| last + 1);
    }
    if JULIA_PREFIXES.iter().any(|prefix| text.starts_with_str(prefix)) {
        let word = &text[..run_length(&text[..text.len().min(MAX_REACH)], |byte| {
            byte > b' ' && !b"(\"',;".contains(&byte)
        })];
        let id = word.rfind_iter("_").find(|&at| word.get(at + 1).is_some_and(u8::is_ascii_digit));
        if let Some(at) = id {
            return at + 1 + word_length(&word[at + 1..]);
        }
    }
    let mut length = word_length(text);
    while length > 0 && text[length..].starts_with(b"::") && word_length(&text[length + 2..]) > 0 {
        length += 2 + word_length(&text[length + 2..]);
    }
    match text.get(length) {
        Some(b':') => jit_symbol_length(text, length),
        Some(b'(') if text[..length].contains(&b':') => nim_signature_length(text),
        _ => None,
    }
    .unwrap_or(length)
}

/// Dots belong to a symbol only inside it, as in `f.part.0`.
fn word_length(text: &[u8]) -> usize {
    if text.starts_with(b".") {
        return 0;
    }
    const SYMBOL_BYTES: [bool; 256] = word_bytes_and(b"$.");
    let word = &text[..run_length(text, |byte| SYMBOL_BYTES[usize::from(byte)])];
    word.iter().rposition(|&byte| byte != b'.').map_or(0, |last| last + 1)
}

/// The length of `vec2d::star_(vec2d::Vec, float)`.
fn nim_signature_length(text: &[u8]) -> Option<usize> {
    let length = text[..text.len().min(MAX_REACH)].find_byteset(")\n")? + 1;
    Scheme::Itanium.parse(text[..length].to_str().ok()?).map(|_| length)
}

/// The length of `JS:*distance /srv/app.js:17:18`.
fn jit_symbol_length(text: &[u8], kind_length: usize) -> Option<usize> {
    text.get(kind_length + 1).filter(|mark| b"*^~+o".contains(mark))?;
    let line = ByteSlice::lines(&text[..text.len().min(MAX_REACH)]).next()?;
    let path = line.find(" file://").or_else(|| line.find(" /"))? + 1;
    let length = path + place_length(&line[path..]).ok()?;
    V8Function::parse(text[..length].to_str().ok()?).map(|_| length)
}

/// The source of a generated place.
fn place(text: &str, mapped: &mut Mapped, remarks: &mut Remarks) -> Option<String> {
    let remap = |file: &str| mapped.options.remap_path(file).unwrap_or_else(|| file.to_owned());
    let position = Position::parse(text);
    let is_script = |position: &Position| {
        [".js", ".mjs", ".cjs"].iter().any(|end| position.script.ends_with(end))
    };
    if let Some((file, line, column)) =
        position.filter(is_script).and_then(|it| mapped.scripts.place(it, mapped.options, remarks))
    {
        return Some(format!("{}:{line}:{column}", remap(&file)));
    }
    let (file, line) = position
        .map_or(text, |_| text.rsplit_once(':').map_or(text, |(start, _)| start))
        .rsplit_once(':')?;
    let line = line.parse().ok()?;
    let by_rule = mapped.rules.iter().find_map(|rules| rules.origin(file, line));
    let origin = by_rule.or_else(|| {
        let units = mapped.bindings.accepted.iter().flat_map(|build| &build.units);

        let unit = units
            .filter(|unit| unit.can_be_profiled_by_line())
            .find(|unit| unit.generated == file_name(file))?;
        let spot = unit.origin(line).filter(|spot| spot.line > 0)?;
        Some((&unit.files[spot.file as usize], spot.line))
    });
    match origin {
        Some((file, line)) => Some(format!("{}:{line}", remap(file))),
        None => Some(mapped.options.remap_path(file)? + &text[file.len()..]),
    }
}
