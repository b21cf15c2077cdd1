//! Keeping the counts of samples in step with the costs, and asking for them.

use super::{Body, Cost, IdVec, Metric, OriginId, Profile, Sampling, Stacks, add_costs};

impl Stacks {
    /// Counts the samples of an event whose costs are there already, and weigh `period` each.
    /// Does nothing if a cost is no multiple of that.
    pub(crate) fn count_samples(&mut self, column: usize, period: Cost) {
        let rows = self.samples.rows();
        let costs =
            rows.iter().filter_map(|(sample, row)| Some((sample.origin, *row.get(column)?)));
        let mut totals = IdVec::filled(0, self.origins.len());
        for (origin, cost) in costs {
            if cost < 0 || period <= 0 || cost % period != 0 {
                return;
            }
            totals[origin] += cost;
        }
        for (origin, &total) in totals.entries() {
            self.counts.add(origin, column, (total / period) as u64, total);
        }
    }

    /// Takes the samples that have been dropped out of the counts. That must be done before
    /// other costs are added, or these are scaled.
    pub(crate) fn settle_counts(&mut self) {
        if !self.counts.is_empty() {
            self.counts = self.counts.left_in(&self.totals_by_origin());
        }
    }

    /// Has the settled counts stand for the costs as they now are, after those were scaled.
    pub(crate) fn reweigh_counts(&mut self) {
        self.counts.reweigh(&self.totals_by_origin());
    }

    fn totals_by_origin(&self) -> IdVec<OriginId, Vec<Cost>> {
        let mut totals = IdVec::filled(Vec::new(), self.origins.len());
        for (sample, costs) in self.rows().iter() {
            let sums = &mut totals[sample.origin];
            sums.resize(sums.len().max(costs.len()), 0);
            add_costs(sums, costs);
        }
        totals
    }
}

impl Body {
    /// The samples behind a metric's total. There are none unless all of it was sampled: not for
    /// call graphs, waits, events that record every occurrence, or counts of unknown nature.
    pub fn sampling(&self, metric: &Metric) -> Option<Sampling> {
        let Self::Stacks(stacks) = self else { return None };
        if stacks.counts.is_empty() {
            return None;
        }
        stacks.counts.left_in(&stacks.totals_by_origin()).total(metric)
    }
}

impl Profile {
    /// [`Body::sampling`] of the profile itself.
    pub fn sampling(&self, metric: &Metric) -> Option<Sampling> {
        self.body.sampling(metric)
    }

    /// [`Body::sampling`] of its base, if it has one.
    pub fn base_sampling(&self, metric: &Metric) -> Option<Sampling> {
        self.base.as_ref()?.sampling(metric)
    }
}
