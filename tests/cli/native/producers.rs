//! What current perf and simpleperf put into perf.data.

use super::recording::{IN_KERNEL, IN_USER, KERNEL_MODE, Recording, pair, words};
use super::{DWARF, FP, assert_stacks, folded, sample};
use crate::support::{Scratch, piped};

fn in_shell() -> Recording {
    let mut recording = Recording::new();
    recording.exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh");
    recording
}

fn with_feature(number: u64, content: &[u8]) -> Recording {
    let mut recording = in_shell();
    recording.record(80, 0, &[&words(&[number]), content].concat());
    recording
}

#[test]
fn a_deferred_stack_serves_every_sample_with_its_cookie() {
    let (mut recording, deferred) = (in_shell(), -640_i64 as u64);
    for cookie in [5, 5, 6] {
        recording.sample_with(pair(1, 1), &[IN_KERNEL, !0xfffff, deferred, cookie], &[]);
    }
    recording.side_record(22, 0, &[6, 1, 0x7030], "").side_record(
        22,
        0,
        &[5, 2, 0x7010, 0x7020],
        "",
    );
    let expected =
        [("sh;sh+0x1020;sh+0x1010;[kernel.kallsyms]", 2), ("sh;sh+0x1030;[kernel.kallsyms]", 1)];
    assert_stacks(&recording.folded(&["--raw"]), &expected);
}

#[test]
fn the_kernels_mapping_needs_no_protection() {
    let (mut recording, text) = (in_shell(), 0xffff_ffff_8100_0000);
    let fields = [pair(u32::MAX, 0), text, 0x1000, text, 0, 0, 0, 0];
    recording.side_record(10, KERNEL_MODE, &fields, "[kernel.kallsyms]_text");
    recording.sample_with(pair(1, 1), &[IN_KERNEL, text + 0x10], &[]);
    assert_stacks(&recording.folded(&["--raw"]), &[("sh;[kernel.kallsyms]+0x10", 1)]);
}

#[test]
fn an_off_cpu_sample_has_its_fields_in_its_raw_data() {
    let mut recording = Recording::with_fields(1 << 10, 0);
    // The config of `bpf-output`.
    recording.bytes[32] = 10;
    let names = [&words(&[12, pair(1, 0), pair(0, 16)])[..], b"offcpu-time\0\0\0\0\0"].concat();
    recording.record(80, 0, &names).exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh");
    let raw = words(&[pair(1, 1), 2500, 3, IN_USER, 0x7010, 0x7020, 0]);
    recording.sample_with(0, &[IN_KERNEL, 0], &[&60_u32.to_le_bytes()[..], &raw, &[0; 4]].concat());
    assert_stacks(&recording.folded(&[]), &[("sh;sh+0x1020;sh+0x1010", 2500)]);
    assert_eq!(
        piped(&recording.bytes, &["-", "--to", "json"]).ok().json()["events"][0]["unit"],
        "nanoseconds"
    );
}

#[test]
fn what_a_filter_dropped_is_not_lost() {
    for (misc, is_lost) in [(0, true), (1 << 15, false)] {
        let run =
            in_shell().sample(1, &[0x7010]).side_record(13, misc, &[50], "").folded(&["--raw"]);
        assert_eq!(run.stderr.contains("perf lost 50"), is_lost);
    }
}

#[test]
fn simpleperf_stores_the_symbols_of_its_files() {
    // A path, a kind, the first address, one symbol, and the first address's offset in the file.
    let older = [
        &b"/gone/sh\0\x02\0\0\0"[..],
        &words(&[0x5000]),
        &[1, 0, 0, 0],
        &words(&[0x5000]),
        b"\x20\0\0\0grind\0",
        &words(&[0x1000]),
    ]
    .concat();
    let newer = b"\x0a\x08/gone/sh\x10\x02\x18\x80\xa0\x01\x22\x0d\x08\x80\xa0\x01\x10\x20\x1a\x05grind\x32\x03\x08\x80\x20";
    for (feature, file) in [(128, &older[..]), (132, newer)] {
        let mut recording =
            with_feature(feature, &[&(file.len() as u32).to_le_bytes(), file].concat());
        assert_stacks(
            &recording.sample(1, &[0x7010, 0x7030]).folded(&[]),
            &[("sh;sh+0x1030;grind", 1)],
        );
    }
}

