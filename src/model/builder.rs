//! Putting a profile together. Every reader does it through these, and so may any other program.

use std::ops::Range;

use foldhash::HashMap;

use super::prefix_cache::check_depth;
use super::sample_log::{Entry, Nature, SampleLog};
use super::{
    Body, Call, CallGraph, Cost, Ending, EventsBuilder, FrameId, FunctionTotal, HeapProfiler,
    Label, LabelSetId, Metadata, Node, NodeId, ObjectId, Origin, OriginId, Part, Profile, Remarks,
    Sample, Site, StackId, Stacks, Symbols, Table, TextId, overflow,
};
use crate::error::Result;
use crate::io::skipped::SkippedLines;
use crate::message::Message;
use crate::time_range::{Excerpt, TimeRange};

/// What a profile has apart from its costs. Each builder has one.
#[derive(Debug, Default)]
pub struct ProfileHead {
    /// Objects, functions and frames.
    pub symbols: Symbols,
    /// The columns of costs.
    pub events: EventsBuilder,
    /// Facts about the recording.
    pub metadata: Metadata,
    pub(crate) remarks: Remarks,
    /// Once frames have their names, those of this tool and of the allocator are dropped.
    pub(crate) heap_profiler: Option<HeapProfiler>,
    ending: Ending,
}

impl ProfileHead {
    /// Records that the input stops short, with the warning that says where.
    pub fn cut_short(&mut self, warning: impl Into<Message>) {
        self.ending = Ending::CutShort;
        self.remarks.warn(warning);
    }

    /// Says that some of the recording is lost or unreadable. The caller warns of it.
    pub(crate) fn mark_gap(&mut self) {
        self.ending = self.ending.max(Ending::WithGaps);
    }

    /// Warns of the lines that a reader could not use. `expected` is what each should have been.
    pub(crate) fn report_skipped(&mut self, skipped: &SkippedLines, expected: &str) {
        skipped.warning(expected).into_iter().for_each(|warning| self.remarks.warn(warning));
        if skipped.has_gap {
            self.mark_gap();
        }
    }

    pub(crate) fn note_further_recording(&mut self) {
        self.remarks.note("the input holds more than one recording; they are added up");
    }

    /// For a count at the very end of a text, which may have had more digits.
    pub(crate) fn lacks_last_line_feed(&mut self) {
        self.cut_short(
            "the last line has no line feed, so the input may be cut short in its last count",
        );
    }

    /// Adds one of the input's comments. A caveat that symconv wrote becomes a caveat again.
    pub(crate) fn comment(&mut self, text: String) {
        match &*text {
            Remarks::INLINED_AS_CALLS => self.remarks.caveat(super::Caveat::InlinedAsCalls),
            Remarks::SAMPLED_HEAP => self.remarks.caveat(super::Caveat::SampledHeap),
            _ if let Some(process) = super::DumpedProcess::parse(&text) => {
                self.metadata.dumped.push(process)
            }
            _ => self.metadata.comments.push(text),
        }
    }

    fn with_body(self, body: Body) -> Result<Profile> {
        let Self { symbols, events, metadata, remarks, heap_profiler, ending } = self;
        let profile = Profile {
            symbols,
            events: events.columns,
            derived: events.derived,
            main_event: events.main,
            body,
            metadata,
            remarks,
            heap_profiler,
            ending,
            ..Profile::default()
        };
        profile.check_totals()?;
        Ok(profile)
    }
}

/// Builds a profile of samples with stacks.
///
/// ```
/// use symconv::model::{Event, ObjectId, Sample, StacksBuilder, Unit};
///
/// let mut builder = StacksBuilder::default();
/// builder.head.events.add(Event::new("samples", Unit::Count))?;
/// let frames = ["main", "parse"].map(|name| {
///     let function = builder.head.symbols.function(ObjectId::UNKNOWN, name);
///     builder.head.symbols.bare_frame(function)
/// });
/// let stack = builder.stack(&frames)?;
/// builder.add(Sample { stack, ..Sample::default() }, &[7])?;
/// assert_eq!(builder.finish()?.totals(), [7]);
/// # Ok::<(), symconv::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct StacksBuilder {
    /// Symbols, events and metadata.
    pub head: ProfileHead,
    pub(crate) stacks: Stacks,
    /// The times of the first and the last sample.
    times: Option<(u64, u64)>,
    /// The time of the samples that are added next.
    now: Option<u64>,
    /// Where samples wait for the end of the run, if their times matter.
    log: Option<SampleLog>,
}

