//! Applying records, in the order of their times, to make a profile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexMap;
use linux_perf_event_reader::{AttrFlags, CpuMode};

use super::callers::{cookie, with_deferred};
use super::frames::{Frames, LatestStack, Moment};
use super::header::Header;
use super::machine::Region;
use super::or_damaged;
use super::records::{self, Change, Mmap};
use super::sample::{Sample, Task, Words};
use super::stream::RawRecord;
use crate::debuginfo::Processor;
use crate::error::{ErrorKind, Result};
use crate::formats::ReadContext;
use crate::formats::perf::events::{self, Access, MADE_UP_TIMES, OFF_CPU, RecordedEvent};
use crate::message::{Setting, message};
use crate::model::{self, Cost, LabelSetId, Metadata, Origin, OriginId, Profile, TextId};
use crate::options::View;
use crate::paths::is_jitdump_name;

const TRACE: &str = "the recording's processor trace is not decoded; use `perf inject --itrace` or `perf script` first";

/// What is kept of a thread from one of its samples to the next.
#[derive(Default)]
struct Thread {
    origin: Option<OriginId>,
    latest: LatestStack,
}

/// What the user must be told of.
#[derive(Default)]
struct Losses {
    records: u64,
    samples: u64,
    of_unknown_events: u64,
    stacks_not_unwound: bool,
    without_user_frames: u64,
    has_trace: bool,
}

pub struct Session<'a> {
    frames: Frames<'a>,
    by_data: bool,
    threads: HashMap<Task, Thread>,
    /// A column for each name. perf may open one event several times.
    columns: IndexMap<String, RecordedEvent>,
    /// By an event's position in the header.
    column_of: Vec<usize>,
    /// The latest value of each counter that samples read, by its id and thread.
    counters: HashMap<(u64, Option<Task>), u64>,
    /// The samples that wait for their user's frames, by cookie: each one's event, `misc` and body.
    deferred: BTreeMap<u64, Vec<(usize, u16, Vec<u8>)>>,
    losses: Losses,
}

impl<'a> Session<'a> {
    pub fn new(context: ReadContext<'a>, path: Option<&'a Path>) -> Self {
        Self {
            frames: Frames::new(context, path),
            by_data: context.options.by == View::Data,
            threads: HashMap::default(),
            columns: IndexMap::new(),
            column_of: Vec::new(),
            counters: HashMap::default(),

            deferred: BTreeMap::new(),
            losses: Losses::default(),
        }
    }

    /// Forgets the recorded machine, and keeps the costs.
    pub fn restart(&mut self) {
        self.frames.machine.restart();
        self.threads.clear();
    }

    pub fn apply(&mut self, header: &Header, record: RawRecord) -> Result<()> {
        if record.is_sample() {
            return self.take_sample(header, record);
        }
        let (machine, losses) = (&mut self.frames.machine, &mut self.losses);
        match or_damaged(records::change(record), "a record")? {
            Change::Mapped(mmap) => self.map(header, &mmap),
            Change::Named { task, name, by_exec } => {
                machine.rename(task, name, by_exec);
                self.threads.remove(&task);
            }
            Change::Forked { child, parent, shares_memory } => {
                machine.fork(child, parent, shares_memory);
                self.threads.remove(&child);
            }
            Change::Exited(task) => drop(self.threads.remove(&task)),
            Change::KernelCode { start, len, name } => {
                machine.map(None, start..start.saturating_add(len), Region::Named(name.into()));
            }
            Change::LostRecords(count) => losses.records = losses.records.saturating_add(count),
            Change::LostSamples(count) => losses.samples = losses.samples.saturating_add(count),
            Change::DeferredChain { cookie, frames } => {
                self.add_deferred(header, cookie, frames)?
            }
            Change::Trace => losses.has_trace = true,
            Change::Other => {}
        }
        Ok(())
    }

    fn map(&mut self, header: &Header, mmap: &Mmap) {
        let Frames { machine, objects, builder, .. } = &mut self.frames;
        let pid = match mmap.mode {
            CpuMode::Kernel => None,
            CpuMode::User | CpuMode::Unknown => Some(mmap.pid),
            _ => return,
        };
        if self.by_data {
            let id = objects.add(mmap, true);
            objects.mapping(id, header, &mut builder.head.symbols);
        }
        let path = mmap.path.to_str_lossy();
        if is_jitdump_name(&path) {
            machine.announce_jitdump(mmap.pid, &path);
        } else if mmap.executable {
            let region = if is_anonymous(&path) {
                Region::Anonymous
            } else {
                Region::File { id: objects.add(mmap, self.by_data), start: mmap.start }
            };
            machine.map(pid, mmap.start..mmap.start.saturating_add(mmap.len), region);
        }
    }

