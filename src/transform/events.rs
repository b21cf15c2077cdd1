//! Finding the events that two profiles have in common.

use crate::error::{Error, ErrorKind, Result};
use crate::model::{Event, Metric, Profile, Unit};

/// Columns that give two profiles the same events in the same order.
pub struct CommonEvents {
    pub of_first: Vec<Metric>,
    pub of_second: Vec<Metric>,
    /// Whether they hold all that either profile recorded.
    pub is_complete: bool,
}

impl CommonEvents {
    /// In the order of the first profile. Each gets the types of core that only the other ran on.
    pub fn of(first: &mut Profile, second: &mut Profile) -> Self {
        add_core_types(first, second);
        add_core_types(second, first);
        let (mut of_first, mut of_second) = (Vec::new(), Vec::new());
        for ours in first.metrics() {
            let theirs = second.metrics().find(|it| it.event.name == ours.event.name);
            let Some([ours, theirs]) = theirs.and_then(|theirs| in_one_unit(ours, theirs)) else {
                continue;
            };
            // A sum that is worked out alike on both sides needs no column of its own.
            if formula(first, &ours).is_none_or(|terms| Some(terms) != formula(second, &theirs)) {
                let part_of = ours.event.part_of.clone().or(theirs.event.part_of);
                let event = Event { part_of, ..ours.event };
                of_second.push(Metric { event: event.clone(), terms: theirs.terms });
                of_first.push(Metric { event, terms: ours.terms });
            }
        }
        let is_kept = |name: &String| of_first.iter().any(|it| it.event.name == *name);
        let mut recorded = first.events.iter().chain(&second.events);
        let is_complete =
            recorded.all(|it| is_kept(&it.name) || it.part_of.as_ref().is_some_and(is_kept));
        Self { of_first, of_second, is_complete }
    }

    /// Gives both profiles these columns, and each the other's derived events.
    pub fn apply(self, first: &mut Profile, second: &mut Profile) -> Result<()> {
        first.set_columns(&self.of_first)?;
        second.set_columns(&self.of_second)?;
        for metric in &second.derived {
            if first.metrics().all(|known| known.event.name != metric.event.name) {
                first.derived.push(metric.clone());
            }
        }
        second.derived.clone_from(&first.derived);
        Ok(())
    }
}

/// The error for profiles whose events cannot be matched. Each comes with what to call it.
pub fn disagreement(first: (&str, &Profile), second: (&str, &Profile)) -> Error {
    let [first, second] = [first, second].map(|(name, profile)| {
        let events = profile.events.iter().map(|event| format!("{} ({})", event.name, event.unit));
        format!("{name} has {}", events.collect::<Vec<_>>().join(", "))
    });
    ErrorKind::Incompatible.because(format!("the events do not agree: {first}, but {second}"))
}

/// Both in the smaller of their units, if the other is a multiple of that.
fn in_one_unit(ours: Metric, theirs: Metric) -> Option<[Metric; 2]> {
    let convert = |metric: &Metric, unit: &Unit| {
        let factor = metric.event.unit.in_terms_of(unit)?;
        let terms =
            metric.terms.iter().map(|&(column, own)| Some((column, own.checked_mul(factor)?)));
        Some(Metric {
            event: Event { unit: unit.clone(), ..metric.event.clone() },
            terms: terms.collect::<Option<_>>()?,
        })
    };
    [&ours, &theirs]
        .into_iter()
        .find_map(|it| Some([convert(&ours, &it.event.unit)?, convert(&theirs, &it.event.unit)?]))
}

/// A derived event's terms by name, in no particular order of columns.
fn formula<'p>(profile: &'p Profile, metric: &Metric) -> Option<Vec<(&'p str, i64)>> {
    if !profile.derived.contains(metric) {
        return None;
    }
    let named = |&(column, factor): &(usize, i64)| (&*profile.events[column].name, factor);
    let mut terms: Vec<_> = metric.terms.iter().map(named).collect();
    terms.sort_unstable();
    Some(terms)
}

/// perf prints only events that have samples, so a type of core that a profile lacks counts 0.
fn add_core_types(profile: &mut Profile, other: &Profile) {
    for event in other.events.iter().filter(|event| event.part_of.is_some()) {
        let has_other_parts = profile.events.iter().any(|known| known.part_of == event.part_of);
        if !has_other_parts || profile.events.iter().any(|known| known.name == event.name) {
            continue;
        }
        let sum =
            profile.derived.iter_mut().find(|it| Some(&it.event.name) == event.part_of.as_ref());
        if let Some(sum) = sum {
            sum.terms.push((profile.events.len(), 1));
        }
        profile.events.push(event.clone());
    }
}
