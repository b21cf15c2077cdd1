//! What perf's binary and text forms share: the names of events, and the labels of data accesses.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::error::Result;
use crate::limits::check_room_for_event;
use crate::model::{
    Cost, Event, EventsBuilder, Label, LabelSetId, LabelValue, Metric, Sample, StacksBuilder, Unit,
    overflow,
};

/// The event of the time that threads spent switched out.
pub const OFF_CPU: &str = "off-cpu";

/// What `perf record --off-cpu` calls it.
pub const BPF_OFF_CPU: &str = "offcpu-time";

/// The tracepoint of a context switch.
pub const SCHED_SWITCH: &str = "sched:sched_switch";

/// perf gives the sums of waits that it writes at the end a time far beyond this one.
const MADE_UP_TIMES: u64 = 1 << 63;

/// The terms between an event's slashes that say how it is recorded, and not what it counts.
const RECORDING_TERMS: [&str; 14] = [
    "aux-output",
    "aux-sample-size",
    "branch_type",
    "call-graph",
    "freq",
    "inherit",
    "max-stack",
    "no-inherit",
    "no-overwrite",
    "nr",
    "overwrite",
    "period",
    "stack-size",
    "time",
];

/// The letters that perf accepts after an event's name.
const MODIFIERS: &str = "ukhIGHpPSDWebRX";

/// How the PMUs that each count one type of core begin.
const CORE_PMUS: [&str; 4] = ["cpu_", "armv8_", "armv9_", "apple_"];

/// What an event has to do with waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Other,
    /// It is sampled as a thread leaves its CPU.
    Switch,
    /// Its periods are the lengths of waits.
    OffCpu,
}

/// What a reader learnt of one column of costs.
#[derive(Clone, Debug, Default)]
pub struct RecordedEvent {
    /// As perf writes it: `cycles:ppp`, `cpu_core/cycles/u`, `sched:sched_switch`.
    pub name: String,
    pub role: Role,
    pub samples: u64,
    /// The costs are sums of periods, not counts of samples.
    pub weighed: bool,
    /// Its samples stand for others that were not recorded.
    pub is_sampled: bool,
}

impl RecordedEvent {
    pub fn named(name: String) -> Self {
        let role = match &*plain_name(&name) {
            "context-switches" | "cs" | SCHED_SWITCH => Role::Switch,
            BPF_OFF_CPU => Role::OffCpu,
            _ => Role::Other,
        };
        Self { name, role, ..Self::default() }
    }

    /// Whether its name has the form `system:event`, as those of tracepoints and breakpoints do.
    pub fn is_traced(&self) -> bool {
        plain_name(&self.name).contains(':')
    }

    /// Adds a sample of this event, whose costs are in `column`.
    #[inline]
    pub fn add(
        &mut self,
        builder: &mut StacksBuilder,
        sample: Sample,
        column: usize,
        time: Option<u64>,
        period: Option<u64>,
    ) -> Result<()> {
        self.samples += 1;
        self.weighed |= period.is_some();
        match (time, period) {
            // Such a sample is written as the thread comes back.
            (Some(end @ ..MADE_UP_TIMES), Some(nanos))
                if self.role == Role::OffCpu && nanos <= end =>
            {
                return builder.add_wait(sample, column, end - nanos..end);
            }
            (Some(time @ ..MADE_UP_TIMES), _) => builder.set_time(time),
            _ => builder.clear_time(),
        }
        let weight = Cost::try_from(period.unwrap_or(1)).map_err(|_| overflow())?;
        builder.add_sampled(sample, column, weight)
    }

    /// The names that it may be shown by, from the plainest to the one that perf wrote.
    fn names(&self) -> [String; 3] {
        let is_time = self.role == Role::OffCpu && self.weighed;
        let plain = if is_time { OFF_CPU.to_owned() } else { plain_name(&self.name) };
        [plain, without_modifiers(&self.name), self.name.clone()]
    }
}

