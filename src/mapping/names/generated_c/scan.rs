//! Reading generated C for its functions and markers. See `grammars/generated-c.ebnf`.

use std::borrow::Cow;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use memchr::memchr_iter;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_while1};
use nom::character::complete::{char, space1, u32 as number};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded, separated_pair};
use nom::{IResult, Parser};

use super::outline::{Function, Outline};
use super::unit::{Definition, FileTable, Generator, Marker, Spot, Unit};
use crate::demangle::is_word_byte;
use crate::paths::file_name;

/// What one generator's C has of its own.
pub trait Dialect {
    const GENERATOR: Generator;
    /// The macro that stands for the module's name.
    const MODULE_MACRO: Option<&[u8]> = None;

    /// Whether a path in a marker is that of the user's source.
    fn is_source(path: &str, unit: &Unit) -> bool;

    /// Sees a preprocessor line, after its `#`, that is neither `#line` nor a string's macro.
    fn directive(&mut self, _text: &[u8]) {}

    /// Sees any other line, and marks it if it tells of the source.
    fn line<'a>(&mut self, _scan: &mut Scan<'a>, _text: &'a [u8], _line: u32) {}

    /// Gives the functions their names and declarations.
    fn declare(self, unit: &Unit, definitions: &mut [Definition]);
}

pub fn read<D: Dialect>(path: &Path, text: &[u8], mut dialect: D) -> Unit {
    let unit = Unit {
        path: path.into(),
        generator: D::GENERATOR,
        generated: file_name(&path.to_string_lossy()).to_owned(),
        has_code: vec![false],
        ..Unit::default()
    };
    let mut scan = Scan {
        unit,
        is_source: D::is_source,
        outline: Outline::default(),
        files: FileTable::default(),
        strings: HashMap::default(),
        known_files: HashMap::default(),
        current_file: None,
        in_macro: false,
    };
    let mut start = 0;
    for end in memchr_iter(b'\n', text).chain([text.len()]) {
        scan.line(text[start..end].trim_ascii(), &mut dialect);
        start = end + 1;
    }
    scan.finish(dialect)
}

/// A file's name as a marker gives it.
#[derive(Clone, Copy)]
pub enum FileName<'a> {
    Literal(&'a [u8]),
    Macro(&'a [u8]),
}

pub struct Scan<'a> {
    unit: Unit,
    is_source: fn(&str, &Unit) -> bool,
    outline: Outline<'a>,
    files: FileTable,
    /// The macros that stand for a string.
    strings: HashMap<&'a [u8], &'a [u8]>,
    /// The file that each literal or macro names, or `None` if it is no source.
    known_files: HashMap<&'a [u8], Option<u32>>,
    /// The file of the last marker, which one without a file keeps, even past another's `nimfr_`.
    current_file: Option<u32>,

    in_macro: bool,
}

impl<'a> Scan<'a> {
    /// Notes that the code from a generated line on comes from `spot`, or from no source.
    pub fn mark(&mut self, at: u32, spot: Option<Spot>) {
        self.unit.markers.push(Marker { at, spot });
    }

    fn line(&mut self, text: &'a [u8], dialect: &mut impl Dialect) {
        let line = self.unit.has_code.len() as u32;
        let directive = if self.outline.in_comment() { None } else { text.strip_prefix(b"#") };
        if self.in_macro || directive.is_some() {
            if let Some(directive) = directive
                && !self.in_macro
            {
                self.directive(directive.trim_ascii_start(), line, dialect);
            }
            self.in_macro = text.ends_with(b"\\");
            // OpenMP starts its threads and shares out its loops at these lines.
            return self.unit.has_code.push(text.starts_with(b"#pragma omp"));
        }
        dialect.line(self, text, line);
        self.unit.has_code.push(self.outline.line(text, line));
    }

