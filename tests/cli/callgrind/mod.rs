//! The callgrind reader and writer, and the way between graphs and stacks.

mod bad_input;
mod properties;
mod reading;
mod reconstruction;
mod writing;

use crate::support::{FunctionTable, Run, piped};

/// Converts a text and asserts that it went well.
#[track_caller]
fn convert(input: impl AsRef<[u8]>, format: &str) -> Run {
    piped(input, &["-", "--to", format]).ok()
}

/// The functions as the pprof output has them.
fn through_pprof(input: impl AsRef<[u8]>, event: &str) -> FunctionTable {
    convert(convert(input, "pprof").bytes, "json").functions(event)
}

fn table<const N: usize>(rows: [(&str, i64, i64); N]) -> FunctionTable {
    rows.map(|(name, own, inclusive)| (name.to_owned(), (own, inclusive))).into()
}
