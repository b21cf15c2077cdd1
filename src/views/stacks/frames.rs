//! From paths of calls to stacks of frames: each function's lines go on the paths that end in it.

use foldhash::HashMap;

use super::amounts::{Amounts, Scale};
use super::paths::Paths;
use super::self_costs::{End, Pool, Sharer};
use crate::error::Result;
use crate::io::parallel::{batches, for_each_in_order};
use crate::limits::check_stack_count;
use crate::model::{
    Address, CallGraph, Frame, FrameId, Id, IdVec, NodeId, Origin, OriginId, Part, Sample, StackId,
    Stacks, Symbols, runs,
};

/// With more self costs than this, the stacks have those of lines in a function as a whole.
pub const MAX_EXACT_SITES: usize = 1_000_000;

/// A node whose self cost is a larger share of the profile keeps its own lines even then.
const POOLED_SHARE: f64 = 1e-3;

/// About how many self costs, of paths and of sites, one thread shares out at a time.
const COSTS_PER_BATCH: usize = 10_000;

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
    stacks: Stacks,
}

impl Builder<'_> {
    fn add_part(&mut self, part: &Part, paths: &Paths) -> Result<()> {
        let graph = self.graph;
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
        let pooled = self.pools(paths);
        let pool_of = |node: NodeId| pooled.get(&node).copied().unwrap_or(node);
        let ends = paths.own.keys.iter().zip(paths.own.slots());
        let mut ends: Vec<End> =
            ends.map(|(&path, slot)| (pool_of(paths.last_node(path)), above[path], slot)).collect();
        ends.sort_unstable_by_key(|&(pool, above, _)| {
            (pool.index() as u64) << 32 | above.index() as u64
        });
        let mut rows = runs(part.costs.iter().map(|(site, _)| site.node));
        rows.iter_mut().for_each(|(node, _)| *node = pool_of(*node));
        rows.sort_by_key(|&(pool, _)| pool);

        let (mut pools, mut rest) = (Vec::new(), &rows[..]);
        for ends in ends.chunk_by(|a, b| a.0 == b.0) {
            rest = &rest[rest.iter().take_while(|it| it.0 < ends[0].0).count()..];
            let count = rest.iter().take_while(|it| it.0 == ends[0].0).count();
            pools.push(Pool { ends, rows: &rest[..count] });
        }
        let batches = batches(&pools, COSTS_PER_BATCH, Pool::size);
        let sharer = Sharer { part, paths, places: &self.places, scale: self.scale };
        for_each_in_order(
            &batches,
            |_, pools| Ok(sharer.share(pools)),
            |pieces| add_samples(graph, &pieces, origin, &mut self.stacks),
        )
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
}

fn add_samples(
    graph: &CallGraph,
    pieces: &Amounts<(StackId, FrameId)>,
    origin: OriginId,
    stacks: &mut Stacks,
) -> Result<()> {
    for ((callers, place), costs) in pieces.iter() {
        let stack = graph.chain(place).iter().fold(*callers, |it, &frame| stacks.append(it, frame));
        stacks.samples.append(Sample { stack, origin, ..Sample::default() }, costs)?;
    }
    check_stack_count(stacks.count())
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
