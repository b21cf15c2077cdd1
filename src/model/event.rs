//! What a profile counts.

use std::fmt;

use super::Cost;
use crate::error::Result;
use crate::limits::check_room_for_event;

/// What one of an event's costs is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A number of things that happened.
    #[default]
    Count,
    /// 10⁻⁹ s.
    Nanoseconds,
    /// 10⁻⁸ s, which Xdebug counts in.
    TensOfNanoseconds,
    /// 10⁻⁶ s.
    Microseconds,
    /// 10⁻³ s.
    Milliseconds,
    /// 1 s.
    Seconds,
    /// 1 byte.
    Bytes,
    /// 2¹⁰ bytes.
    Kilobytes,
    /// 2²⁰ bytes.
    Megabytes,
    /// A unit that symconv does not know, as the input wrote it.
    Other(String),
}

impl Unit {
    /// Its name in pprof's words. pprof has none for tens of nanoseconds, and prints ours as it is.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Count => "count",
            Self::Nanoseconds => "nanoseconds",
            Self::TensOfNanoseconds => "x10ns",
            Self::Microseconds => "microseconds",
            Self::Milliseconds => "milliseconds",
            Self::Seconds => "seconds",
            Self::Bytes => "bytes",
            Self::Kilobytes => "kilobytes",
            Self::Megabytes => "megabytes",
            Self::Other(name) => name,
        }
    }

    /// How many of another unit this one is, if that is a whole number.
    pub fn in_terms_of(&self, other: &Self) -> Option<Cost> {
        let ((base, size), (other_base, other_size)) = (self.in_base_unit(), other.in_base_unit());
        (base == other_base && size % other_size == 0).then_some(size / other_size)
    }

    fn in_base_unit(&self) -> (&Self, Cost) {
        match self.as_str() {
            "ns" => (&Self::Nanoseconds, 1),
            "x10ns" => (&Self::Nanoseconds, 10),
            "microseconds" | "us" | "μs" => (&Self::Nanoseconds, 1_000),
            "milliseconds" | "ms" => (&Self::Nanoseconds, 1_000_000),
            "seconds" | "s" => (&Self::Nanoseconds, 1_000_000_000),
            "byte" | "B" => (&Self::Bytes, 1),
            "kilobytes" | "kB" | "kb" => (&Self::Bytes, 1 << 10),
            "megabytes" | "MB" | "mb" => (&Self::Bytes, 1 << 20),
            "gigabytes" | "GB" | "gb" => (&Self::Bytes, 1 << 30),
            _ => (self, 1),
        }
    }
}

impl From<&str> for Unit {
    fn from(name: &str) -> Self {
        use Unit::*;
        let times = [Nanoseconds, TensOfNanoseconds, Microseconds, Milliseconds, Seconds];
        let mut known = [Count, Bytes, Kilobytes, Megabytes].into_iter().chain(times);
        known.find(|unit| unit.as_str() == name).unwrap_or_else(|| Other(name.to_owned()))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}

/// How an event's costs relate to time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EventKind {
    /// It builds up during a run, as time and allocations do. Parts of a run add up.
    #[default]
    Flow,
    /// It is a reading at one moment, as memory in use is. Readings of one process do not add up.
    Level,
    /// It is a reading at the moment when a level was highest. No two runs share that moment, so
    /// peaks never add up.
    Peak,
}

/// One measured quantity. Its position in the profile's list is its column in every cost row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// As the input wrote it: `Ir`, `cpu-clock`.
    pub name: String,
    /// What a cost of 1 is.
    pub unit: Unit,
    /// A longer name, or nothing.
    pub description: String,
    /// Whether it is a flow or a level.
    pub kind: EventKind,
    /// For an event of one type of core, the name of the sum over all types. A profile that has
    /// other parts of that sum and not this one had none of this one.
    pub part_of: Option<String>,
    /// Another name that picks it, such as `cpu-clock/freq=999/` for `cpu-clock`.
    pub alias: Option<String>,
}

impl Event {
    /// A flow with no description.
    pub fn new(name: impl Into<String>, unit: impl Into<Unit>) -> Self {
        Self { name: name.into(), unit: unit.into(), ..Self::default() }
    }

    /// An event of a format that does not mark levels. Those follow the names of Go's heap profiles.
    pub(crate) fn by_convention(name: impl Into<String>, unit: impl Into<Unit>) -> Self {
        let event = Self::new(name, unit);
        let kind = match event.name.split_once('_') {
            Some(("inuse", _)) => EventKind::Level,
            Some(("peak", _)) => EventKind::Peak,
            _ => EventKind::Flow,
        };
        Self { kind, ..event }
    }

    /// Whether costs of the two may be added.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.unit) == (&other.name, &other.unit)
    }
}

/// A quantity to show: one event, or a weighted sum such as `CEst = Ir + 10 L1m`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    /// Its name and unit.
    pub event: Event,
    /// Pairs of a column and its factor.
    pub terms: Vec<(usize, Cost)>,
}

impl Metric {
    /// The name of the cycles that are estimated from a cache simulation.
    pub const ESTIMATED_CYCLES: &str = "CEst";

    /// The value for a row of costs. It fits if [`Profile::metric`](super::Profile::metric)
    /// returned this metric and the row is a part of that profile's total.
    #[inline]
    pub fn of(&self, costs: &[Cost]) -> Cost {
        self.terms.iter().fold(0, |sum: Cost, &(column, factor)| {
            sum.saturating_add(costs.get(column).map_or(0, |cost| cost.saturating_mul(factor)))
        })
    }

    /// Whether it is just the event in this column.
    pub(crate) fn is_column(&self, column: usize) -> bool {
        self.terms == [(column, 1)]
    }
}

/// The events of a profile that is being built.
#[derive(Clone, Debug, Default)]
pub struct EventsBuilder {
    pub(crate) columns: Vec<Event>,
    pub(crate) derived: Vec<Metric>,
    pub(crate) main: Option<String>,
}

impl EventsBuilder {
    /// The column of the event with this name, which is added if it is new.
    pub fn add(&mut self, event: Event) -> Result<usize> {
        if let Some(column) = self.columns.iter().position(|known| known.name == event.name) {
            return Ok(column);
        }
        check_room_for_event(self.columns.len())?;
        self.columns.push(event);
        Ok(self.columns.len() - 1)
    }

    /// Gives the sum of some events a name, if any of them has been added.
    pub fn add_sum(&mut self, name: &str, parts: &[&str]) {
        let columns = self.columns.iter().enumerate().filter(|(_, it)| parts.contains(&&*it.name));
        let terms: Vec<_> = columns.map(|(column, _)| (column, 1)).collect();
        if let Some(&(first, _)) = terms.first() {
            let Event { unit, kind, .. } = self.columns[first].clone();
            self.derived.push(Metric { event: Event { kind, ..Event::new(name, unit) }, terms });
        }
    }

    /// Names the event or sum that outputs show by default. Otherwise that is the first.
    pub fn set_main(&mut self, name: &str) {
        self.main = Some(name.to_owned());
    }
}

/// Every event as a metric, and then the derived ones.
pub(crate) fn metrics(events: &[Event], derived: &[Metric]) -> impl Iterator<Item = Metric> {
    let plain = events.iter().cloned().enumerate();
    let plain = plain.map(|(column, event)| Metric { event, terms: vec![(column, 1)] });
    plain.chain(derived.iter().cloned())
}
