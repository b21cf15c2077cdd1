//! Tests of the command, as one program so that it is linked once.

mod callgrind;
mod command;
mod data_profiles;
mod docs;
mod layers;
mod limits;
mod mapping;
mod native;
mod stack_inputs;
mod support;
mod transforms;
mod writers;
