//! Where the cost at each node of a cycle comes from, ready to be drawn by weight.

use std::ops::Range;

use super::routes::RouteId;
use crate::model::{FunctionId, NodeId};
use crate::views::flow::{EdgeId, Flow};

#[derive(Clone, Copy)]
pub enum Source {
    /// With its caller, which a walk asks about at every step.
    Call {
        edge: EdgeId,
        from: NodeId,
        function: FunctionId,
    },
    Route(RouteId),
}

impl Source {
    pub fn call(flow: &Flow, edge: EdgeId) -> Self {
        let from = flow.edges[edge].from;
        Self::Call { edge, from, function: flow.nodes[from].function }
    }
}

/// The sources of all nodes, one after another.
#[derive(Default)]
pub struct Sources(Vec<Entry>);

struct Entry {
    source: Source,
    /// The running sum of the weights at its node, as a part of them all.
    reach: f64,
    /// For the `i`th of a node's `n` entries, the first of them that reaches beyond `i / n`.
    guide: u32,
}

impl Sources {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds those of one node that have any weight. Returns where they are.
    pub fn add(&mut self, weighted: impl Iterator<Item = (Source, f64)>) -> Range<u32> {
        let (start, mut sum) = (self.0.len(), 0.0);
        for (source, weight) in weighted.filter(|it| it.1 > 0.0) {
            sum += weight;
            self.0.push(Entry { source, reach: sum, guide: 0 });
        }
        let entries = &mut self.0[start..];
        entries.iter_mut().for_each(|entry| entry.reach /= sum);
        let mut guide = 0;
        for position in 0..entries.len() {
            while entries[guide].reach <= position as f64 / entries.len() as f64 {
                guide += 1;
            }
            entries[position].guide = guide as u32;
        }
        start as u32..self.0.len() as u32
    }

    /// The one of a node's that a number from 0 to under 1 falls on.
    #[inline]
    pub fn at(&self, of_node: Range<u32>, drawn: f64) -> Source {
        let entries = &self.0[of_node.start as usize..of_node.end as usize];
        let bucket = ((drawn * of_node.len() as f64) as usize).min(entries.len() - 1);
        let mut position = entries[bucket].guide as usize;
        while entries[position].reach <= drawn {
            position += 1;
        }
        entries[position].source
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Id;

    #[test]
    fn each_source_gets_the_numbers_that_its_weight_covers() {
        let weights = [1, 0, 90, 1, 1, 5, 2];
        let route = |index| Source::Route(RouteId::from_index(index));
        let mut sources = Sources::default();
        sources.add([(route(99), 3.0)].into_iter());
        let of_node = sources.add((0..).map(route).zip(weights.map(f64::from)));
        let mut counts = [0; 7];
        for step in 0..100 {
            let drawn = sources.at(of_node.clone(), (f64::from(step) + 0.5) / 100.0);
            let Source::Route(route) = drawn else { panic!("only routes were added") };
            counts[route.index()] += 1;
        }
        assert_eq!(counts, weights);
    }
}
