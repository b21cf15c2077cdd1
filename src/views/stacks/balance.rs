//! Balancing the flow: how much cost each call carries, so that all self cost is reached.

use super::amounts::apportion;
use crate::model::{Cost, NodeId};
use crate::views::flow::{EdgeId, Flow};
use crate::views::matrix::Matrix;

/// A flow in which exactly what leaves each node or cycle enters it.
pub struct Balanced {
    /// The cost on each call that is not inside a cycle. In a balanced graph, its weight.
    pub carried: Matrix<EdgeId>,
    /// The cost that starts a stack at each node.
    pub rooted: Matrix<NodeId>,
}

/// Goes from callees to callers, and shares what leaves among the ways in by their weights.
/// `flow` may be what is left of `whole`, and then starts stacks only where that does.
pub fn balance(flow: &Flow, whole: &Flow) -> Balanced {
    let mut balanced = Balanced {
        carried: Matrix::zeroed(flow.edges.len(), flow.width),
        rooted: Matrix::zeroed(flow.nodes.len(), flow.width),
    };
    let mut callers = Vec::new();
    for component in flow.members.ids() {
        let members = &flow.members[component];
        let is_cycle = flow.is_cycle(component);
        for group in members.rchunks(if is_cycle { members.len() } else { 1 }) {
            callers.clear();
            callers.extend(group.iter().flat_map(|&node| &flow.incoming[node]));
            callers.retain(|&edge| !is_cycle || !flow.is_internal(edge));
            (0..flow.width)
                .for_each(|event| balanced.supply([flow, whole], group, &callers, event));
        }
    }
    balanced
}

impl Balanced {
    fn supply(
        &mut self,
        [flow, whole]: [&Flow; 2],
        group: &[NodeId],
        callers: &[EdgeId],
        event: usize,
    ) {
        let leaving = |&node: &NodeId| {
            let calls = flow.outgoing[node].iter().map(|&edge| self.carried[edge][event]);
            flow.own[node][event] + calls.sum::<Cost>()
        };
        let amount: Cost = group.iter().map(leaving).sum();
        let weight = |&edge: &EdgeId| flow.weights[edge][event] as u64;
        let called: u128 = callers.iter().map(weight).map(u128::from).sum();
        if called == amount as u128 {
            return callers
                .iter()
                .for_each(|&edge| self.carried[edge][event] = flow.weights[edge][event]);
        }
        let ways_in = |flow: &Flow| -> Vec<_> {
            let calls = callers.iter().map(|&edge| flow.weights[edge][event]);
            let roots =
                group.iter().map(|&node| flow.surplus(node, event).min(whole.surplus(node, event)));
            calls.chain(roots).map(|weight| weight as u64).collect()
        };
        let has_weight = |weights: &Vec<u64>| weights.iter().any(|&weight| weight > 0);
        let weights =
            [flow, whole].into_iter().map(ways_in).find(has_weight).unwrap_or_else(|| vec![1]);
        let mut shares = apportion(amount, weights.iter().copied());
        callers
            .iter()
            .zip(&mut shares)
            .for_each(|(&edge, share)| self.carried[edge][event] = share);
        group.iter().zip(shares).for_each(|(&node, share)| self.rooted[node][event] = share);
    }
}
