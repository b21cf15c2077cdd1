//! The frame of a heap dump in text: perhaps symbols, then a header, records and a memory map.

use std::path::Path;

use super::address_stacks::AddressStacks;
use super::code_map::{CodeMap, may_be_cut};
use super::heap::{EVENTS, Heap};
use super::symbol_section::{self, SymbolSection};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{Line, for_each_line};
use crate::io::skipped::SkippedLines;
use crate::message::{Setting, message};
use crate::model::{
    Caveat, DumpedProcess, DumpedProcesses, Ending, Event, HeapProfiler, Origin, Profile, Unit,
};

/// The header and the records of one dump, in one profiler's syntax.
pub trait Records: Sized {
    const PROFILER: HeapProfiler;
    /// How a header starts.
    const HEADER: &str;

    /// Nothing unless the line is a header.
    fn start(line: &[u8]) -> Option<Result<Self>>;

    /// Returns false if the line is no part of a record.
    fn line(&mut self, line: &[u8], stacks: &mut AddressStacks) -> Result<bool>;

    fn finish(self, stacks: &mut AddressStacks) -> Result<Finished>;

    /// What the name of a dump's file says of its process.
    fn process_in(file_name: &str) -> Option<ProcessName>;
}

pub struct Finished {
    pub heap: Heap,
    /// Whether the profiler follows the records with a map.
    pub expects_map: bool,
}

pub struct ProcessName {
    pub pid: Option<i64>,
    /// As in [`DumpedProcess`].
    pub series: String,
}

pub fn read<R: Records>(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let mut reader = TextReader::<R>::new(input.path(), context);
    for_each_line(input, |line| reader.line(line))?;
    reader.finish()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Banner,
    Symbols,
    Records,
    Map,
}

struct TextReader<'a, R> {
    context: ReadContext<'a>,
    section: Section,
    stacks: AddressStacks,
    symbols: SymbolSection,
    /// Those of the dump that is being read.
    records: Option<R>,
    map: CodeMap,
    /// From the file's name, which speaks only for its first dump.
    name: Option<ProcessName>,
    processes: DumpedProcesses,
    dumps: usize,
    skipped: SkippedLines,
    cut_line: Option<u64>,
}

impl<'a, R: Records> TextReader<'a, R> {
    fn new(path: Option<&Path>, context: ReadContext<'a>) -> Self {
        let name = path.and_then(Path::file_name).map(|name| name.to_string_lossy());
        let name = name.and_then(|name| R::process_in(name.rsplit_once(".heap")?.0));
        Self {
            context,
            section: Section::Banner,
            stacks: AddressStacks::new(path),
            symbols: SymbolSection::default(),
            records: None,
            map: CodeMap::default(),
            name,
            processes: DumpedProcesses::default(),
            dumps: 0,
            skipped: SkippedLines::default(),
            cut_line: None,
        }
    }

    fn line(&mut self, line: Line) -> Result<()> {
        let text = line.text.trim_ascii_start();
        // Go ends its dumps in comments, which nothing is read from.
        if may_be_cut(line) && !text.starts_with(b"# ") {
            self.cut_line = Some(line.number);
            return Ok(());
        }
        let is_read = match (self.section, &mut self.records) {
            _ if text.is_empty() => true,
            (Section::Records, Some(records)) => records.line(text, &mut self.stacks)?,
            (Section::Map, _) => self.map.add(text),
            (Section::Symbols, _) => self.symbols.add(text),
            _ => false,
        };
        if !is_read && !self.change_section(text)? {
            self.skipped.add(line.number, text);
        }
        Ok(())
    }

