//! Changes to a profile's costs or shape, each written once for every input and output.

mod flow;
mod graph;
mod matrix;
mod reconstruct;
mod summary;
mod traversal;
mod tree;

pub use graph::graph_of;
pub use reconstruct::stacks_of;
pub use summary::summarize;
pub use tree::call_tree;
