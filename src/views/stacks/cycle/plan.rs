//! Following the large packets through a cycle, as far as they stay large.
//!
//! At each node, the calls that have not arrived yet stand in as further callers. What the packets
//! take of each call is struck off, and the rest is left for later rounds and for random walks.

use foldhash::{HashMap, HashSet};

use super::routes::{EntryId, RouteId, Routes, Turn};
use crate::model::{FunctionId, Id, IdVec, Node, NodeId};
use crate::views::flow::{ComponentId, EdgeId};
use crate::views::stacks::evidence::{
    Answer, Arrival, Callers, EVIDENT_SHARE, Evidence, MAX_CALLERS, MAX_SINGLE_CALLERS, MAX_SITES,
    Question,
};

/// A packet with this share of the profile is followed.
const FOLLOWED_SHARE: f64 = 5e-4;
/// A piece with less than this share gets no route of its own.
const SMALLEST_SHARE: f64 = 1e-4;
/// Earlier shares were estimates, so a later one may be this many times what they have left.
const OVERDRAFT: f64 = 1.1;
const MAX_ROUNDS: usize = 30;
/// The error of a cost that is what an estimate has left over, as a part of it.
const REMAINDER_ERROR: f64 = 0.1;

/// Calls that have reached a node on one route.
#[derive(Clone, Copy)]
pub struct Traveller {
    pub route: RouteId,
    pub entry: EntryId,
    pub arrival: Arrival,
    /// It is a single stack, and large enough to be followed.
    pub is_followed: bool,
}

/// What no followed packet has taken of a call.
#[derive(Clone, Copy, Default)]
pub struct Left {
    pub calls: f64,
    pub cost: f64,
}

#[derive(Clone, Default)]
pub struct AtNode {
    /// Those that have yet to be divided.
    pub waiting: Vec<Traveller>,
    /// Routes that were divided, with the cost that went on in calls too small to follow.
    pub stalled: Vec<(RouteId, f64)>,
    /// Routes that were divided, with the cost that left the cycle here.
    pub ended: Vec<Traveller>,
    own_left: f64,
}

/// Cost that goes into none of a node's large calls.
#[derive(Clone, Copy)]
struct Rest {
    own: f64,
    /// In calls out of the cycle.
    outer: f64,
    /// In calls inside it.
    inner: f64,
}

/// The state of all cycles of a flow, in its first event.
pub struct Plan<'a> {
    evidence: Evidence<'a>,
    /// The least cost that is followed.
    least: f64,
    total: f64,
    pub left: IdVec<EdgeId, Left>,
    pub nodes: IdVec<NodeId, AtNode>,
}

impl<'a> Plan<'a> {
    pub fn new(evidence: Evidence<'a>, total: f64) -> Self {
        let flow = evidence.flow;
        let left = flow
            .edges
            .entries()
            .map(|(id, edge)| Left { calls: edge.calls as f64, cost: flow.weights[id][0] as f64 });
        let nodes = flow
            .nodes
            .ids()
            .map(|node| AtNode { own_left: flow.own[node][0] as f64, ..AtNode::default() });
        Self {
            evidence,
            least: (total * FOLLOWED_SHARE).max(1.0),
            total,
            left: left.collect(),
            nodes: nodes.collect(),
        }
    }

    pub fn is_worth_following(&self, cost: f64) -> bool {
        cost >= self.least
    }

    /// Divides the packets that wait in a cycle, round after round. `entries_meet` gives a number
    /// that grows with the start that the stacks of two entries share.
    pub fn follow(
        &mut self,
        component: ComponentId,
        routes: &mut Routes,
        entries_meet: impl Fn(EntryId, EntryId) -> u32,
    ) {
        let order = self.callers_first(component);
        let meeting = |routes: &Routes, one: &Traveller, other: &Traveller| {
            if one.entry == other.entry {
                (1 << 32) + routes.common_start(one.route, other.route).index() as u64
            } else {
                entries_meet(one.entry, other.entry).into()
            }
        };
        for _ in 0..MAX_ROUNDS {
            let mut has_moved = false;
            for &node in &order {
                while self.nodes[node].waiting.iter().any(|it| it.is_followed) {
                    self.divide(node, routes, &meeting);
                    has_moved = true;
                }
            }
            if !has_moved {
                break;
            }
        }
    }

