//! Derived events in formats that have no place for them.
//!
//! Such an event is written as a column like any other, so that every viewer shows it. A comment
//! that viewers ignore gives its formula, by which symconv makes it a derived event again.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::model::{Cost, Event, Metric, Profile};

const PREFIX: &str = "#symconv formula ";

#[derive(Serialize, Deserialize)]
pub struct Formula {
    event: String,
    terms: Vec<(String, Cost)>,
    /// Each term is the event on one type of core.
    #[serde(default)]
    by_core_type: bool,
}

impl Formula {
    /// The comment for a derived event, in a file that calls events what `name_of` does.
    pub fn comment(
        profile: &Profile,
        derived: &Metric,
        name_of: impl Fn(&Event) -> String,
    ) -> String {
        let terms = derived.terms.iter().map(|&(column, factor)| (&profile.events[column], factor));
        let formula = Self {
            event: name_of(&derived.event),
            by_core_type: terms
                .clone()
                .all(|(it, _)| it.part_of.as_ref() == Some(&derived.event.name)),
            terms: terms.map(|(event, factor)| (name_of(event), factor)).collect(),
        };
        format!("{PREFIX}{}", serde_json::json!(formula))
    }

    pub fn parse(comment: &[u8]) -> Option<Self> {
        serde_json::from_slice(comment.strip_prefix(PREFIX.as_bytes())?).ok()
    }

    /// Turns the event's column into a derived event. It stays a column if another tool has since
    /// changed the costs, or dropped a term.
    pub fn restore(&self, profile: &mut Profile) -> Result<()> {
        let column_of = |name: &String| profile.events.iter().position(|event| event.name == *name);
        let terms = self.terms.iter().map(|(name, factor)| Some((column_of(name)?, *factor)));
        let (Some(column), Some(terms)) =
            (column_of(&self.event), terms.collect::<Option<Vec<_>>>())
        else {
            return Ok(());
        };
        let derived = Metric { event: profile.events[column].clone(), terms };
        let mut holds = derived.terms.iter().all(|&(term, _)| term != column);
        for body in profile.bodies() {
            body.for_each_self_cost(|_, costs| {
                holds &= derived.of(costs) == costs.get(column).copied().unwrap_or(0);
            });
        }
        if !holds || derived.terms.is_empty() {
            return Ok(());
        }

        if self.by_core_type {
            for &(term, _) in &derived.terms {
                profile.events[term].part_of = Some(self.event.clone());
            }
        }
        if column == 0 {
            profile.main_event.get_or_insert_with(|| self.event.clone());
        }
        let mut others: Vec<_> = profile.metrics().take(profile.events.len()).collect();
        others.remove(column);
        profile.derived.push(derived);
        profile.set_columns(&others)
    }
}
