//! Following processes, threads and their memory through time.

use super::assert_stacks;
use super::recording::{BRANCHES, IN_USER, Recording, USER_MODE, pair, words};

#[test]
fn a_fork_inherits_and_an_exec_replaces() {
    let mut recording = Recording::new();
    recording.exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh");
    recording.fork(1, 2, 2).sample(2, &[0x7010]);
    recording.exec(2, "ls").sample(2, &[0x7010]);
    recording.map(2, 0x7000, 0x3000, "/gone/ls").sample(2, &[0x7010]).sample(1, &[0x7020]);
    recording.fork(1, 1, 3).sample_with(pair(1, 3), &[IN_USER, 0x7020], &[]);
    recording.sample(9, &[0x7020]);
    let expected = [
        ("sh;sh+0x1010", 1),
        ("ls;[unknown]", 1),
        ("ls;ls+0x3010", 1),
        ("sh;sh+0x1020", 2),
        (":9;[unknown]", 1),
    ];
    assert_stacks(&recording.folded(&[]), &expected);
}

#[test]
fn a_later_mapping_replaces_only_what_it_covers() {
    let mut recording = Recording::new();
    recording.exec(1, "p").map(1, 0x7000, 0, "/gone/a").sample(1, &[0x7900, 0x7100]);
    recording.map(1, 0x7800, 0, "/gone/b").sample(1, &[0x7900, 0x7100]);
    assert_stacks(&recording.folded(&[]), &[("p;a+0x100;a+0x900", 1), ("p;a+0x100;b+0x100", 1)]);
}

#[test]
fn records_of_several_cpus_are_put_in_order() {
    let mut recording = Recording::new();
    recording.at(10).exec(1, "p").end_round();
    recording.at(30).sample(1, &[0x7010]).at(50).sample(1, &[0x7010]).end_round();
    recording.at(20).map(1, 0x7000, 0, "/gone/a").at(40).map(1, 0x7000, 0, "/gone/b").end_round();
    assert_stacks(&recording.folded(&[]), &[("p;a+0x10", 1), ("p;b+0x10", 1)]);
}

#[test]
fn lost_samples_are_counted() {
    let mut recording = Recording::new();
    recording.sample(1, &[0x10]).side_record(2, 0, &[1, 30], "").side_record(2, 0, &[1, 12], "");
    recording.folded(&[]).says("perf lost 42 samples and kept 1");
}

#[test]
fn the_processors_record_of_calls_gives_the_callers() {
    let mut recording = Recording::with_fields(BRANCHES, 0);
    recording.exec(1, "p").map(1, 0x7000, 0, "/gone/a");
    let branches = words(&[2, 0x7200, 0x7000, 0, 0x7300, 0x71f0, 0]);
    recording.sample_with(pair(1, 1), &[IN_USER, 0x7010], &branches);
    assert_stacks(&recording.folded(&[]), &[("p;a+0x300;a+0x200;a+0x10", 1)]);
}

#[test]
fn the_cookie_of_a_deferred_stack_is_no_frame() {
    const DEFERRED: u64 = -640_i64 as u64;
    let mut recording = Recording::new();
    recording.exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh");
    recording.sample_with(pair(1, 1), &[IN_USER, 0x7010, DEFERRED, 0x7020], &[]);
    let run = recording.folded(&[]);
    assert_stacks(&run, &[("sh;sh+0x1010", 1)]);
    run.says("their deferred user stacks never came");
}

#[test]
fn a_path_that_was_two_files_is_reported() {
    const MMAP2: u32 = 10;
    let mut recording = Recording::new();
    for (pid, inode) in [(1, 71), (2, 72)] {
        let fields = [pair(pid, pid), 0x7000, 0x1000, 0, 0, inode, 0, pair(5, 2)];
        recording.side_record(MMAP2, USER_MODE, &fields, "/gone/x").sample(pid, &[0x7010]);
    }
    recording.folded(&[]).says("/gone/x was more than one file during the recording");
}

#[test]
fn a_process_has_its_named_threads() {
    let mut recording = Recording::new();
    recording.exec(1, "server").map(1, 0x7000, 0, "/gone/a").fork(1, 1, 2);
    recording.side_record(3, 0, &[pair(1, 2)], "worker");
    recording.sample_with(pair(1, 2), &[IN_USER, 0x7010], &[]).exec(3, "other").sample(3, &[0x10]);
    assert_stacks(&recording.folded(&["--process", "server"]), &[("worker;a+0x10", 1)]);
}
