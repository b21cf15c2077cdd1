//! The raw profiles of LLVM's `-fmemory-profile`. `grammars/llvm-memprof.ebnf` has the format.

mod blocks;

use std::io::Read;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use self::blocks::{Blocks, Costs};
use crate::debuginfo::{LoadedCode, hex};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::words::{Words, is_end};
use crate::limits::MAX_SEGMENTS;
use crate::message::{Setting, message};
use crate::model::{
    Address, Cost, Event, Frame, FrameId, HeapEvent, HeapProfiler, Mapping, ObjectId, ObjectKind,
    Origin, Profile, Sample, StackBatch, StackId, StacksBuilder, Symbols, Unit, check_depth,
    overflow,
};

const MAGIC: [u8; 8] = *b"\x81rforpm\xff";

/// The part of a block that every version has and that is read: up to its total bytes.
const BLOCK_START_BYTES: u64 = 36;

/// The library that has the runtime, unless that is linked into the program.
const SHARED_RUNTIME: &str = "libclang_rt.memprof.so";

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(&MAGIC)
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let path = input.path().map(Path::to_owned);
    let mut reader = MemProfReader {
        words: Words::new(input),
        context,
        path: path.as_deref(),
        builder: StacksBuilder::default(),
        segments: Vec::new(),
        blocks: Blocks::default(),
        batch: StackBatch::default(),
        origin: Sample::default(),
        paths: HashMap::default(),
        layouts: HashSet::default(),
        repeats_a_process: false,
    };
    let head = &mut reader.builder.head;
    head.events.add(HeapEvent::AllocSpace.event())?;
    head.events.add(HeapEvent::AllocObjects.event())?;
    head.events.add(Event::new("accesses", Unit::Count))?;
    head.heap_profiler = Some(HeapProfiler::MemProf);
    head.metadata.creator = "LLVM MemProf".to_owned();

    let mut dumps = 0;
    while !reader.words.is_empty()? {
        dumps += 1;
        let (result, offset) = (reader.read_dump(dumps), reader.words.offset());
        match result {
            Err(error) if is_end(&error) => {
                reader.enter_batch()?;
                reader.book_stackless()?;
                if reader.builder.is_empty() {
                    let cause = "the profile is cut short before its first record";
                    return Err(ErrorKind::Empty.because(cause).at_offset(offset));
                }
                reader.builder.head.cut_short(format!(
                    "the profile is cut short at offset {offset}; allocations whose stacks are lost \
                     are under [unknown]"
                ));
                break;
            }
            result => result.map_err(|error| error.at_offset(offset))?,
        }
    }
    let mut builder = reader.builder;
    if builder.is_empty() {
        return Err(ErrorKind::Empty.because("no samples: the program allocated nothing"));
    }
    // A dump has the blocks that were freed since the last, and all that are live.
    if reader.repeats_a_process && context.parts.len() != 1 {
        let comment = "A block counts once for each dump that it was live at.";
        builder.head.metadata.comments.push(comment.to_owned());
        builder.head.remarks.warn(message![
            format!("the file holds {dumps} dumps, which are added up, so blocks that outlive a "),
            "dump count more than once; ",
            Setting::Parts,
            format!(" picks one of 1 to {dumps}"),
        ]);
    }
    builder.finish()
}

#[derive(Clone, Copy)]
struct Version {
    /// Those of a block after its stack's id.
    block_bytes: u64,
    /// Those of an entry in the histogram after a block, or 0 if there is none.
    histogram_entry_bytes: u64,
    has_build_ids: bool,
}

impl Version {
    fn new(number: u64) -> Result<Self> {
        let (block_bytes, histogram_entry_bytes) = match number {
            1 => (100, 0),
            3 => (132, 0),
            4 => (144, 8),
            5 => (144, 2),
            _ => {
                return Err(ErrorKind::Unsupported.because(format!(
                    "version {number} of MemProf's raw format is not read, only 1, 3, 4 and 5"
                )));
            }
        };
        Ok(Self { block_bytes, histogram_entry_bytes, has_build_ids: number > 1 })
    }
}

/// A range of code in the process.
struct Segment {
    start: u64,
    end: u64,
    code: LoadedCode,
    /// That of its binary, if one was found.
    path: Option<String>,
    /// Its place in the dump, where the program comes first.
    index: usize,
}

