//! Checks against real producers and viewers. `make check-outside` runs them.

mod data_profiles;
mod heap_dumps;
mod heap_traces;
mod mapping;
mod native;
mod runtimes;
mod stack_inputs;
mod stacks;
#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "shared with the tests of the command")]
mod support;
mod time;
mod tools;
mod viewers;
