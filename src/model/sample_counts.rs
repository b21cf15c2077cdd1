//! How many samples the costs of a profile rest on.
//!
//! Samples are counted for each origin and event, and not for each row, so that no step has to
//! carry counts along. What is left of a count follows from what is left of its cost.

use super::{Cost, Id, IdVec, Metric, OriginId};

/// The samples behind a sampled event's total. A sample weighs `weight / samples` on average.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The number of samples.
    pub samples: u64,
    /// The sum of their costs, which is the event's total.
    pub weight: Cost,
    /// False if a filter dropped some of a thread's samples, and those differed in weight. The
    /// number is then in proportion to the cost that is left.
    pub is_exact: bool,
}

/// What is known of the samples in a [`Count`], from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Knowledge {
    #[default]
    EqualWeights,
    ExactNumber,
    EstimatedNumber,
    /// Some of the cost is not from samples.
    Nothing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Count {
    samples: u64,
    weight: Cost,
    knowledge: Knowledge,
}

impl Count {
    const UNKNOWN: Self = Self { samples: 0, weight: 0, knowledge: Knowledge::Nothing };

    #[inline]
    fn add(&mut self, other: Self) {
        let cross = |a: &Self, b: &Self| i128::from(a.weight) * i128::from(b.samples);
        if self.knowledge == Knowledge::EqualWeights && cross(self, &other) != cross(&other, self) {
            self.knowledge = Knowledge::ExactNumber;
        }
        self.knowledge = self.knowledge.max(other.knowledge);
        self.samples = self.samples.saturating_add(other.samples);
        self.weight = self.weight.saturating_add(other.weight);
    }

    /// The count of those samples that together weigh this much.
    fn part(self, weight: Cost) -> Self {
        if weight == self.weight {
            return self;
        } else if weight == 0 {
            return Self::default();
        } else if !(0..self.weight).contains(&weight) {
            return Self::UNKNOWN;
        }
        let (share, whole) = (u128::from(self.samples) * weight as u128, self.weight as u128);
        let knowledge = match self.knowledge {
            Knowledge::EqualWeights if share % whole == 0 => Knowledge::EqualWeights,
            knowledge => knowledge.max(Knowledge::EstimatedNumber),
        };
        Self { samples: ((share + whole / 2) / whole).max(1) as u64, weight, knowledge }
    }
}

/// The count of a weighted sum of events.
fn count_of(metric: &Metric, counts: &[Count]) -> Count {
    let mut sum = Count::default();
    for &(column, factor) in &metric.terms {
        let count = counts.get(column).copied().unwrap_or_default();
        sum.add(Count { weight: count.weight.saturating_mul(factor), ..count });
    }
    sum
}

/// For each origin, a count for each event. It is empty if nothing was sampled.
#[derive(Clone, Debug, Default)]
pub(crate) struct SampleCounts(IdVec<OriginId, Vec<Count>>);

impl SampleCounts {
    /// Counts samples that each weigh the same, and together `weight`.
    #[inline]
    pub fn add(&mut self, origin: OriginId, column: usize, samples: u64, weight: Cost) {
        self.count_mut(origin, column).add(Count { samples, weight, ..Count::default() });
    }

    /// Adds other counts, whose origins have these ids here.
    pub fn absorb(&mut self, other: &Self, origins: &IdVec<OriginId, OriginId>) {
        for (origin, counts) in other.0.entries() {
            for (column, &count) in counts.iter().enumerate() {
                self.count_mut(origins[origin], column).add(count);
            }
        }
    }

    /// Says that an event was not sampled after all.
    pub fn forget(&mut self, column: usize) {
        for count in self.0.iter_mut().filter_map(|counts| counts.get_mut(column)) {
            *count = Count::default();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes these metrics the events.
    pub fn set_columns(&mut self, columns: &[Metric]) {
        for counts in self.0.iter_mut() {
            *counts = columns.iter().map(|metric| count_of(metric, counts)).collect();
        }
    }

    /// The counts of the samples that are left, if each origin's costs now have these totals.
    pub fn left_in(&self, totals: &IdVec<OriginId, Vec<Cost>>) -> Self {
        let of_origin = |(origin, totals): (OriginId, &Vec<Cost>)| {
            let counts = self.0.get(origin.index()).map_or(&[][..], Vec::as_slice);
            let count = |column: usize| counts.get(column).copied().unwrap_or_default();
            totals.iter().enumerate().map(|(column, &total)| count(column).part(total)).collect()
        };
        Self(totals.entries().map(of_origin).collect())
    }

    /// Gives the same samples these totals.
    pub fn reweigh(&mut self, totals: &IdVec<OriginId, Vec<Cost>>) {
        for (counts, totals) in self.0.iter_mut().zip(totals.iter()) {
            for (count, &weight) in counts.iter_mut().zip(totals) {
                let knowledge = count.knowledge.max(Knowledge::ExactNumber);
                *count = Count { weight, knowledge, ..*count };
            }
        }
    }

    /// The samples of a metric in all origins, if all of it was sampled.
    pub fn total(&self, metric: &Metric) -> Option<Sampling> {
        let mut all = Count::default();
        self.0.iter().for_each(|counts| all.add(count_of(metric, counts)));
        if all.knowledge == Knowledge::Nothing || all.samples == 0 {
            return None;
        }
        let is_exact = all.knowledge < Knowledge::EstimatedNumber;
        Some(Sampling { samples: all.samples, weight: all.weight, is_exact })
    }

    #[inline]
    fn count_mut(&mut self, origin: OriginId, column: usize) -> &mut Count {
        if self.0.get(origin.index()).is_none_or(|counts| counts.len() <= column) {
            self.0.grow_to(origin.index() + 1);
            self.0[origin].resize(column + 1, Count::default());
        }
        &mut self.0[origin][column]
    }
}
