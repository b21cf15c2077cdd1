//! Finding, for each way into a node of one flow, the same way in another.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::part_flow::PartFlow;
use crate::model::{Cost, Id, NodeId};
use crate::views::flow::{EdgeId, Flow};

/// How cost comes to a node.
#[derive(Clone, Copy)]
pub enum Way {
    Call(EdgeId),
    /// A stack starts there.
    Root(NodeId),
}

impl Way {
    pub fn all(flow: &Flow) -> impl Iterator<Item = Self> {
        flow.edges.ids().map(Self::Call).chain(flow.nodes.ids().map(Self::Root))
    }

    /// Its position in [`Way::all`].
    pub fn position(self, flow: &Flow) -> usize {
        match self {
            Self::Call(edge) => edge.index(),
            Self::Root(node) => flow.edges.len() + node.index(),
        }
    }

    pub fn node(self, flow: &Flow) -> NodeId {
        match self {
            Self::Call(edge) => flow.edges[edge].to,
            Self::Root(node) => node,
        }
    }

    pub fn cost(self, flow: &Flow, event: usize) -> Cost {
        match self {
            Self::Call(edge) => flow.weights[edge][event],
            Self::Root(node) => flow.surplus(node, event),
        }
    }
}

/// The twin in `other` of each way in `one`. Lines and addresses change from build to build, so
/// calls between the same two nodes are paired by their figures, and failing that by their order.
pub fn twin_ways(one: &PartFlow, other: &PartFlow) -> Vec<Option<Way>> {
    let names = |part: &PartFlow| {
        let nodes = part.graph_nodes.iter().map(|&node| part.graph.nodes[node]);
        nodes.map(|node| (node.function, node.level, node.context)).collect::<Vec<_>>()
    };
    let mut nodes = vec![None; one.flow.nodes.len()];
    pair_up(&mut nodes, names(one), names(other));
    let twin = |node: NodeId| nodes[node.index()].map(NodeId::from_index);

    let mut edges = vec![None; one.flow.edges.len()];
    for compares_figures in [true, false] {
        let keys = |flow: &Flow, in_other: &dyn Fn(NodeId) -> Option<NodeId>| {
            let keys = flow.edges.entries().map(|(id, edge)| {
                let figures = compares_figures.then_some((edge.calls, flow.weights[id][0]));
                (in_other(edge.from), in_other(edge.to), figures)
            });
            keys.collect::<Vec<_>>()
        };
        pair_up(&mut edges, keys(&one.flow, &twin), keys(&other.flow, &Some));
    }
    let calls = edges.iter().map(|twin| twin.map(|edge| Way::Call(EdgeId::from_index(edge))));
    calls.chain(one.flow.nodes.ids().map(|node| twin(node).map(Way::Root))).collect()
}

/// Gives each key that has no twin yet the position of the first equal one in `others` that is free.
pub fn pair_up<K: Hash + Eq>(twins: &mut [Option<usize>], keys: Vec<K>, others: Vec<K>) {
    let taken: HashSet<_> = twins.iter().flatten().copied().collect();
    let mut free = HashMap::<K, VecDeque<usize>>::default();
    for (position, key) in others.into_iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
        free.entry(key).or_default().push_back(position);
    }
    for (twin, key) in twins.iter_mut().zip(keys).filter(|(twin, _)| twin.is_none()) {
        *twin = free.get_mut(&key).and_then(VecDeque::pop_front);
    }
}
