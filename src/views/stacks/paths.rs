//! The inferred stacks of one part of a graph, as paths of calls.

use super::amounts::Amounts;
use super::evidence::Arrival;
use crate::model::{NodeId, Trie, typed_id};

typed_id! {
    /// A path of calls from a root to a node.
    pub PathId
}

/// The last step of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Step {
    /// The node that it reaches, in the whole graph.
    pub node: NodeId,
    /// The position of its call in the part, unless the path starts here.
    pub call: Option<u32>,
}

/// Paths, and the self costs of those that have any.
pub struct Paths {
    pub trie: Trie<PathId, Step>,
    pub own: Amounts<PathId>,
}

impl Paths {
    pub fn new(width: usize) -> Self {
        Self { trie: Trie::default(), own: Amounts::new(width) }
    }

    /// The node that a path ends in, unless it is empty.
    #[inline]
    pub fn last_node(&self, path: PathId) -> NodeId {
        self.trie.link(path).map_or_else(NodeId::default, |(_, step)| step.node)
    }
}

/// The calls that reach a node on one path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packet {
    pub path: PathId,
    pub arrival: Arrival,
}
