//! One event's stacks by name: the view behind flame graphs.

use super::{Cost, FunctionId};

/// One box of a flame graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TreeNode<'a> {
    pub name: &'a str,
    /// A function with that name. A process has none.
    pub function: Option<FunctionId>,
    pub inlined: bool,
    /// 0 for the outermost frames.
    pub depth: u32,
    pub own: Cost,
    pub total: Cost,
    /// The costs in the base profile, if the tree is a difference.
    pub base_own: Cost,
    pub base_total: Cost,
}

/// The distinct stacks of names, depth first, with siblings in the order of their names.
#[derive(Clone, Debug, Default)]
pub struct CallTree<'a> {
    pub nodes: Vec<TreeNode<'a>>,
    pub total: Cost,
    /// The base profile's total, if the tree is a difference.
    pub base_total: Option<Cost>,
}

impl CallTree<'_> {
    /// The number of frames that it takes to spell out every stack with a cost.
    pub fn repeated_frames(&self) -> u64 {
        self.nodes
            .iter()
            .filter(|node| node.is_sampled())
            .map(|node| u64::from(node.depth) + 1)
            .sum()
    }
}

impl TreeNode<'_> {
    /// Whether a stack ends here.
    pub fn is_sampled(&self) -> bool {
        self.own != 0 || self.base_own != 0
    }
}