impl StacksBuilder {
    /// A builder that keeps only a `range` of the run, and with `keeps_slots` gives the samples a
    /// [timeline](Stacks::timeline). For either, samples wait in a temporary file until the end.
    pub fn with_times(range: Option<TimeRange>, keeps_slots: bool) -> Self {
        let log = (range.is_some() || keeps_slots).then(|| SampleLog::new(range, keeps_slots));
        Self { log, ..Self::default() }
    }

    /// The stack of these frames, outermost first.
    pub fn stack(&mut self, frames: &[FrameId]) -> Result<StackId> {
        check_depth(frames.len())?;
        Ok(self.stacks.descend(StackId::ROOT, frames.iter().copied()))
    }

    /// A stack with one more frame, for input that is a tree. [`StackId::ROOT`] has no frames.
    #[inline]
    pub fn child(&mut self, parent: StackId, frame: FrameId) -> StackId {
        self.stacks.child(parent, frame)
    }

    /// The id of a process and thread.
    pub fn origin(&mut self, origin: Origin) -> OriginId {
        self.stacks.origins.intern(origin)
    }

    /// The id of a set of labels.
    pub fn labels(&mut self, labels: impl Into<Box<[Label]>>) -> LabelSetId {
        self.stacks.label_sets.intern(labels.into())
    }

    /// Gives the time, in nanoseconds on any one clock, of the samples that are added next.
    /// Times may come in any order.
    #[inline]
    pub fn set_time(&mut self, time: u64) {
        self.extend_run(time);
        self.now = Some(time);
    }

    /// Says that the samples that are added next have no time.
    #[inline]
    pub fn clear_time(&mut self) {
        self.now = None;
    }

    /// The latest time so far.
    pub(crate) fn last_time(&self) -> Option<u64> {
        self.times.map(|(_, last)| last)
    }

    /// Adds a cost for each event. A sample with no frames gets the frame `[unknown]`.
    #[inline]
    pub fn add(&mut self, sample: Sample, costs: &[Cost]) -> Result<()> {
        if self.log.is_some() {
            let mut costs = costs.iter().enumerate();
            return costs.try_for_each(|(column, &cost)| self.add_one(sample, column, cost));
        }
        let sample = self.with_frame(sample);
        self.stacks.samples.add(sample, costs).map(drop)
    }

    /// Like [`Self::add`], for the cost of the event in one column.
    #[inline]
    pub fn add_one(&mut self, sample: Sample, column: usize, cost: Cost) -> Result<()> {
        self.enter(Entry { sample, column, cost, nature: Nature::Amount, time: self.now })
    }

    /// Like [`Self::add_one`], for one sample of a sampled event. [`Profile::sampling`] counts these.
    #[inline]
    pub fn add_sampled(&mut self, sample: Sample, column: usize, weight: Cost) -> Result<()> {
        self.enter(Entry { sample, column, cost: weight, nature: Nature::Sampled, time: self.now })
    }

    /// Adds the nanoseconds between two times as a cost. It is divided among the slots that it spans,
    /// and the run lasts at least as long.
    pub fn add_wait(&mut self, sample: Sample, column: usize, times: Range<u64>) -> Result<()> {
        if times.is_empty() {
            return Ok(());
        }
        let cost = Cost::try_from(times.end - times.start).map_err(|_| overflow())?;
        self.extend_run(times.start);
        self.extend_run(times.end);
        self.enter(Entry { sample, column, cost, nature: Nature::Wait, time: Some(times.start) })
    }

    /// Whether no sample has been added.
    pub fn is_empty(&self) -> bool {
        self.stacks.rows().is_empty() && self.log.as_ref().is_none_or(SampleLog::is_empty)
    }

    /// The profile. A thread whose process has no name gets that of the process's main thread.
    pub fn finish(mut self) -> Result<Profile> {
        self.settle_times()?;
        self.name_processes()?;
        self.head.with_body(Body::Stacks(self.stacks))
    }

    fn settle_times(&mut self) -> Result<()> {
        let metadata = &mut self.head.metadata;
        if let Some((first, last)) = self.times {
            let range = self.log.as_ref().and_then(|log| log.range);
            metadata.excerpt = range.map(|range| Excerpt::of(range, last - first));
            let kept = metadata.excerpt.as_ref().map_or(first..last, |it| it.nanos.clone());
            metadata.duration_nanos = (kept.end - kept.start).try_into().unwrap_or(0);
        }
        let Some(log) = self.log.take() else { return Ok(()) };
        if let untimed @ 1.. = log.replay(self.times, &mut self.stacks)? {
            let warning = format!("samples that have no time are left out of the range: {untimed}");
            self.head.remarks.warn(warning);
        }
        Ok(())
    }

