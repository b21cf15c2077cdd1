//! Applying records, in the order of their times, to make a profile.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexMap;
use linux_perf_event_reader::{AttrFlags, CpuMode};

use super::callers::RegisterSet;
use super::callers::is_deferred;
use super::frames::{Moment, StackBuilder, ThreadTrail};
use super::header::Header;
use super::machine::Region;
use super::or_damaged;
use super::records::{self, Change, Mmap, Task};
use super::sample::Sample;
use super::stream::Record;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::perf::events::{Access, labels};
use crate::formats::perf::events::{RecordedEvent, set_events};
use crate::model::TextId;
use crate::model::{self, Body, Cost, LabelSetId, Metadata, Profile, Stacks};
use crate::notice::Notices;
use crate::options::View;
use crate::paths::is_jitdump_name;

/// What is kept of a thread from one of its samples to the next.
#[derive(Default)]
struct Thread {
    labels: Option<LabelSetId>,
    trail: ThreadTrail,
}

/// What the user must be told of.
#[derive(Default)]
struct Losses {
    records: u64,
    samples: u64,
    of_unknown_events: u64,
    stacks_not_unwound: bool,
    deferred_stacks: bool,
}

pub struct Session<'a> {
    builder: StackBuilder<'a>,
    stacks: Stacks,
    by_data: bool,
    notices: &'a mut Notices,
    threads: HashMap<Task, Thread>,
    /// A column for each name. perf may open one event several times.
    columns: IndexMap<String, RecordedEvent>,
    /// By an event's position in the header.
    column_of: Vec<usize>,
    /// The latest value of each counter that samples read, by its id and thread.
    counters: HashMap<(u64, Option<Task>), u64>,
    times: Option<(u64, u64)>,
    losses: Losses,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a mut ReadContext, path: Option<&'a Path>) -> Self {
        Self {
            builder: StackBuilder::new(context.binaries, context.options, path),
            stacks: Stacks::default(),
            by_data: context.options.read.by == View::Data,
            notices: context.notices,
            threads: HashMap::default(),
            columns: IndexMap::new(),
            column_of: Vec::new(),
            counters: HashMap::default(),
            times: None,
            losses: Losses::default(),
        }
    }

    pub fn apply(&mut self, header: &Header, record: Record) -> Result<()> {
        if record.is_sample() {
            return self.add_sample(header, record);
        }
        let (machine, losses) = (&mut self.builder.machine, &mut self.losses);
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
            Change::Other => {}
        }
        Ok(())
    }

    fn map(&mut self, header: &Header, mmap: &Mmap) {
        let builder = &mut self.builder;
        let pid = match mmap.mode {
            CpuMode::Kernel => None,
            CpuMode::User | CpuMode::Unknown => Some(mmap.pid),
            _ => return,
        };
        if self.by_data {
            let id = builder.objects.add(mmap, true);
            builder.objects.mapping(id, header, &mut builder.symbols);
        }
        let path = mmap.path.to_str_lossy();
        if is_jitdump_name(&path) {
            builder.machine.announce_jitdump(mmap.pid, &path);
        } else if mmap.executable {
            let region = match is_anonymous(&path) {
                true => Region::Anonymous,
                false => {
                    Region::File { id: builder.objects.add(mmap, self.by_data), start: mmap.start }
                }
            };
            builder.machine.map(pid, mmap.start..mmap.start.saturating_add(mmap.len), region);
        }
    }

    fn add_sample(&mut self, header: &Header, record: Record) -> Result<()> {
        let Some(event) = header.event_of(record) else {
            self.losses.of_unknown_events += 1;
            return Ok(());
        };
        let attr = &header.attrs[event];
        let sample = or_damaged(Sample::parse(attr, record.misc, record.body), "a sample")?;
        if let Some(time) = sample.time {
            let (first, last) = self.times.unwrap_or((time, time));
            self.times = Some((first.min(time), last.max(time)));
        }
        self.losses.stacks_not_unwound |=
            !sample.user_stack.is_empty() && RegisterSet::of(&header.architecture).is_none();

        self.losses.deferred_stacks |= is_deferred(&sample);

        let task = sample.task.unwrap_or(Task { pid: -1, tid: -1 });
        let jit_time = sample.time.filter(|_| attr.flags.contains(AttrFlags::USE_CLOCKID));
        let thread = self.threads.entry(task).or_default();
        let moment = Moment { header, pid: task.pid, jit_time };
        let stack =
            self.builder.stack(&mut self.stacks, moment, attr, &sample, &mut thread.trail)?;
        let labels = thread.labels.filter(|_| !self.by_data).unwrap_or_else(|| {
            let access = Access {
                address: sample.data_address,
                source: sample.data_source,
                weight: sample.weight,
            };
            let access = if self.by_data { access } else { Access::default() };
            let (command, ids) = (
                self.builder.machine.name(task.tid),
                [task.pid, task.tid].map(|id| Some(id.into())),
            );
            self.stacks.label_sets.intern(labels(
                &mut self.builder.symbols.texts,
                &command,
                ids,
                access,
            ))
        });
        thread.labels = Some(labels);

        let key = model::Sample { stack, labels };
        let Some(counters) = sample.counters else {
            return self.add_cost(header, key, event, sample.period);
        };
        // An inherited counter is read for each thread apart.
        let thread = attr.flags.contains(AttrFlags::INHERIT).then_some(task);
        for (id, value) in counters.iter() {
            let growth =
                value.saturating_sub(self.counters.insert((id, thread), value).unwrap_or(0));
            if let Some(event) = header.event_with_id(id).filter(|_| growth > 0) {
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
        let cost = Cost::try_from(period.unwrap_or(1)).map_err(|_| model::overflow())?;
        self.stacks.samples.add_one(key, column, cost).map(drop)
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
        self.open_columns(header);
        let mut events: Vec<_> = self.columns.values().cloned().collect();
        while events.pop_if(|event| event.samples == 0 && is_dummy(&event.name)).is_some() {}
        let samples = events.iter().map(|event| event.samples).sum();
        match cut {
            Some(place) if samples == 0 => {
                return Err(Error::new(format!(
                    "the recording is cut short {place}, with no sample"
                )));
            }
            None if samples == 0 => {
                return Err(Error::new(
                    "the recording has no samples; record for longer, or more often with -F",
                ));
            }
            Some(place) => self.notices.warn(format!(
                "the recording is cut short {place}; its {samples} whole samples were read"
            )),
            None => {}
        }
        self.report(header, samples);

        let replaced = self.builder.objects.replaced_paths();
        let mut profile = Profile {
            symbols: self.builder.symbols,
            body: Body::Stacks(self.stacks),
            metadata: metadata(header, self.times),
            ..Profile::default()
        };
        set_events(&mut profile, &events);
        distrust(&mut profile, &replaced, self.notices)?;
        Ok(profile)
    }

    fn report(&mut self, header: &Header, samples: u64) {
        let of_unknown_events = self.losses.of_unknown_events;
        // Newer versions of perf count what was lost in both ways.
        let lost = self.losses.records.max(self.losses.samples);
        if lost > 0 {
            self.notices.warn(format!(
                "perf lost {lost} samples and kept {samples}; \
                 record with a larger buffer (-m) or less often (-F)"
            ));
        }
        if of_unknown_events > 0 {
            self.notices.warn(format!(
                "{of_unknown_events} samples belong to none of the events and were left out"
            ));
        }
        if self.losses.deferred_stacks {
            self.notices.warn("deferred user stacks are not read; record without `defer`, or convert the output of `perf script`");
        }
        if self.losses.stacks_not_unwound {
            let architecture = &header.architecture;
            self.notices.warn(format!(
                "stacks of {architecture} cannot be unwound; convert the output of `perf script`"
            ));
        }
        if let Some(pid) = self.builder.without_jit_names.first() {
            self.notices.warn(format!(
                "process {pid} ran generated code that has no names; have it write perf-{pid}.map \
                 or jit-{pid}.dump, and pass that with --symbols if it was moved"
            ));
        }
    }
}

/// Takes the build id from objects whose path stood for several files. perf records one for a path.
fn distrust(profile: &mut Profile, paths: &BTreeSet<String>, notices: &mut Notices) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    for path in paths {
        notices.warn(format!("{path} was more than one file during the recording; `perf record --buildid-mmap` tells them apart"));
    }
    profile.edit_symbols(|edit| {
        let replaced =
            edit.objects.iter_mut().filter(|object| paths.contains(&edit.texts[object.path]));
        replaced.for_each(|object| object.build_id = TextId::EMPTY);
    })
}

fn metadata(header: &Header, times: Option<(u64, u64)>) -> Metadata {
    let arguments = &header.command_line;
    let profiled = arguments.iter().position(|argument| argument == "--").map_or(0, |end| end + 1);
    Metadata {
        creator: format!("perf {}", header.perf_version).trim_end().to_owned(),
        command: arguments[profiled..].join(" "),
        duration_nanos: times.and_then(|(first, last)| (last - first).try_into().ok()).unwrap_or(0),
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
