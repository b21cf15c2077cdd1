//! One event's stacks by name: the view behind flame graphs.

use super::{Cost, FunctionId};

/// One box of a flame graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeNode<'a> {
    pub name: &'a str,
    /// A function with that name. A process has none.
    pub function: Option<FunctionId>,
    pub inlined: bool,
    /// 0 for the outermost frames.
    pub depth: u32,
    pub own: Cost,
    pub total: Cost,
}

/// The distinct stacks of names, depth first, with siblings in the order of their names.
#[derive(Clone, Debug, Default)]
pub struct CallTree<'a> {
    pub nodes: Vec<TreeNode<'a>>,
    pub total: Cost,
}
