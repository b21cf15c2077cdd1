//! Times of samples, their number, and waits.

mod range;
mod sampling;
mod slots;
mod speedscope;
mod waits;

use symconv::model::{Body, Profile, Stacks};
use symconv::{Converter, Options};

use crate::support::Run;

/// A sample of `cpu-clock` as `perf script` prints it, so many microseconds after 100 s.
fn sample(thread: u32, micros: u64, period: u64, function: &str) -> String {
    record(thread, micros, &format!("{period:10} cpu-clock: \n{}", chain(function)))
}

fn record(thread: u32, micros: u64, rest: &str) -> String {
    let (seconds, micros) = (100 + micros / 1_000_000, micros % 1_000_000);
    format!("app     7/{thread:<5} {seconds:5}.{micros:06}: {rest}\n")
}

fn chain(function: &str) -> String {
    format!("\t            1010 {function} (/app)\n\t            2020 main (/app)\n")
}

/// Asserts the innermost frames of folded output, in order, and their costs.
#[track_caller]
fn assert_leaves(run: &Run, expected: &[(&str, i64)]) {
    let stacks = run.stacks();
    let leaves = stacks.iter().map(|(stack, &cost)| (stack.rsplit(';').next().unwrap(), cost));
    assert_eq!(leaves.collect::<Vec<_>>(), expected, "{}", run.stderr);
}

fn converter(change: impl FnOnce(&mut Options)) -> Converter {
    let mut options = Options::default();
    change(&mut options);
    Converter::new(options).unwrap()
}

fn read(converter: &mut Converter, text: &str) -> Profile {
    let mut profile = converter.read_from(text.as_bytes()).unwrap();
    converter.map(&mut profile).unwrap();
    profile.validate().unwrap();
    profile
}

fn stacks(body: &Body) -> &Stacks {
    let Body::Stacks(stacks) = body else { panic!("a call graph") };
    stacks
}
