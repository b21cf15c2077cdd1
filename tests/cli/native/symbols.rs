//! Names, lines and inline chains, and which binaries may give them.
//!
//! The expected chains are those that `addr2line -i` gives for the addresses in `fp.script`.

use bstr::ByteSlice;

use super::{DWARF, FP, ORBIT, assert_stacks, folded, sample};
use crate::support::{Run, Scratch, piped, project, symconv};

const SCRIPT: &str = "samples/native/fp.script";
const CALLGRIND: &str = "samples/native/orbit.callgrind";
const BUILD_ID_START: &[u8] = &[0xe2, 0xe0, 0x77, 0x63];

const WITH_INLINED: [(&str, i64); 4] = [
    ("orbit;_start;main;simulate(int);energy(int)", 7_500_000),
    ("orbit;_start;main;simulate(int);energy(int);pull", 8_500_000),
    ("orbit;_start;main;simulate(int);step;energy(int)", 21_500_000),
    ("orbit;_start;main;simulate(int);step;energy(int);pull", 25_000_000),
];
const WITHOUT_INLINED: [(&str, i64); 1] =
    [("orbit;_start;main;simulate(int);energy(int)", 62_500_000)];

fn assert_offsets(run: &Run) {
    assert_eq!(run.stacks().values().sum::<i64>(), 62_500_000);
    assert!(run.stacks().keys().all(|stack| stack.starts_with("orbit;orbit+0x1027;orbit+0x100e;")));
}

#[test]
fn a_binary_is_found_by_file_folder_new_path_or_build_id() {
    let folder = Scratch::new();
    folder.write("deep/renamed", sample(ORBIT));
    for how in [
        ["--symbols", ORBIT],
        ["--symbols", "samples/native"],
        ["--remap-path", "/home/dev/orbit=samples/native"],
        ["--symbols", &folder.path("")],
    ] {
        let run = folded(&[FP, how[0], how[1]]);
        assert_stacks(&run, &WITH_INLINED);
        assert_eq!(run.stderr, "");
    }
}

/// The line and cost of each call in callgrind output, which may give a line relative to the last.
fn calls(args: &[&str]) -> Vec<(i64, i64)> {
    let text = symconv(&[args, &["--to", "callgrind"]].concat()).ok().stdout;
    let (mut calls, mut line, mut is_call) = (Vec::new(), 0, false);
    for row in text.lines() {
        if let Some((place, cost)) = row
            .split_once(' ')
            .filter(|_| !row.starts_with(char::is_alphabetic) && !row.starts_with('#'))
        {
            let base = if place.starts_with(['+', '-', '*']) { line } else { 0 };
            let here = base + place.parse().unwrap_or(0);
            if is_call {
                calls.push((here, cost.parse().unwrap()))
            }
            line = here;
        }
        is_call = row.starts_with("calls=");
    }
    calls.sort_unstable();
    calls
}

#[test]
fn a_caller_is_at_the_line_of_its_call() {
    // The calls at lines 20 and 32 return to lines 27 and 33.
    let (all, by_step, direct) = (62_500_000, 46_500_000, 16_000_000);
    let inlined =
        [(0, all), (15, 33_500_000), (20, by_step), (26, by_step), (27, direct), (32, all)];
    assert_eq!(calls(&[FP, "--symbols", ORBIT]), inlined);
    let plain = [(0, all), (26, by_step), (27, direct), (32, all)];
    assert_eq!(calls(&[FP, "--symbols", ORBIT, "--no-inline"]), plain);
}

#[test]
fn inline_frames_can_be_turned_off() {
    assert_stacks(&folded(&[FP, "--symbols", ORBIT, "--no-inline"]), &WITHOUT_INLINED);
}

#[test]
fn a_stripped_binary_has_a_frame_for_each_function() {
    let (folder, mut stripped) = (Scratch::new(), sample(ORBIT).replace(".debug_", ".gone__"));
    // Its type is all that makes a section a symbol table.
    let symbol_table = stripped.rfind([1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]).unwrap();
    stripped[symbol_table + 4] = 0;
    let run = folded(&[FP, "--symbols", &folder.write("orbit", stripped)]);
    assert_stacks(
        &run,
        &[("orbit;orbit+0x1027;orbit+0x1000;orbit+0x1090;orbit+0x1030", 62_500_000)],
    );
}

#[test]
fn a_missing_binary_leaves_offsets_and_one_message() {
    let run = folded(&[FP]);
    assert_offsets(&run);
    assert_eq!(run.stderr.lines().count(), 1);
    run.says("no binary was found for /home/dev/orbit/orbit");
}

#[test]
fn another_build_is_reported_and_not_used() {
    let folder = Scratch::new();
    let rebuilt = folder.write("orbit", sample(ORBIT).replace(BUILD_ID_START, [1, 2, 3, 4]));
    let run = folded(&[FP, "--symbols", &rebuilt]);
    assert_offsets(&run);
    assert_eq!(run.stderr.lines().count(), 1);
    run.says("does not match the recording");
}

#[test]
fn a_supplied_binary_without_code_at_the_addresses_is_not_used() {
    let folder = Scratch::new();
    let run =
        folded(&[DWARF, "--symbols", &folder.write("orbit", sample("samples/native/snapshot"))]);
    run.says("does not match the recording");
}

#[test]
fn what_symbols_names_must_exist_and_be_of_use() {
    symconv(&[FP, "--symbols", "samples/native/none"]).fails_with("samples/native/none");
    symconv(&[FP, "--symbols", "samples/native/orbit.cpp"]).fails_with("takes an ELF file");
    folded(&[FP, "--symbols", "samples/native/snapshot"])
        .says("no address in the profile is in it");
}

