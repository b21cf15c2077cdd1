//! Applying records, in the order of their times, to make a profile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexMap;
use linux_perf_event_reader::{AttrFlags, CpuMode};

use super::attr::CONTEXT_SWITCHES;
use super::callers::{cookie, with_deferred};
use super::frames::{FrameKey, Frames, LatestStack, Moment};
use super::header::Header;
use super::losses::{Losses, TRACE};
use super::or_damaged;
use super::records::{self, Change, Mmap};
use super::regions::Region;
use super::sample::{Sample, Task, Words};
use super::stream::RawRecord;
use super::switches::Switches;
use crate::debuginfo::Processor;
use crate::error::{ErrorKind, Result};
use crate::formats::ReadContext;
use crate::formats::perf::command::Invocation;
use crate::formats::perf::events::{Access, RecordedEvent, Role};
use crate::formats::perf::recording::Recording;
use crate::formats::perf::waits::Step;
use crate::model::{self, LabelSetId, Origin, OriginId, Profile, RecentStacks, TextId};
use crate::options::View;
use crate::paths::is_jitdump_name;

/// What is kept of a thread from one of its samples to the next.
#[derive(Default)]
struct Thread {
    origin: Option<OriginId>,
    latest: LatestStack,
}

pub struct Session<'a> {
    frames: Frames<'a>,
    recent_stacks: RecentStacks<FrameKey>,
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
    switches: Switches,
    losses: Losses,
}

impl<'a> Session<'a> {
    pub fn new(context: ReadContext<'a>, path: Option<&'a Path>) -> Self {
        Self {
            frames: Frames::new(context, path),
            recent_stacks: RecentStacks::default(),
            by_data: context.options.by == View::Data,
            threads: HashMap::default(),
            columns: IndexMap::new(),
            column_of: Vec::new(),
            counters: HashMap::default(),
            deferred: BTreeMap::new(),
            switches: Switches::default(),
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
                self.switches.note(header, header.time_of(record), child.tid, Step::Started)?;
            }
            Change::Exited(task) => {
                self.threads.remove(&task);
                self.switches.note(header, header.time_of(record), task.tid, Step::Exited)?;
            }
            Change::SwitchedOut(reason) => {
                self.switch(header, record, |origin| Step::Out(origin, reason))?
            }
            Change::SwitchedIn => self.switch(header, record, |_| Step::In)?,
            Change::KernelCode { start, len, name } => {
                machine.map(None, start..start.saturating_add(len), Region::Named(name.into()));
            }
            Change::LostRecords(count) => {
                losses.records = losses.records.saturating_add(count);
                self.switches.note(header, header.time_of(record), 0, Step::Lost)?;
            }
            Change::LostSamples(count) => losses.samples = losses.samples.saturating_add(count),
            Change::DeferredChain { cookie, frames } => {
                self.add_deferred(header, cookie, frames)?
            }
            Change::Trace => losses.has_trace = true,
            Change::Other => {}
        }
        Ok(())
    }

    fn switch(
        &mut self,
        header: &Header,
        record: RawRecord,
        step: impl FnOnce(OriginId) -> Step,
    ) -> Result<()> {
        let Some(task) = header.task_of(record) else { return Ok(()) };
        let thread = self.threads.entry(task).or_default();
        let origin = *thread.origin.get_or_insert_with(|| origin_of(task, &mut self.frames));
        self.switches.note(header, header.time_of(record), task.tid, step(origin))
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
        self.losses.stacks_not_unwound |=
            !sample.user_stack.is_empty() && Processor::named(&header.architecture).is_none();

        let task = sample.task.unwrap_or(Task { pid: -1, tid: -1 });
        let jit_time = if attr.flags.contains(AttrFlags::USE_CLOCKID) { sample.time } else { None };
        let thread = self.threads.entry(task).or_default();
        let moment = Moment { header, pid: task.pid, jit_time };
        let (latest, recent) = (&mut thread.latest, &mut self.recent_stacks);
        let stack = self.frames.stack(moment, attr, &sample, latest, recent)?;
        let origin = *thread.origin.get_or_insert_with(|| origin_of(task, &mut self.frames));
        let labels = if self.by_data {
            let Sample { data_address: address, data_source: source, weight, .. } = sample;
            Access { address, source, weight }.labels(&mut self.frames.builder)
        } else {
            LabelSetId::NONE
        };

        let key = model::Sample { stack, origin, labels, ..model::Sample::default() };
        self.open_columns(header);
        if self.columns[self.column_of[event]].role == Role::Switch && !self.by_data {
            let handover = attr.switch_fields.and_then(|it| it.read(sample.raw, sample.cpu));
            self.switches.note(header, sample.time, task.tid, Step::Sampled(key, handover))?;
        }
        let Some(counters) = sample.counters else {
            return self.add_cost(header, key, event, sample.time, sample.period);
        };
        // An inherited counter is read for each thread apart.
        let thread = attr.flags.contains(AttrFlags::INHERIT).then_some(task);
        for (id, value) in counters.iter() {
            let growth =
                value.saturating_sub(self.counters.insert((id, thread), value).unwrap_or(0));
            if let Some(event) = header.event_with_id(id)
                && growth > 0
            {
                self.add_cost(header, key, event, sample.time, Some(growth))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn add_cost(
        &mut self,
        header: &Header,
        key: model::Sample,
        event: usize,
        time: Option<u64>,
        period: Option<u64>,
    ) -> Result<()> {
        let column = self.column_of[event];
        let recorded = &mut self.columns[column];
        // An event that records every occurrence may weigh each by an amount of its own.
        recorded.is_sampled |= header.attrs[event].period != Some(1)
            && period != Some(1)
            && recorded.role != Role::OffCpu;
        recorded.add(&mut self.frames.builder, key, column, time, period)
    }

    /// Gives the header's new events their columns. A dummy event only brings in side records, and
    /// those come last, where they can be dropped.
    fn open_columns(&mut self, header: &Header) {
        let known = self.column_of.len();
        if known == header.attrs.len() {
            return;
        }
        let mut attrs: Vec<_> = header.attrs[known..].iter().collect();
        attrs.sort_by_key(|attr| is_dummy(&attr.name));
        for attr in attrs {
            let mut event = RecordedEvent::named(attr.name.clone());
            if attr.counter == CONTEXT_SWITCHES || attr.switch_fields.is_some() {
                event.role = Role::Switch;
            }
            self.columns.entry(attr.name.clone()).or_insert(event);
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
        self.losses.report(&mut self.frames, header, samples);

        let Frames { mut builder, objects, .. } = self.frames;
        builder.head.metadata.creator =
            format!("perf {}", header.perf_version).trim_end().to_owned();
        let recording = Recording {
            events,
            waits: self.switches.into_waits()?,
            invocation: Invocation::parse(&header.command_line),
            is_text: false,
            hides_deaths: false,
        };
        let mut profile = recording.finish(builder)?;
        distrust(&mut profile, &objects.replaced_paths())?;
        Ok(profile)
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

fn is_dummy(event: &str) -> bool {
    event.split([':', '/']).next() == Some("dummy")
}

/// Whether the kernel calls memory by this name when no file on disk is behind it.
fn is_anonymous(path: &str) -> bool {
    const STARTS: [&str; 8] =
        ["//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[anon", "[heap", "[stack"];
    path.is_empty() || STARTS.iter().any(|start| path.starts_with(start))
}
