//! What a call graph forces of its inferred stacks, by which the page hatches boxes.

use super::catalog::Catalog;
use super::flat::Flat;
use super::payload::{BothWays, Forced, Rises};
use crate::model::{Body, Cost, Metric, Symbols, TextId};
use crate::views::{Bounds, Direction};

/// [`BothWays`] while its names have no numbers. It needs no view, so any thread can find it.
pub struct ForcedNames {
    from_roots: OneWay,
    from_leaves: OneWay,
}

struct OneWay {
    rise: Rises,
    names: Vec<TextId>,
    least: Vec<Cost>,
    most: Vec<Cost>,
}

impl ForcedNames {
    /// At most so many stacks each way, if the body has bounds.
    pub fn find(symbols: &Symbols, body: &Body, metric: &Metric, limit: usize) -> Option<Self> {
        let one_way = |direction| {
            let bounds = Bounds::of_body(symbols, body, metric, direction)?;
            let (stacks, ranges) = bounds.forced_stacks(limit);
            let Flat { rise, items, positions } = Flat::of(&stacks);
            let (mut least, mut most) = (vec![0; items.len()], vec![0; items.len()]);
            for (&node, range) in positions.iter().zip(ranges.iter()) {
                (least[node as usize], most[node as usize]) = (range.least, range.most);
            }
            Some(OneWay { rise, names: items, least, most })
        };
        let from_roots = one_way(Direction::FromRoots)?;
        Some(Self { from_roots, from_leaves: one_way(Direction::FromLeaves)? })
    }

    pub fn numbered(self, catalog: &mut Catalog) -> BothWays {
        let mut numbered = |OneWay { rise, names, least, most }| {
            let named = names[1..].iter().map(|&name| catalog.named(name));
            Forced { rise, function: std::iter::once(0).chain(named).collect(), least, most }
        };
        BothWays { from_roots: numbered(self.from_roots), from_leaves: numbered(self.from_leaves) }
    }
}
