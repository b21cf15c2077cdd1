//! Ways through a cycle, from where cost enters it.

use crate::model::{NodeId, Trie, typed_id};
use crate::views::flow::{EdgeId, Flow};

typed_id! {
    /// A way from where cost enters a cycle to one of its nodes.
    pub RouteId
}
typed_id! {
    /// One large packet that enters a cycle, or all the small ones that enter it at one node.
    pub EntryId
}

pub type Routes = Trie<RouteId, Turn>;

/// One step of a route. A route starts with its entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Turn {
    Enter(EntryId, NodeId),
    Call(EdgeId),
}

impl Default for Turn {
    fn default() -> Self {
        Self::Enter(EntryId::default(), NodeId::default())
    }
}

impl Turn {
    /// The node that it reaches.
    pub fn node(self, flow: &Flow) -> NodeId {
        match self {
            Self::Enter(_, node) => node,
            Self::Call(edge) => flow.edges[edge].to,
        }
    }
}
