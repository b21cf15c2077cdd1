//! The lines that DTrace and bpftrace print for an aggregation.

use bstr::ByteSlice;
use nom::Parser;

use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, i64, space1, u32, u64};
use nom::combinator::{peek, rest};
use nom::sequence::{delimited, preceded};

use crate::io::parsers::{hex, hex_number, whole};

/// DTrace indents a key by 2 and a frame by 14. bpftrace indents a frame by 4 or a tab.
const LEAST_FRAME_INDENT: &[u8] = b"    ";

const KERNEL_MODULES: [&str; 5] = ["unix", "genunix", "kernel", "mach_kernel", "vmlinux"];
const LINUX_ENTRY_POINTS: [&str; 6] =
    ["entry_SYSCALL", "do_syscall_", "asm_exc_", "asm_sysvec_", "asm_common_interrupt", "el0"];

/// What one line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    Blank,
    /// Progress and headings, which both tools print around their results.
    Chatter,
    Frame(&'a [u8]),
    /// DTrace: a key that is no stack.
    Key(&'a [u8]),
    /// bcc: the name and the id of the process, below its stack.
    Process(&'a [u8], i64),
    /// bcc: the line between the kernel's frames and the user's.
    Delimiter,
    /// DTrace: the value that ends an entry, and the last key if it is on the same line.
    Value(&'a [u8], i64),
    /// bpftrace: a piece of `@map[key, key]: value`, which stacks break into lines.
    Entry {
        map: Option<&'a [u8]>,
        keys: &'a [u8],
        value: Option<i64>,
    },
    /// A value past the limit.
    TooLarge,
    Unknown,
}

impl<'a> Kind<'a> {
    pub fn of(line: &'a [u8]) -> Self {
        let text = line.trim_ascii_start();
        let (before, last_word) = text.rsplit_once_str(" ").unwrap_or((b"", text));
        let stands_apart = before.is_empty() || before.ends_with(b" ");
        let value = if stands_apart { whole(i64, last_word) } else { None };
        match (line, value) {
            ([], _) => Self::Blank,
            ([b'@' | b',' | b']', ..], _) => entry(line).unwrap_or(Self::Unknown),
            _ if is_chatter(text) => Self::Chatter,
            (_, Some(value)) => Self::Value(before.trim_ascii_end(), value),
            _ if before.is_empty() && is_too_large(last_word) => Self::TooLarge,
            _ if text == b"--" => Self::Delimiter,
            _ if let Some((name, pid)) = process(line) => Self::Process(name, pid),
            _ if line.starts_with(LEAST_FRAME_INDENT) || is_symbolic(text) => Self::Frame(text),
            ([b'\t', ..], _) => Self::Frame(text),
            ([b' ', ..], _) => Self::Key(text),
            _ => Self::Unknown,
        }
    }
}

fn is_too_large(word: &[u8]) -> bool {
    word.len() > 18 && word.iter().all(u8::is_ascii_digit)
}

/// bcc's `    -                name (pid)`.
fn process(line: &[u8]) -> Option<(&[u8], i64)> {
    let (name, pid) = line.strip_prefix(b"    -    ")?.strip_suffix(b")")?.rsplit_once_str(" (")?;
    Some((name.trim_ascii(), whole(i64, pid)?))
}

/// Whether a text is ``module`symbol`` or an address.
pub fn is_symbolic(text: &[u8]) -> bool {
    let has_module = text.split_once_str("`").is_some_and(|(module, symbol)| {
        !module.is_empty() && !module.ends_with(b" ") && !symbol.contains(&b'`')
    });
    has_module || address(text).is_some()
}

/// `0x1c` or, as on Windows, `0x1C`.
fn address(text: &[u8]) -> Option<u64> {
    whole(preceded(peek(tag("0x")), hex_number), text)
}

/// Whether a text is the heading of DTrace's list of fired probes.
pub fn is_heading(text: &[u8]) -> bool {
    text.starts_with(b"CPU ") && text.ends_with(b"FUNCTION:NAME")
}

fn is_chatter(text: &[u8]) -> bool {
    let is_probe = || {
        let probe = whole(preceded((u32, space1, u32, space1), rest), text);
        probe.is_some_and(|name| name.contains(&b':'))
    };
    let starts =
        ["dtrace: description ", "Attaching ", "Attached ", "^C", "Sampling at ", "Tracing "];
    starts.iter().any(|start| text.starts_with_str(start)) || is_heading(text) || is_probe()
}

fn entry(line: &[u8]) -> Option<Kind<'_>> {
    let name = take_while(|byte: u8| byte.is_ascii_alphanumeric() || byte == b'_');
    let (keys, map) = match delimited(char::<_, ()>('@'), name, char('[')).parse(line) {
        Ok((keys, map)) => (keys, Some(map)),
        Err(_) if line.starts_with(b"@") => return None,
        Err(_) => (line, None),
    };
    match keys.rsplit_once_str("]: ") {
        Some((keys, value)) => match whole(i64, value) {
            None => is_too_large(value).then_some(Kind::TooLarge),
            value => Some(Kind::Entry { map, keys, value }),
        },
        None => matches!(keys, [] | [.., b',']).then_some(Kind::Entry { map, keys, value: None }),
    }
}

/// DTrace's ``module`symbol+0x1c``, or bpftrace's `address symbol+28@file:line (object)`.
/// All parts but the symbol may be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameLine<'a> {
    pub object: &'a [u8],
    pub symbol: &'a [u8],
    pub address: Option<u64>,
    pub offset: Option<u64>,
    pub file: &'a [u8],
    pub line: u32,
    pub inlined: bool,
}

impl<'a> FrameLine<'a> {
    pub fn parse(mut text: &'a [u8]) -> Self {
        let mut frame = Self::default();
        if let Some((digits, rest)) = text.split_once_str(" ").filter(|(word, _)| word.len() >= 6)
            && let Some(address) = hex(digits)
        {
            (frame.address, text) = (Some(address), rest);
            let named = text.strip_suffix(b")").and_then(|open| {
                let at = open.rfind(" (/").or(open.rfind(" (["))?;
                Some((&open[..at], &open[at + 2..]))
            });
            (text, frame.object) = named.unwrap_or((text, b""));
        } else if let Some((module, symbol)) = text.split_once_str("`") {
            (frame.object, text) = (module, symbol);
        }
        if let Some(symbol) = text.strip_prefix(b"[inlined] ").or(text.strip_suffix(b" (inlined)"))
        {
            (frame.inlined, text) = (true, symbol);
        }
        if let Some((symbol, place)) = text.split_once_str("@")
            && let Some((file, line)) = place.rsplit_once_str(":")
            && let Some(line) = whole(u32, line)
            && (frame.inlined || split_offset(symbol).1.is_some())
        {
            (frame.file, frame.line, text) = (file, line, symbol);
        }
        (frame.symbol, frame.offset) = split_offset(text);
        frame.address = frame.address.or(address(frame.symbol));
        frame
    }

    /// Whether a stack that holds this frame is the kernel's.
    pub fn marks_kernel(&self) -> bool {
        KERNEL_MODULES
            .iter()
            .any(|module| self.object.split_str(".").next() == Some(module.as_bytes()))
            || LINUX_ENTRY_POINTS.iter().any(|start| self.symbol.starts_with_str(start))
    }
}

fn split_offset(text: &[u8]) -> (&[u8], Option<u64>) {
    let split = text.rsplit_once_str("+");
    let split =
        split.and_then(|(symbol, offset)| Some((symbol, address(offset).or(whole(u64, offset))?)));
    split.map_or((text, None), |(symbol, offset)| (symbol, Some(offset)))
}
