//! Telling the reconstructed stacks that the graph forces from those that may never have happened.

use crate::model::{Cost, Id, IdVec, Metric, StackId, Stacks, Symbols, TextId, Trie, typed_id};
use crate::views::bounds::Bounds;

typed_id! {
    /// A stack of names that is forced, or the first on its way that is not.
    BoxId
}

pub struct Certainty {
    /// A stack is uncertain if the one that it continues is.
    pub is_uncertain: IdVec<StackId, bool>,
    /// The share of the cost that is on uncertain stacks.
    pub uncertain_share: f64,
}

/// Judges stacks by their names, with the bounds of a metric from the roots.
pub fn certainty(
    symbols: &Symbols,
    bounds: &Bounds,
    stacks: &Stacks,
    metric: &Metric,
) -> Certainty {
    let (mut boxes, mut reaches) = (Trie::<BoxId, TextId>::default(), IdVec::<BoxId, _>::default());
    let root = reaches.push(bounds.start());
    let box_of = stacks.inherit(root, |&outer, frame| {
        if outer != root && reaches[outer].range.least == 0 {
            return outer;
        }
        let name = symbols.functions[symbols.frames[frame].function].name;
        let inner = boxes.child(outer, name);
        if inner.index() == reaches.len() {
            reaches.push(bounds.step(&reaches[outer], name).for_lower_bounds());
        }
        inner
    });

    let mut own = IdVec::<BoxId, Cost>::filled(0, boxes.count());
    stacks.rows().iter().for_each(|(sample, costs)| own[box_of[sample.stack]] += metric.of(costs));
    let mut drawn = own.clone();
    boxes.links().rev().for_each(|(inner, outer, _)| drawn[outer] += drawn[inner]);
    let (mut in_doubt, mut uncertain) = (IdVec::<BoxId, _>::filled(false, boxes.count()), 0);
    for (inner, outer, _) in boxes.links() {
        in_doubt[inner] = in_doubt[outer] || reaches[inner].range.leaves_doubt(drawn[inner]);
        uncertain += if in_doubt[inner] { own[inner] } else { 0 };
    }
    Certainty {
        is_uncertain: box_of.iter().map(|&id| in_doubt[id]).collect(),
        uncertain_share: uncertain as f64 / drawn[root].max(1) as f64,
    }
}
