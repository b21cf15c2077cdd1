//! Linux perf's recordings, as the binary file and as the text of `perf script`.

mod command;
pub mod data;
mod events;
mod handovers;
mod recording;
pub mod script;
mod waits;
