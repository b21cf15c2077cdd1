//! `--time`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symconv::{Detail, ErrorKind};

use super::{assert_leaves, converter, read, sample, stacks};
use crate::support::{Scratch, bash, on_files, piped, symconv};

/// A sample of `f0` to `f4` at each of five times, so many microseconds apart.
fn run(start: u64, step: u64) -> String {
    (0..5).map(|n| sample(7, start + n * step, 10, &format!("f{n}"))).collect()
}

#[test]
fn a_range_has_its_start_and_not_its_end() {
    for (range, expected) in [
        ("1..3", &["f1", "f2"][..]),
        ("1.000001..3.000001", &["f2", "f3"]),
        ("..1500ms", &["f0", "f1"]),
        ("3..", &["f3", "f4"]),
        ("3..99", &["f3", "f4"]),
        ("..50%", &["f0", "f1"]),
        ("50%..100%", &["f2", "f3", "f4"]),
        ("1..75%", &["f1", "f2"]),
    ] {
        let run = piped(run(250, 1_000_000), &["-", "--time", range, "--to", "folded"]);
        assert_leaves(&run, &expected.iter().map(|&name| (name, 10)).collect::<Vec<_>>());
    }
}

#[test]
fn each_input_and_the_base_count_from_their_own_start() {
    let inputs = [run(0, 1_000_000), run(50_000_000, 500_000)];
    let sum = on_files(&inputs, "0 1 --time 1..2 --to folded");
    assert_leaves(&sum, &[("f1", 10), ("f2", 10), ("f3", 10)]);
    let difference = on_files(&inputs, "0 --base 1 --time 1..1.2 --to folded").ok();
    assert_eq!(difference.stdout, "app;main;f1 0 10\napp;main;f2 10 0\n");
}

#[test]
fn an_empty_range_is_an_error_unless_another_input_fills_it() {
    let inputs = [run(0, 1_000_000), run(0, 500_000)];
    let message = "/1: --time 3.. holds no sample; the run lasts 2 s";
    on_files(&inputs, "1 --time 3..").fails_with(message);
    on_files(&inputs, "0 --base 1 --time 3..").fails_with(message);
    for order in ["0 1", "1 0"] {
        let run = on_files(&inputs, &format!("{order} --time 3.. --to folded"));
        run.says(message);
        assert_leaves(&run, &[("f3", 10), ("f4", 10)]);
    }
    let mut converter = converter(|options| options.read.time = "3..".parse().ok());
    assert_eq!(converter.read_from(inputs[1].as_bytes()).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn an_input_without_times_and_a_bad_range_are_errors() {
    let message = "--time needs the time of each sample";
    for name in ["stacks/stacks.folded", "stacks/cpu.pprof", "native/orbit.callgrind"] {
        symconv(&[&format!("samples/{name}"), "--time", "..1"]).fails_with(message);
    }
    let untimed = format!("app     7          2 cpu-clock:\n{}\n", super::chain("work"));
    piped(untimed, &["-", "--time", "..1"]).fails_with(message);

    let run = piped(run(0, 1), &["-", "--time", "3..1"]);
    assert_eq!(run.status, 2);
    run.says("the range must end after it starts");
}

#[test]
fn perf_data_from_a_file_or_a_pipe_agrees_with_its_script() {
    let total = |command: &str| {
        let script = format!("cd $PROJECT/samples/native; {command} --raw --to folded");
        bash(Scratch::new().root(), &script).ok().stacks().values().sum::<i64>()
    };
    let part = total("symconv fp.perf.data --time 31%..72%");
    assert!(part > 0 && part < total("symconv fp.perf.data") * 2 / 3);
    assert_eq!(part, total("gzip < fp.perf.data | symconv - --time 31%..72%"));
    assert_eq!(part, total("symconv fp.script --time 31%..72%"));
}

#[test]
fn the_slots_of_an_excerpt_cover_just_that() {
    let mut converter = converter(|options| {
        (options.read.time, options.read.detail) = ("1..2.5".parse().ok(), Detail::Timeline);
    });
    let profile = read(&mut converter, &run(0, 1_000_000));
    let (stacks, timeline) = (stacks(&profile.body), stacks(&profile.body).timeline.unwrap());
    let nanos = [timeline.start_nanos(), timeline.duration_nanos(), timeline.slot_nanos()];
    assert_eq!(nanos.map(|it| it / 1_000_000), [1000, 1500, 16]);
    let slots: Vec<_> = stacks.rows().iter().map(|(sample, _)| sample.slot.index()).collect();
    assert_eq!(slots, [Some(0), Some(62)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn ranges_that_meet_add_up_to_the_run(
        samples in prop::collection::vec((0..50_u64, 2..99_u64), 1..30),
        cut in prop_oneof![(1..99).prop_map(|it| format!("{it}%")), (1..60).prop_map(|it| format!("{it}ms"))],
    ) {
        let text: String = samples.iter().map(|&(time, weight)| sample(7, time * 1000, weight, "f")).collect();
        let total = |range: String| {
            let mut converter = converter(|options| options.read.time = range.parse().ok());
            converter.read_from(text.as_bytes()).map_or(0, |profile| profile.totals()[0])
        };
        let whole: u64 = samples.iter().map(|&(_, weight)| weight).sum();
        assert_eq!(total(format!("..{cut}")) + total(format!("{cut}..")), whole as i64);
    }
}
