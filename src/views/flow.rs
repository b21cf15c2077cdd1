//! A call graph as a flow of cost from roots to self costs, with its cycles found.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::matrix::{Matrix, is_zero};
use super::totals::Totals;
use crate::model::{Cost, FunctionId, Groups, Id, IdVec, Node, NodeId, Part, add_costs, typed_id};

typed_id!(pub EdgeId);
typed_id! {
    /// Functions that can all reach each other. A caller's component comes after its callees'.
    pub ComponentId
}

/// Calls from a site in one node to another node.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    /// 0 if they were not counted.
    pub calls: u64,
    /// Its position among the calls of the parts.
    pub row: u32,
}

/// Calls that cost nothing, and calls from a node to itself, move no cost and are left out.
#[derive(Clone)]
pub struct Flow {
    pub width: usize,
    pub nodes: IdVec<NodeId, Node>,
    pub own: Matrix<NodeId>,
    /// Whether each node calls itself.
    pub is_recursive: IdVec<NodeId, bool>,
    pub totals: Vec<Cost>,
    pub edges: IdVec<EdgeId, Edge>,
    pub weights: Matrix<EdgeId>,
    pub outgoing: Groups<NodeId, EdgeId>,
    pub incoming: Groups<NodeId, EdgeId>,
    pub component_of: IdVec<NodeId, ComponentId>,
    /// The outermost levels come first.
    pub members: Groups<ComponentId, NodeId>,
    pub function_count: usize,
    /// There are nodes for re-entry, as in Valgrind's files, so no other node is on a stack twice.
    pub marks_reentry: bool,
    pub recorded: Option<Totals>,
}

impl Flow {
    /// `node_of` gives the position in `nodes` of each node that the parts refer to.
    pub fn new(
        nodes: IdVec<NodeId, Node>,
        node_of: impl Fn(NodeId) -> NodeId,
        parts: &[Part],
        function_count: usize,
        width: usize,
    ) -> Self {
        let (mut own, mut totals) = (Matrix::zeroed(nodes.len(), width), vec![0; width]);
        for (site, costs) in parts.iter().flat_map(|part| part.costs.iter()) {
            add_costs(&mut own[node_of(site.node)], costs);
        }
        nodes.entries().for_each(|(node, _)| add_costs(&mut totals, &own[node]));

        let (mut edges, mut weights) = (IdVec::<EdgeId, _>::default(), Matrix::zeroed(0, width));
        let mut is_recursive = IdVec::filled(false, nodes.len());
        for ((call, costs), row) in parts.iter().flat_map(|part| part.calls.iter()).zip(0..) {
            let (from, to) = (node_of(call.from.node), node_of(call.to.node));
            if from == to {
                is_recursive[from] = true;
            } else if !is_zero(costs) {
                let edge = edges.push(Edge { from, to, calls: call.count, row });
                add_costs(weights.grow_to(edge), costs);
            }
        }
        let outgoing = Groups::new(nodes.len(), edges.entries().map(|(id, edge)| (edge.from, id)));
        let incoming = Groups::new(nodes.len(), edges.entries().map(|(id, edge)| (edge.to, id)));

        let (components, of_function) = find_components(&nodes, &edges, function_count);
        let component_of: IdVec<NodeId, _> =
            nodes.iter().map(|node| of_function[node.function]).collect();
        let mut by_level: Vec<_> = nodes.ids().collect();
        by_level.sort_by_key(|&node| nodes[node].level);
        let members =
            Groups::new(components, by_level.into_iter().map(|node| (component_of[node], node)));
        Self {
            recorded: Totals::of(parts, node_of, nodes.len(), width),
            marks_reentry: nodes.iter().any(|node| node.level > 1),
            width,
            nodes,
            own,
            is_recursive,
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

    /// Whether a component is more than one function that calls deeper levels of itself.
    pub fn is_cycle(&self, component: ComponentId) -> bool {
        let closes_cycle = |&edge: &EdgeId| {
            let (from, to) = (self.nodes[self.edges[edge].from], self.nodes[self.edges[edge].to]);
            self.is_internal(edge) && (from.function != to.function || from.level >= to.level)
        };
        self.members[component].iter().any(|&node| self.outgoing[node].iter().any(closes_cycle))
    }

    /// The number of calls to a node from others.
    pub fn calls_into(&self, node: NodeId) -> f64 {
        self.incoming[node].iter().map(|&edge| self.edges[edge].calls as f64).sum()
    }

    /// The cost that a node has beyond what its callers pass it, which starts a stack of its own.
    pub fn surplus(&self, node: NodeId, event: usize) -> Cost {
        let sum = |edges: &[EdgeId]| {
            edges.iter().fold(0, |sum: Cost, &edge| sum.saturating_add(self.weights[edge][event]))
        };
        // Calls in a cycle overlap, so that only their counts show where stacks start.
        if let Some(recorded) = &self.recorded
            && let Some(calls) = recorded.outermost_calls[node]
            && self.members[self.component_of[node]].len() > 1
        {
            let entries = self.incoming[node].iter().filter(|&&edge| !self.is_internal(edge));
            let entering = sum(&entries.copied().collect::<Vec<_>>());
            return if calls > 0 { (recorded.inclusive[node][event] - entering).max(0) } else { 0 };
        }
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
    /// at the cost that passes through the function's cycle. A recorded total comes before both.
    pub fn inclusive_by_function(&self) -> Matrix<FunctionId> {
        let mut inclusive = Matrix::zeroed(self.function_count, self.width);
        if let Some(recorded) = self.recorded.as_ref().filter(|it| it.is_complete()) {
            for (id, node) in self.nodes.entries() {
                add_costs(&mut inclusive[node.function], &recorded.inclusive[id]);
            }
            return inclusive;
        }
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
    // A function's calls come together, and most of them repeat a callee.
    let mut last_caller = vec![None; function_count];
    pairs.retain(|&(from, to)| last_caller[to as usize].replace(from) != Some(from));
    pairs.sort_unstable_by_key(|&(from, to)| u64::from(from) << 32 | u64::from(to));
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