    fn take_sample(&mut self, header: &Header, record: RawRecord) -> Result<()> {
        let Some(event) = header.event_of(record) else {
            self.losses.of_unknown_events += 1;
            return Ok(());
        };
        let sample =
            or_damaged(Sample::parse(&header.attrs[event], record.misc, record.body), "a sample")?;
        match cookie(&sample) {
            Some(cookie) => self.deferred.entry(cookie).or_default().push((
                event,
                record.misc,
                record.body.to_vec(),
            )),
            None => self.add_sample(header, event, sample)?,
        }
        Ok(())
    }

    fn add_deferred(&mut self, header: &Header, cookie: u64, frames: Words) -> Result<()> {
        for (event, misc, body) in self.deferred.remove(&cookie).unwrap_or_default() {
            let sample = or_damaged(Sample::parse(&header.attrs[event], misc, &body), "a sample")?;
            self.add_sample(
                header,
                event,
                Sample { call_chain: &with_deferred(&sample, frames), ..sample },
            )?;
        }
        Ok(())
    }

    #[inline]
    fn add_sample(&mut self, header: &Header, event: usize, sample: Sample) -> Result<()> {
        let attr = &header.attrs[event];
        match sample.time {
            Some(time @ ..MADE_UP_TIMES) => self.frames.builder.set_time(time),
            _ => self.frames.builder.clear_time(),
        }
        self.losses.stacks_not_unwound |=
            !sample.user_stack.is_empty() && Processor::named(&header.architecture).is_none();

        let task = sample.task.unwrap_or(Task { pid: -1, tid: -1 });
        let jit_time = if attr.flags.contains(AttrFlags::USE_CLOCKID) { sample.time } else { None };
        let thread = self.threads.entry(task).or_default();
        let moment = Moment { header, pid: task.pid, jit_time };
        let stack = self.frames.stack(moment, attr, &sample, &mut thread.latest)?;
        let origin = *thread.origin.get_or_insert_with(|| origin_of(task, &mut self.frames));
        let labels = if self.by_data {
            let Sample { data_address: address, data_source: source, weight, .. } = sample;
            Access { address, source, weight }.labels(&mut self.frames.builder)
        } else {
            LabelSetId::NONE
        };

        let key = model::Sample { stack, origin, labels, ..model::Sample::default() };
        let Some(counters) = sample.counters else {
            return self.add_cost(header, key, event, sample.period);
        };
        // An inherited counter is read for each thread apart.
        let thread = attr.flags.contains(AttrFlags::INHERIT).then_some(task);
        for (id, value) in counters.iter() {
            let growth =
                value.saturating_sub(self.counters.insert((id, thread), value).unwrap_or(0));
            if let Some(event) = header.event_with_id(id)
                && growth > 0
            {
                self.add_cost(header, key, event, Some(growth))?;
            }
        }
        Ok(())
    }

    fn add_cost(
        &mut self,
        header: &Header,
        key: model::Sample,
        event: usize,
        period: Option<u64>,
    ) -> Result<()> {
        self.open_columns(header);
        let column = self.column_of[event];
        let recorded = &mut self.columns[column];
        recorded.samples += 1;
        recorded.weighed |= period.is_some();
        recorded.is_sampled |=
            header.attrs[event].period != Some(1) && !recorded.name.starts_with(OFF_CPU);
        let cost = Cost::try_from(period.unwrap_or(1)).map_err(|_| model::overflow())?;
        self.frames.builder.add_sampled(key, column, cost)
    }

    /// Gives the header's new events their columns. A dummy event only brings in side records, and
    /// those come last, where they can be dropped.
    fn open_columns(&mut self, header: &Header) {
        let known = self.column_of.len();
        if known == header.attrs.len() {
            return;
        }
        let mut names: Vec<_> = header.attrs[known..].iter().map(|attr| &attr.name).collect();
        names.sort_by_key(|name| is_dummy(name));
        for name in names {
            let event = RecordedEvent { name: name.clone(), ..RecordedEvent::default() };
            self.columns.entry(name.clone()).or_insert(event);
        }
        let columns =
            header.attrs[known..].iter().filter_map(|it| self.columns.get_index_of(&it.name));
        self.column_of.extend(columns);
    }

