//! heaptrack's log of every allocation and free. See `grammars/heaptrack.ebnf`.

mod lex;
mod replay;
mod tables;

use bstr::ByteSlice;

use self::lex::{Frequent, frequent_line};
use self::replay::Replay;
use self::tables::Tables;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{Line, for_each_block};
use crate::io::parsers::hex;
use crate::io::skipped::SkippedLines;
use crate::model::{HeapProfiler, Profile, StacksBuilder};
use crate::options::Needs;

/// heaptrack 1.0.0, with a byte for each number.
const FIRST_RELEASE: u64 = 0x01_00_00;
/// From this format on, a string comes after its length. No later one is known.
const SIZED_STRINGS: u64 = 3;
/// heaptrack takes 64 addresses of a stack, of which up to three are its own and are left out.
const CUT_STACK_LENGTHS: std::ops::RangeInclusive<u32> = 61..=64;

const RAW: &str = "this is a raw recording, which has no names yet; turn it into an ordinary one \
                   with the command that `heaptrack --raw` printed, or with `heaptrack --interpret`";

#[derive(Clone, Copy)]
struct Version {
    tool: u64,
    format: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Banner,
    /// The command line, which may hold line feeds.
    Command,
    Records,
    /// The closing comments, which heaptrack writes last.
    End,
}

#[derive(Default)]
struct HeaptrackReader {
    builder: StacksBuilder,
    tables: Tables,
    replay: Replay,
    section: Section,
    has_sized_strings: bool,
    /// The fields of the current line.
    numbers: Vec<u64>,
    skipped: SkippedLines,
    /// No block has been allocated or freed since the last `R` line, as is so after an exit.
    is_settled: bool,
    line_count: u64,
    cut_at_line: Option<u64>,
}

pub fn recognises(head: &[u8]) -> bool {
    head.lines().any(|line| version(line.trim_ascii_end()).is_some())
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let mut reader = HeaptrackReader::default();
    for_each_block(&mut *input, |(): &mut (), _| {}, |block, ()| reader.block(block))
        .map_err(|error| error.at_line(reader.line_count + 1))?;
    let mut profile = reader.finish(input.is_cut_short(), context.needs)?;
    profile.left_out.positions = !context.needs.positions;
    Ok(profile)
}