impl Segment {
    /// The format has no paths, so a name is made up where no binary was found.
    fn object(&self, symbols: &mut Symbols) -> ObjectId {
        let build_id = self.code.build_id();
        let path = self.path.clone().unwrap_or_else(|| match (self.index, build_id.get(..8)) {
            (0, _) => "[program]".to_owned(),
            (_, Some(start)) => format!("[library {start}]"),
            (index, None) => format!("[library {index}]"),
        });
        let kind = if self.index == 0 { ObjectKind::Program } else { ObjectKind::Library };
        symbols.object_of_kind(&path, build_id, kind)
    }
}

/// The position of the segment that holds an address.
fn holder(segments: &[Segment], address: u64) -> Option<usize> {
    let last = segments.partition_point(|segment| segment.start <= address).checked_sub(1)?;
    (address < segments[last].end).then_some(last)
}

struct MemProfReader<'a, R> {
    words: Words<R>,
    context: ReadContext<'a>,
    path: Option<&'a Path>,
    builder: StacksBuilder,
    /// Those of the dump that is being read, in the order of their addresses.
    segments: Vec<Segment>,
    blocks: Blocks,
    batch: StackBatch<Costs>,
    /// A sample of the dump that is being read, with no stack.
    origin: Sample,
    /// Looking for binaries is slow, and the dumps of a process repeat them.
    paths: HashMap<Vec<LoadedCode>, Vec<Option<String>>>,
    /// Where the first segments of each process lay.
    layouts: HashSet<Vec<u64>>,
    repeats_a_process: bool,
}

