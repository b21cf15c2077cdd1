//! The event `off-cpu`, from the text of `perf script`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symconv::Detail;

use super::{assert_leaves, chain, converter, read, record, sample, stacks};
use crate::support::{Run, piped};

const MS: u64 = 1000;
const NANOS_IN_MS: i64 = 1_000_000;

fn side(thread: u32, millis: u64, text: &str) -> String {
    record(thread, millis * MS, &format!("PERF_RECORD_{text}"))
}

fn switch_sample(thread: u32, millis: u64, period: u64, function: &str) -> String {
    sample(thread, millis * MS, period, function).replace("cpu-clock", "context-switches")
}

fn sleep(thread: u32, millis: u64, function: &str) -> String {
    switch_sample(thread, millis, 1, function) + &side(thread, millis, "SWITCH OUT")
}

fn wait(thread: u32, from: u64, to: u64, function: &str) -> String {
    sleep(thread, from, function) + &side(thread, to, "SWITCH IN")
}

/// A sample of the tracepoint, in which a CPU goes from one thread to another.
fn handover(cpu: u32, millis: u64, (from, state): (u32, &str), to: u32, function: &str) -> String {
    let arguments = format!(
        "sched:sched_switch: prev_comm=app prev_pid={from} prev_prio=120 prev_state={state} \
         ==> next_comm=app next_pid={to} next_prio=120\n{}",
        chain(function)
    );
    record(from, millis * MS, &arguments).replacen("  10", &format!(" [{cpu:03}] 10"), 1)
}

fn folded(lines: &[String], options: &[&str]) -> Run {
    piped(lines.concat(), &[&["-", "--to", "folded"], options].concat()).ok()
}

#[track_caller]
fn assert_waits(run: &Run, millis: &[(&str, i64)]) {
    let nanos: Vec<_> = millis.iter().map(|&(name, it)| (name, it * NANOS_IN_MS)).collect();
    assert_leaves(run, &nanos);
}

fn naps() -> Vec<String> {
    let short = (0..100).map(|n| wait(7, n * 2, n * 2 + 1, "short"));
    short.chain([wait(7, 200, 1200, "long")]).collect()
}

#[test]
fn a_wait_weighs_its_length_and_is_the_main_event() {
    assert_waits(&folded(&naps(), &[]), &[("long", 1000), ("short", 100)]);
    assert_leaves(
        &folded(&naps(), &["--event", "context-switches"]),
        &[("long", 1), ("short", 100)],
    );

    let profile = read(&mut converter(|_| {}), &naps().concat());
    let metric = profile.metric(None).unwrap();
    assert_eq!((&*metric.event.name, metric.event.unit.as_str()), ("off-cpu", "nanoseconds"));
    assert_eq!(profile.sampling(&metric), None);
}

#[test]
fn an_event_that_samples_running_code_stays_the_main_one() {
    let mut lines = naps();
    lines.push(sample(7, 1201 * MS, 250_000, "work"));
    assert_leaves(&folded(&lines, &[]), &[("work", 250_000)]);
    assert_waits(&folded(&lines, &["--event", "off-cpu"]), &[("long", 1000), ("short", 100)]);
}

#[test]
fn a_wait_is_cut_at_the_ends_of_a_range_and_of_slots() {
    assert_waits(&folded(&naps(), &["--time", "0.19..0.5"]), &[("long", 300), ("short", 5)]);
    assert_waits(&folded(&naps(), &["--time", "50%.."]), &[("long", 600)]);

    let mut converter = converter(|options| options.read.detail = Detail::Timeline);
    let profile = read(&mut converter, &wait(7, 0, 1001, "long"));
    let metric = profile.metric(None).unwrap();
    let costs = stacks(&profile.body).rows().iter().map(|(_, costs)| metric.of(costs));
    let millis: Vec<_> = costs.filter(|&it| it > 0).map(|it| it / NANOS_IN_MS).collect();
    assert_eq!(millis, [vec![8; 125], vec![1]].concat());
}

#[test]
fn threads_wait_at_once_and_preemption_has_its_label() {
    let lines = [
        sleep(7, 0, "read"),
        sleep(8, 10, "work").replace("OUT", "OUT preempt"),
        side(7, 30, "SWITCH IN"),
        side(8, 50, "SWITCH IN"),
    ];
    assert_waits(&folded(&lines, &[]), &[("read", 30), ("work", 40)]);

    let profile = read(&mut converter(|_| {}), &lines.concat());
    let (stacks, texts) = (stacks(&profile.body), &profile.symbols.texts);
    let reason = |labels| match stacks.label(labels, texts.find("wait")?)? {
        symconv::model::LabelValue::Text(text) => Some(&texts[text]),
        _ => None,
    };
    let reasons: Vec<_> = stacks.rows().iter().filter_map(|(it, _)| reason(it.labels)).collect();
    assert_eq!(reasons, ["blocked", "preempted"]);
}

#[test]
fn a_thread_that_never_comes_back_waits_until_the_last_record() {
    let run = folded(&[sleep(8, 0, "idle"), wait(7, 10, 70, "read")], &[]);
    assert_waits(&run, &[("idle", 70), ("read", 60)]);
    run.says("1 thread still waiting");
}

