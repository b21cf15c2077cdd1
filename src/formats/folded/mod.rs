//! Folded stacks: a line for each stack, as `main;parse 12`.

mod count;
mod read;
mod write;

pub use read::{read, recognises};
pub use write::write;