impl<R: Read> MemProfReader<'_, R> {
    #[inline]
    fn number(&mut self) -> Result<u64> {
        self.words.bytes().map(u64::from_le_bytes)
    }

    fn read_dump(&mut self, part: i64) -> Result<()> {
        let start = self.words.offset();
        if self.words.bytes()? != MAGIC {
            return Err(Error::new("no dump of MemProf starts here").at_offset(start));
        }
        let version = Version::new(self.number()?).map_err(|error| error.at_offset(start + 8))?;
        let [size, segments, blocks, stacks] =
            [self.number()?, self.number()?, self.number()?, self.number()?]
                .map(|offset| start.saturating_add(offset));
        self.origin.origin = self.builder.origin(Origin { part: Some(part), ..Origin::default() });

        self.go_to(segments)?;
        self.segments = self.read_segments(version)?;
        self.go_to(blocks)?;
        self.read_blocks(version, stacks)?;
        self.go_to(stacks)?;
        self.read_stacks(size)?;
        if self.book_stackless()? {
            let warning = "some allocations have no stack, and are under [unknown]";
            self.builder.head.remarks.warn(warning);
        }
        self.go_to(size)
    }

    /// Fails if what has been read goes past an offset that the header gives.
    fn check_before(&self, offset: u64) -> Result<()> {
        if self.words.offset() > offset {
            return Err(Error::new(format!("a section runs past its end at offset {offset}")));
        }
        Ok(())
    }

    fn go_to(&mut self, offset: u64) -> Result<()> {
        self.check_before(offset)?;
        self.words.skip(offset - self.words.offset())
    }

    fn read_segments(&mut self, version: Version) -> Result<Vec<Segment>> {
        let (count, mut segments) = (self.number()?, Vec::new());
        if count > MAX_SEGMENTS {
            let cause = format!("a dump has more than the limit of {MAX_SEGMENTS} segments");
            return Err(ErrorKind::TooLarge.because(cause));
        }
        for _ in 0..count {
            let (start, end, third) = (self.number()?, self.number()?, self.number()?);
            let id_len = if version.has_build_ids { self.number()? } else { 0 };
            let id: [u8; 32] = self.words.bytes()?;
            let len = end.saturating_sub(start);
            let code = if version.has_build_ids {
                let build_id = hex(&id[..id_len.min(32) as usize]);
                LoadedCode::Linked { build_id, address: start.wrapping_sub(third), len }
            } else {
                LoadedCode::InFile { file_offset: third, len }
            };
            segments.push(Segment { start, end, code, path: None, index: segments.len() });
        }
        let layout = segments.iter().take(2).map(|segment| segment.start).collect();
        self.repeats_a_process |= !self.layouts.insert(layout);

        let codes = segments.iter().map(|segment| segment.code.clone()).collect();
        let paths = self.paths.entry(codes);
        let paths = paths.or_insert_with_key(|codes| {
            let (binaries, will_look_up) = (self.context.binaries, self.context.will_look_up());
            let paths = binaries.paths_of(codes, self.path);
            for (path, code) in paths.iter().zip(codes) {
                if let (Some(path), true) = (path, will_look_up) {
                    binaries.prepare_if_libc(path, code.build_id());
                }
            }
            paths
        });
        segments.iter_mut().zip(paths).for_each(|(segment, path)| segment.path.clone_from(path));
        segments.sort_by_key(|segment| segment.start);
        Ok(segments)
    }

    fn read_blocks(&mut self, version: Version, end: u64) -> Result<()> {
        for _ in 0..self.number()? {
            let (id, count) = (self.number()?, u32::from_le_bytes(self.words.bytes()?));
            let accesses = self.number()?;
            let _least_and_most_accesses: [u8; 16] = self.words.bytes()?;
            let bytes = self.number()?;
            let rest = version.block_bytes - BLOCK_START_BYTES;
            if version.histogram_entry_bytes == 0 {
                self.words.skip(rest)?;
            } else {
                // The block ends in the histogram's length and a pointer that means nothing.
                self.words.skip(rest - 12)?;
                let entries = u64::from(u32::from_le_bytes(self.words.bytes()?));
                self.words.skip(8 + entries * version.histogram_entry_bytes)?;
            }
            self.check_before(end)?;
            let cost = |number| Cost::try_from(number).map_err(|_| overflow());
            self.blocks.push(id, [cost(bytes)?, count.into(), cost(accesses)?]);
        }
        Ok(())
    }

    fn read_stacks(&mut self, end: u64) -> Result<()> {
        let mut addresses = Vec::new();
        for _ in 0..self.number()? {
            let (id, depth) = (self.number()?, self.number()?);
            check_depth(depth.try_into().unwrap_or(usize::MAX))?;
            addresses.clear();
            for _ in 0..depth {
                addresses.push(self.number()?);
            }
            self.check_before(end)?;
            let Some(costs) = self.blocks.take(id)? else { continue };
            // The runtime starts every stack.
            if let Some(first) = addresses.first().and_then(|&it| holder(&self.segments, it))
                && let Segment { path: path @ None, index: 1.., .. } = &mut self.segments[first]
            {
                *path = Some(SHARED_RUNTIME.to_owned());
            }
            if self.batch.is_full() {
                self.enter_batch()?;
            }
            self.batch.push(&addresses, costs)?;
        }
        self.enter_batch()
    }

    fn enter_batch(&mut self) -> Result<()> {
        let (builder, mut frames) = (&mut self.builder, HashMap::default());
        let entered = self.batch.enter(|parent, address| {
            let new = || frame(&self.segments, address, &mut builder.head.symbols);
            let frame = *frames.entry(address).or_insert_with(new);
            builder.child(parent, frame)
        });
        let add = |(stack, costs): (_, Costs)| builder.add(Sample { stack, ..self.origin }, &costs);
        entered.into_iter().try_for_each(add)
    }

    /// Returns whether any block was left.
    fn book_stackless(&mut self) -> Result<bool> {
        let sample = Sample { stack: StackId::ROOT, ..self.origin };
        let left: Vec<_> = std::mem::take(&mut self.blocks).into_costs().collect();
        left.iter().try_for_each(|costs| self.builder.add(sample, costs))?;
        Ok(!left.is_empty())
    }
}

/// The runtime has stepped back from each return address. Undoing that lets a binary be tested by
/// its calls, and the instruction that is looked up is the recorded one.
fn frame(segments: &[Segment], recorded: u64, symbols: &mut Symbols) -> FrameId {
    let (function, address) = match holder(segments, recorded).map(|at| &segments[at]) {
        Some(segment @ &Segment { start, end, .. }) => {
            let object = segment.object(symbols);
            let inside = recorded - start + 1;
            let (offset, address) = match segment.code {
                LoadedCode::Linked { address, .. } => {
                    let linked = address.wrapping_add(inside);
                    (linked, Address::Linked(linked))
                }
                LoadedCode::InFile { file_offset, .. } => {
                    let mapping = Mapping { object, start, end, file_offset, ..Mapping::default() };
                    let mapping = symbols.mappings.intern(mapping);
                    (
                        file_offset.wrapping_add(inside),
                        Address::Mapped { address: recorded + 1, mapping },
                    )
                }
            };
            (symbols.function_at_offset(object, offset), address)
        }
        None => {
            let function = symbols.function(ObjectId::UNKNOWN, format!("{recorded:#x}"));
            (function, Address::Runtime(recorded.saturating_add(1)))
        }
    };
    symbols.frame(Frame { function, address, is_return_address: true, ..Frame::default() })
}