#[test]
fn a_dead_thread_does_not_wait() {
    let of_cpu = |text: String| text.replace("SWITCH ", "SWITCH_CPU_WIDE ");
    let mut lines =
        [sleep(9, 0, "idle"), sleep(8, 5, "exit"), wait(7, 10, 70, "read")].map(of_cpu).to_vec();
    let unsure = folded(&lines, &[]);
    assert_waits(&unsure, &[("read", 60)]);
    unsure.says("--show-task-events");

    lines.insert(1, side(8, 4, "EXIT(7:8):(1:1)"));
    assert_waits(&folded(&lines, &[]), &[("idle", 70), ("read", 60)]);
}

#[test]
fn a_switch_that_was_not_sampled_borrows_no_stack() {
    let unsampled = side(7, 20, "SWITCH OUT") + &side(7, 50, "SWITCH IN");
    let run = folded(&[wait(7, 0, 10, "read"), unsampled], &[]);
    assert_waits(&run, &[("[switch not sampled]", 30), ("read", 10)]);
    run.says("75% of off-cpu has no stack");
}

#[test]
fn a_wait_across_lost_records_is_left_out() {
    let run = folded(
        &[wait(7, 0, 500, "read"), side(7, 500, "LOST lost 9"), wait(7, 510, 530, "write")],
        &[],
    );
    assert_waits(&run, &[("write", 20)]);
    run.says("off-cpu lacks 1 wait of up to 0.500 s");
}

#[test]
fn a_recording_with_half_of_what_waits_need_says_so() {
    let counts = folded(&[0, 9].map(|time| switch_sample(7, time, 1, "read")), &[]);
    assert_leaves(&counts, &[("read", 2)]);
    counts.says("record with `--switch-events`, and print with `--show-switch-events`");

    let lines = [sample(7, 0, 9, "work"), side(7, 1, "SWITCH OUT"), side(7, 5, "SWITCH IN")];
    folded(&lines, &[]).says("no context switch was sampled");
}

#[test]
fn the_tracepoint_is_enough_if_it_has_all_that_the_cpus_did() {
    let lines = [
        handover(0, 0, (7, "S"), 8, "read"),
        handover(1, 5, (9, "R"), 0, "work"),
        handover(0, 10, (8, "Z"), 0, "exit"),
        handover(1, 40, (0, "R"), 7, "idle"),
        handover(0, 45, (0, "R"), 9, "idle"),
        handover(1, 60, (7, "D"), 0, "write"),
        handover(0, 90, (9, "X"), 0, "exit"),
    ];
    assert_waits(&folded(&lines, &[]), &[("read", 40), ("work", 40), ("write", 30)]);

    let of_one_process = [
        handover(0, 0, (7, "S"), 8, "join"),
        handover(0, 1, (8, "S"), 0, "nap"),
        handover(0, 90, (8, "S"), 7, "lock"),
    ];
    let run = folded(&of_one_process, &[]);
    assert_leaves(&run, &[("join", 1), ("lock", 1), ("nap", 1)]);
    run.says("record with `--switch-events`");
}

#[test]
fn two_samples_of_one_switch_make_one_wait() {
    let lines = [handover(0, 0, (7, "S"), 0, "read"), wait(7, 0, 30, "read")];
    assert_waits(&folded(&lines, &[]), &[("read", 30)]);
}

#[test]
fn perfs_own_waits_end_at_their_time_or_have_none() {
    let of_bpf = |text: String| text.replace("cpu-clock", "offcpu-time");
    let lines = [
        sample(7, 0, 1000, "work"),
        of_bpf(sample(7, 900 * MS, 800_000_000, "long")),
        of_bpf(sample(7, 0, 5_000_000, "short")).replace("  100.000000", "18446744069.414584"),
    ];
    for name in ["off-cpu", "offcpu-time"] {
        assert_waits(&folded(&lines, &["--event", name]), &[("long", 800), ("short", 5)]);
    }
    let run = folded(&lines, &["--event", "off-cpu", "--time", "..0.3"]);
    assert_waits(&run, &[("long", 200)]);
    run.says("samples that have no time are left out of the range: 1");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_thread_waits_longer_than_the_run(steps in prop::collection::vec((0..8_u32, 7..10_u32, 7..10_u32), 0..40)) {
        let line = |(time, &(kind, thread, other)): (u64, &(u32, u32, u32))| match kind {
            0 => switch_sample(thread, time, other.into(), "f"),
            1 => side(thread, time, "SWITCH OUT"),
            2 => side(thread, time, "SWITCH IN"),
            3 => side(thread, time, &format!("EXIT(7:{thread}):(1:1)")),
            4 => side(other, time, &format!("FORK(7:{thread}):(7:{other})")),
            5 => side(thread, time, "LOST lost 1"),
            _ => handover(kind % 2, time, (thread, "S"), other, "g"),
        };
        let text = sample(7, 0, 2, "work") + &(0..).zip(&steps).map(line).collect::<String>();
        let mut converter = converter(|options| options.read.detail = Detail::Timeline);
        let profile = read(&mut converter, &text);
        if let Ok(metric) = profile.metric(Some("off-cpu")) {
            assert!(metric.of(&profile.totals()) <= 3 * steps.len() as i64 * NANOS_IN_MS);
        }
    }
}