    fn directive(&mut self, text: &'a [u8], line: u32, dialect: &mut impl Dialect) {
        if let Ok((_, (number, file))) = line_directive(text) {
            let spot = self.spot(file, number);
            self.unit.directives.push(Marker { at: line + 1, spot });
        } else if let Ok((_, (name, string))) = string_macro(text) {
            self.strings.insert(name, string);
        } else {
            dialect.directive(text);
            self.outline.directive(text);
        }
    }

    /// A line of a file or, with none, of the last marker's file.
    pub fn spot(&mut self, file: Option<FileName<'a>>, line: u32) -> Option<Spot> {
        if let Some(file) = file {
            self.current_file = self.file_index(file);
        }
        Some(Spot { file: self.current_file?, line })
    }

    /// The file's position in the unit's list, unless it is no source.
    pub fn file_index(&mut self, file: FileName<'a>) -> Option<u32> {
        let (FileName::Literal(key) | FileName::Macro(key)) = file;
        self.known_files.get(key).copied().unwrap_or_else(|| {
            let index = self.add_file(file);
            self.known_files.insert(key, index);
            index
        })
    }

    fn add_file(&mut self, file: FileName) -> Option<u32> {
        let path = match file {
            FileName::Literal(literal) => unescape(literal),
            FileName::Macro(name) => unescape(self.strings.get(name)?),
        };
        let is_source = (self.is_source)(&path, &self.unit);
        (is_source && !path.is_empty()).then(|| self.files.spot(&path, 0).file)
    }

    fn finish<D: Dialect>(self, dialect: D) -> Unit {
        let Self { mut unit, outline, files, strings, .. } = self;
        unit.files = files.into_paths();
        let module = D::MODULE_MACRO.and_then(|name| strings.get(name));
        unit.module = module.map(|name| unescape(name).into_owned()).unwrap_or_default();
        let define = |Function { name, is_static, lines }| Definition {
            symbol: name.to_str_lossy().into_owned(),
            is_static,
            lines,
            ..Definition::default()
        };
        let mut definitions: Vec<_> = outline.functions.into_iter().map(define).collect();
        dialect.declare(&unit, &mut definitions);
        Unit { definitions, ..unit }
    }
}

pub type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// `line 34 "file"`, `line 34 FX_113`, `line 34`, or the preprocessor's own `34 "file"`.
pub fn line_directive(text: &[u8]) -> Parsed<'_, (u32, Option<FileName<'_>>)> {
    preceded(opt((tag("line"), space1)), (number, opt(preceded(space1, file)))).parse(text)
}

fn string_macro(text: &[u8]) -> Parsed<'_, (&[u8], &[u8])> {
    preceded((tag("define"), space1), separated_pair(word, space1, literal)).parse(text)
}

pub fn file(text: &[u8]) -> Parsed<'_, FileName<'_>> {
    alt((literal.map(FileName::Literal), word.map(FileName::Macro))).parse(text)
}

fn word(text: &[u8]) -> Parsed<'_, &[u8]> {
    take_while1(is_word_byte)(text)
}

/// The inside of a string, still escaped.
pub fn literal(text: &[u8]) -> Parsed<'_, &[u8]> {
    let piece = alt((is_not("\\\""), preceded(char('\\'), take(1_usize))));
    delimited(char('"'), recognize(many0_count(piece)), char('"')).parse(text)
}

/// Decodes the escapes that generators put in names: octal bytes, and punctuation.
pub fn unescape(literal: &[u8]) -> Cow<'_, str> {
    if !literal.contains(&b'\\') {
        return literal.to_str_lossy();
    }
    let (mut bytes, mut rest) = (Vec::new(), literal);
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), after)
            }
            [b'\\', byte @ (b'\\' | b'"' | b'\'' | b'?'), after @ ..] | [byte, after @ ..] => {
                (*byte, after)
            }
            [] => return bytes.to_str_lossy().into_owned().into(),
        };
        bytes.push(byte);
        rest = after;
    }
}
