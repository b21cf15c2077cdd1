//! The text that `perf script` prints, with any selection of fields.
//!
//! `header`, `tail`, `chain` and `records` each parse one kind of line. `reader` puts the lines
//! together, and `frames`, `addresses` and `samples` build the model from them.

mod addresses;
mod chain;
mod frames;
mod header;
mod reader;
mod records;
mod samples;
mod switches;
mod tail;
#[cfg(test)]
mod tests;
mod words;

use bstr::ByteSlice;

use self::chain::{FrameLine, Kind};
use self::header::Header;
use self::reader::ScriptReader;
use self::tail::Tail;
use self::words::{COLUMN, Word};
use crate::error::Result;
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::repeated_lines::read_lines;
use crate::model::Profile;
use crate::options::View;

/// How many lines of banner may stand above the first sample, besides comments.
const LINES_TO_DETECT: usize = 200;

pub fn recognises(head: &[u8]) -> bool {
    let is_bpftrace = |line: &[u8]| line.starts_with(b"@") && line.contains(&b'[');
    let lines = head.lines().map(<[u8]>::trim_ascii_end);
    let lines = lines.filter(|line| !line.starts_with(b"# ") || line.starts_with(b"# captured on"));
    lines.take(LINES_TO_DETECT).take_while(|line| !is_bpftrace(line)).any(is_telling)
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let binaries = context.will_look_up().then_some(context.binaries);
    let mut reader =
        ScriptReader::new(context.options.by == View::Data, binaries, context.timed_builder());
    read_lines(input, &mut reader)?;
    reader.finish()
}

/// Whether only perf would print this line.
fn is_telling(line: &[u8]) -> bool {
    let has_object = |text| {
        let object = FrameLine::parse(text).and_then(|frame| frame.object);
        matches!(object, Some([] | [b'/' | b'[', ..]))
    };
    match Kind::of(line) {
        Some(Kind::Frame) => {
            let address = line.strip_prefix(b"\t").and_then(Word::first);
            address.is_some_and(|word| word.width == COLUMN && word.column().is_some())
                || has_object(line)
        }
        Some(Kind::LoneFrame) => Word::first(line).is_some_and(|word| word.text.len() >= 6),
        Some(Kind::Blank | Kind::Source) => false,
        None => {
            let header = Header::parse(line);
            let has_microseconds =
                header.time.rsplit_str(".").next().unwrap_or_default().len() >= 6;
            let has_frame = Tail::parse(header.tail).frame.is_some_and(|frame| {
                Word::first(frame).is_some_and(|address| address.text.len() >= 6)
            });
            line.starts_with(b"# captured on")
                || has_frame && header.tail.starts_with(b"  ")
                || has_microseconds && (!header.event.is_empty() || header.task().thread.is_some())
                || header.is_certain() && Word::first(line).is_some_and(|word| word.width == COLUMN)
        }
    }
}
