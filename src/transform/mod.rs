//! Changes to a profile's costs or shape, each written once for every input and output.

mod columns;
mod compare;
mod filter;
mod flow;
mod graph;
mod matching;
mod matrix;
mod reconstruct;
mod select;
mod sum;
mod summary;
mod translate;
mod traversal;
mod tree;

pub use compare::{align, difference, normalize};
pub use filter::filter;
pub use graph::graph_of;
pub use reconstruct::stacks_of;
pub use select::Selection;
pub use sum::Sum;
pub use summary::summarize;
pub use tree::call_tree;