    /// `cut` says where the recording stops short.
    pub fn finish(mut self, header: &Header, cut: Option<String>) -> Result<Profile> {
        while let Some((&cookie, waiting)) = self.deferred.first_key_value() {
            self.losses.without_user_frames += waiting.len() as u64;
            self.add_deferred(header, cookie, &[])?;
        }
        self.open_columns(header);
        let mut events: Vec<_> = self.columns.values().cloned().collect();
        while events.pop_if(|event| event.samples == 0 && is_dummy(&event.name)).is_some() {}
        let samples = events.iter().map(|event| event.samples).sum();
        match cut {
            Some(place) if samples == 0 => {
                return Err(ErrorKind::Empty
                    .because(format!("the recording is cut short {place}, with no sample")));
            }
            None if samples == 0 && self.losses.has_trace => {
                return Err(ErrorKind::Unsupported.because(TRACE));
            }
            None if samples == 0 => {
                return Err(ErrorKind::Empty.because(
                    "the recording has no samples; record for longer, or more often with -F",
                ));
            }
            Some(place) => self.frames.builder.head.cut_short(format!(
                "the recording is cut short {place}; its {samples} whole samples were read"
            )),
            None => {}
        }
        self.report(header, samples);

        let Frames { mut builder, objects, .. } = self.frames;
        builder.head.metadata = metadata(header);
        let mut profile = events::finish(builder, &events)?;
        distrust(&mut profile, &objects.replaced_paths())?;
        Ok(profile)
    }

    fn report(&mut self, header: &Header, samples: u64) {
        let cut_stacks = self.frames.cut_stacks.note(&self.frames.objects);
        if self.losses.records > 0 || self.losses.samples > 0 || self.losses.of_unknown_events > 0 {
            self.frames.builder.head.mark_gap();
        }
        let remarks = &mut self.frames.builder.head.remarks;
        cut_stacks.into_iter().for_each(|note| remarks.note(note));
        let of_unknown_events = self.losses.of_unknown_events;
        // Newer versions of perf count what was lost in both ways.
        let lost = self.losses.records.max(self.losses.samples);
        if lost > 0 {
            remarks.warn(format!(
                "perf lost {lost} samples and kept {samples}; \
                 record with a larger buffer (-m) or less often (-F)"
            ));
        }
        if of_unknown_events > 0 {
            remarks.warn(format!(
                "{of_unknown_events} samples belong to none of the events and were left out"
            ));
        }
        if let count @ 1.. = self.losses.without_user_frames {
            remarks.note(format!(
                "{count} samples have only kernel frames: their deferred user stacks never came"
            ));
        }
        if self.losses.has_trace {
            remarks.warn(TRACE);
        }
        if self.losses.stacks_not_unwound {
            let architecture = &header.architecture;
            remarks.warn(format!(
                "stacks of {architecture} cannot be unwound; convert the output of `perf script`"
            ));
        }
        if let Some(pid) = self.frames.without_jit_names.first() {
            remarks.warn(message![
                format!("process {pid} ran generated code that has no names; "),
                format!("have it write perf-{pid}.map or jit-{pid}.dump, and pass that with "),
                Setting::Symbols,
                " if it was moved",
            ]);
        }
    }
}

fn origin_of(task: Task, frames: &mut Frames) -> OriginId {
    let symbols = &mut frames.builder.head.symbols;
    let origin = Origin {
        process: symbols.text(frames.machine.process_name(task.pid).unwrap_or_default()),
        pid: Some(task.pid.into()),
        thread: Some(task.tid.into()),
        thread_name: symbols.text(frames.machine.name(task.tid)),
        ..Origin::default()
    };
    frames.builder.origin(origin)
}

/// Takes the build id from objects whose path stood for several files. perf records one for a path.
fn distrust(profile: &mut Profile, paths: &BTreeSet<String>) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    for path in paths {
        profile.remarks.warn(format!("{path} was more than one file during the recording; `perf record --buildid-mmap` tells them apart"));
    }
    profile.edit_symbols(|edit| {
        let replaced =
            edit.objects.iter_mut().filter(|object| paths.contains(&edit.texts[object.path]));
        replaced.for_each(|object| object.build_id = TextId::EMPTY);
    })
}

fn metadata(header: &Header) -> Metadata {
    let arguments = &header.command_line;
    let profiled = arguments.iter().position(|argument| argument == "--").map_or(0, |end| end + 1);
    Metadata {
        creator: format!("perf {}", header.perf_version).trim_end().to_owned(),
        command: arguments[profiled..].join(" "),
        ..Metadata::default()
    }
}

fn is_dummy(event: &str) -> bool {
    event.split([':', '/']).next() == Some("dummy")
}

/// Whether the kernel calls memory by this name when no file on disk is behind it.
fn is_anonymous(path: &str) -> bool {
    const STARTS: [&str; 8] =
        ["//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[anon", "[heap", "[stack"];
    path.is_empty() || STARTS.iter().any(|start| path.starts_with(start))
}
