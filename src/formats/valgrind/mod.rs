//! Valgrind's heap profilers, which print frames alike.

pub mod dhat;
mod frames;
pub mod massif;
