//! Taking cost through a cycle, from where it enters to where it leaves.
//!
//! The `plan` follows large packets by evidence, and `walks` draw routes for the rest. The routes
//! that end at one node are then weighted, in `attempts`, until each function has its inclusive cost.

mod attempts;
mod features;
mod fit;
mod plan;
mod routes;
mod sources;
mod walks;
mod weights;

use self::features::Features;
use self::plan::{Plan, Traveller};
use self::routes::{EntryId, RouteId, Routes, Turn};
use self::walks::Walker;
use self::weights::{Exit, Weighted};
use super::amounts::{Amounts, Scale, apportion};
use super::evidence::{Arrival, Evidence};
use super::paths::{Packet, PathId, Paths, Step};
use super::split::split;
use crate::error::Result;
use crate::limits::check_stack_count;
use crate::model::{Cost, FunctionId, Id, IdVec, NodeId};
use crate::views::flow::ComponentId;
use crate::views::matrix::{Matrix, is_zero};

/// The packets that have reached each node.
pub type Arrived = IdVec<NodeId, Option<Amounts<Packet>>>;

struct Entry {
    node: NodeId,
    route: RouteId,
    packets: Amounts<Packet>,
}

/// What the cycles of one flow share.
pub struct Cycles<'a> {
    evidence: Evidence<'a>,
    scale: &'a Scale,
    inclusive: &'a Matrix<FunctionId>,
    /// The node in the whole graph that each of the flow's is.
    graph_nodes: &'a IdVec<NodeId, NodeId>,
    plan: Plan<'a>,
    walker: Walker<'a>,
    features: Features,
}

impl<'a> Cycles<'a> {
    pub fn new(
        evidence: Evidence<'a>,
        scale: &'a Scale,
        inclusive: &'a Matrix<FunctionId>,
        graph_nodes: &'a IdVec<NodeId, NodeId>,
    ) -> Self {
        let plan = Plan::new(evidence, scale.first_total());
        let (walker, features) = (Walker::new(evidence.flow), Features::new(evidence.flow));
        Self { evidence, scale, inclusive, graph_nodes, plan, walker, features }
    }

    /// Replaces the packets that enter a cycle by those that leave it, with exactly the costs that
    /// `leaving` gives for each node.
    pub fn cross(
        &mut self,
        component: ComponentId,
        leaving: &Amounts<NodeId>,
        arrived: &mut Arrived,
        paths: &mut Paths,
    ) -> Result<()> {
        let width = self.scale.width();
        let mut routes = Routes::default();
        let mut entries = self.take_entries(component, arrived, &mut routes);
        let path_of = |entry: EntryId| entries[entry].packets.keys[0].path;
        self.plan.follow(component, &mut routes, |one, other| {
            paths.trie.common_start(path_of(one), path_of(other)).index() as u32
        });

        let starts: Vec<_> = entries.iter().map(|it| (it.node, it.route)).collect();
        self.walker.enter(component, &starts, |node| {
            let route = routes
                .child(RouteId::default(), Turn::Enter(EntryId::from_index(entries.len()), node));
            entries.push(Entry { node, route, packets: Amounts::new(width) });
            route
        });
        let mut exits: Vec<_> =
            leaving.iter().map(|(&node, costs)| self.planned_exit(node, costs)).collect();
        let weighted = self.meet_targets(component, &entries, &mut exits, &mut routes)?;
        self.leave(component, &routes, &by_route(&weighted, &routes), entries, arrived, paths)
    }

    /// Each large packet is an entry, and so are the small ones at each node together.
    fn take_entries(
        &mut self,
        component: ComponentId,
        arrived: &mut Arrived,
        routes: &mut Routes,
    ) -> IdVec<EntryId, Entry> {
        let mut entries = IdVec::<EntryId, _>::default();
        for &node in &self.evidence.flow.members[component] {
            let Some(packets) = arrived[node].take() else { continue };
            let mut groups = vec![Amounts::new(self.scale.width())];
            for (&packet, costs) in packets.iter() {
                if self.plan.is_worth_following(costs[0] as f64) {
                    groups.push(Amounts::new(costs.len()));
                    groups.last_mut().expect("one was just added").push_with(packet, costs);
                } else {
                    groups[0].push_with(packet, costs);
                }
            }
            for (position, packets) in
                groups.into_iter().enumerate().filter(|(_, it)| !it.keys.is_empty())
            {
                let entry = EntryId::from_index(entries.len());
                let route = routes.child(RouteId::default(), Turn::Enter(entry, node));
                let arrival = Arrival::together(packets.keys.iter().map(|it| it.arrival));
                self.plan.nodes[node].waiting.push(Traveller {
                    route,
                    entry,
                    arrival,
                    is_followed: position > 0,
                });
                entries.push(Entry { node, route, packets });
            }
        }
        entries
    }

