//! perf maps and jitdump files.

use super::recording::{Recording, pair, words};
use super::{assert_stacks, folded};
use crate::support::{Scratch, piped};

/// No process has this id, so no map of it lies in /tmp.
const PID: u32 = 99_000_000;
const MAP: &str = "7000 100 JS:~old\n7100 80 JS:*get size a.js:3\n0x7000 0x40 RegExp:a;b\n";

fn in_generated_code() -> Recording {
    let mut recording = Recording::new();
    recording.exec(PID, "vm").map(PID, 0x7000, 0x7000, "//anon");
    recording
}

#[test]
fn a_perf_map_beside_the_profile_is_read_and_later_lines_win() {
    let mut recording = in_generated_code();
    recording.sample(PID, &[0x7010, 0x7180]).sample(PID, &[0x7050]).sample(PID, &[0x7180]);
    for map in [MAP.to_owned(), format!("\u{feff}{}", MAP.replace('\n', "\r\n\r\n"))] {
        let folder = Scratch::new();
        folder.write(&format!("perf-{PID}.map"), map);
        let run = folded(&[&folder.write("perf.data", &recording.bytes)]);
        let unknown = format!("vm;[perf-{PID}.map]");
        let expected = [("vm;JS:*get size a.js:3;RegExp:a:b", 1), ("vm;JS:~old", 1), (&unknown, 1)];
        assert_stacks(&run, &expected);
    }
    recording.folded(&[]).says("generated code that has no names");
}

#[test]
fn a_supplied_perf_map_names_what_perf_script_could_not() {
    let folder = Scratch::new();
    let map = folder.write("from-the-container.map", MAP);
    let script = format!(
        "vm {PID} 1.000000:     500000 cpu-clock:\n\t7050 [unknown] (/tmp/perf-{PID}.map)\n\n"
    );
    let run = piped(script, &["-", "--symbols", &map, "--to", "folded"]).ok();
    assert_stacks(&run, &[("vm;JS:~old", 500_000)]);
}

/// A jitdump with two functions that take turns at one address, and lines `late` bytes too far.
fn jitdump(late: u64, file: &[u8]) -> Vec<u8> {
    let record = |kind, time, body: Vec<u8>| {
        [words(&[pair(kind, body.len() as u32 + 16), time]), body].concat()
    };
    let line = |offset: u64, line| {
        [words(&[0x7000 + offset + late, pair(line, 0)]), file.to_vec(), vec![0]].concat()
    };
    let load = |time, name: &[u8]| {
        record(0, time, [&words(&[0, 0x7000, 0x7000, 0x100, time]), name, &[0; 0x101]].concat())
    };
    let lines = record(2, 200, [words(&[0x7000, 2]), line(0, 11), line(0x48, 22)].concat());
    let header = words(&[pair(0x4a69_5444, 1), pair(40, 62), pair(0, PID), 0, 0]);
    [header, lines, load(200, b"first"), load(300, b"second")].concat()
}

#[test]
fn a_jitdump_names_code_by_time_and_its_lines_are_put_right() {
    let mut recording = in_generated_code();
    recording.map(PID, 0x9000, 0, "/gone/jit-1.dump");
    recording.at(250).sample(PID, &[0x704a]).at(350).sample(PID, &[0x704a]);
    for late in [0, 0x40] {
        let folder = Scratch::new();
        let dump = folder.write("jit-1.dump", jitdump(late, b"a.jl"));
        assert_stacks(
            &recording.folded(&["--symbols", &dump]),
            &[("vm;first", 1), ("vm;second", 1)],
        );
        let calls = piped(&recording.bytes, &["-", "--symbols", &dump, "--to", "callgrind"]).ok();
        assert!(calls.stdout.contains("a.jl\n22 1\n"), "{}", calls.stdout);
    }
}

#[test]
fn garbled_lines_are_dropped_and_names_stay() {
    let mut recording = in_generated_code();
    recording.map(PID, 0x9000, 0, "/gone/jit-1.dump").at(250).sample(PID, &[0x704a]);
    let folder = Scratch::new();
    let dump =
        folder.write("jit-1.dump", jitdump(0, b"\xcb\xb3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0js"));
    let calls = piped(&recording.bytes, &["-", "--symbols", &dump, "--to", "callgrind"]).ok();
    assert!(calls.stdout.contains(" first\n0 1\n"), "{}", calls.stdout);
}
