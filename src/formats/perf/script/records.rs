//! The lines that are not samples: `--header` comments and `PERF_RECORD_*`.

use bstr::ByteSlice;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::{char, hex_digit1, i64, space1, u64};
use nom::combinator::{opt, rest};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::header::{Header, find_time};
use crate::formats::perf::handovers::Reason;
use crate::io::parsers::{hex, whole};

const RECORD: &str = "PERF_RECORD_";

/// A piece of an object in a process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mmap<'a> {
    pub start: u64,
    pub length: u64,
    pub file_offset: u64,
    pub build_id: Option<&'a [u8]>,
    pub path: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideRecord<'a> {
    CommandLine(&'a [u8]),
    Mmap(Mmap<'a>),
    /// The kernel dropped this many records.
    Lost(u64),
    /// The thread at the start of the line left its CPU. The record may be of a whole CPU.
    SwitchedOut {
        reason: Reason,
        is_cpu_wide: bool,
    },
    SwitchedIn,
    /// Each with a thread's id.
    Forked(i64),
    Exited(i64),
    /// Nothing that a profile holds.
    Other,
}

impl<'a> SideRecord<'a> {
    pub fn parse(line: &'a [u8], header: &Header<'a>) -> Option<Self> {
        // A command may start with `#`, too.
        if matches!(line, [b'#'] | [b'#', b' ' | b'\t', ..]) && find_time(line).is_none() {
            return Some(line.strip_prefix(b"# cmdline : ").map_or(Self::Other, Self::CommandLine));
        }
        let start = match (header.time, header.event) {
            (_, b"metric") => return Some(Self::Other),
            ([], _) => line.find(RECORD)?,
            (_, []) if header.tail.trim_ascii_start().starts_with_str(RECORD) => {
                line.find(RECORD)?
            }
            (_, event) => return event.starts_with_str(RECORD).then_some(Self::Other),
        };
        let lost = preceded(tag("LOST lost "), u64);
        let known = alt((mmap.map(Self::Mmap), lost.map(Self::Lost), switch, task));
        Some(whole(known, &line[start + RECORD.len()..]).unwrap_or(Self::Other))
    }
}

/// `SWITCH IN`, or `SWITCH_CPU_WIDE OUT preempt  next pid/tid: 1/1`
fn switch(text: &[u8]) -> IResult<&[u8], SideRecord<'_>, ()> {
    let (text, (_, cpu_wide, _)) = (tag("SWITCH"), opt(tag("_CPU_WIDE")), space1).parse(text)?;
    let out = preceded(tag("OUT"), opt((space1, tag("preempt")))).map(|preempt| {
        let reason = if preempt.is_some() { Reason::Preempted } else { Reason::Blocked };
        SideRecord::SwitchedOut { reason, is_cpu_wide: cpu_wide.is_some() }
    });
    terminated(alt((out, tag("IN").map(|_| SideRecord::SwitchedIn))), rest).parse(text)
}

/// `FORK(1:2):(1:1)` or `EXIT(1:2):(1:1)`, with the ids of a thread and then of its parent.
fn task(text: &[u8]) -> IResult<&[u8], SideRecord<'_>, ()> {
    let thread = |name| delimited((tag(name), char('('), i64, char(':')), i64, rest);
    alt((thread("FORK").map(SideRecord::Forked), thread("EXIT").map(SideRecord::Exited)))
        .parse(text)
}

/// `MMAP2 1/1: [0x1000(0x2000) @ 0 <build id, or device and inode>]: r-xp path`
fn mmap(text: &[u8]) -> IResult<&[u8], Mmap<'_>, ()> {
    let number = || preceded(opt(tag("0x")), hex_digit1).map_opt(hex);
    let past = |end: &'static str| terminated(take_until(end), tag(end));
    let range = (number(), delimited(char('('), number(), tag(") @ ")), number());
    let build_id = opt(delimited(tag(" <"), hex_digit1, char('>')));
    let path = preceded((past("]: "), take_until(" "), space1), rest);
    preceded((tag("MMAP"), past(": [")), (range, build_id, path))
        .map(|((start, length, file_offset), build_id, path)| Mmap {
            start,
            length,
            file_offset,
            build_id,
            path,
        })
        .parse(text)
}
