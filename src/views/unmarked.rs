//! Recursion in a graph that does not mark re-entry, where a call's cost may be counted many times.

use foldhash::HashSet;

use super::flow::Flow;
use super::matrix::Matrix;
use crate::model::{
    CallGraph, Cost, FunctionId, IdVec, Metric, Node, Profile, Table, add_costs, function_totals,
};

pub struct UnmarkedRecursion {
    /// The callers and callees that lie on a cycle.
    pairs: HashSet<(FunctionId, FunctionId)>,
    limits: Matrix<FunctionId>,
    /// Whether a function's inclusive cost may really be less.
    pub is_upper_bound: IdVec<FunctionId, bool>,
}

impl UnmarkedRecursion {
    /// None if re-entry is marked, or if the producer has totals and so counts each call once.
    pub fn of(profile: &Profile, graph: &CallGraph) -> Option<Self> {
        let marks_reentry = graph.nodes.iter().any(|(_, node)| node.level > 1);
        if marks_reentry || function_totals(&graph.parts).next().is_some() {
            return None;
        }
        // Merging functions closes cycles that are no recursion, so the flow is of the unmerged ones.
        let mut unmerged = Table::<FunctionId, _>::default();
        let nodes = graph
            .nodes
            .map(|&node| Node { function: unmerged.intern((node.function, node.variant)), ..node });
        let (count, width) = (profile.symbols.functions.len(), profile.events.len());
        let flow = Flow::new(nodes, |node| node, &graph.parts, unmerged.len(), width);

        let mut pairs = HashSet::default();
        for (call, _) in graph.calls() {
            let (from, to) = (call.from.node, call.to.node);
            if flow.component_of[from] == flow.component_of[to] {
                pairs.insert((graph.nodes[from].function, graph.nodes[to].function));
            }
        }

        let inclusive = flow.inclusive_by_function();
        let is_unmerged_bound = upper_bounds(&flow, &inclusive);
        let mut limits = Matrix::zeroed(count, width);
        let mut is_upper_bound = IdVec::filled(false, count);
        for (id, &(function, _)) in unmerged.iter() {
            for (limit, cost) in limits[function].iter_mut().zip(&inclusive[id]) {
                *limit = limit.saturating_add(*cost);
            }
            is_upper_bound[function] |= is_unmerged_bound[id];
        }
        Some(Self { pairs, limits, is_upper_bound })
    }

    /// Whether a call between these functions may run inside a like one.
    pub fn holds(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.pairs.contains(&(caller, callee))
    }

    /// The most that stacks with this function can cost.
    pub fn limit(&self, function: FunctionId, metric: &Metric) -> Cost {
        metric.of(&self.limits[function])
    }
}

/// The functions in a cycle with others, unless all their cost comes in calls from outside it.
fn upper_bounds(flow: &Flow, inclusive: &Matrix<FunctionId>) -> IdVec<FunctionId, bool> {
    let mut is_in_cycle = IdVec::filled(false, flow.function_count);
    let mut from_outside = Matrix::zeroed(flow.function_count, flow.width);
    for (id, edge) in flow.edges.entries() {
        let [caller, callee] = [edge.from, edge.to].map(|node| flow.nodes[node].function);
        if flow.is_internal(id) {
            is_in_cycle[callee] |= caller != callee;
        } else {
            add_costs(&mut from_outside[callee], &flow.weights[id]);
        }
    }
    is_in_cycle.ids().map(|id| is_in_cycle[id] && from_outside[id] != inclusive[id]).collect()
}
