//! Aggregations by stack, as DTrace and bpftrace print them.

mod reader;
mod syntax;

use bstr::ByteSlice;

use self::reader::DtraceReader;
use self::syntax::{Kind, is_heading, is_symbolic};
use crate::error::Result;
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::parsers::hex;
use crate::io::repeated_lines::read_lines;
use crate::model::Profile;

/// Looks for DTrace's heading, or for a frame and the line that starts or ends its entry.
pub fn recognises(head: &[u8]) -> bool {
    let lines = head.lines().map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let (mut after_opening, mut in_stack) = (false, false);
    for line in lines {
        match Kind::of(line) {
            Kind::Chatter if is_heading(line.trim_ascii_start()) => return true,
            _ if after_opening && hex(line).is_some() => return true,
            Kind::Frame(_) if after_opening => return true,
            Kind::Process(..) => return true,
            Kind::Value(..) if in_stack && line[0].is_ascii_whitespace() => return true,
            Kind::Frame(text) => in_stack |= is_symbolic(text) && line != text,
            Kind::Entry { map: Some(_), value: None, .. } => after_opening = true,
            _ => (after_opening, in_stack) = (false, false),
        }
    }
    false
}

pub fn read(input: &mut Input, _: ReadContext) -> Result<Profile> {
    let mut reader = DtraceReader::default();
    read_lines(&mut *input, &mut reader)?;
    // bcc's `offcputime` and its like start so, and count or add up all that happens.
    let is_traced = input.head().lines().any(|line| line.starts_with(b"Tracing "));
    reader.finish(is_traced)
}