#[test]
fn a_list_from_nm_gives_names() {
    let plain = "1000 T main\n1020 T _start\n1030 t _ZN12_GLOBAL__N_16energyEi\n1090 T _Z8simulatei\n \
                 w __gmon_start__\n4000 D __data_start\n4000 W data_start\n";
    let sized = "\u{feff}\r\norbit:\r\n1000 12 T main\r\n1020 T _start\r\n\
                 1030 5d t (anonymous namespace)::energy(int)\r\n1090 49 T simulate(int)\torbit.cpp:24\r\n";
    for list in [plain, sized] {
        let folder = Scratch::new();
        assert_stacks(
            &folded(&[FP, "--symbols", &folder.write("list.txt", list)]),
            &WITHOUT_INLINED,
        );
    }
}

#[test]
fn an_unsymbolised_pprof_profile_is_looked_up() {
    let offsets = symconv(&[FP, "--to", "pprof"]).ok().bytes;
    assert_stacks(
        &piped(offsets, &["-", "--symbols", ORBIT, "--to", "folded"]).ok(),
        &WITH_INLINED,
    );
}

#[test]
fn inline_frames_are_not_added_twice() {
    let whole = symconv(&[FP, "--symbols", ORBIT, "--to", "pprof"]).ok().bytes;
    let again = |more| piped(&whole, &["-", "--symbols", ORBIT, "--to", "folded", more]).ok();
    assert_stacks(&again("--event=cpu-clock"), &WITH_INLINED);
    assert_stacks(&again("--no-inline"), &WITHOUT_INLINED);

    let script = "orbit 12345  1000.000000:     500000 cpu-clock:\n\t1077 pull+0x47 (inlined)\n\
                  \t1077 (anonymous namespace)::energy+0x47 (/home/dev/orbit/orbit)\n\n";
    let run = piped(script, &["-", "--symbols", ORBIT, "--to", "folded"]).ok();
    assert_stacks(&run, &[("orbit;energy(int);pull", 500_000)]);
}

/// `fp.script`, as if the binary lay in the samples.
fn script_of_local_binary() -> String {
    let local = crate::support::project().join(ORBIT);
    sample(SCRIPT).to_str().unwrap().replace("/home/dev/orbit/orbit", local.to_str().unwrap())
}

#[test]
fn perf_script_uses_a_binary_that_its_symbols_prove() {
    let run = piped(script_of_local_binary(), &["-", "--to", "folded"]).ok();
    assert_stacks(&run, &WITH_INLINED);
}

#[test]
fn a_frame_that_perf_printed_with_no_object_is_found_by_its_name_and_place() {
    let stacks = |name: &str| {
        let script = format!(
            "orbit 12345  1.000000: 5 cpu-clock:\n\t1077 pull+0x47 (inlined)\n\t1077 {name}+0x47 (inlined)\n\
             \t10b3 simulate+0x23 (/home/dev/orbit/orbit)\n\n"
        );
        piped(script, &["-", "--symbols", ORBIT, "--to", "folded"]).ok()
    };
    assert_stacks(&stacks("energy"), &[("orbit;simulate(int);step;energy(int);pull", 5)]);
    assert_stacks(&stacks("other"), &[("orbit;simulate(int);step;other;pull", 5)]);
}

#[test]
fn a_recording_does_not_differ_from_its_own_perf_script() {
    let run = folded(&[SCRIPT, "--base", FP, "--symbols", ORBIT]);
    assert_eq!(run.stdout.lines().count(), WITH_INLINED.len());
    for line in run.stdout.lines() {
        let mut costs = line.rsplit(' ');
        assert_eq!(costs.next(), costs.next(), "{line}");
    }
}

#[test]
fn perf_script_keeps_its_names_if_a_symbol_has_moved_or_the_binary_is_gone() {
    let moved = script_of_local_binary().replace("simulate+0x23", "simulate+0x13");
    for (script, is_reported) in [(moved.into_bytes(), true), (sample(SCRIPT), false)] {
        let run = piped(script, &["-", "--to", "folded"]).ok();
        assert_stacks(&run, &[("orbit;_start;main;simulate;energy", 62_500_000)]);
        assert_eq!(run.stderr.contains("does not match the recording"), is_reported);
    }
}

#[test]
fn callgrind_gains_inline_frames_and_keeps_its_total() {
    let stacks = folded(&[CALLGRIND, "--symbols", ORBIT]).stacks();
    assert_eq!(stacks.values().sum::<i64>(), 90_069_018);
    // Four instructions, in each of 6,001,500 rounds.
    let in_dot = stacks.iter().filter(|(stack, _)| stack.ends_with("geo::dot(geo::Vec, geo::Vec)"));
    assert_eq!(in_dot.map(|(_, cost)| cost).sum::<i64>(), 4 * 6_001_500);
}

#[test]
fn callgrind_gains_the_names_that_valgrind_lacked() {
    let profile = "positions: instr line\nevents: Ir\nob=/gone/orbit\nfl=???\n\
                   fn=0x0000000000001090\n0x1090 0 7\n";
    let run = piped(profile, &["-", "--symbols", ORBIT]).ok();
    assert!(run.stdout.contains("simulate(int)") && run.stdout.contains("orbit.cpp:24"), "{run:?}");
}

#[test]
fn pprof_output_with_no_memory_map_does_not_call_its_binary_rebuilt() {
    let scratch = Scratch::new();
    let binary = project().join("samples/dumps/pantry");
    let script = format!("app 1 1.0: 1 cpu-clock:\n\t55d000001234 main ({})\n\n", binary.display());
    let converted = scratch.path("out.pprof");
    piped(script, &["-", "-o", &converted]).ok();
    let run = symconv(&[&converted, "--to", "folded"]).ok();
    assert_eq!((&*run.stdout, &*run.stderr), ("app;main 1\n", ""));
}
