//! What is derived from a profile.

mod flow;
mod graph;
mod matrix;
mod stacks;
mod summary;
mod traversal;
mod tree;

pub use graph::graph_of;
pub use stacks::{into_stacks, stacks_of};
pub use summary::summarize;
pub use tree::call_tree;
