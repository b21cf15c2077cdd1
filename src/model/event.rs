//! What a profile counts.

use super::Cost;

/// One measured quantity. Its position in the profile's list is its column in every cost row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// As the input wrote it: `Ir`, `cpu-clock`.
    pub name: String,
    /// In pprof's words: `count`, `bytes`, `nanoseconds`.
    pub unit: String,
    /// A longer name, or nothing.
    pub description: String,
}

impl Event {
    pub fn new(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self { name: name.into(), unit: unit.into(), description: String::new() }
    }

    /// Whether costs of the two may be added.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.unit) == (&other.name, &other.unit)
    }
}

/// A quantity to show: one event, or a weighted sum such as `CEst = Ir + 10 L1m`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    pub event: Event,
    /// Pairs of a column and its factor.
    pub terms: Vec<(usize, Cost)>,
}

impl Metric {
    /// The value for a row of costs. It fits if [`Profile::metric`](super::Profile::metric)
    /// returned this metric and the row is a part of that profile's total.
    #[inline]
    pub fn of(&self, costs: &[Cost]) -> Cost {
        self.terms.iter().fold(0, |sum: Cost, &(column, factor)| {
            sum.saturating_add(costs.get(column).map_or(0, |cost| cost.saturating_mul(factor)))
        })
    }
}