impl HeaptrackReader {
    fn block(&mut self, mut rest: &[u8]) -> Result<()> {
        while !rest.is_empty() {
            if self.section == Section::Records
                && let Some((record, after)) = frequent_line(rest)
            {
                match record {
                    Frequent::Allocate(kind) => self.replay.allocate(kind)?,
                    Frequent::Free(kind) => self.replay.free(kind)?,
                    Frequent::Trace { address, parent } => {
                        self.tables.add_trace(address, parent)?
                    }
                }
                (rest, self.is_settled) = (after, false);
            } else {
                let line;
                (line, rest) = rest.split_at(rest.find_byte(b'\n').map_or(rest.len(), |at| at + 1));
                self.line(Line::new(line, self.line_count + 1))?;
            }
            self.line_count += 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn line(&mut self, Line { text, number, terminated }: Line) -> Result<()> {
        match (self.section, text) {
            (_, []) => {}
            (Section::Banner, _) => match version(text) {
                Some(version) => self.begin(version)?,
                None => self.skipped.add(number, text),
            },
            (_, [b'#', comment @ ..]) if comment.starts_with(b" ips:") => {
                self.section = Section::End;
            }
            (_, [b'#', ..]) => {}
            // A number that has lost its last digits would still parse.
            _ if !terminated => self.cut_at_line = Some(number),
            (Section::Command, _) => self.command_line(text, number)?,
            _ => self.record(text, number)?,
        }
        Ok(())
    }

    fn begin(&mut self, Version { tool, format }: Version) -> Result<()> {
        if !(1..=SIZED_STRINGS).contains(&format) {
            return Err(ErrorKind::Unsupported.because(format!(
                "heaptrack's file format {format} is not read, only 1 to {SIZED_STRINGS}"
            )));
        }
        let [.., major, minor, patch] = tool.to_be_bytes();
        self.builder.head.metadata.creator = format!("heaptrack {major}.{minor}.{patch}");
        self.has_sized_strings = format >= SIZED_STRINGS;
        self.section = Section::Records;
        Ok(())
    }

    /// The command ends where the first record follows it.
    fn command_line(&mut self, text: &[u8], number: u64) -> Result<()> {
        let is_record = match text {
            [b'I' | b'i' | b'a' | b'c', b' ', fields @ ..] => self.read_numbers(fields).is_some(),
            [b's', b' ', ..] | [b'A'] => true,
            _ => false,
        };
        if is_record {
            self.section = Section::Records;
            return self.record(text, number);
        }
        self.builder.head.metadata.command.extend([" ", &text.to_str_lossy()]);
        Ok(())
    }

    fn record(&mut self, text: &[u8], number: u64) -> Result<()> {
        let malformed = || Error::new(format!("not a heaptrack record: {}", quoted(text)));
        let (letter, fields) = match text {
            [letter] => (*letter, &[][..]),
            [letter, b' ', fields @ ..] => (*letter, fields),
            _ => (0, text),
        };
        let head = &mut self.builder.head;
        match letter {
            b's' if self.has_sized_strings => {
                let (length, string) = fields.split_once_str(" ").unwrap_or((fields, b""));
                hex(length).ok_or_else(malformed)?;
                self.tables.add_string(head.symbols.text(string));
            }
            b's' => self.tables.add_string(head.symbols.text(fields)),
            b'i' | b't' | b'a' | b'c' | b'+' | b'-' => {
                self.is_settled &= letter == b'c';
                self.read_numbers(fields).ok_or_else(malformed)?;
                return self.numeric_record(letter).unwrap_or_else(|| Err(malformed()));
            }
            b'X' => {
                head.metadata.command = fields.trim_ascii().to_str_lossy().into_owned();
                self.section = Section::Command;
            }
            b'A' => head.remarks.note(
                "heaptrack was attached to a running process, so earlier blocks are not counted",
            ),
            b'S' => head.remarks.note("the program's suppressions are not applied to its leaks"),
            b'R' => self.is_settled = true,
            b'I' => {}
            b'x' | b'm' => return Err(ErrorKind::Unsupported.because(RAW)),
            b'v' => {
                return Err(ErrorKind::Unsupported.because(
                    "a second recording starts here; each has a peak of its own, so pass them as \
                     separate files",
                ));
            }
            _ => self.skipped.add(number, text),
        }
        Ok(())
    }

    fn read_numbers(&mut self, fields: &[u8]) -> Option<()> {
        self.numbers.clear();
        for field in fields.split(|&byte| byte == b' ') {
            self.numbers.push(hex(field)?);
        }
        Some(())
    }

    /// `None` if the line has too few fields or too many.
    fn numeric_record(&mut self, letter: u8) -> Option<Result<()>> {
        let Self { builder, tables, replay, .. } = self;
        Some(match (letter, &self.numbers[..]) {
            (b'i', &[address, object, ref places @ ..]) => {
                tables.add_address(address, object, places, &mut builder.head.symbols)
            }
            (b'+', &[kind]) => replay.allocate(kind),
            (b'-', &[kind]) => replay.free(kind),
            (b't', &[address, parent]) => tables.add_trace(address, parent),
            (b'a', &[size, trace]) => {
                self.skipped.has_begun = true;
                tables.trace(trace).and_then(|trace| replay.add_kind(size, trace))
            }
            (b'c', &[milliseconds]) => {
                let nanos = milliseconds.saturating_mul(1_000_000);
                builder.head.metadata.duration_nanos = nanos.try_into().unwrap_or(0);
                Ok(())
            }
            _ => return None,
        })
    }

    fn finish(self, is_stream_cut: bool, needs: Needs) -> Result<Profile> {
        let Self { mut builder, tables, replay, section, skipped, cut_at_line, is_settled, .. } =
            self;
        for event in replay::events() {
            builder.head.events.add(event)?;
        }
        tables.add_samples(&replay, needs, &mut builder)?;
        if builder.is_empty() {
            return Err(skipped.no_samples(
                "a heaptrack record",
                "heaptrack saw no allocation; it needs a program that calls malloc in a shared \
                 library, and that is not killed as it starts",
            ));
        }

        let head = &mut builder.head;
        head.heap_profiler = Some(HeapProfiler::Heaptrack);
        head.metadata.lines_come_with_inlining = true;
        head.report_skipped(&skipped, "a heaptrack record");
        if section != Section::End || is_stream_cut {
            let place =
                cut_at_line.map_or_else(|| "early".to_owned(), |it| format!("in line {it}"));
            head.cut_short(format!(
                "the recording stops {place}, so inuse_space is what was live then and not what \
                 leaked, and a higher peak may have followed"
            ));
        } else if !is_settled {
            head.remarks.warn(
                "the program's last allocations and frees are lost, as when it is killed, so \
                 inuse_space is not what leaked",
            );
        }
        if CUT_STACK_LENGTHS.contains(&tables.longest) {
            head.remarks.note(
                "some stacks are as deep as heaptrack records, so they lack their outermost callers",
            );
        }
        builder.finish()
    }
}

/// `v 10400 3`. The first files that have a version name only the tool's.
fn version(line: &[u8]) -> Option<Version> {
    let fields = line.strip_prefix(b"v ")?;
    let (tool, format) = fields.split_once_str(" ").unwrap_or((fields, b"1"));
    let version = Version { tool: hex(tool)?, format: hex(format)? };
    (version.tool >= FIRST_RELEASE && version.format <= 0xff).then_some(version)
}
