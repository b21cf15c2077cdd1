//! A whole profile.

use super::costs::overflow;
use super::event::metrics;
use super::{
    CallGraph, Cost, DataProfile, Event, FrameId, HeapProfiler, Metric, Remarks, Stacks, Symbols,
};
use crate::error::{ErrorKind, Result};
use crate::message::{Setting, message};
use crate::options::Needs;
use crate::time_range::Excerpt;

/// The costs of a profile, in the shape that its input had.
#[derive(Clone, Debug)]
pub enum Body {
    /// Self costs and calls.
    Graph(CallGraph),
    /// Samples with whole stacks.
    Stacks(Stacks),
}

impl Body {
    /// Visits each row of self costs with the frame that it belongs to.
    pub fn for_each_self_cost(&self, mut visit: impl FnMut(FrameId, &[Cost])) {
        match self {
            Self::Graph(graph) => graph.costs().for_each(|(site, costs)| visit(site.frame, costs)),
            Self::Stacks(stacks) => {
                stacks.self_costs().for_each(|(frame, costs)| visit(frame, costs))
            }
        }
    }

    /// The total of each of so many events.
    pub(crate) fn totals(&self, events: usize) -> Vec<Cost> {
        let mut totals = vec![0; events];
        self.for_each_self_cost(|_, costs| super::add_costs(&mut totals, costs));
        totals
    }

    fn magnitude(&self, column: usize) -> u128 {
        let of = |magnitudes: &[u64]| magnitudes.get(column).map_or(0, |&sum| u128::from(sum));
        match self {
            Self::Graph(graph) => graph.parts.iter().map(|part| of(part.costs.magnitudes())).sum(),
            Self::Stacks(stacks) => of(stacks.rows().magnitudes()),
        }
    }
}

/// How the input ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// As its producer meant it to, as far as the format tells.
    #[default]
    Whole,
    /// So, but samples were lost on the way or lines could not be read.
    WithGaps,
    /// Too early, so that only a part of the run is there.
    CutShort,
}

impl Default for Body {
    fn default() -> Self {
        Self::Stacks(Stacks::default())
    }
}

/// Facts about a recording. Missing texts are empty and missing numbers are 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The tool that recorded the profile.
    pub creator: String,
    /// The command line that was profiled.
    pub command: String,
    /// The input's own comments, which outputs pass on.
    pub comments: Vec<String>,
    /// Nanoseconds since 1970.
    pub start_nanos: i64,
    /// From the first sample to the last, or the length of the excerpt.
    pub duration_nanos: i64,
    /// The part of the run that was chosen, if one was. A sum has that of its first input.
    pub excerpt: Option<Excerpt>,
    /// The times of the first and the last sample, if they are on a clock that other inputs share.
    pub on_shared_clock: Option<std::ops::RangeInclusive<u64>>,
    /// The event that triggered sampling, and how much of it lay between samples.
    pub period: Option<(Event, i64)>,
    /// When the oldest of the files that the profile was read from was last changed.
    pub file_time: Option<std::time::SystemTime>,
    /// The file that was read, if its reader has found [`inodes`](Self::inodes).
    pub path: Option<std::path::PathBuf>,
    /// The inode of each object by its path, from a memory map that has no build ids.
    pub inodes: std::collections::BTreeMap<String, u64>,
    /// The processes whose heap dumps the profile is the sum of.
    pub dumped: Vec<super::DumpedProcess>,
    /// Every line is from debug information that was also asked for inline frames. So where there
    /// are lines and no inline frames, no inlined code has a cost.
    pub lines_come_with_inlining: bool,
    /// pprof's expression for frames that a viewer drops, with all that they call.
    pub drop_frames: String,
    /// pprof's expression for frames exempt from `drop_frames`.
    pub keep_frames: String,
    /// A page that explains the profile.
    pub doc_url: String,
    /// Source files that are not at their recorded paths, each with where it was found instead.
    pub source_copies: Vec<(String, std::path::PathBuf)>,
    /// Source files that the user's own mapping files name. They may be shown whatever their names.
    pub mapped_sources: std::collections::BTreeSet<String>,
    /// The texts of source files as they were compiled, by path, where mapping files hold them.
    pub embedded_sources: std::collections::BTreeMap<String, EmbeddedSource>,
}

