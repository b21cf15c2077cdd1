//! A call graph as a flow of cost from roots to self costs, with its cycles found.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::matrix::{Columns, Matrix, is_zero};
use crate::model::{
    Cost, FrameId, FunctionId, Groups, Id, IdVec, Node, NodeId, Part, add_costs, typed_id,
};

typed_id!(pub EdgeId);
typed_id! {
    /// Functions that can all reach each other. A caller's component comes after its callees'.
    pub ComponentId
}

/// Calls from a site in one node to another node.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub site: FrameId,
    pub to: NodeId,
}

/// Calls that cost nothing, and calls from a node to itself, move no cost and are left out.
pub struct Flow {
    pub width: usize,
    pub nodes: IdVec<NodeId, Node>,
    pub own: Matrix<NodeId>,
    pub totals: Vec<Cost>,
    pub edges: IdVec<EdgeId, Edge>,
    pub weights: Matrix<EdgeId>,
    pub outgoing: Groups<NodeId, EdgeId>,
    pub incoming: Groups<NodeId, EdgeId>,
    pub component_of: IdVec<NodeId, ComponentId>,
    pub members: Groups<ComponentId, NodeId>,
    pub function_count: usize,
}

impl Flow {
    pub fn new(
        nodes: IdVec<NodeId, Node>,
        parts: &[&Part],
        function_count: usize,
        columns: Columns,
    ) -> Self {
        let width = columns.width();
        let (mut own, mut totals) = (Matrix::zeroed(nodes.len(), width), vec![0; width]);
        for (site, costs) in parts.iter().flat_map(|part| part.costs.iter()) {
            columns.add(&mut own[site.node], costs);
        }
        nodes.entries().for_each(|(node, _)| add_costs(&mut totals, &own[node]));

        let (mut edges, mut weights) = (IdVec::<EdgeId, _>::default(), Matrix::zeroed(0, width));
        for (call, costs) in parts.iter().flat_map(|part| part.calls.iter()) {
            if call.from.node != call.to.node {
                let weight = weights.grow_to(EdgeId::from_index(edges.len()));
                columns.add(weight, costs);
                if !is_zero(weight) {
                    edges.push(Edge {
                        from: call.from.node,
                        site: call.from.frame,
                        to: call.to.node,
                    });
                }
            }
        }
        let outgoing = Groups::new(nodes.len(), edges.entries().map(|(id, edge)| (edge.from, id)));
        let incoming = Groups::new(nodes.len(), edges.entries().map(|(id, edge)| (edge.to, id)));

        let (components, of_function) = find_components(&nodes, &edges, function_count);
        let component_of: IdVec<NodeId, _> =
            nodes.iter().map(|node| of_function[node.function]).collect();
        let members = Groups::new(
            components,
            component_of.entries().map(|(node, &component)| (component, node)),
        );
        Self {
            width,
            nodes,
            own,
            totals,
            edges,
            weights,
            outgoing,
            incoming,
            component_of,
            members,
            function_count,
        }
    }

    /// Whether an edge stays inside a component, and so is part of some recursion.
    #[inline]
    pub fn is_internal(&self, edge: EdgeId) -> bool {
        let Edge { from, to, .. } = self.edges[edge];
        self.component_of[from] == self.component_of[to]
    }

    /// The cost that a node has beyond what its callers pass it, which starts a stack of its own.
    pub fn surplus(&self, node: NodeId, event: usize) -> Cost {
        let sum = |edges: &[EdgeId]| {
            edges.iter().fold(0, |sum: Cost, &edge| sum.saturating_add(self.weights[edge][event]))
        };
        let inflow = sum(&self.incoming[node]);
        // A re-entry is always called by something.
        if self.nodes[node].level > 1 && inflow > 0 {
            return 0;
        }
        (self.own[node][event].saturating_add(sum(&self.outgoing[node])) - inflow).max(0)
    }

    /// The cost that leaves a component, as self cost or in calls to others, and that enters it.
    pub fn throughput(&self, component: ComponentId) -> [Vec<Cost>; 2] {
        let [mut leaving, mut entering] = [vec![0; self.width], vec![0; self.width]];
        for &node in &self.members[component] {
            add_costs(&mut leaving, &self.own[node]);
            for (sums, edges) in [(&mut leaving, &self.outgoing), (&mut entering, &self.incoming)] {
                let external = edges[node].iter().filter(|&&edge| !self.is_internal(edge));
                external.for_each(|&edge| add_costs(sums, &self.weights[edge]));
            }
        }
        [leaving, entering]
    }

    /// The functions with a variant that may run inside another of them.
    pub fn nested_variants(&self) -> impl Iterator<Item = FunctionId> {
        let is_nested = |&(id, node): &(NodeId, &Node)| {
            node.variant.is_some()
                && self.incoming[id]
                    .iter()
                    .chain(&self.outgoing[id])
                    .any(|&edge| self.is_internal(edge))
        };
        self.nodes.entries().filter(is_nested).map(|(_, node)| node.function)
    }

    /// The self cost of each function.
    pub fn own_by_function(&self) -> Matrix<FunctionId> {
        let mut own = Matrix::zeroed(self.function_count, self.width);
        self.nodes
            .entries()
            .for_each(|(id, node)| add_costs(&mut own[node.function], &self.own[id]));
        own
    }

    /// The inclusive cost of each function: self cost and calls of its outermost level.
    ///
    /// That is exact where re-entry is marked. Elsewhere it counts recursion twice, so it is capped
    /// at the cost that passes through the function's cycle.
    pub fn inclusive_by_function(&self) -> Matrix<FunctionId> {
        let mut inclusive = Matrix::zeroed(self.function_count, self.width);
        for (id, node) in self.nodes.entries().filter(|(_, node)| node.level == 1) {
            add_costs(&mut inclusive[node.function], &self.own[id]);
            for &edge in &self.outgoing[id] {
                let callee = self.nodes[self.edges[edge].to];
                if (callee.function, callee.level) != (node.function, 1) {
                    add_costs(&mut inclusive[node.function], &self.weights[edge]);
                }
            }
        }
        let own = self.own_by_function();
        for component in self.members.ids() {
            let [leaving, entering] = self.throughput(component);
            for function in self.members[component].iter().map(|&node| self.nodes[node].function) {
                for (event, cost) in inclusive[function].iter_mut().enumerate() {
                    let cap = leaving[event].max(entering[event]).min(self.totals[event]);
                    *cost = cap.min(*cost).max(own[function][event]);
                }
            }
        }
        inclusive
    }
}

fn find_components(
    nodes: &IdVec<NodeId, Node>,
    edges: &[Edge],
    function_count: usize,
) -> (usize, IdVec<FunctionId, ComponentId>) {
    let mut calls = DiGraph::<(), ()>::with_capacity(function_count, edges.len());
    (0..function_count).for_each(|_| _ = calls.add_node(()));
    let vertex = |node: NodeId| nodes[node].function.index() as u32;
    let mut pairs: Vec<_> = edges.iter().map(|edge| (vertex(edge.from), vertex(edge.to))).collect();
    pairs.sort_unstable();
    pairs.dedup();
    calls.extend_with_edges(pairs);

    // Unlike petgraph's other algorithm this one does not recurse, and chains of calls are long.
    let components = kosaraju_scc(&calls);
    let mut of_function = IdVec::filled(ComponentId::default(), function_count);
    for (index, members) in components.iter().enumerate() {
        for member in members {
            of_function[FunctionId::from_index(member.index())] = ComponentId::from_index(index);
        }
    }
    (components.len(), of_function)
}
