//! Fresh recordings by Node and by Python's profilers, against their own figures.

mod node;
mod python;

use crate::support::{Run, Scratch, bash};

/// Runs symconv in a folder.
fn convert(scratch: &Scratch, arguments: &str) -> Run {
    bash(scratch.root(), &format!("symconv {arguments}")).ok()
}
