//! What perf's binary and text forms share: labels, and the names of events and unknown frames.

use std::cmp::Reverse;

use bstr::ByteSlice;
use indexmap::IndexMap;

use crate::model::{Event, Label, LabelValue, Metric, Profile, Texts};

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
}

/// Sets the profile's events, one for each column, its sums over core types and its main event.
///
/// A name loses its modifiers unless they tell two events apart, as in `cycles:u` and `cycles:k`.
pub fn set_events(profile: &mut Profile, recorded: &[RecordedEvent]) {
    let plain: Vec<_> = recorded.iter().map(|event| without_modifiers(&event.name)).collect();
    let events = recorded.iter().zip(&plain).map(|(event, name)| {
        let shared = plain.iter().filter(|other| *other == name).count() > 1;
        let is_clock = matches!(name.split('/').next(), Some("cpu-clock" | "task-clock"));
        let unit = if is_clock && event.weighed { "nanoseconds" } else { "count" };
        Event::new(if shared { &event.name } else { name }, unit)
    });
    profile.events = events.collect();
    profile.derived = core_type_sums(&profile.events);

    let sums = profile.derived.iter().map(|sum| {
        (&sum.event, sum.terms.iter().map(|&(column, _)| recorded[column].samples).sum())
    });
    let singles = profile.events.iter().zip(recorded.iter().map(|event| event.samples));
    let most_sampled = sums.chain(singles).min_by_key(|&(_, samples)| Reverse(samples));
    profile.main_event = most_sampled.map(|(event, _)| event.name.clone());
}

/// What a sample says of the data that it accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub address: Option<u64>,
    pub source: Option<u64>,
    pub weight: Option<u64>,
}

/// The labels of a sample, from those of its facts that are known.
pub fn labels(
    texts: &mut Texts,
    command: &[u8],
    [pid, thread]: [Option<i64>; 2],
    access: Access,
) -> Box<[Label]> {
    let command = (!command.is_empty()).then(|| texts.intern_bytes(command));
    let bits = |value: Option<u64>| value.map(|bits| LabelValue::number(bits.cast_signed()));
    let values = [
        (Label::PROCESS, command.map(LabelValue::Text)),
        (Label::PID, pid.map(LabelValue::number)),
        (Label::THREAD, thread.map(LabelValue::number)),
        (Label::DATA_ADDRESS, bits(access.address)),
        (Label::DATA_SOURCE, bits(access.source)),
        (Label::DATA_WEIGHT, bits(access.weight)),
    ];
    let label =
        |(key, value): (_, Option<_>)| Some(Label { value: value?, key: texts.intern(key) });
    values.into_iter().filter_map(label).collect()
}

/// The name of a frame with no symbol: `[libc.so.6]`, or `[unknown]` if it has no object either.
pub fn unknown_frame_name(object_path: &[u8]) -> Vec<u8> {
    let path = object_path.strip_suffix(b" (deleted)").unwrap_or(object_path);
    match path.rsplit_str("/").next().unwrap_or_default() {
        [] => b"[unknown]".to_vec(),
        bracketed @ [b'[', .., b']'] => bracketed.to_vec(),
        base_name => [b"[", base_name, b"]"].concat(),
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

/// For `cpu_atom/cycles/` and `cpu_core/cycles/`, their sum `cycles`.
fn core_type_sums(events: &[Event]) -> Vec<Metric> {
    let mut groups: IndexMap<String, Vec<_>> = IndexMap::new();
    for (column, event) in events.iter().enumerate() {
        if let [pmu, counted, modifiers] = event.name.split('/').collect::<Vec<_>>()[..]
            && CORE_PMUS.iter().any(|start| pmu.starts_with(start))
        {
            let colon = if modifiers.is_empty() { "" } else { ":" };
            groups.entry(format!("{counted}{colon}{modifiers}")).or_default().push((column, 1));
        }
    }
    groups.retain(|name, terms| terms.len() > 1 && events.iter().all(|event| event.name != *name));
    let sum = |(name, terms)| Metric { event: Event::new(name, "count"), terms };
    groups.into_iter().map(sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile_of(events: &[(&str, u64)]) -> Profile {
        let record = |&(name, samples): &(&str, u64)| RecordedEvent {
            name: name.to_owned(),
            samples,
            weighed: true,
        };
        let mut profile = Profile::default();
        set_events(&mut profile, &events.iter().map(record).collect::<Vec<_>>());
        profile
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

    #[test]
    fn an_unknown_frame_shows_its_object() {
        assert_eq!(unknown_frame_name(b"/lib/libjob.so (deleted)"), b"[libjob.so]");
        assert_eq!(unknown_frame_name(b"[kernel.kallsyms]"), b"[kernel.kallsyms]");
        assert_eq!(unknown_frame_name(b""), b"[unknown]");
    }
}
