//! The memory traces of Valgrind's lackey tool. They are resolved as they stream, because what
//! lies at an address depends on the allocations so far.

mod counts;
mod line;
mod process;

use std::path::PathBuf;

use bstr::ByteSlice;

use self::counts::Counts;
use self::line::{Action, Message, Parsed, Traced};
use self::process::Process;
use super::lines::{Line, for_each_block};
use super::skipped::SkippedLines;
use super::{Input, ReadContext};
use crate::debuginfo::data::{Heap, Keep, Region, Resolver, Target};
use crate::error::{Error, Result};
use crate::model::data::{self, names};
use crate::model::{Event, Profile};
use crate::notice::Notices;
use crate::options::{Options, View};

const EXPECTED: &str = "an access, an allocation or a message of Valgrind's";

pub fn recognises(head: &[u8]) -> bool {
    let is_banner =
        |line: &[u8]| Message::parse(line).is_some() && line.contains_str("== Lackey, ");
    head.lines_with_terminator().any(|line| Traced::parse(line).is_some() || is_banner(line))
}

pub fn read(input: &mut Input, context: &mut ReadContext) -> Result<Profile> {
    let keep = Keep::new();
    let mut resolver = Resolver::new(context.binaries, &keep);
    let heap = match &context.options.read.allocation_log {
        Some(log) => Heap::read(log, &mut resolver.type_names, context.notices)?,
        None => Heap::default(),
    };
    let mut trace = Trace {
        options: context.options,
        notices: context.notices,
        path: input.path().map(PathBuf::from),
        resolver,
        heap,
        latest_block: None,
        process: Process::default(),
        counts: Counts::default(),
        executed: None,
        header: Header::default(),
        skipped: SkippedLines::default(),
    };
    let mut lines_read = 0;
    for_each_block(input, line::parse_block, |block, lines| {
        for (number, line) in (lines_read + 1..).zip(lines) {
            match line {
                Parsed::Traced(traced) => trace.count(*traced),
                Parsed::Other(range) => {
                    let text = &block[range.start as usize..range.end as usize];
                    let line = Line {
                        text: text.trim_ascii_end(),
                        number,
                        terminated: text.ends_with(b"\n"),
                    };
                    trace.read_other(line).map_err(|error| error.at_line(number))?;
                }
            }
        }
        lines_read += lines.len() as u64;
        Ok(())
    })
    .map_err(|error| error.at_line(lines_read + 1))?;
    trace.finish()
}

/// What Valgrind's messages have told.
#[derive(Default)]
struct Header {
    command: String,
    pid: Vec<u8>,
    /// The binary whose load address comes next.
    reading: String,
    has_load_addresses: bool,
}

struct Trace<'a> {
    options: &'a Options,
    notices: &'a mut Notices,
    path: Option<PathBuf>,
    resolver: Resolver<'a>,
    heap: Heap,
    /// The block that was accessed last, which spares a search for each of its other fields.
    latest_block: Option<Region>,
    process: Process,
    counts: Counts,
    /// The instruction that the next accesses belong to.
    executed: Option<Traced>,
    header: Header,
    skipped: SkippedLines,
}

