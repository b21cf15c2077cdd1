//! Linux perf's recordings, as the binary file and as the text of `perf script`.

pub mod data;
mod events;
pub mod script;
