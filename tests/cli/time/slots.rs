//! The slots of time that samples get.

use std::collections::BTreeMap;

use symconv::model::{Body, Timeline};
use symconv::{Comparison, Converter, Detail};

use super::{chain, converter, read, sample, stacks};

fn timed() -> Converter {
    converter(|options| options.read.detail = Detail::Timeline)
}

/// A sample of weight 2 at each of these milliseconds.
fn run(millis: impl IntoIterator<Item = u64>) -> String {
    millis.into_iter().map(|time| sample(7, time * 1000, 2, "work")).collect()
}

/// The width of a slot and the duration in milliseconds, and the cost in each slot that has any.
fn strip(body: &Body) -> (u64, u64, Vec<(usize, i64)>) {
    let (stacks, mut costs) = (stacks(body), BTreeMap::new());
    for (sample, row) in stacks.rows().iter() {
        *costs.entry(sample.slot.index().unwrap()).or_default() += row[0];
    }
    let timeline = stacks.timeline.unwrap();
    let [width, duration] = [timeline.slot_nanos(), timeline.duration_nanos()];
    (width / 1_000_000, duration / 1_000_000, costs.into_iter().collect())
}

#[test]
fn slots_count_from_the_earliest_sample_wherever_it_stands() {
    let expected = (8, 1000, vec![(0, 4), (1, 2), (124, 2)]);
    for order in [[5, 12, 13, 1005], [1005, 13, 12, 5]] {
        assert_eq!(strip(&read(&mut timed(), &run(order)).body), expected);
    }
}

#[test]
fn slots_are_kept_only_on_request() {
    let profile = read(&mut converter(|_| {}), &run([0, 500, 1000]));
    assert_eq!((stacks(&profile.body).timeline, stacks(&profile.body).rows().len()), (None, 1));
    assert_eq!(stacks(&read(&mut timed(), "main;work 3\n").body).timeline, None);
}

#[test]
fn a_long_run_has_no_more_rows_than_slots() {
    let profile = read(&mut timed(), &run((0..40_000).map(|step| step * 100)));
    assert!((64..=Timeline::MAX_SLOTS).contains(&stacks(&profile.body).rows().len()));
    assert_eq!(profile.totals(), [80_000]);
}

#[test]
fn perf_data_has_the_slots_of_its_script() {
    let [data, script] = ["fp.perf.data", "fp.script"].map(|name| {
        let path = crate::support::project().join("samples/native").join(name);
        strip(&timed().load(&[path]).unwrap().body)
    });
    let total = |costs: &[(usize, i64)]| costs.iter().map(|slot| slot.1).sum::<i64>();
    assert!(data.2.len() > 10);
    assert_eq!((data.0, data.1, total(&data.2)), (script.0, script.1, total(&script.2)));
}

#[test]
fn slots_change_no_other_output() {
    let [with, without] = [timed(), converter(|_| {})].map(|mut converter| {
        let profile = read(&mut converter, &run([0, 500, 1000]));
        let write = |format| {
            let mut output = Vec::new();
            converter.write(&profile, format, &mut output).unwrap();
            output
        };
        use symconv::OutputFormat as To;
        [To::PPROF, To::CALLGRIND, To::FOLDED, To::JSON, To::SPEEDSCOPE, To::TOP].map(write)
    });
    assert_eq!(with, without);
}

#[test]
fn filters_keep_slots() {
    let mut converter = timed();
    let filter = &mut converter.options.filter;
    (filter.focus, filter.hide) = ("work".parse().ok(), "main".parse().ok());
    (filter.split_threads, filter.fold_recursion) = (true, true);
    let profile = read(&mut converter, &(sample(7, 0, 2, "load") + &run([100, 200])));
    assert_eq!(strip(&converter.filter(profile).unwrap().body), (2, 200, vec![(50, 2), (99, 2)]));
}

#[test]
fn the_runs_of_a_sum_start_together() {
    let runs = [run([0, 9, 100]), run([5000, 6000])];
    for order in [[0, 1], [1, 0]] {
        let sum = timed().sum(order.map(|it| read(&mut timed(), &runs[it]))).unwrap();
        assert_eq!(strip(&sum.body), (8, 1000, vec![(0, 4), (1, 2), (12, 2), (124, 2)]));
    }
}

#[test]
fn a_sum_with_an_input_that_has_no_times_has_none() {
    let inputs = [run([0, 9]), format!("app     7          2 cpu-clock:\n{}\n", chain("work"))];
    for order in [[0, 1], [1, 0]] {
        let sum = timed().sum(order.map(|it| read(&mut timed(), &inputs[it]))).unwrap();
        sum.validate().unwrap();
        assert_eq!((stacks(&sum.body).timeline, sum.totals()), (None, vec![6]));
    }
}

#[test]
fn the_sides_of_a_comparison_have_slots_of_one_width() {
    let [base, current] = [run([0, 1000]), run([0, 9, 100])].map(|it| read(&mut timed(), &it));
    let profile = Comparison::new(base, current).unwrap().into_profile();
    assert_eq!(strip(&profile.body), (8, 100, vec![(0, 2), (1, 2), (12, 2)]));
    assert_eq!(strip(profile.base.as_ref().unwrap()), (8, 1000, vec![(0, 2), (124, 2)]));
}
