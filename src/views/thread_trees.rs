//! One event's stacks by name, for each thread apart.

use std::cmp::Reverse;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::side::Derived;
use super::stacks::BodyStacks;
use crate::error::Result;
use crate::model::{
    Cost, FunctionId, Id, IdVec, Metric, Origin, OriginId, Stacks, Symbols, TextId, Trie, typed_id,
};

/// The stacks of one thread, or of a process whose threads are not told apart.
#[derive(Default)]
pub struct ThreadTree {
    /// Of the thread's origins, which differ if it was renamed, the one with the most cost.
    pub origin: Origin,
    pub total: Cost,
    /// Depth first, with the heaviest of siblings first. The names of a renamed thread are roots.
    pub nodes: Vec<ThreadNode>,
}

#[derive(Clone, Copy, Default)]
pub struct ThreadNode {
    pub name: TextId,
    /// A function with that name. The name of a thread has none.
    pub function: Option<FunctionId>,
    /// 0 for the outermost frames.
    pub depth: u32,
    /// The cost of the stacks that end here.
    pub own: Cost,
}

typed_id!(NodeId);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Key {
    #[default]
    None,
    Thread(u32),
    Name(TextId),
}

/// A trie whose first level is the threads.
#[derive(Default)]
struct Forest {
    keys: Trie<NodeId, Key>,
    nodes: IdVec<NodeId, ThreadNode>,
}

/// The threads that have any cost, the heaviest first.
pub fn thread_trees(source: &BodyStacks, metric: &Metric) -> Result<Derived<Vec<ThreadTree>>> {
    let Derived { value, remarks } = source.by_function()?;
    let (stacks, symbols) = (&*value.stacks, &source.profile.symbols);
    let threads = threads_of(stacks, metric);

    let mut forest = Forest::default();
    forest.nodes.push(ThreadNode::default());
    let (mut roots, mut tops) = (stacks.origins.map(|_| NodeId::default()), Vec::new());
    for (number, origins) in (0..).zip(&threads) {
        let top = forest.child(NodeId::default(), Key::Thread(number), ThreadNode::default());
        let name_of = |origin: OriginId| stacks.origins[origin].own_name();
        let was_renamed = origins.iter().any(|&origin| name_of(origin) != name_of(origins[0]));
        for &origin in origins {
            let has_root = was_renamed && name_of(origin) != TextId::EMPTY;
            roots[origin] = if has_root { forest.named(top, name_of(origin), None) } else { top };
        }
        tops.push((top, stacks.origins[origins[0]]));
    }

    let mut copies = stacks.copier::<NodeId>();
    for (sample, costs) in stacks.rows().iter().filter(|(_, costs)| metric.of(costs) != 0) {
        let last = copies.copy(sample.stack, roots[sample.origin], |parent, frame| {
            let function = symbols.frames[frame].function;
            forest.named(parent, symbols.functions[function].name, Some(function))
        });
        forest.nodes[last].own += metric.of(costs);
    }
    Ok(Derived { value: forest.into_trees(&tops, symbols), remarks })
}

/// The origins of each thread, the heaviest first.
fn threads_of(stacks: &Stacks, metric: &Metric) -> Vec<Vec<OriginId>> {
    let mut weights = stacks.origins.map(|_| 0);
    for (sample, costs) in stacks.rows().iter() {
        weights[sample.origin] += metric.of(costs).unsigned_abs();
    }
    let mut threads = IndexMap::<_, Vec<_>, RandomState>::default();
    for (id, origin) in stacks.origins.iter().filter(|&(id, _)| weights[id] > 0) {
        let name = if origin.thread.is_some() { TextId::EMPTY } else { origin.own_name() };
        threads.entry((origin.pid, origin.thread, name)).or_default().push(id);
    }
    threads.values_mut().for_each(|origins| origins.sort_by_key(|&id| Reverse(weights[id])));
    threads.into_values().collect()
}

impl Forest {
    fn child(&mut self, parent: NodeId, key: Key, node: ThreadNode) -> NodeId {
        let id = self.keys.child(parent, key);
        if id.index() == self.nodes.len() {
            self.nodes.push(node);
        }
        id
    }

    fn named(&mut self, parent: NodeId, name: TextId, function: Option<FunctionId>) -> NodeId {
        self.child(parent, Key::Name(name), ThreadNode { name, function, ..ThreadNode::default() })
    }

    fn into_trees(self, tops: &[(NodeId, Origin)], symbols: &Symbols) -> Vec<ThreadTree> {
        let mut totals: IdVec<NodeId, _> = self.nodes.iter().map(|node| node.own).collect();
        self.keys.links().rev().for_each(|(id, parent, _)| totals[parent] += totals[id]);
        // Each node's children are a run of these, with the one to visit first at its end.
        let mut links: Vec<_> = self.keys.links().map(|(id, parent, _)| (parent, id)).collect();
        let name = |id: NodeId| &symbols.texts[self.nodes[id].name];
        links.sort_unstable_by(|&(parent, id), &(other_parent, other)| {
            let by_weight = (parent, totals[id]).cmp(&(other_parent, totals[other]));
            by_weight.then_with(|| name(other).cmp(name(id)))
        });
        let mut starts = IdVec::<NodeId, u32>::filled(0, self.nodes.len());
        for (position, &(parent, _)) in links.iter().enumerate().rev() {
            starts[parent] = position as u32;
        }
        let children = |parent: NodeId, depth: u32| {
            let run = links[starts[parent] as usize..].iter().take_while(move |it| it.0 == parent);
            run.map(move |&(_, id)| (id, depth))
        };

        let tree = |&(top, origin): &(NodeId, Origin)| {
            let (mut nodes, mut pending) = (Vec::new(), children(top, 0).collect::<Vec<_>>());
            while let Some((id, depth)) = pending.pop() {
                nodes.push(ThreadNode { depth, ..self.nodes[id] });
                pending.extend(children(id, depth + 1));
            }
            ThreadTree { origin, total: totals[top], nodes }
        };
        let mut trees: Vec<_> = tops.iter().map(tree).collect();
        trees.sort_by_key(|tree| (Reverse(tree.total), tree.origin.pid, tree.origin.thread));
        trees
    }
}
