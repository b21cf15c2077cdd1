//! The memory traces of Valgrind's lackey tool. See `grammars/lackey.ebnf`.

mod line;

use bstr::ByteSlice;

use self::line::{Parsed, ValgrindMessage, parse_block, parse_traced};
use crate::data::{BinaryArena, Trace};
use crate::error::{ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{Line, for_each_block};
use crate::io::skipped::SkippedLines;
use crate::model::{Profile, StacksBuilder};

const EXPECTED: &str = "an access, an allocation or a message of Valgrind's";

pub fn recognises(head: &[u8]) -> bool {
    let is_banner =
        |line: &[u8]| ValgrindMessage::parse(line).is_some() && line.contains_str("== Lackey, ");
    head.lines_with_terminator().any(|line| parse_traced(line).is_some() || is_banner(line))
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let ReadContext { options, binaries, map, .. } = context;
    let (arena, mut builder) = (BinaryArena::new(), StacksBuilder::default());
    let head = &mut builder.head;
    let trace = Trace::new(options, map, binaries, &arena, input.path(), &mut head.remarks)?;
    let (pid, loading, skipped) = Default::default();
    let mut reader = LackeyReader { trace, pid, loading, skipped, is_cut_short: false };
    let mut lines_read = 0;
    let read_block = |block: &[u8], lines: &Vec<Parsed>| {
        for (number, line) in (lines_read + 1..).zip(lines) {
            match line {
                Parsed::Traced(traced) => reader.trace.add(*traced),
                Parsed::Other(range) => {
                    let line = Line::new(&block[range.start as usize..range.end as usize], number);
                    reader.read_other(line).map_err(|error| error.at_line(number))?;
                }
            }
        }
        lines_read += lines.len() as u64;
        Ok(())
    };
    for_each_block(input, parse_block, read_block)
        .map_err(|error| error.at_line(lines_read + 1))?;

    if reader.trace.is_empty() {
        return Err(ErrorKind::Empty
            .because("the trace holds no memory accesses: record it with --trace-mem=yes"));
    }
    if reader.is_cut_short {
        head.cut_short("the trace is cut short; its last line was left out");
    }
    head.report_skipped(&reader.skipped, EXPECTED);
    head.metadata.creator = "lackey".to_owned();
    reader.trace.finish(builder)
}

struct LackeyReader<'a> {
    trace: Trace<'a>,
    /// The process that Valgrind's messages come from.
    pid: Vec<u8>,
    /// The binary whose load address comes next.
    loading: String,
    skipped: SkippedLines,
    is_cut_short: bool,
}

impl LackeyReader<'_> {
    fn read_other(&mut self, line: Line) -> Result<()> {
        if line::is_ignorable(line.text) {
            return Ok(());
        }
        match ValgrindMessage::parse(line.text) {
            Some((ValgrindMessage::Other, _)) if !line.terminated => {}
            _ if !line.terminated => self.is_cut_short = true,
            Some((ValgrindMessage::BadRecord, _)) | None => {
                self.skipped.add(line.number, line.text)
            }
            Some((message, pid)) => {
                self.follow(message);
                if self.pid.is_empty() {
                    self.pid = pid.to_vec();
                } else if self.pid != pid {
                    return Err(ErrorKind::Unsupported.because(
                        "a second process writes to this trace, and its accesses cannot be told from \
                         the first's: record with --log-file=lackey.%p",
                    ));
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, message: ValgrindMessage) {
        match message {
            ValgrindMessage::Heap(record) => self.trace.change_heap(record),
            ValgrindMessage::Command(command) => {
                self.trace.command = command.to_str_lossy().into_owned()
            }
            ValgrindMessage::Reading(path) => self.loading = path.to_str_lossy().into_owned(),
            ValgrindMessage::LoadedAt { linked, actual } => {
                self.trace.load(&self.loading, actual.wrapping_sub(linked));
            }
            ValgrindMessage::Discarding(address) => self.trace.unload(address),
            ValgrindMessage::BadRecord | ValgrindMessage::Other => {}
        }
    }
}