/// The events of a recording, one for each column, with its sums over core types and its main event.
///
/// A name loses its terms and modifiers unless they tell two events apart, as in `cycles:u` and
/// `cycles:k`.
pub fn events_of(recorded: &[RecordedEvent]) -> Result<EventsBuilder> {
    check_room_for_event(recorded.len().saturating_sub(1))?;
    let names: Vec<_> = recorded.iter().map(RecordedEvent::names).collect();
    let columns = recorded.iter().zip(&names).map(|(event, own)| {
        let is_unique =
            |&form: &usize| names.iter().filter(|it| it[form] == own[form]).count() == 1;
        let name = &own[(0..2).find(is_unique).unwrap_or(2)];
        let is_clock =
            matches!(own[0].split('/').next(), Some("cpu-clock" | "task-clock" | OFF_CPU));
        let unit = if is_clock && event.weighed { Unit::Nanoseconds } else { Unit::Count };
        let alias = (*name == own[0] && *name != own[1]).then(|| own[1].clone());
        Event { alias, ..Event::new(name, unit) }
    });
    let mut columns: Vec<_> = columns.collect();
    let derived = sum_core_types(&mut columns);
    let main = main_event(recorded, &columns, &derived);
    Ok(EventsBuilder { columns, derived, main })
}

/// The event with the most samples. Where waits have lengths, the number of switches would mislead,
/// so it is an event that samples running code, and failing that the waits.
fn main_event(recorded: &[RecordedEvent], columns: &[Event], sums: &[Metric]) -> Option<String> {
    let waits = recorded.iter().rposition(|event| event.role == Role::OffCpu && event.samples > 0);
    let samples = |column: usize| match &recorded[column] {
        event if waits.is_none() || event.role == Role::Other && event.is_sampled => event.samples,
        _ => 0,
    };
    let sums = sums.iter().map(|sum| (&sum.event, sum.terms.iter().map(|it| samples(it.0)).sum()));
    let singles = columns.iter().enumerate().map(|(column, event)| (event, samples(column)));
    let fallback = waits.map(|column| (&columns[column], 0));
    let most = fallback.into_iter().chain(sums).chain(singles).min_by_key(|&(_, it)| Reverse(it));
    most.map(|(event, _)| event.name.clone())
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

/// The name without its modifiers, and without the terms that say how to record it.
fn plain_name(name: &str) -> String {
    let name = without_modifiers(name);
    let Some((event, terms)) = name.strip_suffix('/').and_then(|it| it.split_once('/')) else {
        return name;
    };
    let is_kept = |term: &&str| !RECORDING_TERMS.contains(&term.split('=').next().unwrap_or(term));
    match terms.split(',').filter(is_kept).collect::<Vec<_>>()[..] {
        [] => without_modifiers(event),
        ref kept => format!("{event}/{}/", kept.join(",")),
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
    use crate::model::Profile;

    fn profile_of(events: &[(&str, u64)]) -> Profile {
        let record = |&(name, samples): &(&str, u64)| RecordedEvent {
            samples,
            weighed: true,
            is_sampled: true,
            ..RecordedEvent::named(name.to_owned())
        };
        let mut builder = StacksBuilder::default();
        builder.head.events = events_of(&events.iter().map(record).collect::<Vec<_>>()).unwrap();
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
    fn terms_go_unless_they_say_what_is_counted() {
        for (written, shown) in [
            ("cpu-clock/freq=999/", "cpu-clock"),
            ("cycles/period=1000,call-graph=dwarf,no-inherit/uP", "cycles"),
            ("sched:sched_switch/max-stack=9/", "sched:sched_switch"),
            ("cpu_core/cycles,freq=99/u", "cpu_core/cycles/"),
            ("cpu/event=0x3c,period=9,umask=1/", "cpu/event=0x3c,umask=1/"),
            ("ibs_op//", "ibs_op//"),
            ("mem:0x416100/8:rw", "mem:0x416100/8:rw"),
        ] {
            assert_eq!(plain_name(written), shown);
        }
    }

    #[test]
    fn terms_that_tell_events_apart_stay_and_the_others_still_pick_theirs() {
        let profile =
            profile_of(&[("cycles/freq=9/u", 1), ("cycles:u", 1), ("faults/freq=9/u", 1)]);
        let names: Vec<_> = profile.events.iter().map(|event| &event.name).collect();
        assert_eq!(names, ["cycles/freq=9/", "cycles", "faults"]);
        assert_eq!(profile.metric(Some("faults/freq=9/")).unwrap().event.name, "faults");
    }

    #[test]
    fn core_types_are_summed() {
        let profile =
            profile_of(&[("cpu_atom/cycles/P", 2), ("faults", 4), ("cpu_core/cycles/P", 3)]);
        let main = profile.metric(None).unwrap();
        assert_eq!((&*main.event.name, &*main.terms), ("cycles", &[(0, 1), (2, 1)][..]));
    }
}
