//! The lines below a sample's first: frames, their source lines, and what follows the last.

use bstr::ByteSlice;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_a, tag};
use nom::character::complete::{char, digit1, u32};
use nom::combinator::{opt, value};

use super::header::{find_time, is_field};
use super::words::{COLUMN, Word, words};
use crate::io::parsers::{hex, whole};

const INLINED: &[u8] = b" (inlined)";
const UNKNOWN: &[u8] = b"[unknown]";

/// What kind of line of a call chain a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    /// A frame, or something that stands where one should.
    Frame,
    /// A frame that is a whole sample: there are no other fields and no call chains.
    LoneFrame,
    Source,
}

impl Kind {
    pub fn of(line: &[u8]) -> Option<Self> {
        match line {
            [] => return Some(Self::Blank),
            // simpleperf prints the fields of a tracepoint below its call chain.
            b"\ttracing data:" => return Some(Self::Blank),
            [b'\t', b'\t', field @ ..]
                if field.contains_str(" :")
                    && FrameLine::parse(field).is_none_or(|it| it.symbol.starts_with(b":")) =>
            {
                return Some(Self::Blank);
            }
            [b'\t', ..] => return Some(Self::Frame),
            _ => {}
        }
        let first = Word::first(line)?;
        let kind = if first.text.starts_with(b"\t") && FrameLine::parse(line).is_some() {
            Self::Frame
        } else if first.width == first.text.len() + 2 && SourceLine::parse(line).is_some() {
            Self::Source
        } else if !is_frame_without_tab(&first) {
            return None;
        } else if first.width == COLUMN + 1 {
            Self::LoneFrame
        } else {
            Self::Frame
        };
        find_time(line).is_none().then_some(kind)
    }
}

/// A call chain that runs through code without frame pointers holds whatever was on the stack.
/// Such an address lies in no object and says nothing, so all those lines count as one. The
/// kernel's stay, since they also lack an object when its layout is hidden.
pub fn without_stray_address(line: &[u8]) -> &[u8] {
    match line.strip_suffix(b" [unknown] ([unknown])") {
        Some(address @ [b'\t', ..]) if !address.starts_with(b"\tffff") => {
            b"\t0 [unknown] ([unknown])"
        }
        _ => line,
    }
}

/// Commands such as `dd` look like addresses too.
fn is_frame_without_tab(first: &Word) -> bool {
    let has_more_fields = || {
        first.next().is_none_or(|second| is_field(second.text))
            || words(first.rest).any(|word| word.column().is_some())
    };
    let is_named = || {
        let is_long = first.text.len() >= 8 && !first.rest.ends_with(b":");
        is_long || first.rest.ends_with(b")") || split_offset(first.rest).1.is_some()
    };
    let is_data_address = first.width == COLUMN && first.text.len() < COLUMN;
    hex(first.text).is_some()
        && (first.width > COLUMN || !is_data_address && !has_more_fields() && is_named())
}

/// `address symbol+0xoffset (object+0xoffset)`. What is missing or unknown is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameLine<'a> {
    pub address: u64,
    pub symbol: &'a [u8],
    pub symbol_offset: Option<u64>,
    /// `None` if perf did not print the field.
    pub object: Option<&'a [u8]>,
    pub object_offset: Option<u64>,
    pub inlined: bool,
}

impl<'a> FrameLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let first = Word::first(line.trim_ascii_start())?;
        let address = hex(first.text)?;
        let mut rest = first.rest;
        while let Some(last) =
            Word::last(rest).filter(|it| !it.text.ends_with(b")") && is_branch(it.text))
        {
            rest = last.rest;
        }
        let (text, inlined) = strip_inlined(rest);
        let (symbol, object) = if inlined { (text, None) } else { split_object(text) };
        let (symbol, symbol_offset) = split_offset(symbol.trim_ascii());
        let (object, object_offset) = object.map(split_offset).unzip();
        let known = |name: &'a [u8]| if name == UNKNOWN { &[] } else { name };
        Some(Self {
            address,
            symbol: known(symbol),
            symbol_offset,
            object: object.map(known),
            object_offset: object_offset.flatten(),
            inlined,
        })
    }
}

/// Both a symbol and a path may hold spaces and brackets, paired or not.
fn split_object(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    let Some(open) = text.strip_suffix(b")") else { return (text, None) };
    let brackets = || memchr::memchr_iter(b'(', open).filter(|&at| open[..at].ends_with(b" "));
    let ends_symbol = |&at: &usize| {
        let symbol = &open[..at - 1];
        symbol.ends_with(UNKNOWN) || split_offset(symbol).1.is_some()
    };
    let starts_path = |&at: &usize| matches!(open[at + 1..], [b'/' | b'[', ..] | [b'.', b'/', ..]);
    let holds_name = |&at: &usize| open[at + 1..].find_byteset(" ,()*&").is_none();
    let bracket = (brackets().find(ends_symbol))
        .or_else(|| brackets().rfind(starts_path))
        .or_else(|| brackets().next_back().filter(holds_name));
    bracket.map_or((text, None), |at| (&open[..at], Some(&open[at + 1..])))
}

