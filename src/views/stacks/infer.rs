//! Inferring the paths of one part of a graph, from callers to callees.

use super::amounts::{Amounts, Scale};
use super::balance::{Balanced, balance};
use super::cycle::{Arrived, Cycles};
use super::divide::{Divider, Outlet, Piece};
use super::evidence::{Arrival, Evidence};
use super::part_flow::PartFlow;
use super::paths::{Packet, PathId, Paths, Step};
use crate::error::Result;
use crate::limits::check_stack_count;
use crate::model::{Cost, FunctionId, IdVec, NodeId, add_costs};
use crate::views::flow::EdgeId;
use crate::views::matrix::{Matrix, is_zero};

struct Inference<'a> {
    evidence: Evidence<'a>,
    scale: &'a Scale,
    graph_nodes: &'a IdVec<NodeId, NodeId>,
    balanced: Balanced,
    arrived: Arrived,
    paths: Paths,
}

/// Adds paths for the evidence's flow, which is that of `whole` or what the given paths leave of it.
/// `inclusive` has the cost that each function's new paths should add up to.
pub fn infer(
    evidence: Evidence,
    whole: &PartFlow,
    scale: &Scale,
    inclusive: &Matrix<FunctionId>,
    paths: Paths,
) -> Result<Paths> {
    let (flow, graph_nodes) = (evidence.flow, &whole.graph_nodes);
    let mut inference = Inference {
        evidence,
        scale,
        graph_nodes,
        balanced: balance(flow, &whole.flow),
        arrived: flow.nodes.iter().map(|_| None).collect(),
        paths,
    };
    let (mut cycles, mut outlets) = (None, Amounts::new(flow.width));
    for component in flow.members.ids().rev() {
        let members = &flow.members[component];
        members.iter().for_each(|&node| inference.start_at(node));
        let leaving = flow.is_cycle(component).then(|| inference.leaving(members));
        if let Some(leaving) = leaving.filter(|leaving| !leaving.keys.is_empty()) {
            let cycles =
                cycles.get_or_insert_with(|| Cycles::new(evidence, scale, inclusive, graph_nodes));
            cycles.cross(component, &leaving, &mut inference.arrived, &mut inference.paths)?;
        }
        for &node in members {
            inference.pass_through(node, &mut outlets);
            check_stack_count(inference.paths.trie.count())?;
        }
    }
    Ok(inference.paths)
}

impl Inference<'_> {
    fn start_at(&mut self, node: NodeId) {
        let costs = &self.balanced.rooted[node];
        if !is_zero(costs) {
            let path = self
                .paths
                .trie
                .append(PathId::default(), Step { node: self.graph_nodes[node], call: None });
            let arrival = Arrival { calls: 1.0, cost: costs[0] as f64, ..Arrival::default() };
            self.arrived[node]
                .get_or_insert_with(|| Amounts::new(costs.len()))
                .push_with(Packet { path, arrival }, costs);
        }
    }

    /// The cost that leaves a cycle at each of its nodes.
    fn leaving(&self, members: &[NodeId]) -> Amounts<NodeId> {
        let flow = self.evidence.flow;
        let (mut leaving, mut costs) = (Amounts::new(flow.width), vec![0; flow.width]);
        for &node in members {
            costs.copy_from_slice(&flow.own[node]);
            flow.outgoing[node]
                .iter()
                .for_each(|&edge| add_costs(&mut costs, &self.balanced.carried[edge]));
            if !is_zero(&costs) {
                leaving.push_with(node, &costs);
            }
        }
        leaving
    }

    /// Divides what has arrived at a node, and sends it on.
    fn pass_through(&mut self, node: NodeId, outlets: &mut Amounts<Outlet>) {
        let Some(packets) = self.arrived[node].take() else { return };
        let flow = self.evidence.flow;
        let calls =
            flow.outgoing[node].iter().map(|&edge| (Some(edge), &self.balanced.carried[edge]));
        outlets.clear();
        for (outlet, costs) in
            calls.chain([(None, &flow.own[node])]).filter(|(_, costs)| !is_zero(costs))
        {
            outlets.push_with(outlet, costs);
        }
        let divider = Divider {
            evidence: self.evidence,
            scale: self.scale,
            node,
            packets: &packets,
            outlets,
        };
        let verdict = divider.weigh_evidence(&self.paths);
        divider.divide(verdict, |piece, costs| self.send(piece, costs));
    }

    fn send(&mut self, Piece { from, outlet, arrival }: Piece, costs: &[Cost]) {
        let Some(edge) = outlet else { return self.paths.own.push_with(from, costs) };
        let call = self.evidence.flow.edges[edge];
        let path = self
            .paths
            .trie
            .append(from, Step { node: self.graph_nodes[call.to], call: Some(call.row) });
        let arrival = Arrival {
            cost: costs[0] as f64,
            ..arrival.copied().unwrap_or_else(|| self.by_cost(edge, costs))
        };
        self.arrived[call.to]
            .get_or_insert_with(|| Amounts::new(costs.len()))
            .push_with(Packet { path, arrival }, costs);
    }

    /// The arrival that has this much of a call's cost.
    fn by_cost(&self, edge: EdgeId, costs: &[Cost]) -> Arrival {
        let (calls, whole) =
            (self.evidence.flow.edges[edge].calls as f64, self.balanced.carried[edge][0]);
        let cost = costs[0] as f64;
        if costs[0] == whole {
            Arrival::whole(edge, calls, cost)
        } else {
            Arrival::guessed(Some(edge), calls * cost / whole as f64, cost)
        }
    }
}
