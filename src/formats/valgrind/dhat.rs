//! DHAT's JSON, from Valgrind and from Rust's `dhat` crate. See `grammars/dhat.ebnf`.

use bstr::ByteSlice;

use super::frames::{FrameTable, cut_stacks_note};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::formats::named_frames::as_callers;
use crate::io::Input;
use crate::io::json::{Document, Json, has_path, read_document};
use crate::model::{
    Cost, Event, FrameId, HeapEvent, HeapProfiler, Origin, PrefixCache, Profile, Sample,
    StacksBuilder, Unit, check_depth,
};
use crate::options::Needs;

/// The keys of the figures that add up, in the order of the events of a heap.
const FIGURES: [&[u8]; 8] = [b"tb", b"tbk", b"gb", b"gbk", b"eb", b"ebk", b"rb", b"wb"];

/// The allocator's frame, and the one that gets the self cost.
const INNERMOST_FRAMES: usize = 2;

/// What was counted.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Heap,
    Copy,
    AdHoc,
}

/// A stack with its figures. DHAT calls it a program point.
struct Record {
    costs: [Cost; FIGURES.len()],
    /// Where its stack ends in [`DhatReader::stacks`].
    end: usize,
}

#[derive(Default)]
struct DhatReader {
    builder: StacksBuilder,
    mode: Mode,
    is_rust: bool,
    pid: Option<i64>,
    /// How many of the [`FIGURES`] the records have.
    figure_count: usize,
    records: Vec<Record>,
    /// The records' stacks end to end, innermost first, as positions in the table of frames.
    stacks: Vec<u32>,
    frames: FrameTable,
}

pub fn recognises(head: &[u8]) -> bool {
    has_path(head, &["dhatFileVersion"])
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let mut reader = DhatReader::default();
    let document = read_document(input, |json| reader.document(json))?;
    let mut profile = reader.finish(document, context.needs)?;
    profile.left_out.positions = !context.needs.positions;
    Ok(profile)
}

