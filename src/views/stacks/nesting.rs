//! Counting a call that runs inside itself once for each time that it is on the stack.
//!
//! Valgrind does that, and so what enters a node also leaves it. cProfile counts only the outermost,
//! and a cycle such as that of Python's imports then seems to allow a single round.

use crate::model::{Cost, IdVec, NodeId};
use crate::views::flow::{EdgeId, Flow};

/// Each sweep carries an imbalance one call further.
const SWEEPS: usize = 40;

/// In a flow with totals, raises the weights of the calls that may nest until the nodes balance.
pub fn count_nested_calls(flow: &mut Flow) {
    let Some(totals) = &flow.recorded else { return };
    // In a graph that lacks much of its self cost, as when it is cut short, no stacks can reach them.
    let is_beyond_reach = |node| totals.inclusive[node][0] / 3 > flow.totals[0] / 2;
    if flow.width == 0 || flow.nodes.ids().any(is_beyond_reach) {
        flow.recorded = None;
        return;
    }
    let may_nest = |&id: &EdgeId| {
        let edge = flow.edges[id];
        edge.calls > 1 && totals.recurs[edge.from] && totals.recurs[edge.to] && flow.is_internal(id)
    };
    let nesting: Vec<_> = flow.edges.ids().filter(may_nest).collect();
    if !nesting.is_empty() {
        (0..flow.width).for_each(|event| raise(flow, &nesting, event));
    }
}

fn raise(flow: &mut Flow, nesting: &[EdgeId], event: usize) {
    let mut weights: IdVec<EdgeId, _> =
        flow.edges.ids().map(|id| flow.weights[id][event] as f64).collect();
    // For each node, what leaves it less what enters it.
    let unrooted = |node| flow.own[node][event] as f64 - flow.surplus(node, event) as f64;
    let mut excess: IdVec<NodeId, _> = flow.nodes.ids().map(unrooted).collect();
    for (id, edge) in flow.edges.entries() {
        excess[edge.from] += weights[id];
        excess[edge.to] -= weights[id];
    }
    // No sum of weights may overflow.
    let ceiling = (Cost::MAX / 4) as f64 / flow.edges.len() as f64;
    for _ in 0..SWEEPS {
        let [mut entering, mut leaving] = [(); 2].map(|()| IdVec::filled(0.0, excess.len()));
        for &id in nesting {
            entering[flow.edges[id].to] += weights[id];
            leaving[flow.edges[id].from] += weights[id];
        }
        let before = excess.clone();
        for &id in nesting {
            let (edge, old) = (flow.edges[id], weights[id]);
            // What each end lacks, as a part of the weights that can make up for it.
            let at_callee = before[edge.to].max(0.0) / entering[edge.to].max(1.0);
            let at_caller = -before[edge.from].min(0.0) / leaving[edge.from].max(1.0);
            let most = ceiling.min(flow.weights[id][event] as f64 * edge.calls as f64);
            weights[id] = (old * (1.0 + (at_callee + at_caller) / 2.0)).min(most).max(old);
            excess[edge.from] += weights[id] - old;
            excess[edge.to] -= weights[id] - old;
        }
    }
    for &id in nesting {
        flow.weights[id][event] = flow.weights[id][event].max(weights[id] as Cost);
    }
}
