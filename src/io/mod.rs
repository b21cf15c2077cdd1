//! Plumbing that knows nothing of profiles: inputs, lines, and ordered parallel work.

mod common_prefix;
pub mod consulted;
pub mod files;
mod input;
pub mod json;
pub mod lines;
pub mod memory_map;
mod ordered;
pub mod ownership;
pub mod parallel;
pub mod parsers;
mod printable;
pub mod recent;
pub mod repeated_lines;
pub mod skipped;
pub mod spill;
pub mod words;

pub use common_prefix::common_prefix;
pub use input::Input;
pub use printable::{is_plain_ascii, printable};