    /// Returns false if the line starts no section.
    fn change_section(&mut self, text: &[u8]) -> Result<bool> {
        self.section = match text {
            b"MAPPED_LIBRARIES:" | b"--- Memory map: ---" if self.records.is_some() => Section::Map,
            symbol_section::START => Section::Symbols,
            b"---" | b"--- heap" | b"--- growth" | b"--- profile" => Section::Banner,
            // gperftools' own advice, which the note on an empty dump repeats.
            _ if text.starts_with(b"%warn") => self.section,
            _ => {
                let Some(records) = R::start(text).transpose()? else { return Ok(false) };
                self.end_dump()?;
                (self.records, self.skipped.has_begun) = (Some(records), true);
                Section::Records
            }
        };
        Ok(true)
    }

    fn end_dump(&mut self) -> Result<()> {
        let Some(records) = self.records.take() else { return Ok(()) };
        let Finished { mut heap, expects_map } = records.finish(&mut self.stacks)?;
        self.map.prepare(self.context);
        heap.enter_batch(&mut self.stacks);
        let (map, name) = (std::mem::take(&mut self.map), self.name.take());
        let pid = name.as_ref().and_then(|name| name.pid);
        self.add_process(DumpedProcess { layout: map.layout(), series: name.map(|it| it.series) })?;

        let has_map = !map.is_empty();
        self.stacks.place(map);
        let builder = &mut self.stacks.builder;
        let head = &mut builder.head;
        if !has_map && expects_map && self.symbols.is_empty() {
            head.cut_short(
                "the dump ends before its memory map, so it may lack records, and its addresses \
                 lie in no known binary",
            );
        }
        let columns = if heap.has_cumulative { EVENTS.len() } else { 2 };
        EVENTS[..columns].iter().try_for_each(|it| head.events.add(it.event()).map(drop))?;
        if heap.is_sampled() {
            head.remarks.caveat(Caveat::SampledHeap);
            let interval = heap.interval.try_into().unwrap_or(i64::MAX);
            head.metadata.period = Some((Event::new("space", Unit::Bytes), interval));
        }
        let origin = builder.origin(Origin { pid, ..Origin::default() });
        heap.add_to(builder, origin)
    }

    fn add_process(&mut self, process: DumpedProcess) -> Result<()> {
        if self.processes.find(&process).is_some() {
            return Err(ErrorKind::Incompatible.because(message![
                "the input holds several dumps of one process, or of a process and its forks, and \
                 their sum was never in memory; keep each in its own file and name one, or compare \
                 two with ",
                Setting::Base,
            ]));
        }
        self.processes.add(&process, self.dumps);
        self.dumps += 1;
        let head = &mut self.stacks.builder.head;
        if self.dumps > 1 {
            head.note_further_recording();
            head.remarks.caveat(Caveat::LevelsAdded(EVENTS[0].event().name));
        }
        if process != DumpedProcess::default() {
            head.metadata.dumped.push(process);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Profile> {
        self.end_dump()?;
        if self.dumps == 0 {
            let hint = if self.symbols.is_empty() {
                ""
            } else {
                "; of symbolized profiles only heaps are read, so pass the original"
            };
            return Err(Error::new(format!("no line is a header such as `{}`{hint}", R::HEADER)));
        }
        let mut builder = self.stacks.into_builder()?;
        let is_empty = builder.is_empty();
        let head = &mut builder.head;
        head.heap_profiler = Some(R::PROFILER);
        head.report_skipped(&self.skipped, "part of a heap dump");
        if let Some(line) = self.cut_line {
            head.cut_short(format!("the dump is cut short in line {line}, which is left out"));
        }
        let mut profile = builder.finish()?;
        match (is_empty, profile.ending) {
            // That is a reading like any other, and a base to compare later dumps with.
            (true, Ending::Whole) => profile
                .remarks
                .note("the dump holds no allocation: nothing was in use, or nothing was sampled"),
            (true, Ending::CutShort) => {
                return Err(
                    ErrorKind::Empty.because("the dump is cut short before its first record")
                );
            }
            (true, Ending::WithGaps) => {
                return Err(self.skipped.no_samples("part of a heap dump", ""));
            }
            (false, _) => {}
        }
        self.symbols.apply(&mut profile)?;
        Ok(profile)
    }
}
