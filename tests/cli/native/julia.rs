//! Julia's exported profile buffer.

use super::{assert_stacks, folded};
use crate::support::{Run, piped};

const TWINS: &str = "samples/native/twins.tsv";

const PROFILE: &str = "# julia profile
F\ta\tkernel\t/p/a.jl\t9\t1\t0\tMain.A\tTuple{typeof(Main.A.kernel), Int64}\t8
F\ta\tkernel\t/p/b.jl\t3\t1\t0\t\t
F\ta\tstep!\t/p/b.jl\t6\t0\t0\tMain.B\tTuple{typeof(Main.B.step!), Vector{Int64}}\t5
F\tb\tstep!\t/p/b.jl\t6\t0\t0\tMain.B\tTuple{typeof(Main.B.step!), Vector{Int8}}\t5
F\tc0\tmain\t/usr/bin/julia\t-1\t0\t1\t\t
S\t1\t7f00\t0\ta c0
S\t1\t7f00\t0\ta c0
S\t2\t7f80\t1\tc0
S\t1\t7f00\t0\tb c0
";
const AWAKE: [(&str, i64); 2] = [
    ("main;Main.B.step!(Vector{Int64});kernel;Main.A.kernel", 2),
    ("main;Main.B.step!(Vector{Int8})", 1),
];

fn convert(text: &str, more: &[&str]) -> Run {
    piped(text, &[&["-", "--to", "folded"], more].concat())
}

#[test]
fn frames_have_their_own_modules_or_none() {
    let run = convert(PROFILE, &[]).ok();
    assert_stacks(&run, &AWAKE);
    run.says("1 samples of sleeping threads");
    let as_saved = format!("\u{feff}julia> export\n{PROFILE}\n").replace('\n', "\r\n");
    assert_stacks(&convert(&as_saved, &[]).ok(), &AWAKE);
}

#[test]
fn sleeping_threads_and_inline_frames_are_options() {
    let expected = [("main", 1), ("main;Main.B.step!(Vector{Int64})", 2), AWAKE[1]];
    assert_stacks(&convert(PROFILE, &["--keep-sleeping", "--no-inline"]).ok(), &expected);
}

#[test]
fn a_cut_last_row_is_left_out_and_other_faults_are_errors() {
    for cut in ["S\t1\t7f00\t0\ta c", "S\t1\t7f00\t0\ta", "S\t1"] {
        let run = convert(&format!("{PROFILE}{cut}"), &[]).ok();
        assert_stacks(&run, &AWAKE);
        run.says("cut short");
    }
    convert(&format!("{PROFILE}S\t1\t7f00\t0\tdd\n"), &[]).fails_with(":11: no frame row has");
    convert(&format!("{PROFILE}nonsense\n"), &[]).fails_with(":11: neither a frame nor a sample");
}

#[test]
fn a_real_profile_tells_twins_apart() {
    let stacks = folded(&[TWINS]).stacks();
    assert_eq!(stacks.values().sum::<i64>(), 40);
    let nested = ";Main.Physics.kernel(Main.Geometry.Vec{Float64});Main.Geometry.kernel(";
    assert!(stacks.keys().any(|stack| stack.contains(nested)));
    assert_eq!(folded(&[TWINS, "--keep-sleeping"]).stacks().values().sum::<i64>(), 80);
}
