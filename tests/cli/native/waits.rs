//! The event `off-cpu` and the profiled command, from perf.data.

use super::assert_stacks;
use super::recording::{IN_KERNEL, IN_USER, Recording, pair, words};
use crate::support::piped;

const SWITCH_OUT: u16 = 1 << 13;
const CPU: u64 = 1 << 7;
const RAW: u64 = 1 << 10;

/// Where the type and the config of the event lie.
const TYPE: usize = 24;
const CONFIG: usize = 32;

fn in_shell(mut recording: Recording) -> Recording {
    recording.exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh");
    recording
}

fn of_context_switches() -> Recording {
    let mut recording = Recording::new();
    recording.bytes[CONFIG] = 3;
    in_shell(recording)
}

fn switch(recording: &mut Recording, time: u64, misc: u16) {
    recording.record(14, misc, &words(&[pair(1, 1), time, 1]));
}

#[test]
fn a_wait_lasts_from_one_record_to_the_next_in_the_order_of_their_times() {
    let mut recording = of_context_switches();
    // The thread comes back on a CPU whose buffer is emptied first.
    switch(&mut recording, 9000, 0);
    recording.at(1000).sample(1, &[0x7010]);
    switch(&mut recording, 1010, SWITCH_OUT);
    assert_stacks(&recording.folded(&[]), &[("sh;sh+0x1010", 7990)]);
    assert_stacks(&recording.folded(&["--time", "..50%"]), &[("sh;sh+0x1010", 3990)]);
}

#[test]
fn a_stack_that_is_deferred_past_the_wait_is_still_its_stack() {
    const DEFERRED: u64 = -640_i64 as u64;
    let mut recording = of_context_switches();
    // Bit 38 of the flags.
    recording.bytes[68] |= 1 << 6;
    recording.at(1000).sample_with(pair(1, 1), &[IN_KERNEL, !0xfffff, DEFERRED, 77], &[]);
    switch(&mut recording, 1010, SWITCH_OUT);
    switch(&mut recording, 2010, 0);
    recording.at(2020).side_record(22, 0, &[77, 1, 0x7010], "");
    let stacks = recording.folded(&[]).stacks();
    assert_eq!(stacks.values().collect::<Vec<_>>(), [&1000]);
    assert!(stacks.keys().all(|stack| stack.contains("sh+0x1010")), "{stacks:?}");
}

#[test]
fn the_arguments_of_the_tracepoint_lie_where_its_format_says() {
    let format = "name: sched_switch\nID: 0\n\tfield:long prev_state;\toffset:4;\tsize:8;\n\
        \tfield:pid_t next_pid;\toffset:12;\tsize:4;\n\tfield:pid_t prev_pid;\toffset:16;\tsize:4;\n";
    let tracing_data = [
        &b"\x17\x08Dtracing0.6\0\0\x08\0\x10\0\0header_page\0"[..],
        &words(&[0]),
        b"header_event\0",
        &words(&[0, pair(0, 1)]),
        b"sched\0\x01\0\0\0",
        &words(&[format.len() as u64]),
        format.as_bytes(),
    ];
    let mut recording = Recording::with_fields(CPU | RAW, 0);
    recording.bytes[TYPE] = 2;
    recording.record(80, 0, &[words(&[1]), tracing_data.concat()].concat());
    let (sleeping, dead) = (1, 0x10);
    for (time, previous, state, next) in
        [(1000, 1, sleeping, 2), (1500, 2, dead, 0), (4000, 0, 0, 1)]
    {
        let fields = [1, 0x7010, pair(previous, previous), time, 0, 1, 2, IN_USER, 0x7010];
        let raw = [pair(20, 0), state, pair(next, previous)];
        recording.record(9, 2, &[words(&fields), words(&raw)].concat());
    }
    assert_stacks(&recording.folded(&[]), &[(":1;[unknown]", 3000)]);
}

#[test]
fn the_command_is_not_perfs_own() {
    for (arguments, expected) in [
        (&["-F", "99", "--filter", "a b", "./app", "-p", "1"][..], "./app -p 1"),
        (&["-gp", "1", "--", "sleep", "5"], "sh (pid 1)"),
    ] {
        let line = [&["/usr/bin/perf", "record"], arguments].concat();
        let string = |text: &&str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
        let strings: Vec<_> = line.iter().flat_map(string).collect();
        let mut recording = in_shell(Recording::new());
        let count = (line.len() as u32).to_le_bytes();
        recording
            .record(80, 0, &[&words(&[11])[..], &count, &strings].concat())
            .sample(1, &[0x7010]);
        assert_eq!(
            piped(&recording.bytes, &["-", "--to", "json"]).ok().json()["command"],
            expected
        );
    }
}
