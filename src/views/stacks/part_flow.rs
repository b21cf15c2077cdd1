//! The flow of one part of a graph.

use std::num::NonZeroU32;

use foldhash::HashMap;

use super::nesting::count_nested_calls;
use crate::model::{CallGraph, FunctionId, Id, IdVec, Node, NodeId, Part};
use crate::views::flow::Flow;

/// A function, or one of several that were merged into it.
pub type Variant = (FunctionId, Option<NonZeroU32>);

/// A part's nodes and functions are numbered from 0, so that the work for it follows its own size.
/// Each variant is a function of its own.
pub struct PartFlow<'a> {
    pub flow: Flow,
    pub graph: &'a CallGraph,
    /// The node in the whole graph that each of the flow's is.
    pub graph_nodes: IdVec<NodeId, NodeId>,
    pub functions: IdVec<FunctionId, Variant>,
    flow_nodes: &'a IdVec<NodeId, NodeId>,
}

/// Makes the flows of a graph's parts, one at a time.
pub struct PartFlows<'a> {
    graph: &'a CallGraph,
    width: usize,
    /// For each node of the graph, the last number that it had in a flow.
    flow_nodes: IdVec<NodeId, NodeId>,
}

impl<'a> PartFlows<'a> {
    pub fn new(graph: &'a CallGraph, width: usize) -> Self {
        Self { graph, width, flow_nodes: graph.nodes.map(|_| NodeId::default()) }
    }

    pub fn of(&mut self, part: &Part) -> PartFlow<'_> {
        let Self { graph, width, flow_nodes } = self;
        let mut graph_nodes = IdVec::<NodeId, NodeId>::default();
        let called = part.calls.iter().flat_map(|(call, _)| [call.from.node, call.to.node]);
        for node in called.chain(part.costs.iter().map(|(site, _)| site.node)) {
            if graph_nodes.get(flow_nodes[node].index()) != Some(&node) {
                flow_nodes[node] = graph_nodes.push(node);
            }
        }
        let (mut functions, mut known) = (IdVec::default(), HashMap::default());
        let renumber = |&node: &NodeId| {
            let node = graph.nodes[node];
            let variant = (node.function, node.variant);
            Node {
                function: *known.entry(variant).or_insert_with(|| functions.push(variant)),
                ..node
            }
        };
        let nodes = graph_nodes.iter().map(renumber).collect();
        let mut flow = Flow::new(
            nodes,
            |node| flow_nodes[node],
            std::slice::from_ref(part),
            functions.len(),
            *width,
        );
        count_nested_calls(&mut flow);
        PartFlow { flow, graph, graph_nodes, functions, flow_nodes }
    }
}

impl PartFlow<'_> {
    /// The flow's number for a node of the graph that the part has.
    #[inline]
    pub fn node(&self, in_graph: NodeId) -> NodeId {
        self.flow_nodes[in_graph]
    }
}
