//! The profilers of Node and Python, speedscope's JSON, and formats that are only recognised.

mod samples;
mod speedscope;
mod unread;
mod v8;
mod v8_lines;

use crate::support::{Run, piped};

/// Runs the command on standard input, with these arguments.
fn convert(input: impl ToString, arguments: &str) -> Run {
    let arguments: Vec<_> = ["-"].into_iter().chain(arguments.split_whitespace()).collect();
    piped(input.to_string(), &arguments)
}

/// The folded stacks of an input, on one line.
#[track_caller]
fn folded(input: impl ToString, arguments: &str) -> String {
    let run = convert(input, &format!("--to folded {arguments}")).ok();
    run.stdout.lines().collect::<Vec<_>>().join(", ")
}