    #[inline]
    fn extend_run(&mut self, time: u64) {
        let (first, last) = self.times.unwrap_or((time, time));
        self.times = Some((first.min(time), last.max(time)));
    }

    #[inline]
    fn enter(&mut self, entry: Entry) -> Result<()> {
        let entry = Entry { sample: self.with_frame(entry.sample), ..entry };
        match &mut self.log {
            Some(log) => log.push(entry),
            None => entry.add_to(&mut self.stacks),
        }
    }

    #[inline]
    fn with_frame(&mut self, sample: Sample) -> Sample {
        if sample.stack == StackId::ROOT {
            Sample { stack: self.unknown_stack(), ..sample }
        } else {
            sample
        }
    }

    #[cold]
    fn unknown_stack(&mut self) -> StackId {
        let function = self.head.symbols.unknown_function(ObjectId::UNKNOWN);
        self.stacks.child(StackId::ROOT, self.head.symbols.bare_frame(function))
    }

    fn name_processes(&mut self) -> Result<()> {
        let main_threads = self.stacks.origins.iter().filter(|(_, it)| it.is_main_thread());
        let names: HashMap<_, _> =
            main_threads.map(|(_, it)| (it.pid, it.process_name())).collect();
        self.stacks.edit_origins(|&origin| match names.get(&origin.pid) {
            Some(&process) if origin.process == TextId::EMPTY && !origin.is_main_thread() => {
                Origin { process, ..origin }
            }
            _ => origin,
        })
    }
}

/// Builds a profile of self costs and calls.
///
/// ```
/// use symconv::model::{Call, Event, GraphBuilder, ObjectId, Unit};
///
/// let mut builder = GraphBuilder::default();
/// builder.head.events.add(Event::new("Ir", Unit::Count))?;
/// let [main, parse] = ["main", "parse"].map(|name| {
///     let function = builder.head.symbols.function(ObjectId::UNKNOWN, name);
///     let frame = builder.head.symbols.bare_frame(function);
///     builder.site(frame)
/// });
/// builder.add_cost(parse, &[7])?;
/// builder.add_call(Call { from: main, to: parse, count: 2 }, &[7])?;
/// assert_eq!(builder.finish()?.totals(), [7]);
/// # Ok::<(), symconv::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct GraphBuilder {
    /// Symbols, events and metadata.
    pub head: ProfileHead,
    pub(crate) nodes: Table<NodeId, Node>,
    /// The part that costs are added to.
    pub(crate) part: Part,
    pub(crate) ended_parts: Vec<Part>,
}

impl GraphBuilder {
    /// The id of a function at a level of recursion and in a context.
    pub fn node(&mut self, node: Node) -> NodeId {
        self.nodes.intern(node)
    }

    /// A frame in the outermost level of its function.
    pub fn site(&mut self, frame: FrameId) -> Site {
        Site { node: self.node(Node::plain(self.head.symbols.frames[frame].function)), frame }
    }

    /// Adds a self cost for each event.
    #[inline(always)]
    pub fn add_cost(&mut self, site: Site, costs: &[Cost]) -> Result<()> {
        self.part.costs.push(site, costs)
    }

    /// Adds calls, with their inclusive cost for each event.
    #[inline]
    pub fn add_call(&mut self, call: Call, costs: &[Cost]) -> Result<()> {
        self.part.calls.push(call, costs)
    }

    /// Adds a function's measured inclusive cost for each event. It also needs a self cost.
    pub fn add_total(&mut self, total: FunctionTotal, costs: &[Cost]) -> Result<()> {
        self.part.totals.push(total, costs)
    }

    /// Ends a part with what has been added since the last. The next has the same kinds of position.
    pub fn end_part(&mut self, origin: Origin) {
        let next = Part { positions: self.part.positions, ..Part::default() };
        self.ended_parts.push(Part { origin, ..std::mem::replace(&mut self.part, next) });
    }

    /// The profile. What has been added since the last part ended is a part of no known origin.
    pub fn finish(mut self) -> Result<Profile> {
        if self.ended_parts.is_empty() || !self.part.costs.is_empty() || !self.part.calls.is_empty()
        {
            self.end_part(Origin::default());
        }
        let graph =
            CallGraph { nodes: self.nodes, parts: self.ended_parts, ..CallGraph::default() };
        self.head.with_body(Body::Graph(graph))
    }
}
