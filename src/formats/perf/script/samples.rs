//! Adding samples, with their events, origins and costs.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::frames::{Frames, Link};
use super::header::{Header, Task};
use super::switches::handover;
use crate::error::Result;
use crate::formats::perf::events::{Access, RecordedEvent, Role, SCHED_SWITCH};
use crate::formats::perf::handovers::Handover;
use crate::formats::perf::waits::{Step, Waits};
use crate::limits::check_room_for_event;
use crate::model::{LabelSetId, Origin, OriginId, Sample, StacksBuilder};

/// The text of a task may differ in every sample, since it can hold the time of day.
const MAX_REMEMBERED_TASKS: usize = 1 << 14;

/// What a sample's first line says, kept until its frames have been read.
#[derive(Default)]
pub struct Start {
    task: Vec<u8>,
    padded: bool,
    event: Vec<u8>,
    period: Option<u64>,
    time: Option<u64>,
    access: Access,
    handover: Option<Handover>,
}

impl Start {
    pub fn set(&mut self, header: &Header, access: Access) {
        header.task.trim_ascii_end().clone_into(&mut self.task);
        header.event.clone_into(&mut self.event);
        (self.padded, self.period, self.access) = (header.padded, header.period, access);
        self.time = header.nanos();
        let is_switch = header.event.starts_with_str(SCHED_SWITCH);
        self.handover = if is_switch { handover(header.tail, header.cpu()) } else { None };
    }

    fn task(&self) -> Task<'_> {
        Header { task: &self.task, padded: self.padded, ..Header::default() }.task()
    }
}

/// The events and tasks met so far.
#[derive(Default)]
pub struct Samples {
    pub events: Vec<RecordedEvent>,
    pub waits: Waits,
    columns: HashMap<Vec<u8>, usize>,
    tasks: HashMap<Vec<u8>, OriginId>,
}

impl Samples {
    pub fn add(&mut self, start: &Start, chain: &mut [Link], frames: &mut Frames) -> Result<()> {
        let column = self.column(start)?;
        let stack = frames.stack(chain)?;
        let builder = &mut frames.builder;
        let origin = self.origin(start, builder);
        let has_access = start.access != Access::default();
        let labels = if has_access { start.access.labels(builder) } else { LabelSetId::NONE };
        let sample = Sample { stack, origin, labels, ..Sample::default() };

        let event = &mut self.events[column];
        event.is_sampled |=
            start.period.is_some_and(|period| period > 1) && event.role != Role::OffCpu;
        event.add(builder, sample, column, start.time, start.period)?;
        if event.role == Role::Switch && !has_access {
            self.note_step(start, builder, |_| Step::Sampled(sample, start.handover))?;
        }
        Ok(())
    }

    /// Notes what happened to the thread of a line, if that gives the thread and the time.
    pub fn note_step(
        &mut self,
        start: &Start,
        builder: &mut StacksBuilder,
        step: impl FnOnce(OriginId) -> Step,
    ) -> Result<()> {
        let origin = self.origin(start, builder);
        let Some((time, thread)) = start.time.zip(builder.stacks.origins[origin].thread) else {
            return Ok(());
        };
        self.waits.note(time, thread, step(origin))
    }

    pub fn has_event(&self, name: &[u8]) -> bool {
        self.columns.contains_key(name)
    }

    fn column(&mut self, start: &Start) -> Result<usize> {
        if let Some(&column) = self.columns.get(&start.event) {
            return Ok(column);
        }
        check_room_for_event(self.events.len())?;
        let name = match (&start.event[..], start.period) {
            ([], None) => "samples".into(),
            ([], Some(_)) => "events".into(),
            (name, _) => name.to_str_lossy().into_owned(),
        };
        self.columns.insert(start.event.clone(), self.events.len());
        // With no period to tell, tracepoints record every occurrence and other events are sampled.
        let event = RecordedEvent::named(name);
        let is_sampled = start.period.is_none() && event.role == Role::Other && !event.is_traced();
        self.events.push(RecordedEvent { is_sampled, ..event });
        Ok(self.events.len() - 1)
    }

    fn origin(&mut self, start: &Start, builder: &mut StacksBuilder) -> OriginId {
        if let Some(&origin) = self.tasks.get(&start.task) {
            return origin;
        }
        let Task { command, pid, thread } = start.task();
        let thread_name = builder.head.symbols.text(command);
        let origin = builder.origin(Origin { thread_name, pid, thread, ..Origin::default() });
        if self.tasks.len() == MAX_REMEMBERED_TASKS {
            self.tasks.clear();
        }
        self.tasks.insert(start.task.clone(), origin);
        origin
    }
}
