//! What a route through a cycle has that a cost is known for: its entry, and the functions on it.

use foldhash::HashMap;

use super::fit::Trait;
use super::routes::{EntryId, RouteId, Routes, Turn};
use crate::model::{FunctionId, Id, IdVec, NodeId, Visit, typed_id};
use crate::views::flow::{ComponentId, Flow};

typed_id!(pub FeatureId);

#[derive(Clone, Copy)]
pub enum Feature {
    EntersAt(EntryId),
    Passes(FunctionId),
}

/// The features of one cycle at a time. Its entries come first, in their order.
pub struct Features {
    pub all: IdVec<FeatureId, Feature>,
    /// For each of its nodes, that of passing the node's function.
    pub of_node: IdVec<NodeId, FeatureId>,
}

impl Features {
    pub fn new(flow: &Flow) -> Self {
        let of_node = IdVec::filled(FeatureId::default(), flow.nodes.len());
        Self { all: IdVec::default(), of_node }
    }

    pub fn enter(
        &mut self,
        flow: &Flow,
        component: ComponentId,
        entries: impl Iterator<Item = EntryId>,
    ) {
        self.all = entries.map(Feature::EntersAt).collect();
        let mut of_function = HashMap::default();
        for &node in &flow.members[component] {
            let function = flow.nodes[node].function;
            let add = || self.all.push(Feature::Passes(function));
            self.of_node[node] = *of_function.entry(function).or_insert_with(add);
        }
    }
}

/// The features of every route, as a tree in which each node adds one that the route lacked.
pub struct Traits {
    /// Node 0 is the root.
    pub nodes: Vec<Trait>,
    pub of_route: IdVec<RouteId, u32>,
}

impl Traits {
    pub fn of(flow: &Flow, features: &Features, routes: &Routes) -> Self {
        let mut traits =
            Self { nodes: vec![Trait::default()], of_route: IdVec::filled(0, routes.count()) };
        // How often the route so far has each feature, and its turns with their nodes and features.
        let mut counts = IdVec::<FeatureId, u32>::filled(0, features.all.len());
        let mut open = Vec::new();
        routes.depth_first(
            |_| true,
            |visit| match visit {
                Visit::Enter(route, turn) => {
                    let mut node = open.last().map_or(0, |&(node, _)| node);
                    if let Turn::Enter(entry, _) = turn {
                        node = traits.add(node, FeatureId::from_index(entry.index()));
                    }
                    let passes = features.of_node[turn.node(flow)];
                    counts[passes] += 1;
                    if counts[passes] == 1 {
                        node = traits.add(node, passes);
                    }
                    traits.of_route[route] = node;
                    open.push((node, passes));
                }
                Visit::Leave(_) => {
                    let (_, passes) = open.pop().expect("it was entered");
                    counts[passes] -= 1;
                }
            },
        );
        traits
    }

    fn add(&mut self, parent: u32, feature: FeatureId) -> u32 {
        self.nodes.push(Trait { parent, feature: feature.index() as u32 });
        self.nodes.len() as u32 - 1
    }
}
