//! speedscope's JSON format. See `grammars/speedscope.ebnf`.

mod file;
mod producer;
mod profile_name;
mod read;
mod write;

pub use read::{read, recognises};
pub use write::write;
