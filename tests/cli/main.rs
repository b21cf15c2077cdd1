//! Tests of the command, as one program so that it is linked once.

mod data_profiles;
mod mapping;
mod native;
mod stack_inputs;
mod support;
