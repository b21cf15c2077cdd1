//! What perf's binary and text forms share: the names of events, and the labels of data accesses.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::error::Result;
use crate::model::{
    Event, EventsBuilder, Label, LabelSetId, LabelValue, Metric, Profile, StacksBuilder, Unit,
};

/// The event of `perf record --off-cpu`.
pub const OFF_CPU: &str = "offcpu-time";

/// perf gives the off-CPU samples that it writes at the end a time from this one on.
pub const MADE_UP_TIMES: u64 = u64::MAX << 32;

/// The letters that perf accepts after an event's name.
const MODIFIERS: &str = "ukhIGHpPSDWebRX";

/// How the PMUs that each count one type of core begin.
const CORE_PMUS: [&str; 4] = ["cpu_", "armv8_", "armv9_", "apple_"];

/// What a reader learnt of one column of costs.
#[derive(Clone, Debug, Default)]
pub struct RecordedEvent {
    /// As perf writes it: `cycles:ppp`, `cpu_core/cycles/u`, `sched:sched_switch`.
    pub name: String,
    pub samples: u64,
    /// The costs are sums of periods, not counts of samples.
    pub weighed: bool,
    /// Its samples stand for others that were not recorded.
    pub is_sampled: bool,
}

/// The profile of a recording with these events.
pub fn finish(mut builder: StacksBuilder, recorded: &[RecordedEvent]) -> Result<Profile> {
    builder.head.events = events_of(recorded);
    let mut profile = builder.finish()?;
    for stacks in profile.stacks_mut() {
        let exhaustive = recorded.iter().enumerate().filter(|(_, event)| !event.is_sampled);
        exhaustive.for_each(|(column, _)| stacks.counts.forget(column));
    }
    Ok(profile)
}

/// Whether a name has the form `system:event`, as those of tracepoints, probes and breakpoints do.
pub fn is_traced(name: &str) -> bool {
    without_modifiers(name).contains(':')
}

/// The events of a recording, one for each column, with its sums over core types and its main event.
///
/// A name loses its modifiers unless they tell two events apart, as in `cycles:u` and `cycles:k`.
fn events_of(recorded: &[RecordedEvent]) -> EventsBuilder {
    let plain: Vec<_> = recorded.iter().map(|event| without_modifiers(&event.name)).collect();
    let columns = recorded.iter().zip(&plain).map(|(event, name)| {
        let is_shared = plain.iter().filter(|other| *other == name).count() > 1;
        let is_clock = matches!(name.split('/').next(), Some("cpu-clock" | "task-clock" | OFF_CPU));
        let unit = if is_clock && event.weighed { Unit::Nanoseconds } else { Unit::Count };
        Event::new(if is_shared { &event.name } else { name }, unit)
    });
    let mut columns: Vec<_> = columns.collect();
    let derived = sum_core_types(&mut columns);

    let sums = derived.iter().map(|sum| {
        (&sum.event, sum.terms.iter().map(|&(column, _)| recorded[column].samples).sum())
    });
    let singles = columns.iter().zip(recorded.iter().map(|event| event.samples));
    let most_sampled = sums.chain(singles).min_by_key(|&(_, samples)| Reverse(samples));
    let main = most_sampled.map(|(event, _)| event.name.clone());
    EventsBuilder { columns, derived, main }
}

/// What a sample says of the data that it accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub address: Option<u64>,
    pub source: Option<u64>,
    pub weight: Option<u64>,
}

impl Access {
    /// Labels for those of its facts that are known.
    pub fn labels(self, builder: &mut StacksBuilder) -> LabelSetId {
        let facts = [
            (Label::DATA_ADDRESS, self.address),
            (Label::DATA_SOURCE, self.source),
            (Label::DATA_WEIGHT, self.weight),
        ];
        let label = |(key, bits): (_, Option<u64>)| {
            let value = LabelValue::number(bits?.cast_signed());
            Some(Label { key: builder.head.symbols.text(key), value })
        };
        let labels: Vec<_> = facts.into_iter().filter_map(label).collect();
        builder.labels(labels)
    }
}

