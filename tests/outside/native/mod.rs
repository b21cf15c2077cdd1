//! Fresh recordings, checked against perf, addr2line, Valgrind and Julia.

mod agreement;
mod binaries;
mod demangling;
mod julia;
mod modes;
mod pprof;
mod questions;
mod unwinding;

use crate::support::Scratch;
use crate::tools::shell;

const BUILD_CPP: &str =
    "g++ -O2 -g -fno-omit-frame-pointer $PROJECT/benches/programs/inl.cpp -o inl";

#[track_caller]
fn run(folder: &Scratch, command: &str) -> String {
    shell(folder.root(), command)
}

/// The sum of the periods that `perf report` finds in `perf.data`.
fn perf_total(folder: &Scratch) -> i64 {
    let report = run(folder, "perf report -i perf.data --stdio -g none --no-inline --sort comm");
    let counts = report.lines().filter_map(|line| line.strip_prefix("# Event count (approx.): "));
    counts.map(|count| count.parse::<i64>().unwrap()).sum()
}

/// The cost of the folded stacks that hold a text, and that of all.
fn cost_with(folded: &str, text: &str) -> (i64, i64) {
    let cost = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap();
    (folded.lines().filter(|it| it.contains(text)).map(cost).sum(), folded.lines().map(cost).sum())
}

fn share_with(folded: &str, text: &str) -> f64 {
    let (part, total) = cost_with(folded, text);
    part as f64 / total as f64
}
