//! A whole profile.

use super::costs::overflow;
use super::{CallGraph, Cost, Event, FrameId, IdVec, Metric, Stacks, Symbols};
use crate::error::{Error, Result};
use crate::limits::check_room_for_event;

/// The costs of a profile, in the shape that its input had.
#[derive(Clone, Debug)]
pub enum Body {
    Graph(CallGraph),
    Stacks(Stacks),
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
    /// Remarks that outputs pass on to their readers.
    pub comments: Vec<String>,
    /// Nanoseconds since 1970.
    pub start_nanos: i64,
    pub duration_nanos: i64,
    /// The event that triggered sampling, and how much of it lay between samples.
    pub period: Option<(Event, i64)>,
    /// pprof's expression for frames that a viewer drops, with all that they call.
    pub drop_frames: String,
    /// pprof's expression for frames exempt from `drop_frames`.
    pub keep_frames: String,
    /// A page that explains the profile.
    pub doc_url: String,
    /// Source files that are not at their recorded paths, each with where it was found instead.
    pub source_copies: Vec<(String, std::path::PathBuf)>,
}

/// A profile of any origin.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub symbols: Symbols,
    /// The columns of every row of costs.
    pub events: Vec<Event>,
    /// Sums of events that have names of their own.
    pub derived: Vec<Metric>,
    /// The name of the event or derived event to show by default. Without one, the first event.
    pub main_event: Option<String>,
    pub body: Body,
    pub metadata: Metadata,
    /// Present when the stacks are paths to data instead of code.
    pub data: Option<super::DataProfile>,
}

impl Profile {
    /// The column of the event with this name, which is added if it is new.
    pub fn event_column(&mut self, event: Event) -> Result<usize> {
        if let Some(column) = self.events.iter().position(|known| known.name == event.name) {
            return Ok(column);
        }
        check_room_for_event(self.events.len())?;
        self.events.push(event);
        Ok(self.events.len() - 1)
    }

    /// A profile like this one, with other symbols and costs.
    pub fn with_body(&self, symbols: Symbols, body: Body) -> Self {
        let Self { events, derived, main_event, metadata, .. } = self;
        let (events, derived, main_event) = (events.clone(), derived.clone(), main_event.clone());
        Self { symbols, events, derived, main_event, body, metadata: metadata.clone(), data: None }
    }

    /// Whether the profile has no stacks but those that can be inferred from its calls.
    pub fn needs_reconstruction(&self) -> bool {
        matches!(&self.body, Body::Graph(graph) if graph.exact_stacks.is_none())
    }

    /// Every event, and then every derived event.
    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        let plain = self.events.iter().cloned().enumerate();
        let plain = plain.map(|(column, event)| Metric { event, terms: vec![(column, 1)] });
        plain.chain(self.derived.iter().cloned())
    }

    /// The event or derived event with this name, or the main one.
    pub fn metric(&self, name: Option<&str>) -> Result<Metric> {
        let name = name.or(self.main_event.as_deref());
        let found = self.metrics().find(|metric| name.is_none_or(|name| metric.event.name == name));
        let Some(metric) = found else {
            let known: Vec<_> = self.metrics().map(|metric| metric.event.name).collect();
            let (name, known) = (name.unwrap_or_default(), known.join(", "));
            return Err(Error::new(format!("no event is named `{name}`; the profile has {known}")));
        };
        let bound = metric.terms.iter().fold(0, |sum: u128, &(column, factor)| {
            sum.saturating_add(self.magnitude(column).saturating_mul(factor.unsigned_abs().into()))
        });
        if bound > Cost::MAX as u128 { Err(overflow()) } else { Ok(metric) }
    }

    /// Fails if the parts of a call graph, each of which is in range, overflow when added.
    pub fn check_totals(&self) -> Result<()> {
        let fits = |column| self.magnitude(column) <= Cost::MAX as u128;
        if (0..self.events.len()).all(fits) { Ok(()) } else { Err(overflow()) }
    }

    /// The total of each event.
    pub fn totals(&self) -> Vec<Cost> {
        let mut totals = vec![0; self.events.len()];
        let mut add = |costs: &[Cost]| super::add_costs(&mut totals, costs);
        match &self.body {
            Body::Graph(graph) => graph.costs().for_each(|(_, costs)| add(costs)),
            Body::Stacks(stacks) => stacks.rows().iter().for_each(|(_, costs)| add(costs)),
        }
        totals
    }

    /// The self cost of each frame.
    pub fn frame_costs(&self, metric: &Metric) -> IdVec<FrameId, Cost> {
        let mut sums = IdVec::filled(0, self.symbols.frames.len());
        let mut add = |frame, costs| sums[frame] += metric.of(costs);
        match &self.body {
            Body::Graph(graph) => graph.costs().for_each(|(site, costs)| add(site.frame, costs)),
            Body::Stacks(stacks) => {
                stacks.self_costs().for_each(|(frame, costs)| add(frame, costs))
            }
        }
        sums
    }

    fn magnitude(&self, column: usize) -> u128 {
        let of = |magnitudes: &[u64]| magnitudes.get(column).map_or(0, |&sum| u128::from(sum));
        match &self.body {
            Body::Graph(graph) => graph.parts.iter().map(|part| of(part.costs.magnitudes())).sum(),
            Body::Stacks(stacks) => of(stacks.rows().magnitudes()),
        }
    }
}