fn without_modifiers(name: &str) -> String {
    /// Only `p` may repeat, which keeps most words from passing for modifiers.
    fn are_modifiers(text: &str) -> bool {
        text.chars().all(|c| MODIFIERS.contains(c) && (c == 'p' || text.matches(c).count() == 1))
    }
    let before_colon = |text: &str| match text.rsplit_once(':') {
        Some((event, end)) if are_modifiers(end) && !event.starts_with("probe") => event.to_owned(),
        _ => text.to_owned(),
    };
    match name.rsplit_once('/') {
        Some((event, end)) if event.contains('/') && are_modifiers(end.trim_start_matches(':')) => {
            before_colon(event) + "/"
        }
        _ => before_colon(name),
    }
}

/// For `cpu_atom/cycles/` and `cpu_core/cycles/`, their sum `cycles`. A run that stayed on one type
/// of core has the sum too, so that it can be compared with a run that did not.
fn sum_core_types(events: &mut [Event]) -> Vec<Metric> {
    let mut sums: IndexMap<String, Vec<_>> = IndexMap::new();
    for (column, event) in events.iter().enumerate() {
        if let [pmu, counted, modifiers] = event.name.split('/').collect::<Vec<_>>()[..]
            && CORE_PMUS.iter().any(|start| pmu.starts_with(start))
        {
            let colon = if modifiers.is_empty() { "" } else { ":" };
            sums.entry(format!("{counted}{colon}{modifiers}")).or_default().push((column, 1));
        }
    }
    sums.retain(|name, _| events.iter().all(|event| event.name != *name));
    for (name, terms) in &sums {
        terms.iter().for_each(|&(column, _)| events[column].part_of = Some(name.clone()));
    }
    let sum = |(name, terms)| Metric { event: Event::new(name, Unit::Count), terms };
    sums.into_iter().map(sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile_of(events: &[(&str, u64)]) -> Profile {
        let record = |&(name, samples): &(&str, u64)| RecordedEvent {
            name: name.to_owned(),
            samples,
            weighed: true,
            is_sampled: true,
        };
        let mut builder = StacksBuilder::default();
        builder.head.events = events_of(&events.iter().map(record).collect::<Vec<_>>());
        builder.finish().unwrap()
    }

    #[test]
    fn modifiers_go_and_other_endings_stay() {
        for (written, shown) in [
            ("cpu-clock:uhH", "cpu-clock"),
            ("cycles:ppp", "cycles"),
            ("cpu_core/cycles/Pu", "cpu_core/cycles/"),
            ("cpu_atom/cycles:P/", "cpu_atom/cycles/"),
            ("sched:sched_switch", "sched:sched_switch"),
            ("probe_app:hub", "probe_app:hub"),
            ("mem:0x416100/8:rw:u", "mem:0x416100/8:rw"),
        ] {
            assert_eq!(without_modifiers(written), shown);
        }
    }

    #[test]
    fn modifiers_that_tell_events_apart_stay() {
        let profile = profile_of(&[("cycles:u", 1), ("cycles:k", 2), ("cpu-clock:u", 2)]);
        let expected = [("cycles:u", "count"), ("cycles:k", "count"), ("cpu-clock", "nanoseconds")];
        assert_eq!(profile.events, expected.map(|(name, unit)| Event::new(name, unit)));
        assert_eq!(profile.main_event.as_deref(), Some("cycles:k"));
    }

    #[test]
    fn core_types_are_summed() {
        let profile =
            profile_of(&[("cpu_atom/cycles/P", 2), ("faults", 4), ("cpu_core/cycles/P", 3)]);
        let main = profile.metric(None).unwrap();
        assert_eq!((&*main.event.name, &*main.terms), ("cycles", &[(0, 1), (2, 1)][..]));
    }
}
