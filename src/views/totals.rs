//! What a producer measured of whole functions, in a graph that does not mark re-entry.

use super::matrix::Matrix;
use crate::model::{IdVec, NodeId, Part, add_costs, function_totals};

#[derive(Clone)]
pub struct Totals {
    pub inclusive: Matrix<NodeId>,
    /// For each node that has a total, the calls to it that have no recorded caller.
    pub outermost_calls: IdVec<NodeId, Option<u64>>,
    /// Whether each node ever ran inside itself.
    pub recurs: IdVec<NodeId, bool>,
}

impl Totals {
    /// `None` unless every part has totals. `node_of` gives ids below `count`.
    pub fn of(
        parts: &[Part],
        node_of: impl Fn(NodeId) -> NodeId,
        count: usize,
        width: usize,
    ) -> Option<Self> {
        function_totals(parts).next()?;
        let mut inclusive = Matrix::zeroed(count, width);
        let (mut outermost_calls, mut recurs) =
            (IdVec::filled(None, count), IdVec::filled(false, count));
        for (total, costs) in function_totals(parts) {
            let node = node_of(total.site.node);
            add_costs(&mut inclusive[node], costs);
            recurs[node] |= total.recurs;
            let calls: &mut u64 = outermost_calls[node].get_or_insert(0);
            *calls = calls.saturating_add(total.calls);
        }
        for (call, _) in parts.iter().flat_map(|part| part.calls.iter()) {
            if let Some(calls) = &mut outermost_calls[node_of(call.to.node)] {
                *calls = calls.saturating_sub(call.count);
            }
        }
        Some(Self { inclusive, outermost_calls, recurs })
    }

    /// Whether every node has a total, as it has unless the input was cut short.
    pub fn is_complete(&self) -> bool {
        self.outermost_calls.iter().all(Option::is_some)
    }
}
