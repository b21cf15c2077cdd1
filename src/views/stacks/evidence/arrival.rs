//! What is known of the calls that reach a node.

use super::relays::Relay;
use crate::views::flow::EdgeId;

/// The error of a cost that nothing but proportion gave, as a part of it.
const GUESS_ERROR: f64 = 0.3;

/// The calls that reach a node on one stack, or on several that are taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival {
    /// The call that they all came through.
    pub edge: Option<EdgeId>,
    /// 0 if they were not counted.
    pub calls: f64,
    pub has_exact_calls: bool,
    pub cost: f64,
    /// About how far the cost may be off.
    pub error: f64,
    /// The way that they are known to go on.
    pub relay: Option<Relay>,
}

impl Arrival {
    /// All the calls of an edge.
    pub fn whole(edge: EdgeId, calls: f64, cost: f64) -> Self {
        Self { edge: Some(edge), calls, has_exact_calls: true, cost, ..Self::default() }
    }

    /// A share that no evidence gave.
    pub fn guessed(edge: Option<EdgeId>, calls: f64, cost: f64) -> Self {
        Self { edge, calls, cost, error: cost * GUESS_ERROR, ..Self::default() }
    }

    /// Several taken as one.
    pub fn together(all: impl Iterator<Item = Self>) -> Self {
        let add = |sum: Self, more: Self| Self {
            edge: if sum.edge == more.edge { sum.edge } else { None },
            relay: if sum.relay == more.relay { sum.relay } else { None },
            calls: sum.calls + more.calls,
            has_exact_calls: sum.has_exact_calls && more.has_exact_calls,
            cost: sum.cost + more.cost,
            error: (sum.error * sum.error + more.error * more.error).sqrt(),
        };
        all.reduce(add).unwrap_or_default()
    }

    /// The most that the cost may really be, with room for rounding.
    pub fn most(&self) -> f64 {
        self.cost * 1.001 + 2.0 * self.error
    }
}
