//! gperftools' heap profiles, and Go's in text. `grammars/gperftools.ebnf` has the format.

use bstr::ByteSlice;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, u64};
use nom::combinator::{opt, rest};
use nom::sequence::preceded;

use super::address_stacks::AddressStacks;
use super::heap::Heap;
use super::syntax::{Blocks, Counts, counts, read_addresses};
use super::text::{self, Finished, ProcessName, Records};
use crate::error::{ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::lines_starting;
use crate::io::parsers::whole;
use crate::model::{Frame, Function, HeapProfiler, ObjectId, Profile, StackId, check_depth};

pub const HEADER_START: &[u8] = b"heap profile:";

pub fn recognises(head: &[u8]) -> bool {
    lines_starting(head, HEADER_START).any(|line| GperftoolsRecords::start(line).is_some())
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    text::read::<GperftoolsRecords>(input, context)
}

/// What the word after a header's `@` says of the records.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Every block, from the heap profiler.
    Exact,
    /// A line for each sampled block.
    Sampled,
    /// A line for each time that tcmalloc took memory from the system.
    Growth,
    /// Sampled, with cumulative counts, and with the names of each stack in comments.
    Go,
}

struct GperftoolsRecords {
    kind: Kind,
    heap: Heap,
    /// The header's bytes less those of the records so far: live, and cumulative.
    missing_live: u64,
    missing_cumulative: u64,
    /// The last record, while comments may still name its frames.
    counts: Option<Counts>,
    addresses: Vec<u64>,
    /// Innermost first.
    named: Vec<Frame>,
    /// Go's names have begun, and the statistics that follow them have not.
    awaits_statistics: bool,
}

impl Records for GperftoolsRecords {
    const PROFILER: HeapProfiler = HeapProfiler::Gperftools;
    const HEADER: &str = "heap profile: 1: 64 [1: 64] @ heapprofile";

    fn start(line: &[u8]) -> Option<Result<Self>> {
        let word = take_while1(|byte: u8| byte.is_ascii_alphanumeric() || byte == b'_');
        let kind = (preceded((char('@'), space0), word), opt(preceded(char('/'), u64)));
        let (totals, kind) = whole((preceded(tag(HEADER_START), counts), kind), line)?;
        let (kind, interval) = match kind {
            (b"heapprofile", _) => (Kind::Exact, 0),
            (b"heap_v2" | b"heapz_v2", Some(interval)) => (Kind::Sampled, interval),
            (b"growth" | b"growthz", _) => (Kind::Growth, 0),
            (b"heap", Some(twice)) => (Kind::Go, twice / 2),
            _ => {
                let cause = format!("no rule is known for scaling this heap: {}", quoted(line));
                return Some(Err(ErrorKind::Unsupported.because(cause)));
            }
        };
        let mut heap = Heap::new(interval);
        heap.has_cumulative = matches!(kind, Kind::Exact | Kind::Go);
        Some(Ok(Self {
            kind,
            heap,
            missing_live: totals.live.bytes,
            // Go's header may claim a byte more than its records have.
            missing_cumulative: if kind == Kind::Exact { totals.cumulative.bytes } else { 0 },
            counts: None,
            addresses: Vec::new(),
            named: Vec::new(),
            awaits_statistics: false,
        }))
    }

    fn line(&mut self, line: &[u8], stacks: &mut AddressStacks) -> Result<bool> {
        if let Some(comment) = line.strip_prefix(b"#") {
            return self.comment(comment.trim_ascii_start(), stacks).map(|()| true);
        }
        let Some((counts, addresses)) = whole((counts, preceded(char('@'), rest)), line) else {
            // Any names that follow are of this line, and not of the last record.
            return self.end_record(stacks).map(|()| false);
        };
        self.end_record(stacks)?;
        self.counts = read_addresses(addresses, &mut self.addresses).then_some(counts);
        Ok(self.counts.is_some())
    }