impl DhatReader {
    fn document(&mut self, json: &mut Json) -> Result<()> {
        json.object()?;
        while let Some(key) = json.next_key()? {
            match key {
                b"dhatFileVersion" => check_version(json.integer()?)?,
                b"mode" => self.set_mode(json.string()?)?,
                b"cmd" => self.builder.head.metadata.command = json.string()?.to_str_lossy().into(),
                b"pid" => self.pid = Some(json.integer()?),
                b"pps" | b"aps" => json.for_each_item(|json| self.record(json))?,
                b"ftbl" => json.for_each_item(|json| self.frame(json.string()?))?,
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    fn set_mode(&mut self, name: &[u8]) -> Result<()> {
        self.is_rust = name.starts_with(b"rust-");
        self.mode = match name.strip_prefix(b"rust-").unwrap_or(name) {
            b"heap" => Mode::Heap,
            b"copy" => Mode::Copy,
            b"ad-hoc" => Mode::AdHoc,
            _ => {
                let cause = format!("DHAT's mode {} is not read", quoted(name));
                return Err(ErrorKind::Unsupported.because(cause));
            }
        };
        Ok(())
    }

    fn record(&mut self, json: &mut Json) -> Result<()> {
        let (mut costs, start) = ([0; FIGURES.len()], self.stacks.len());
        json.object()?;
        while let Some(key) = json.next_key()? {
            if let Some(column) = FIGURES.iter().position(|&figure| figure == key) {
                costs[column] = json.count()?;
                self.figure_count = self.figure_count.max(column + 1);
            } else if key == b"fs" {
                json.for_each_integer(|index| {
                    self.stacks.push(index.try_into().map_err(|_| no_such_frame(index))?);
                    check_depth(self.stacks.len() - start)
                })?;
            } else if key == b"acc" {
                json.for_each_integer(|_| Ok(()))?;
            } else {
                json.skip()?;
            }
        }
        self.records.push(Record { costs, end: self.stacks.len() });
        Ok(())
    }

    fn frame(&mut self, text: &[u8]) -> Result<()> {
        let symbols = &mut self.builder.head.symbols;
        // `[root]` comes first, and no stack has it.
        if text.starts_with(b"[") {
            self.frames.add_unknown();
            return Ok(());
        }
        self.frames.add(text, symbols).map(drop)
    }

    fn finish(mut self, document: Document, needs: Needs) -> Result<Profile> {
        if let Document::CutShort(bytes) = document {
            if self.frames.len() == 0 {
                return Err(Error::new(format!(
                    "the JSON is cut short after {bytes} bytes, before the table of frames that \
                     comes last, so no record has names"
                )));
            }
            let unknown = self.frames.add_unknown() as u32;
            self.stacks.iter_mut().for_each(|index| *index = unknown.min(*index));
            self.builder.head.cut_short(format!(
                "the JSON is cut short after {bytes} bytes; frames whose names are lost are \
                 `[unknown]`"
            ));
        }
        if self.records.is_empty() {
            return Err(ErrorKind::Empty.because(
                "DHAT recorded nothing; it needs a program that calls malloc in a shared library, \
                 or in Rust `dhat::Alloc` as the global allocator",
            ));
        }
        let events = self.events();
        let frames = self.take_frames()?;

        let Self { mut builder, mode, is_rust, pid, records, stacks, .. } = self;
        let head = &mut builder.head;
        for event in &events {
            head.events.add(event.clone())?;
        }
        head.metadata.creator = if is_rust { "dhat" } else { "Valgrind" }.to_owned();
        if mode != Mode::AdHoc {
            let profiler = if is_rust { HeapProfiler::RustDhat } else { HeapProfiler::Valgrind };
            head.heap_profiler = Some(profiler);
        }
        let origin = builder.origin(Origin { pid, ..Origin::default() });
        let callers = as_callers(&frames, needs, &builder.head.symbols);
        let (mut prefixes, mut chain, mut start) = (PrefixCache::default(), Vec::new(), 0);
        for Record { costs, end } in records {
            let indexes = &stacks[std::mem::replace(&mut start, end)..end];
            let (inner, outer) = indexes.split_at(indexes.len().min(INNERMOST_FRAMES));
            chain.clear();
            chain.extend(inner.iter().map(|&index| frames[index as usize]));
            chain.extend(outer.iter().map(|&index| callers[index as usize]));
            let stack =
                prefixes.follow(&chain, |parent, depth| Ok(builder.child(parent, chain[depth])))?;
            builder.add(Sample { stack, origin, ..Sample::default() }, &costs[..events.len()])?;
        }
        let mut profile = builder.finish()?;
        super::frames::drop_nameless_inlined(&mut profile)?;
        Ok(profile)
    }

    fn take_frames(&mut self) -> Result<Vec<FrameId>> {
        let mut table = std::mem::take(&mut self.frames);
        if let Some(&index) = self.stacks.iter().find(|&&index| index as usize >= table.len()) {
            return Err(no_such_frame(index.into()));
        }
        let mut start = 0;
        for record in &self.records {
            let stack = &self.stacks[std::mem::replace(&mut start, record.end)..record.end];
            for &[frame, caller] in stack.array_windows() {
                table.note_caller(frame as usize, Some(caller as usize));
            }
            if let Some(&outermost) = stack.last() {
                table.note_outermost(outermost as usize);
            }
        }
        if table.has_cut_stacks() {
            let setting = if self.is_rust { "`trim_backtraces`" } else { "--num-callers" };
            self.builder.head.remarks.note(cut_stacks_note(setting));
        }
        Ok(table.finish(&mut self.builder.head.symbols))
    }

    fn events(&self) -> Vec<Event> {
        use HeapEvent::*;
        let (bytes, count) =
            (|name| Event::new(name, Unit::Bytes), |name| Event::new(name, Unit::Count));
        match self.mode {
            Mode::Copy => vec![bytes("copied_bytes"), count("copies")],
            Mode::AdHoc => vec![count("units"), count("events")],
            Mode::Heap => {
                let shared =
                    [AllocSpace, AllocObjects, PeakSpace, PeakObjects, InuseSpace, InuseObjects];
                let accesses = [bytes("read_bytes"), bytes("written_bytes")];
                let all = shared.into_iter().map(HeapEvent::event).chain(accesses);
                all.take(self.figure_count.max(1)).collect()
            }
        }
    }
}

fn check_version(version: i64) -> Result<()> {
    if matches!(version, 1 | 2) {
        return Ok(());
    }
    Err(ErrorKind::Unsupported
        .because(format!("version {version} of DHAT's format is not read, only 1 and 2")))
}

fn no_such_frame(index: i64) -> Error {
    Error::new(format!("a stack has the frame {index}, which `ftbl` lacks"))
}
