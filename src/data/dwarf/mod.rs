//! What DWARF says of data: variables, functions and types.

mod catalog;
mod entries;

pub use catalog::Catalog;
pub use entries::{Entries, Entry};
