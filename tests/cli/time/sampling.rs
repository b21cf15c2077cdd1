//! The number of samples behind a total.

use symconv::model::{Profile, Sampling};
use symconv::{Comparison, Options};

use super::{chain, converter, read, record, sample};
use crate::support::project;

/// The samples of an event, their weight, and whether the number is exact.
fn sampling(profile: &Profile, event: Option<&str>) -> Option<(u64, i64, bool)> {
    let Sampling { samples, weight, is_exact } =
        profile.sampling(&profile.metric(event).unwrap())?;
    Some((samples, weight, is_exact))
}

/// Thread 7 has samples of one weight, and thread 8 of several.
fn two_threads() -> String {
    let samples =
        [(7, 10, "a"), (7, 10, "a"), (7, 10, "b"), (8, 10, "c"), (8, 20, "c"), (8, 60, "d")];
    let line =
        |(time, (thread, period, name)): (u64, _)| sample(thread, time * 1_000_000, period, name);
    (0_u64..).zip(samples).map(line).collect()
}

fn after(change: impl FnOnce(&mut Options)) -> Option<(u64, i64, bool)> {
    let mut converter = converter(change);
    let profile = read(&mut converter, &two_threads());
    sampling(&converter.filter(profile).unwrap(), None)
}

#[test]
fn choosing_threads_or_times_leaves_an_exact_number() {
    assert_eq!(after(|_| {}), Some((6, 120, true)));
    assert_eq!(after(|it| it.filter.threads = vec!["8".parse().unwrap()]), Some((3, 90, true)));
    assert_eq!(after(|it| it.read.time = "2..5".parse().ok()), Some((3, 40, true)));
}

#[test]
fn a_filter_leaves_an_estimate_where_weights_differ() {
    assert_eq!(after(|it| it.filter.focus = "^a$".parse().ok()), Some((2, 20, true)));
    assert_eq!(after(|it| it.filter.focus = "^d$".parse().ok()), Some((2, 60, false)));
    assert_eq!(after(|it| it.filter.hide = "^d$".parse().ok()), Some((6, 120, true)));
}

#[test]
fn sums_add_and_normalizing_scales_only_the_weight() {
    let mut converter = converter(|_| {});
    let [one, two, base] = [(); 3].map(|()| read(&mut converter, &two_threads()));
    let sum = converter.sum([one, two]).unwrap();
    assert_eq!(sampling(&sum, None), Some((12, 240, true)));

    let mut comparison = Comparison::new(base, sum).unwrap();
    comparison.normalize().unwrap();
    let profile = comparison.profile();
    assert_eq!(sampling(profile, None), Some((12, 120, true)));
    let of_base = profile.base_sampling(&profile.metric(None).unwrap());
    assert_eq!(of_base, Some(Sampling { samples: 6, weight: 120, is_exact: true }));
}

#[test]
fn events_keep_their_counts_in_any_order_and_in_their_sum() {
    let event = |text: &str| record(7, 0, &format!("{text}: \n{}", chain("work")));
    let [core, atom, faults, calls] =
        ["500 cpu_core/cycles/", "300 cpu_atom/cycles/", "1 faults", "syscalls:sys_enter_read"]
            .map(event);
    let mut converter = converter(|_| {});
    let inputs = [format!("{core}{faults}{core}{calls}"), format!("{calls}{faults}{atom}")];
    let inputs = inputs.map(|text| read(&mut converter, &text));
    let sum = converter.sum(inputs).unwrap();
    assert_eq!(sampling(&sum, Some("cycles")), Some((3, 1300, true)));
    assert_eq!(sampling(&sum, Some("cpu_atom/cycles/")), Some((1, 300, true)));
    assert_eq!(sampling(&sum, Some("faults")), None);
    assert_eq!(sampling(&sum, Some("syscalls:sys_enter_read")), None);
}

#[test]
fn only_inputs_that_are_known_to_be_sampled_have_a_number() {
    let load = |names: &[&str]| {
        let paths: Vec<_> = names.iter().map(|it| project().join("samples").join(it)).collect();
        converter(|_| {}).load(&paths).unwrap()
    };
    for name in ["stacks/dtrace.txt", "stacks/sysprof.bin.gz", "native/twins.tsv"] {
        let profile = load(&[name]);
        let total = profile.totals()[0];
        assert_eq!(sampling(&profile, None), Some((total as u64, total, true)), "{name}");
    }
    let pprof = load(&["stacks/cpu.pprof"]);
    let [samples, nanos] = pprof.totals()[..] else { panic!("not two events") };
    assert_eq!(sampling(&pprof, Some("cpu")), Some((samples as u64, nanos, true)));

    let [data, script] = ["native/fp.perf.data", "native/fp.script"].map(|name| load(&[name]));
    assert_eq!(sampling(&data, None).unwrap(), sampling(&script, None).unwrap());

    let traced =
        "Tracing off-CPU time (us).\n    nap\n    main\n    -                app (42)\n        7\n";
    assert_eq!(sampling(&read(&mut converter(|_| {}), traced), None), None);

    for names in [
        &["stacks/stacks.folded"][..],
        &["stacks/memprof.bin.gz"],
        &["native/orbit.callgrind"],
        &["stacks/dtrace.txt", "stacks/stacks.folded"],
        &["stacks/stacks.folded", "stacks/dtrace.txt"],
    ] {
        assert_eq!(sampling(&load(names), None), None, "{names:?}");
    }
}
