//! The ways in which perf can write a recording.

use super::{BUILD_CPP, cost_with, perf_total, run, share_with};
use crate::support::Scratch;

const INLINED: &str = "geo::norm<double>";

fn built() -> Scratch {
    let folder = Scratch::new();
    run(&folder, BUILD_CPP);
    folder
}

#[test]
fn every_mode_has_perfs_total_and_the_inline_frames() {
    let folder = built();
    for record in [
        "-g -z -o perf.data ./inl 8",
        "-g -c 700000 -o perf.data ./inl 8",
        "-g -B -o perf.data ./inl 8",
        "-g --buildid-mmap -o perf.data ./inl 8",
        "--call-graph dwarf -z -o perf.data ./inl 8",
        "-g -o - ./inl 8 >perf.data",
        "-g -z -o - ./inl 8 >perf.data",
        "-g -o perf.data sh -c './inl 4 & ./inl 4; wait'",
    ] {
        run(&folder, &format!("perf record -q -N -e cpu-clock:u {record}"));
        let folded = run(&folder, "$SYMCONV perf.data --to folded");
        assert_eq!(cost_with(&folded, "").1, perf_total(&folder), "{record}");
        assert!(share_with(&folded, ";main;(anonymous namespace)::energy") > 0.4, "{record}");
        assert!(folded.contains(INLINED), "{record}");
    }
}

#[test]
fn the_folder_of_several_threads_is_one_recording() {
    let folder = built();
    for options in ["", "-z"] {
        run(
            &folder,
            &format!(
                "perf record -q -N --threads {options} -e cpu-clock:u -g -o perf.data sh -c './inl 4 & ./inl 4; wait'"
            ),
        );
        let folded = run(&folder, "$SYMCONV perf.data --to folded");
        assert_eq!(cost_with(&folded, "").1, perf_total(&folder));
        assert!(share_with(&folded, ";main;(anonymous namespace)::energy") > 0.4, "{folded}");
        run(&folder, "rm -r perf.data");
    }
}

#[test]
fn an_archive_has_the_binaries_of_another_machine() {
    let script = "perf record -q -e cpu-clock:u -g -o perf.data ./inl 8; perf archive >&2; rm -r inl ~/.debug
        $SYMCONV perf.data --symbols perf.data.tar.bz2 --to folded";
    assert!(run(&built(), script).contains(INLINED));
}

#[test]
fn a_live_pipe_is_read() {
    let record = "perf record -q -N -e cpu-clock:u -g -o - ./inl 8 | $SYMCONV - --to folded";
    // With no build ids in a pipe, the layout must prove the binary. gold's starts with the code.
    for linker in ["bfd", "gold"] {
        let folded = run(&Scratch::new(), &format!("{BUILD_CPP} -fuse-ld={linker}; {record}"));
        assert!(folded.contains(INLINED), "{linker}");
    }
}

#[test]
fn each_event_has_its_own_total() {
    let folder = built();
    for events in ["cpu-clock:u,page-faults:u", "{cpu-clock:u,page-faults:u}:S"] {
        run(&folder, &format!("perf record -q -N -o perf.data -e '{events}' -g ./inl 8"));
        let total = |event| {
            cost_with(&run(&folder, &format!("$SYMCONV perf.data --event {event} --to folded")), "")
                .1
        };
        assert!(total("page-faults") > 0);
        assert_eq!(total("cpu-clock") + total("page-faults"), perf_total(&folder), "{events}");
    }
}

#[test]
fn perf_script_gains_the_same_inline_frames() {
    let folder = built();
    for record in ["-g", "--call-graph dwarf", ""] {
        run(&folder, &format!("perf record -q -N -o perf.data -e cpu-clock:u {record} ./inl 8"));
        let direct = run(&folder, "$SYMCONV perf.data --to folded");
        let scripted =
            run(&folder, "perf script -i perf.data --no-inline | $SYMCONV - --to folded");
        assert!(cost_with(&direct, INLINED).0 > 0);
        assert_eq!(cost_with(&scripted, INLINED), cost_with(&direct, INLINED), "{record}");
    }
}

#[test]
fn the_vdso_is_named() {
    let folder = Scratch::new();
    let source = "#include <time.h>\nint main() { for (int i = 0; i < 50000000; i++) time(0); }";
    folder.write("clock.c", source);
    run(&folder, "gcc -O2 clock.c -o clock; perf record -q -N -o perf.data -e cpu-clock:u ./clock");
    let folded = run(&folder, "$SYMCONV perf.data --to folded");
    assert!(folded.contains("time ") && !folded.contains("[vdso]+"), "{folded}");
}
