//! Finding calls that functions only pass on, as wrappers and dispatchers do.
//!
//! If a call further down has the same count and nearly the same cost as one above it, the two are
//! the same calls, however many others go through the functions between them.

use foldhash::HashMap;

use crate::views::flow::{EdgeId, Flow};

const MAX_LEGS: usize = 4;
/// The search from one call ends when it has more ways to follow than this.
const MAX_WAYS: usize = 100;
/// The cost that a function may take for passing on one call.
const MAX_OVERHEAD: f64 = 100.0;
/// The part of a call's cost that may be lost on the way.
const MAX_LOSS: f64 = 0.3;

/// The rest of the way that some calls are known to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relay(u32);

/// One call of a relay.
#[derive(Clone, Copy)]
pub struct Leg {
    pub edge: EdgeId,
    /// The part of the cost that goes on into this call.
    pub kept: f64,
    pub next: Option<Relay>,
}

#[derive(Default)]
pub struct Relays {
    starts: HashMap<EdgeId, Relay>,
    legs: Vec<Leg>,
}

impl Relays {
    /// Looks at the calls that cost at least `least` in the first event.
    pub fn find(flow: &Flow, least: f64) -> Self {
        let mut relays = Self::default();
        for (first, _) in
            flow.edges.entries().filter(|(id, edge)| edge.calls > 0 && cost(flow, *id) >= least)
        {
            let Some(way) = way_to_twin(flow, first) else { continue };

            let kept =
                (cost(flow, way[way.len() - 1]) / cost(flow, first)).powf(1.0 / way.len() as f64);
            let mut next = None;
            for &edge in way.iter().rev() {
                relays.legs.push(Leg { edge, kept, next });
                next = Some(Relay(relays.legs.len() as u32 - 1));
            }
            relays.starts.extend(next.map(|start| (first, start)));
        }
        relays
    }

    /// The relay that all the calls of an edge go on.
    pub fn after(&self, edge: EdgeId) -> Option<Relay> {
        self.starts.get(&edge).copied()
    }

    pub fn leg(&self, relay: Relay) -> Leg {
        self.legs[relay.0 as usize]
    }
}

fn cost(flow: &Flow, edge: EdgeId) -> f64 {
    flow.weights[edge][0] as f64
}

/// The shortest way from a call to one that has its count and nearly its cost, unless there are two.
fn way_to_twin(flow: &Flow, first: EdgeId) -> Option<Vec<EdgeId>> {
    let (calls, whole) = (flow.edges[first].calls, cost(flow, first));
    // The more calls there are, the less likely it is that a count is the same by chance.
    let by_count = (0.002 * (calls as f64).sqrt()).min(MAX_LOSS) * whole;
    let by_overhead =
        |legs: usize| (MAX_OVERHEAD * calls as f64 * legs as f64).min(MAX_LOSS * whole);
    let least = |legs: usize| whole - by_overhead(legs).max(by_count);
    let mut ways = vec![vec![first]];
    for legs in 1..=MAX_LEGS {
        let mut longer = Vec::new();
        for way in &ways {
            let node = flow.edges[way[legs - 1]].to;
            let has_room = |&&edge: &&EdgeId| {
                flow.edges[edge].calls >= calls
                    && cost(flow, edge) >= least(MAX_LEGS)
                    && !way.contains(&edge)
            };
            if !flow.is_recursive[node] {
                let calls_on = flow.outgoing[node].iter().filter(has_room);
                longer.extend(calls_on.map(|&edge| [way, &[edge][..]].concat()));
            }
        }
        let is_twin = |way: &&Vec<EdgeId>| {
            let last = way[legs];
            let fits = flow.weights[last]
                .iter()
                .zip(&flow.weights[first])
                .all(|(last, first)| last <= first);

            flow.edges[last].calls == calls && fits && cost(flow, last) >= least(legs)
        };
        match longer.iter().filter(is_twin).collect::<Vec<_>>()[..] {
            [] if longer.len() <= MAX_WAYS => {}
            [way] => return Some(way[1..].to_vec()),
            _ => return None,
        }
        ways = longer;
    }
    None
}