#[test]
fn a_tracepoint_is_named_by_the_tracing_data_or_by_simpleperf() {
    let format = b"name: grind\nID: 0\n";
    let start = b"\x17\x08Dtracing0.6\0\0\x08\0\x10\0\0header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0\0\0\0\0";
    let data = [&start[..], b"\x01\0\0\0probe\0\x01\0\0\0", &words(&[format.len() as u64]), format]
        .concat();
    let mut traced = in_shell();
    traced.record(66, 0, &words(&[data.len() as u64])).bytes.extend(data);
    for mut recording in [traced, with_feature(129, b"event_type_info\0probe:grind,2,0\0")] {
        // The type of a tracepoint.
        recording.bytes[24] = 2;
        let run = piped(&recording.sample(1, &[0x7010]).bytes, &["-", "--to", "json"]).ok();
        assert_eq!(run.json()["events"][0]["name"], "probe:grind");
    }
}

#[test]
fn what_follows_the_records_is_named() {
    let mut recording = in_shell();
    let whole = recording.sample(1, &[0x7010]).bytes.clone();
    recording.bytes.extend(b"[ perf record: Woken up 1 times to write data ]\n");
    recording.folded(&[]).says("where perf's messages start");
    for one in [whole, sample(FP)] {
        piped(one.repeat(2), &["-"]).fails_with("a second recording starts here");
    }
}

#[test]
fn a_processor_trace_alone_names_the_way_to_decode_it() {
    piped(&in_shell().record(71, 0, &words(&[0; 5])).bytes, &["-"])
        .fails_with("perf inject --itrace");
}

#[test]
fn a_folder_has_mappings_in_one_file_and_samples_in_another() {
    let (mut recording, scratch) = (Recording::new(), Scratch::new());
    recording.record(80, 0, &words(&[24, 1]));
    scratch.write("perf.data/data", std::mem::take(&mut recording.bytes));
    recording.exec(1, "sh").map(1, 0x7000, 0x1000, "/gone/sh").at(300).map(
        1,
        0x7000,
        0,
        "/gone/later",
    );
    scratch.write("perf.data/data.1", std::mem::take(&mut recording.bytes));
    scratch.write(
        "perf.data/data.0",
        &recording.at(200).sample(1, &[0x7010]).at(400).sample(1, &[0x7010]).bytes,
    );
    assert_stacks(
        &folded(&[&scratch.path("perf.data")]),
        &[("sh;sh+0x1010", 1), ("sh;later+0x10", 1)],
    );
}

#[test]
fn a_child_has_the_generated_code_of_its_parent() {
    let (mut recording, scratch, pid) = (Recording::new(), Scratch::new(), 99_000_000);
    recording.exec(pid, "vm").map(pid, 0x7000, 0x7000, "//anon").fork(pid, pid + 1, pid + 1);
    scratch.write(&format!("perf-{pid}.map"), "7000 100 old\n7100 100 replaced\n");
    scratch.write(&format!("perf-{}.map", pid + 1), "7100 100 new\n");
    let path = scratch.write("perf.data", &recording.sample(pid + 1, &[0x7110, 0x7010]).bytes);
    assert_stacks(&folded(&[&path]), &[("vm;old;new", 1)]);
}

#[test]
fn stacks_that_lack_their_binary_are_counted_in_a_note() {
    folded(&[DWARF])
        .says("100% end for want of unwind tables, mostly those of /home/dev/orbit/orbit");
}
