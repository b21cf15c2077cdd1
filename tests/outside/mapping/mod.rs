//! Programs built by the real compilers, profiled, and mapped back to their sources.

mod javascript;
mod languages;
mod nim;
mod others;
mod python;
#[path = "../../cli/mapping/report.rs"]
#[allow(dead_code, reason = "shared with the tests of the command")]
mod report;

use self::report::Report;
use crate::support::{Scratch, symconv};
use crate::tools::shell;

const CALLGRIND: &str = "valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out";

/// A folder with these samples in it, after a script has run there.
fn built(samples: &str, script: &str) -> Scratch {
    let scratch = Scratch::new();
    shell(scratch.root(), &format!("cp \"$PROJECT\"/samples/mapping/{samples} .\n{script}"));
    scratch
}

fn report(scratch: &Scratch, profile: &str, args: &[&str]) -> Report {
    Report::new(symconv(&[&[&*scratch.path(profile), "--to", "json"], args].concat()).ok())
}

/// Whether a listing shows a cost beside a line of source.
fn has_cost_at(listing: &str, source: &str) -> bool {
    listing.lines().any(|row| row.ends_with(source) && row.contains('%'))
}
