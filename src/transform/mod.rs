//! Changes to a profile's costs, each written once for every input and output.

mod compare;
mod filter;
mod matching;
mod select;
mod sum;
mod translate;

pub use compare::{align, difference, normalize};
pub use filter::filter;
pub use select::Selection;
pub use sum::Sum;
