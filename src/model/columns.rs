//! Choosing and ordering a profile's events.

use super::{Body, Cost, Metric, Profile, Rows, Stacks, Tally};
use crate::error::Result;

impl Profile {
    /// Whether [`Self::set_columns`] would leave every cost where it is.
    pub(crate) fn keeps_rows(&self, columns: &[Metric]) -> bool {
        columns.len() == self.events.len()
            && columns.iter().enumerate().all(|(column, metric)| metric.is_column(column))
    }

    /// Makes these metrics the profile's events. A derived event stays if all its terms do.
    pub(crate) fn set_columns(&mut self, columns: &[Metric]) -> Result<()> {
        let keeps_rows = self.keeps_rows(columns);
        columns.iter().try_for_each(|metric| self.check_range(metric))?;
        self.events = columns.iter().map(|metric| metric.event.clone()).collect();
        let moved = |&(old, factor): &(usize, Cost)| {
            Some((columns.iter().position(|metric| self.is_plain(metric, old))?, factor))
        };
        let is_column = |name: &str| columns.iter().any(|metric| metric.event.name == name);
        let derived = self.derived.iter().filter(|old| !is_column(&old.event.name));
        let derived = derived.filter_map(|old| {
            let terms = old.terms.iter().map(moved).collect::<Option<_>>()?;
            Some(Metric { event: old.event.clone(), terms })
        });
        self.derived = derived.collect();
        if !self.metrics().any(|metric| Some(metric.event.name) == self.main_event) {
            self.main_event = None;
        }
        if keeps_rows {
            return Ok(());
        }
        for stacks in self.stacks_mut() {
            stacks.settle_counts();
            stacks.counts.set_columns(columns);
        }
        let rewriter = || |costs: &[Cost]| columns.iter().map(|metric| metric.of(costs)).collect();
        self.bodies_mut().try_for_each(|body| body.rewrite_costs(rewriter))
    }

    /// Whether a metric is the event in a column, and no derived event that equals it.
    fn is_plain(&self, metric: &Metric, column: usize) -> bool {
        metric.is_column(column) && self.derived.iter().all(|it| it.event.name != metric.event.name)
    }
}

impl Body {
    /// Replaces every row of costs. Self costs, calls and exact stacks each get a rewriter of their own.
    pub(crate) fn rewrite_costs<R: FnMut(&[Cost]) -> Vec<Cost>>(
        &mut self,
        new_rewriter: impl Fn() -> R,
    ) -> Result<()> {
        let rewrite_stacks = |stacks: &mut Stacks| {
            let (mut rewrite, mut samples) = (new_rewriter(), Tally::default());
            for (&sample, costs) in stacks.rows().iter() {
                samples.add(sample, &rewrite(costs))?;
            }
            stacks.samples = samples;
            Ok(())
        };
        match self {
            Self::Stacks(stacks) => rewrite_stacks(stacks),
            Self::Graph(graph) => {
                let (mut of_costs, mut of_calls) = (new_rewriter(), new_rewriter());
                for part in &mut graph.parts {
                    part.costs = rewritten(&part.costs, &mut of_costs)?;
                    part.calls = rewritten(&part.calls, &mut of_calls)?;
                    part.totals = rewritten(&part.totals, &mut new_rewriter())?;
                    part.summary = None;
                }
                graph.exact_stacks.as_mut().map_or(Ok(()), rewrite_stacks)
            }
        }
    }
}

fn rewritten<K: Copy>(
    rows: &Rows<K>,
    rewrite: &mut impl FnMut(&[Cost]) -> Vec<Cost>,
) -> Result<Rows<K>> {
    let mut new = Rows::default();
    rows.iter().try_for_each(|(&key, costs)| new.push(key, &rewrite(costs)))?;
    Ok(new)
}