    fn planned_exit<'c>(&self, node: NodeId, costs: &'c [Cost]) -> Exit<'c> {
        let ended = &self.plan.nodes[node].ended;
        let planned: f64 = ended.iter().map(|it| it.arrival.cost).sum();
        let whole = planned.max(costs[0] as f64).max(1.0);
        let routes = ended
            .iter()
            .filter(|it| it.arrival.cost > 0.0)
            .map(|it| (it.route, it.arrival.cost / whole));
        Exit {
            node,
            costs,
            planned: routes.collect(),
            unplanned: 1.0 - planned / whole,
            drawn: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Continues the entries' stacks along the routes.
    fn leave(
        &self,
        component: ComponentId,
        routes: &Routes,
        weighted: &Amounts<RouteId>,
        entries: IdVec<EntryId, Entry>,
        arrived: &mut Arrived,
        paths: &mut Paths,
    ) -> Result<()> {
        let (flow, width) = (self.evidence.flow, self.scale.width());
        let entry_of = routes.inherit(EntryId::default(), |&entry, turn| {
            if let Turn::Enter(entry, _) = turn { entry } else { entry }
        });
        let mut by_entry: IdVec<EntryId, _> = entries.iter().map(|_| Amounts::new(width)).collect();
        weighted
            .iter()
            .for_each(|(&route, costs)| by_entry[entry_of[route]].push_with(route, costs));
        let mut planned = IdVec::<RouteId, _>::filled(None, routes.count());
        for traveller in
            flow.members[component].iter().flat_map(|&node| &self.plan.nodes[node].ended)
        {
            planned[traveller.route] = Some(&traveller.arrival);
        }

        let mut copies = routes.copier::<PathId>();
        for (entry, ends) in
            entries.iter().zip(by_entry.iter()).filter(|(_, ends)| !ends.keys.is_empty())
        {
            let mut packets = entry.packets.clone();
            if packets.keys.is_empty() {
                let step = Step { node: self.graph_nodes[entry.node], call: None };
                packets.push(Packet {
                    path: paths.trie.append(PathId::default(), step),
                    arrival: Arrival::default(),
                });
            }
            rescale(&mut packets, &ends.sum());
            split(&packets, ends, self.scale, |packet, route, costs| {
                let path = copies.copy(route, packet.path, |path, turn| match turn {
                    Turn::Enter(..) => path,
                    Turn::Call(edge) => {
                        let edge = flow.edges[edge];
                        paths.trie.child(
                            path,
                            Step { node: self.graph_nodes[edge.to], call: Some(edge.row) },
                        )
                    }
                });
                let (_, turn) = routes.link(route).expect("a route has its entry");
                let (node, cost) = (turn.node(flow), costs[0] as f64);
                let arrival = match (planned[route], turn) {
                    (Some(&arrival), _) => Arrival { cost, ..arrival },
                    (None, Turn::Enter(..)) => Arrival {
                        relay: packet.arrival.relay,
                        ..Arrival::guessed(packet.arrival.edge, packet.arrival.calls, cost)
                    },
                    (None, Turn::Call(edge)) => {
                        Arrival::guessed(Some(edge), self.calls_for(node, cost), cost)
                    }
                };
                if !is_zero(costs) {
                    arrived[node]
                        .get_or_insert_with(|| Amounts::new(width))
                        .push_with(Packet { path, arrival }, costs);
                }
            });
            check_stack_count(paths.trie.count())?;
        }
        Ok(())
    }

    /// About how many of a node's calls it takes for this much cost to leave the cycle there.
    fn calls_for(&self, node: NodeId, cost: f64) -> f64 {
        let flow = self.evidence.flow;

        let exits = flow.outgoing[node].iter().filter(|&&edge| !flow.is_internal(edge));
        let leaving =
            flow.own[node][0] as f64 + exits.map(|&edge| flow.weights[edge][0] as f64).sum::<f64>();
        flow.calls_into(node) * cost / leaving.max(1.0)
    }
}

fn by_route(events: &[Weighted], routes: &Routes) -> Amounts<RouteId> {
    let (mut all, mut slots) = (Amounts::new(events.len()), IdVec::filled(None, routes.count()));
    for (event, weighted) in events.iter().enumerate() {
        for &(route, cost) in &weighted.costs {
            let slot = *slots[route].get_or_insert_with(|| all.push(route));
            all.costs[slot][event] = cost;
        }
    }
    all
}

/// Changes costs in proportion so that they have these sums.
fn rescale(packets: &mut Amounts<Packet>, sums: &[Cost]) {
    for (event, &sum) in sums.iter().enumerate() {
        let mut weights: Vec<_> = packets.iter().map(|(_, costs)| costs[event] as u64).collect();
        if weights.iter().all(|&weight| weight == 0) {
            weights[0] = 1;
        }
        for (slot, share) in packets.slots().zip(apportion(sum, weights.iter().copied())) {
            packets.costs[slot][event] = share;
        }
    }
}
