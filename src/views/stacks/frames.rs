//! From paths of calls to stacks of frames: each function's lines go on the paths that end in it.

use foldhash::HashMap;

use super::amounts::{Amounts, Scale, Slot};
use super::paths::Paths;
use super::split::split;
use crate::error::Result;
use crate::limits::check_stack_count;
use crate::model::{
    Address, CallGraph, Cost, Frame, FrameId, Id, IdVec, NodeId, Origin, OriginId, Part, Run,
    Sample, StackId, Stacks, Symbols, add_costs, runs,
};
use crate::views::matrix::is_zero;

/// With more self costs than this, the stacks have those of lines in a function as a whole.
pub const MAX_EXACT_SITES: usize = 1_000_000;

/// A node whose self cost is a larger share of the profile keeps its own lines even then.
const POOLED_SHARE: f64 = 1e-3;

/// How finely the stacks tell places in a function apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Function,
    /// With no addresses. The small costs of a line may be on any of its function's paths.
    Line,
    /// Each site of the graph.
    Site,
}

impl Detail {
    pub fn finest(graph: &CallGraph) -> Self {
        let sites: usize = graph.parts.iter().map(|part| part.costs.len()).sum();
        if sites > MAX_EXACT_SITES { Self::Line } else { Self::Site }
    }
}

/// Stacks have a thread where their parts have one. Whatever the detail, they add up to the same
/// stacks of functions.
pub fn to_stacks(
    symbols: &Symbols,
    graph: &CallGraph,
    parts: &[Paths],
    scale: &Scale,
    detail: Detail,
) -> Result<Stacks> {
    let mut builder = Builder {
        graph,
        scale,
        pools_lines: detail == Detail::Line,
        places: coarsen(symbols, graph, detail),
        slots: symbols.frames.map(|_| Slot::default()),
        stacks: Stacks::default(),
    };
    for (part, paths) in graph.parts.iter().zip(parts) {
        builder.add_part(part, paths)?;
    }
    Ok(builder.stacks)
}

struct Builder<'a> {
    graph: &'a CallGraph,
    scale: &'a Scale,
    pools_lines: bool,
    places: IdVec<FrameId, FrameId>,
    /// The slot that each place last had among the places that are shared out.
    slots: IdVec<FrameId, Slot>,
    stacks: Stacks,
}

impl Builder<'_> {
    fn add_part(&mut self, part: &Part, paths: &Paths) -> Result<()> {
        let (graph, width) = (self.graph, self.scale.width());
        let origin =
            self.stacks.origins.intern(Origin { thread: part.origin.thread, ..Origin::default() });
        // The frames above each path's last node.
        let above = paths.trie.inherit(StackId::ROOT, |&above, step| match step.call {
            Some(row) => {
                let place = self.places[part.calls.row(row as usize).0.from.frame];
                self.stacks.descend(above, graph.chain(&place).iter().copied())
            }
            None => StackId::ROOT,
        });
        let pools = self.pools(paths);
        let pool_of = |node: NodeId| pools.get(&node).copied().unwrap_or(node);
        let ends = paths.own.keys.iter().zip(paths.own.slots());
        let mut ends: Vec<_> =
            ends.map(|(&path, slot)| (pool_of(paths.last_node(path)), above[path], slot)).collect();
        ends.sort_unstable();
        let mut rows = runs(part.costs.iter().map(|(site, _)| site.node));
        rows.iter_mut().for_each(|(node, _)| *node = pool_of(*node));
        rows.sort_by_key(|&(pool, _)| pool);

        let (mut callers, mut places, mut pieces) =
            (Amounts::new(width), Amounts::new(width), Amounts::new(width));
        for ends in ends.chunk_by(|a, b| a.0 == b.0) {
            callers.clear();
            for same in ends.chunk_by(|a, b| a.1 == b.1) {
                let sum = callers.push(same[0].1);
                same.iter().for_each(|&(.., slot)| {
                    add_costs(&mut callers.costs[sum], &paths.own.costs[slot])
                });
            }
            let rows = &rows[rows.partition_point(|it| it.0 < ends[0].0)..];
            self.sum_by_place(
                part,
                rows.iter().take_while(|it| it.0 == ends[0].0).map(|it| it.1),
                &mut places,
            );
            pieces.clear();
            split(&callers, &places, self.scale, |stack, place, costs| {
                pieces.push_with((stack, place), costs)
            });
            self.add_samples(&pieces, origin)?;
        }
        Ok(())
    }

    /// If lines are pooled, the node that stands for each of a function's nodes whose self cost is small.
    fn pools(&self, paths: &Paths) -> HashMap<NodeId, NodeId> {
        let mut sizes = HashMap::<NodeId, f64>::default();
        for (&path, costs) in paths.own.iter().filter(|_| self.pools_lines) {
            *sizes.entry(paths.last_node(path)).or_default() += self.scale.size(costs);
        }
        let mut small: Vec<_> =
            sizes.into_iter().filter(|&(_, size)| size < POOLED_SHARE).map(|it| it.0).collect();
        small.sort_unstable();
        let mut first = HashMap::default();
        small
            .into_iter()
            .map(|node| (node, *first.entry(self.graph.nodes[node].function).or_insert(node)))
            .collect()
    }

    fn sum_by_place(
        &mut self,
        part: &Part,
        rows: impl Iterator<Item = Run>,
        places: &mut Amounts<FrameId>,
    ) {
        places.clear();
        let rows = rows.flat_map(Run::positions).map(|row| part.costs.row(row));
        for (site, costs) in rows.filter(|(_, costs): &(_, &[Cost])| !is_zero(costs)) {
            let place = self.places[site.frame];
            if places.keys.get(self.slots[place].index()) != Some(&place) {
                self.slots[place] = places.push(place);
            }
            add_costs(&mut places.costs[self.slots[place]], costs);
        }
    }

    /// Samples with the same callers come together, since they then compress well.
    fn add_samples(
        &mut self,
        pieces: &Amounts<(StackId, FrameId)>,
        origin: OriginId,
    ) -> Result<()> {
        let mut order: Vec<_> = pieces.keys.iter().copied().zip(pieces.slots()).collect();
        order.sort_unstable();
        for ((callers, place), slot) in order {
            let stack = self
                .graph
                .chain(&place)
                .iter()
                .fold(callers, |stack, &frame| self.stacks.append(stack, frame));
            self.stacks
                .samples
                .append(Sample { stack, origin, ..Sample::default() }, &pieces.costs[slot])?;
        }
        check_stack_count(self.stacks.count())
    }
}

/// For each frame, the one that stands for it at this level of detail: the first that is alike.
fn coarsen(symbols: &Symbols, graph: &CallGraph, detail: Detail) -> IdVec<FrameId, FrameId> {
    let mut by_line = HashMap::default();
    let mut by_function = symbols.functions.map(|_| None);
    let coarse = |(id, frame): (FrameId, &Frame)| match detail {
        Detail::Site => id,
        _ if graph.inline_chains.contains_key(&id) => id,
        Detail::Line => *by_line.entry(Frame { address: Address::Unknown, ..*frame }).or_insert(id),
        Detail::Function => *by_function[frame.function].get_or_insert(id),
    };
    symbols.frames.iter().map(coarse).collect()
}