    fn finish(mut self, stacks: &mut AddressStacks) -> Result<Finished> {
        if self.awaits_statistics {
            let warning =
                "the dump is cut short; its last record is left out, as it may lack callers";
            stacks.builder.head.cut_short(warning);
        } else {
            self.end_record(stacks)?;
        }
        let head = &mut stacks.builder.head;
        let (live, cumulative) = (self.missing_live, self.missing_cumulative);
        if live > 0 || cumulative > 0 {
            let (bytes, which) =
                if live > 0 { (live, "in use") } else { (cumulative, "allocated") };
            let cause = match self.kind {
                Kind::Exact => "; before version 2.16, gperftools stops a dump at 1 MiB",
                _ => "",
            };
            head.cut_short(format!(
                "the records lack {bytes} of the bytes {which} that the header counts{cause}"
            ));
        }
        if self.kind == Kind::Growth {
            let comment = "These are the allocations that made the heap grow, freed or not.";
            head.metadata.comments = vec![comment.to_owned()];
        }
        head.metadata.creator = if self.kind == Kind::Go { "Go" } else { "gperftools" }.to_owned();
        Ok(Finished { heap: self.heap, expects_map: self.kind != Kind::Go })
    }

    /// `PREFIX.0001`. gperftools ends the prefix of a child process in `_PID`.
    fn process_in(file_name: &str) -> Option<ProcessName> {
        let (prefix, sequence) = file_name.rsplit_once('.')?;
        let is_sequence = sequence.len() == 4 && sequence.bytes().all(|it| it.is_ascii_digit());
        is_sequence.then(|| ProcessName { pid: None, series: prefix.to_owned() })
    }
}

impl GperftoolsRecords {
    /// Go names a frame as `0xADDR NAME+0xOFFSET FILE:LINE`, with tabs between the fields. Like its
    /// other heap profiles, it leaves out the runtime's frames at the start.
    fn comment(&mut self, comment: &[u8], stacks: &mut AddressStacks) -> Result<()> {
        if comment == b"runtime.MemStats" {
            self.awaits_statistics = false;
            return self.end_record(stacks);
        }
        if self.counts.is_none() || self.kind != Kind::Go || !comment.starts_with(b"0x") {
            return Ok(());
        }
        let comment = comment.to_str_lossy();
        let (address, rest) = comment.split_once(char::is_whitespace).unwrap_or((&comment, ""));
        let (name, rest) = rest.split_once("+0x").unwrap_or((address, ""));
        let place = rest.split_once(char::is_whitespace).unwrap_or_default().1;
        let (file, line) = place.trim().rsplit_once(':').unwrap_or_default();

        let symbols = &mut stacks.builder.head.symbols;
        let (symbol, file) = (symbols.text(name.trim()), symbols.text(file));
        let function = symbols.add_function(Function::new(ObjectId::UNKNOWN, symbol, file));
        self.named.push(Frame {
            function,
            file,
            line: line.parse().unwrap_or(0),
            ..Frame::default()
        });
        self.awaits_statistics = true;
        check_depth(self.named.len())
    }

    fn end_record(&mut self, stacks: &mut AddressStacks) -> Result<()> {
        let Some(mut counts) = self.counts.take() else { return Ok(()) };
        self.missing_live = self.missing_live.saturating_sub(counts.live.bytes);
        self.missing_cumulative = self.missing_cumulative.saturating_sub(counts.cumulative.bytes);
        if !self.heap.has_cumulative {
            // The second pair only repeats the first.
            counts.cumulative = Blocks::default();
        }
        if self.named.is_empty() {
            return self.heap.push(&self.addresses, counts, stacks);
        }
        let outermost_first = self.named.drain(..).rev();
        let stack = outermost_first.fold(StackId::ROOT, |stack, it| stacks.with_named(stack, it));
        self.heap.add(stack, counts);
        Ok(())
    }
}
