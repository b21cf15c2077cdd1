//! Tests of the command, as one program so that it is linked once.

mod callgrind;
mod command;
mod data_profiles;
mod docs;
mod heap_dumps;
mod heap_traces;
mod html;
mod identity;
mod inlining;
mod invariants;
mod layers;
mod library;
mod limits;
mod mapping;
mod native;
mod origins_and_events;
mod questions;
mod runtimes;
mod safety;
mod stack_inputs;
mod support;
mod time;
mod transforms;
mod writers;