/// The text of a source file, from inside another file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EmbeddedSource {
    /// The whole text.
    pub text: std::sync::Arc<str>,
    /// The file that holds it, such as a source map.
    pub container: std::path::PathBuf,
}

/// A profile of any origin.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The names and places that the costs refer to.
    pub symbols: Symbols,
    /// The columns of every row of costs.
    pub events: Vec<Event>,
    /// Sums of events that have names of their own.
    pub derived: Vec<Metric>,
    /// The name of the event or derived event to show by default. Without one, the first event.
    pub main_event: Option<String>,
    /// The costs.
    pub body: Body,
    /// If the profile is a difference, the costs that it is measured against. They have the same
    /// symbols and events.
    pub base: Option<Body>,
    /// Facts about the recording.
    pub metadata: Metadata,
    /// Whether all of the recording is there.
    pub ending: Ending,
    /// What the reader dropped, because no step was to need it.
    pub left_out: Needs,
    /// What the steps so far have to say.
    pub remarks: Remarks,
    /// Present when the stacks are paths to data instead of code.
    pub data: Option<DataProfile>,
    /// Present while stacks still end in the frames of this tool or of the allocator.
    pub heap_profiler: Option<HeapProfiler>,
}

impl Profile {
    /// Whether the profile has no stacks but those that can be inferred from its calls.
    pub fn needs_reconstruction(&self) -> bool {
        self.bodies().any(|body| matches!(body, Body::Graph(graph) if graph.exact_stacks.is_none()))
    }

    /// Every event, and then every derived event.
    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        metrics(&self.events, &self.derived)
    }

    /// The event or derived event with this name, or the main one.
    pub fn metric(&self, name: Option<&str>) -> Result<Metric> {
        let name = name.or(self.main_event.as_deref());
        let found = self.metrics().find(|metric| name.is_none_or(|name| metric.event.name == name));
        let by_alias = || self.metrics().find(|metric| metric.event.alias.as_deref() == name);
        let Some(metric) = found.or_else(by_alias) else {
            let known: Vec<_> = self.metrics().map(|metric| metric.event.name).collect();
            let (name, known) = (name.unwrap_or_default(), known.join(", "));
            let cause = format!("no event is named `{name}`; the profile has {known}");
            return Err(ErrorKind::NotFound.because(cause));
        };
        self.check_range(&metric)?;
        Ok(metric)
    }

    /// The total of each event.
    pub fn totals(&self) -> Vec<Cost> {
        self.body.totals(self.events.len())
    }

    /// The body, and then that of the base.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Body> {
        std::iter::once(&self.body).chain(&self.base)
    }

    pub(crate) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        std::iter::once(&mut self.body).chain(&mut self.base)
    }

    /// Those of the bodies that are stacks.
    pub(crate) fn stacks_mut(&mut self) -> impl Iterator<Item = &mut Stacks> {
        self.bodies_mut().filter_map(|body| match body {
            Body::Stacks(stacks) => Some(stacks),
            Body::Graph(_) => None,
        })
    }

    /// Fails if a sum of a metric's costs could overflow, as that of a graph's parts can.
    pub(crate) fn check_range(&self, metric: &Metric) -> Result<()> {
        let bound = |body: &Body| {
            metric.terms.iter().fold(0, |sum: u128, &(column, factor)| {
                sum.saturating_add(
                    body.magnitude(column).saturating_mul(factor.unsigned_abs().into()),
                )
            })
        };
        if self.bodies().any(|body| bound(body) > Cost::MAX as u128) {
            Err(overflow())
        } else {
            Ok(())
        }
    }

    pub(crate) fn check_totals(&self) -> Result<()> {
        metrics(&self.events, &[]).try_for_each(|metric| self.check_range(&metric))
    }

    /// Fails if the reader dropped something that a step needs.
    pub(crate) fn check_has(&self, needs: Needs, step: &str) -> Result<()> {
        if self.left_out.overlaps(needs) {
            let cause = message![
                format!("{step} needs more of the profile than "),
                Setting::Detail,
                " kept"
            ];
            return Err(ErrorKind::Unsupported.because(cause));
        }
        Ok(())
    }
}
