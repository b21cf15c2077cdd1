//! Changes to a profile's costs or shape, each written once for every input and output.

mod summary;
mod tree;

pub use summary::summarize;
pub use tree::call_tree;
