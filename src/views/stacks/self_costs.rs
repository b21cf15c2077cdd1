//! Sharing the self costs at a function's sites among the paths that end in it.

use foldhash::HashMap;

use super::amounts::{Amounts, Scale, Slot};
use super::paths::Paths;
use super::split::split;
use crate::model::{FrameId, Id, IdVec, NodeId, Part, Run, StackId, add_costs};
use crate::views::matrix::is_zero;

/// A path with a self cost: the node or pool that it ends in, the frames above that, and its costs.
pub type End = (NodeId, StackId, Slot);

/// The paths that end in a node or a pool of nodes, and the rows of its self costs.
pub struct Pool<'a> {
    pub ends: &'a [End],
    pub rows: &'a [(NodeId, Run)],
}

impl Pool<'_> {
    pub fn size(&self) -> usize {
        self.ends.len() + self.rows.iter().map(|(_, run)| run.positions().len()).sum::<usize>()
    }
}

/// For one part of a graph.
pub struct Sharer<'a> {
    pub part: &'a Part,
    pub paths: &'a Paths,
    /// The frame that stands for each.
    pub places: &'a IdVec<FrameId, FrameId>,
    pub scale: &'a Scale,
}

impl Sharer<'_> {
    /// The costs at each place under each stack of callers. In a pool, those with the same callers
    /// come together, since they then compress well.
    pub fn share(&self, pools: &[Pool]) -> Amounts<(StackId, FrameId)> {
        let width = self.scale.width();
        let (mut callers, mut places) = (Amounts::new(width), Amounts::new(width));
        let (mut pieces, mut sorted) = (Amounts::new(width), Amounts::new(width));
        let (mut slots, mut order) = (HashMap::default(), Vec::new());
        for pool in pools {
            self.sum_by_callers(pool, &mut callers);
            self.sum_by_place(pool, &mut places, &mut slots);
            pieces.clear();
            split(&callers, &places, self.scale, |stack, place, costs| {
                pieces.push_with((stack, place), costs)
            });
            order.extend(pieces.keys.iter().copied().zip(pieces.slots()));
            order.sort_unstable();
            order.drain(..).for_each(|(key, slot)| sorted.push_with(key, &pieces.costs[slot]));
        }
        sorted
    }

    fn sum_by_callers(&self, pool: &Pool, callers: &mut Amounts<StackId>) {
        callers.clear();
        for same in pool.ends.chunk_by(|a, b| a.1 == b.1) {
            let sum = callers.push(same[0].1);
            for &(.., slot) in same {
                add_costs(&mut callers.costs[sum], &self.paths.own.costs[slot]);
            }
        }
    }

    /// `slots` has the one that each place last had, which may be from another pool.
    fn sum_by_place(
        &self,
        pool: &Pool,
        places: &mut Amounts<FrameId>,
        slots: &mut HashMap<FrameId, Slot>,
    ) {
        places.clear();
        let rows = pool.rows.iter().flat_map(|(_, run)| run.positions());
        for (site, costs) in rows.map(|row| self.part.costs.row(row)).filter(|it| !is_zero(it.1)) {
            let place = self.places[site.frame];
            let slot = slots.entry(place).or_default();
            if places.keys.get(slot.index()) != Some(&place) {
                *slot = places.push(place);
            }
            add_costs(&mut places.costs[*slot], costs);
        }
    }
}