    /// The nodes that large calls reach, each after its callers except where a call closes a cycle.
    fn callers_first(&self, component: ComponentId) -> Vec<NodeId> {
        let flow = self.evidence.flow;
        let callees = |node: NodeId| {
            let is_large =
                |edge: &&EdgeId| flow.is_internal(**edge) && self.left[**edge].cost >= self.least;
            let mut edges: Vec<_> = flow.outgoing[node].iter().filter(is_large).collect();
            edges.sort_by(|&&a, &&b| self.left[a].cost.total_cmp(&self.left[b].cost));
            edges.into_iter().map(|&edge| flow.edges[edge].to).collect::<Vec<_>>()
        };
        let entered = |node: &NodeId| {
            self.nodes[*node]
                .waiting
                .iter()
                .filter(|it| it.is_followed)
                .map(|it| it.arrival.cost)
                .sum::<f64>()
        };
        let mut entries: Vec<_> =
            flow.members[component].iter().copied().filter(|node| entered(node) > 0.0).collect();
        entries.sort_by(|a, b| entered(a).total_cmp(&entered(b)));

        let (mut order, mut seen) = (Vec::new(), HashSet::default());
        let mut path = vec![(None, entries)];
        while let Some((node, next)) = path.last_mut() {
            match next.pop() {
                Some(callee) if seen.insert(callee) => path.push((Some(callee), callees(callee))),
                Some(_) => {}
                None => {
                    order.extend(*node);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Divides the largest of the packets that wait at a node.
    fn divide(
        &mut self,
        node: NodeId,
        routes: &mut Routes,
        meeting: &impl Fn(&Routes, &Traveller, &Traveller) -> u64,
    ) {
        let travellers = self.take_largest(node);
        let (sites, rest) = self.outlets(node);
        let rest_cost = rest.own + rest.inner + rest.outer;
        let leaving = rest_cost + sites.iter().map(|&edge| self.left[edge].cost).sum::<f64>();
        if sites.is_empty() {
            for traveller in travellers {
                let part =
                    |cost: f64| cost * (traveller.arrival.cost / rest_cost.max(1.0)).min(1.0);
                self.finish(node, traveller, part(rest.own), part(rest.outer), 0.0);
            }
            return;
        }
        let mut callers: Vec<_> = travellers.iter().map(|it| it.arrival).collect();
        callers.extend(self.stand_ins(node, MAX_CALLERS - callers.len()));
        let factor = callers.iter().map(|it| it.cost).sum::<f64>() / leaving;

        let flow = self.evidence.flow;
        let meeting = |one: usize, other: usize| {
            Some(meeting(routes, travellers.get(one)?, travellers.get(other)?))
        };
        let mut question = Question::new(self.evidence, node, callers, meeting);
        let running = self.running_callees(&travellers, &sites, routes);
        for &edge in &sites {
            let Node { function, level, .. } = flow.nodes[flow.edges[edge].to];
            // Only a function that is on the stack can be entered again.
            let may_call = |caller: usize| {
                let is_known = flow.marks_reentry && caller < travellers.len();
                !is_known || running[&function].contains(caller) == (level > 1)
            };
            let Left { calls, cost } = self.left[edge];
            question.add_site(edge, calls, cost * factor, may_call);
        }
        (question.own, question.others) = (rest.own * factor, (rest.inner + rest.outer) * factor);
        let answer = question.answer();
        for traveller in travellers.into_iter().enumerate() {
            self.send_on(node, traveller, (&sites, rest), &answer, routes);
        }
    }

    /// For each function that is called at some sites, the travellers that have it on their route.
    fn running_callees(
        &self,
        travellers: &[Traveller],
        sites: &[EdgeId],
        routes: &Routes,
    ) -> HashMap<FunctionId, Callers> {
        let flow = self.evidence.flow;
        let callee = |&edge: &EdgeId| flow.nodes[flow.edges[edge].to].function;
        let mut running: HashMap<_, _> =
            sites.iter().map(|site| (callee(site), Callers::default())).collect();
        for (position, traveller) in travellers.iter().enumerate() {
            for turn in routes.items(traveller.route) {
                if let Some(callers) = running.get_mut(&flow.nodes[turn.node(flow)].function) {
                    *callers = callers.with(Callers::only(position));
                }
            }
        }
        running
    }

    fn take_largest(&mut self, node: NodeId) -> Vec<Traveller> {
        let waiting = &mut self.nodes[node].waiting;
        waiting.sort_by(|a, b| {
            (a.is_followed.cmp(&b.is_followed)).then(a.arrival.cost.total_cmp(&b.arrival.cost))
        });
        let count =
            waiting.iter().rev().take(MAX_SINGLE_CALLERS).take_while(|it| it.is_followed).count();
        waiting.drain(waiting.len() - count..).rev().collect()
    }

    /// Gives the traveller at a position among the callers its part of an answer.
    fn send_on(
        &mut self,
        node: NodeId,
        (position, traveller): (usize, Traveller),
        (sites, rest): (&[EdgeId], Rest),
        answer: &Answer,
        routes: &mut Routes,
    ) {
        let flow = self.evidence.flow;
        let in_sites: f64 = answer.sites.iter().map(|site| site.arrivals[position].cost).sum();
        let given = in_sites + answer.own[position] + answer.others[position];
        let scale = if given > 0.0 { traveller.arrival.cost / given } else { 0.0 };
        let others =
            (answer.others[position] * scale / (rest.inner + rest.outer).max(1.0)).min(1.0);
        self.strike_small_exits(node, sites, others);
        let (mut outer, mut passed_on) = (others * rest.outer, 0.0);
        for (&edge, site) in sites.iter().zip(&answer.sites) {
            let left = &mut self.left[edge];
            let cost = (site.arrivals[position].cost * scale).min(left.cost * OVERDRAFT);
            if flow.is_internal(edge) && cost < self.total * SMALLEST_SHARE {
                continue;
            }
            let arrival = Arrival { cost, ..site.arrivals[position] };
            *left = Left {
                calls: (left.calls - arrival.calls).max(0.0),
                cost: (left.cost - cost).max(0.0),
            };
            if flow.is_internal(edge) {
                let route = routes.child(traveller.route, Turn::Call(edge));
                let is_followed = self.is_worth_following(cost.min(flow.weights[edge][0] as f64));
                self.nodes[flow.edges[edge].to].waiting.push(Traveller {
                    route,
                    arrival,
                    is_followed,
                    ..traveller
                });
                passed_on += cost;
            } else {
                outer += cost;
            }
        }
        let own = (answer.own[position] * scale).min(rest.own * OVERDRAFT);
        self.finish(node, traveller, own, outer, passed_on);
    }

    fn strike_small_exits(&mut self, node: NodeId, sites: &[EdgeId], part: f64) {
        let flow = self.evidence.flow;
        for &edge in flow.outgoing[node]
            .iter()
            .filter(|edge| !flow.is_internal(**edge) && !sites.contains(edge))
        {
            let (left, kept) = (&mut self.left[edge], (1.0 - part).max(0.0));
            *left = Left { calls: left.calls * kept, cost: left.cost * kept };
        }
    }

    /// What neither leaves the cycle here nor is passed on stays for the walks.
    fn finish(&mut self, node: NodeId, traveller: Traveller, own: f64, outer: f64, passed_on: f64) {
        let stalled = traveller.arrival.cost - own - outer - passed_on;
        let at = &mut self.nodes[node];
        at.own_left = (at.own_left - own).max(0.0);
        let part = (own + outer) / traveller.arrival.cost.max(1.0);
        let error =
            if part > 0.999 { traveller.arrival.error } else { (own + outer) * REMAINDER_ERROR };
        at.ended.push(Traveller {
            arrival: Arrival { cost: own + outer, error, ..traveller.arrival },
            ..traveller
        });
        if stalled >= 1.0 {
            at.stalled.push((traveller.route, stalled));
        }
    }

    /// What is left of a node: its large calls, costliest first, and the rest.
    fn outlets(&self, node: NodeId) -> (Vec<EdgeId>, Rest) {
        let flow = self.evidence.flow;
        let mut edges = flow.outgoing[node].to_vec();
        edges.sort_by(|&a, &b| self.left[b].cost.total_cmp(&self.left[a].cost));
        let is_large = |edge: &&EdgeId| self.left[**edge].cost >= self.total * EVIDENT_SHARE;
        let small = edges.split_off(edges.iter().take(MAX_SITES).take_while(is_large).count());
        let sum = |is_internal| -> f64 {
            small
                .iter()
                .filter(|&&edge| flow.is_internal(edge) == is_internal)
                .map(|&edge| self.left[edge].cost)
                .sum()
        };
        let at = &self.nodes[node];
        let stalled: f64 = at.stalled.iter().map(|it| it.1).sum();
        (edges, Rest { own: at.own_left, outer: sum(false), inner: (sum(true) - stalled).max(0.0) })
    }

    /// At most so many callers for all that has yet to be divided at a node.
    fn stand_ins(&self, node: NodeId, room: usize) -> Vec<Arrival> {
        let flow = self.evidence.flow;
        let pending =
            flow.incoming[node].iter().filter(|&&edge| flow.is_internal(edge)).map(|&edge| {
                let Left { calls, cost } = self.left[edge];
                let is_untouched = cost == flow.weights[edge][0] as f64;
                let error = if is_untouched { 0.0 } else { cost * REMAINDER_ERROR };
                Arrival {
                    edge: Some(edge),
                    calls,
                    has_exact_calls: calls.fract() == 0.0,
                    cost,
                    error,
                    relay: None,
                }
            });
        let mut all: Vec<_> = pending
            .chain(self.nodes[node].waiting.iter().map(|it| it.arrival))
            .filter(|it| it.cost >= 1.0)
            .collect();
        all.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        let large = all.iter().take(room - 1).take_while(|it| it.cost >= self.least).count();
        if large < all.len() {
            let together = Arrival::together(all.drain(large..));
            all.push(together);
        }
        all
    }
}
