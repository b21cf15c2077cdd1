//! perf.data, symbol look-up and Julia.

mod damage;
mod generated_code;
mod julia;
mod kernel;
mod processes;
mod producers;
mod recording;
mod symbols;
mod unwinding;
mod waits;

use std::collections::BTreeMap;

use crate::support::{Run, project, symconv};

const ORBIT: &str = "samples/native/orbit";
const FP: &str = "samples/native/fp.perf.data";
const DWARF: &str = "samples/native/dwarf.perf.data";

fn sample(path: &str) -> Vec<u8> {
    std::fs::read(project().join(path)).unwrap()
}

/// A run that writes folded stacks, and must succeed.
#[track_caller]
fn folded(args: &[&str]) -> Run {
    symconv(&[args, &["--to", "folded"]].concat()).ok()
}

#[track_caller]
fn assert_stacks(run: &Run, expected: &[(&str, i64)]) {
    let expected: BTreeMap<_, _> =
        expected.iter().map(|&(stack, cost)| (stack.to_owned(), cost)).collect();
    let shortened =
        |(stack, cost): (String, i64)| (stack.replace("(anonymous namespace)::", ""), cost);
    assert_eq!(run.stacks().into_iter().map(shortened).collect::<BTreeMap<_, _>>(), expected);
}