impl Trace<'_> {
    #[inline]
    fn count(&mut self, traced: Traced) {
        let executed = self.executed.unwrap_or_else(|| self.start());
        if traced.action == Action::Execute {
            self.executed = Some(traced);
            return self.process.watch(traced.address, traced.size.into(), &self.resolver);
        }
        let target = if self.options.read.by == View::Data { self.target(traced) } else { None };
        let locate = || {
            let (module, bias) = self.process.at(executed.address)?;
            Some((module, executed.address.wrapping_sub(bias)))
        };
        self.counts.add(executed, locate, traced.action, target);
    }

    /// The header is over. Returns a stand-in for the instruction of a trace that begins with an access.
    #[cold]
    fn start(&mut self) -> Traced {
        if !self.header.has_load_addresses && self.uses_binaries() {
            self.process.load_program(
                &self.header.command,
                self.path.as_deref(),
                &mut self.resolver,
            );
        }
        *self.executed.insert(Traced { action: Action::Execute, address: 0, size: 0 })
    }

    fn uses_binaries(&self) -> bool {
        !self.options.map.raw || self.options.read.by == View::Data
    }

    #[inline]
    fn target(&mut self, Traced { address, size, .. }: Traced) -> Option<Target> {
        let size = size.into();
        if self.latest_block.as_ref().is_none_or(|block| !block.addresses.contains(&address)) {
            let Some((addresses, block)) = self.heap.at(address) else {
                let (module, bias) = self.process.at(address)?;
                let global = self.resolver.global(module, bias, address)?;
                return Some(self.resolver.within(&global, address, size));
            };
            self.latest_block = Some(self.resolver.block(addresses, block));
        }
        Some(self.resolver.within(self.latest_block.as_ref()?, address, size))
    }

    fn read_other(&mut self, line: Line) -> Result<()> {
        if line::is_ignorable(line.text) {
            return Ok(());
        }
        match Message::parse(line.text) {
            Some((Message::Other, _)) if !line.terminated => {}
            _ if !line.terminated => {
                self.notices.warn("the trace is cut short; its last line was left out")
            }
            Some((Message::BadRecord, _)) | None => self.skipped.add(line.number, line.text),
            Some((message, pid)) => {
                self.follow(message);
                if self.header.pid.is_empty() {
                    self.header.pid = pid.to_vec();
                } else if self.header.pid != pid {
                    return Err(Error::new(
                        "a second process writes to this trace, and its accesses cannot be told from \
                         the first's: record with --log-file=lackey.%p",
                    ));
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, message: Message) {
        match message {
            Message::Heap(record) => {
                self.latest_block = None;
                self.heap.apply(record, &mut self.resolver.type_names);
            }
            Message::Command(command) => self.header.command = command.to_str_lossy().into_owned(),
            Message::Reading(path) => self.header.reading = path.to_str_lossy().into_owned(),
            Message::LoadedAt { linked, actual } if self.uses_binaries() => {
                self.header.has_load_addresses = true;
                self.process.load(
                    &self.header.reading,
                    actual.wrapping_sub(linked),
                    &mut self.resolver,
                );
            }
            Message::Discarding(address) => {
                self.process.unload(address);
                self.counts.forget_addresses();
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Result<Profile> {
        if self.counts.is_empty() {
            return Err(Error::new(
                "the trace holds no memory accesses: record it with --trace-mem=yes",
            ));
        }
        self.skipped.warn(EXPECTED, self.notices);
        self.reject_other_builds();

        let events = [names::READS, names::WRITES].map(|name| Event::new(name, "count")).into();
        let mut profile = Profile { events, ..Profile::default() };
        data::add_sum(&mut profile, names::ACCESSES, &[names::READS, names::WRITES]);
        profile.main_event = Some(names::ACCESSES.to_owned());
        profile.metadata.creator = "lackey".to_owned();
        profile.metadata.command = self.header.command;
        if self.options.read.by == View::Data {
            self.resolver.require_types(self.notices)?;
            if !self.header.has_load_addresses {
                self.notices
                    .note("to resolve the accesses in libraries too, record with `valgrind -v -v`");
            }
            let accesses = self.counts.accesses(&mut self.resolver);
            self.resolver.book(&accesses, &mut profile, self.notices)?;
        } else {
            self.resolver.complain(self.notices);
            self.counts.book_by_code(&self.resolver, &mut profile)?;
        }
        Ok(profile)
    }

    fn reject_other_builds(&mut self) {
        let evidence = self.counts.evidence(&self.resolver);
        for module in self.resolver.module_ids() {
            match evidence.get(&module) {
                Some(&evidence) => {
                    self.resolver.judge(module, evidence, self.process.unproved.contains(&module));
                }
                None => self.resolver.reject(
                    module,
                    "was not seen to run: it is another build, or a library, which needs `valgrind -v -v`",
                ),
            }
        }
    }
}