/// Takes `+0x1c` off a name.
pub fn split_offset(text: &[u8]) -> (&[u8], Option<u64>) {
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
    let (name, digits) = text.split_at(text.len() - digits);
    name.strip_suffix(b"+0x").zip(hex(digits)).map_or((text, None), |(name, at)| (name, Some(at)))
}

fn strip_inlined(text: &[u8]) -> (&[u8], bool) {
    text.strip_suffix(INLINED).map_or((text, false), |text| (text, true))
}

/// `file:line`, which tells of the frame above it. Where perf knows none, the file is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub file: &'a [u8],
    pub line: u32,
    pub inlined: bool,
}

impl<'a> SourceLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (text, inlined) = strip_inlined(line);
        let text = text.trim_ascii_start();
        let unknown = Self { inlined, ..Self::default() };
        if let Some(open) = text.strip_suffix(b"]") {
            return hex(open.rsplit_once_str("[")?.1).map(|_| unknown);
        }
        let (file, number) = text.rsplit_once_str(":")?;
        let discriminator = (tag(" (discriminator "), digit1, char(')'));
        let line = alt((u32, value(0, char('?')))).and(opt(discriminator));
        let (line, _) = whole(line, number)?;
        Some(if matches!(file, b"" | b"??") { unknown } else { Self { file, line, inlined } })
    }
}

/// Whether a word starts the fields that follow the frames: registers, branches, the instruction's
/// bytes, page sizes or cycles per instruction.
pub fn is_trailer(word: &[u8]) -> bool {
    let page_size = (digit1, is_a("KMG"));

    matches!(word.trim_ascii(), b"ilen:" | b"insn:" | b"IPC:" | b"N/A")
        || word.starts_with(b"ABI:")
        || whole(page_size, word).is_some()
        || is_branch(word)
}

/// Whether a word is a record of a branch stack: `from/to/prediction/…`.
pub fn is_branch(word: &[u8]) -> bool {
    let has_flags = || ["/P/", "/M/", "/-/"].iter().any(|flags| word.contains_str(flags));
    word.contains(&b'/') && !word.starts_with(b"(") && has_flags()
}

/// Whether a whole line holds only such fields, a physical address, or source code.
pub fn is_trailer_line(line: &[u8]) -> bool {
    let mut words = words(line).skip_while(|word| word.width == COLUMN && hex(word.text).is_some());
    let only_fields =
        words.find(|word| word.text != b"\t").is_none_or(|word| is_trailer(word.text));
    matches!(line, [b'|', b'0'..=b'9', ..]) || line.starts_with(b" ") && only_fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_and_objects_keep_their_brackets() {
        for (text, symbol, object) in [
            ("(anonymous namespace)::f+0x1c (/app)", "(anonymous namespace)::f", Some("/app")),
            ("operator++0x1c (/a (b)/c.so (deleted))", "operator+", Some("/a (b)/c.so (deleted)")),
            ("RegExp:\\( (/x (/tmp/perf-1.map)", "RegExp:\\( (/x", Some("/tmp/perf-1.map")),
            ("f (/lib/libc.so.6+0x1234)", "f", Some("/lib/libc.so.6")),
            ("prog (bpf_prog_2b)", "prog", Some("bpf_prog_2b")),
            ("Cart:Total (int,string)", "Cart:Total (int,string)", None),
            ("put(int)", "put(int)", None),
            ("[unknown] ([unknown])", "", Some("")),
            ("(/app)", "", Some("/app")),
        ] {
            let line = format!("\t          40351c {text}");
            let frame = FrameLine::parse(line.as_bytes()).unwrap();
            let expected = (symbol.as_bytes(), object.map(str::as_bytes));
            assert_eq!((frame.symbol, frame.object), expected, "{text}");
        }
    }

    #[test]
    fn frames_are_told_from_commands_that_look_like_addresses() {
        for (line, kind) in [
            ("7f722d0004e7 call_stub (/tmp/perf-1.map)", Some(Kind::Frame)),
            ("                   dd777 Builtin: x", Some(Kind::Frame)),
            ("    \t          401234 main", Some(Kind::Frame)),
            ("           401234 main", Some(Kind::LoneFrame)),
            ("  scan.h:5 (inlined)", Some(Kind::Source)),
            ("  libc.so.6[9a41c]", Some(Kind::Source)),
            ("dd 29776 666709.771979: probe:f: (4011a0)", None),
            ("              dd cycles:            401012 emit (/app)", None),
            ("  fourteen-bytes  4100   100.001000: sched:x: at=a:1", None),
        ] {
            assert_eq!(Kind::of(line.as_bytes()), kind, "{line}");
        }
    }
}
