//! What is known at one node, when its callers' costs are to be shared among its call sites.

use super::arrival::Arrival;
use super::callers::{Callers, MAX_CALLERS};
use super::sites::Evidence;
use crate::model::{Cost, NodeId};
use crate::views::flow::{EdgeId, Flow};

/// Callers are ruled out only if the others have this much of a site's cost.
const ENOUGH_FOR_SITE: f64 = 0.9;
/// The most self cost that goes with one call into or out of a node.
const MAX_OVERHEAD: f64 = 60.0;

#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub edge: EdgeId,
    /// 0 if they were not counted.
    pub calls: f64,
    pub cost: f64,
    /// The callers that nothing rules out.
    pub possible: Callers,
    pub is_indirect: bool,
}

impl CallSite {
    /// A guessed share that is struck off leaves a fraction.
    pub fn has_exact_calls(&self) -> bool {
        self.calls.fract() == 0.0
    }
}

pub struct Question<'a> {
    pub evidence: Evidence<'a>,
    pub callers: Vec<Arrival>,
    /// For each caller its cost in every event, where that is known.
    pub all_costs: &'a [Vec<Cost>],
    /// The costliest first.
    pub sites: Vec<CallSite>,
    /// The node's self cost.
    pub own: f64,
    /// The cost of the sites that are too small to be listed.
    pub others: f64,
    /// Callers that are likely to behave alike: they share the start or the end of their stacks.
    pub groups: Vec<Callers>,
    /// Groups that are all the calls from one site, so that the sum of their counts is exact.
    pub whole_calls: Vec<Callers>,
    pub has_exact_total: bool,
    /// The node calls itself, so it ran more often than its callers' counts say.
    pub is_recursive: bool,
}

impl<'a> Question<'a> {
    /// `meeting` gives a number that grows with the start that two callers' stacks share, if each
    /// is a single stack. It is asked once for each pair.
    pub fn new(
        evidence: Evidence<'a>,
        node: NodeId,
        callers: Vec<Arrival>,
        meeting: impl Fn(usize, usize) -> Option<u64>,
    ) -> Self {
        let flow = evidence.flow;
        let (mut groups, whole_calls) = by_last_call(flow, &callers);
        groups.extend(by_common_start(callers.len(), meeting));
        groups.retain(|group| (2..callers.len()).contains(&group.count()));
        groups.sort_unstable();
        groups.dedup();
        let calls: f64 = callers.iter().map(|it| it.calls).sum();
        Self {
            evidence,
            callers,
            all_costs: &[],
            sites: Vec::new(),
            own: 0.0,
            others: 0.0,
            groups,
            whole_calls,
            has_exact_total: (calls - flow.calls_into(node)).abs() < 0.5,
            is_recursive: flow.is_recursive[node],
        }
    }

    /// Lists a site with what is left of its calls and cost. `may_call` says whether a caller's
    /// stack allows the call.
    pub fn add_site(
        &mut self,
        edge: EdgeId,
        calls: f64,
        cost: f64,
        may_call: impl Fn(usize) -> bool,
    ) {
        let may_reach = |caller: usize| self.evidence.may_reach(self.callers[caller].edge, edge);
        let mut possible = self.everyone();
        for allows in [&may_call as &dyn Fn(usize) -> bool, &may_reach] {
            let narrowed: Callers = possible.iter().filter(|&it| allows(it)).collect();
            if narrowed.count() > 0 && self.sum(narrowed, |it| it.cost) >= cost * ENOUGH_FOR_SITE {
                possible = narrowed;
            }
        }
        let is_indirect = self.evidence.is_indirect(edge);
        self.sites.push(CallSite { edge, calls, cost, possible, is_indirect });
    }

    pub fn everyone(&self) -> Callers {
        Callers::all(self.callers.len())
    }

    pub fn sum(&self, callers: Callers, of: impl Fn(&Arrival) -> f64) -> f64 {
        callers.iter().map(|it| of(&self.callers[it])).sum()
    }

    /// The number of calls into the node.
    pub fn calls(&self) -> f64 {
        self.callers.iter().map(|caller| caller.calls).sum()
    }

    /// The number of calls from the listed sites.
    pub fn calls_made(&self) -> f64 {
        self.sites.iter().map(|site| site.calls).sum()
    }

    /// The self cost that goes with each call, whether it enters the node or leaves it.
    pub fn overhead(&self) -> f64 {
        (self.own / (self.calls() + self.calls_made()).max(1.0)).min(MAX_OVERHEAD)
    }

    /// The self cost that goes with no call from a listed site.
    pub fn own_besides_sites(&self) -> f64 {
        self.own - self.overhead() * self.calls_made()
    }

    /// Whether these callers have enough cost for a site, in every event.
    pub fn can_hold(&self, callers: Callers, site: &CallSite) -> bool {
        let holds_event = |(event, &needed): (usize, &Cost)| {
            needed <= callers.iter().map(|it| self.all_costs[it][event]).sum()
        };
        let knows_all_events =
            !self.all_costs.is_empty() && self.sum(callers, |it| it.error) == 0.0;
        let needed = &self.evidence.flow.weights[site.edge];
        site.cost <= self.sum(callers, Arrival::most)
            && (!knows_all_events || needed.iter().enumerate().all(holds_event))
    }
}

/// For each pair of single stacks, the callers that share as long a start with the first.
fn by_common_start(count: usize, meeting: impl Fn(usize, usize) -> Option<u64>) -> Vec<Callers> {
    let (mut meetings, mut groups) = ([[None; MAX_CALLERS]; MAX_CALLERS], Vec::new());
    for one in 0..count {
        meetings[one] = std::array::from_fn(|other| match other {
            _ if other < one => meetings[other][one],
            _ if other < count => meeting(one, other),
            _ => None,
        });
        let with_others = &meetings[one][..count];
        for start in with_others[one + 1..].iter().filter(|it| it.is_some()) {
            groups.push((0..count).filter(|&other| with_others[other] >= *start).collect());
        }
    }
    groups
}

/// The callers that come from one site or one function, and those that are all of a site's calls.
fn by_last_call(flow: &Flow, callers: &[Arrival]) -> (Vec<Callers>, Vec<Callers>) {
    let (mut groups, mut whole_calls) = (Vec::new(), Vec::new());
    let with_function = |edge: EdgeId| (edge, flow.nodes[flow.edges[edge].from].function);
    let last_calls: Vec<_> = callers.iter().map(|it| it.edge.map(with_function)).collect();
    let positions = || 0..callers.len();
    for &(edge, function) in last_calls.iter().flatten() {
        let is_same_call = |&at: &usize| last_calls[at].is_some_and(|it| it.0 == edge);
        let is_same_function = |&at: &usize| last_calls[at].is_some_and(|it| it.1 == function);
        let same_call: Callers = positions().filter(is_same_call).collect();
        let calls: f64 = same_call.iter().map(|it| callers[it].calls).sum();
        if (calls - flow.edges[edge].calls as f64).abs() < 0.5 {
            whole_calls.push(same_call);
        }
        groups.extend([same_call, positions().filter(is_same_function).collect()]);
    }
    (groups, whole_calls)
}
