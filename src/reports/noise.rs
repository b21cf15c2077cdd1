//! Which changes between two sampled runs chance alone would explain.

use crate::model::{Cost, Metric, Profile, Sampling};

/// Chance stays within this many standard deviations in 19 of 20 cases.
const DEVIATIONS: f64 = 2.0;

/// The mean weight of a sample on each side of a difference.
#[derive(Clone, Copy)]
pub struct Noise {
    before: f64,
    after: f64,
}

impl Noise {
    /// `None` unless the profile is a difference, and its event is known to be sampled. A side that
    /// does not count its samples, such as a converted one, is taken to be sampled like the other.
    pub fn of(profile: &Profile, metric: &Metric) -> Option<Self> {
        let weight = |it: Sampling| it.weight as f64 / it.samples.max(1) as f64;
        let (before, after) = (profile.base.as_ref()?.sampling(metric), profile.sampling(metric));
        Some(Self { before: weight(before.or(after)?), after: weight(after.or(before)?) })
    }

    /// Chance explains a change whose square is at most the costs before and after times these.
    pub fn factors(self) -> [f64; 2] {
        [self.before, self.after].map(|weight| DEVIATIONS * DEVIATIONS * weight)
    }

    /// A count of n samples varies by √n, and so a cost by the root of it times a sample's weight.
    pub fn explains(self, before: Cost, after: Cost) -> bool {
        let (before, after) = (before as f64, after as f64);
        let variance = before.abs() * self.before + after.abs() * self.after;
        before != after && (after - before).abs() <= DEVIATIONS * variance.sqrt()
    }
}
