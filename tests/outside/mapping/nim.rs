//! Nim 1.6, which is `nim`, and Nim 2.2, which is `$NIM2`.

use super::{CALLGRIND, built, has_cost_at, report};
use crate::tools::shell;

const COMPILERS: [&str; 2] = ["nim", "\"$NIM2\""];

#[test]
fn a_native_build_maps_with_no_options_and_lists_in_pprof() {
    for nim in COMPILERS {
        let build = format!(
            "{nim} c --hints:off -d:release --debugger:native --nimcache:nimcache orbit.nim"
        );
        let scratch = built("nim/*.nim", &format!("{build}\n{CALLGRIND} ./orbit"));
        let report = report(&scratch, "callgrind.out", &[]);
        assert_eq!(report.place("vec.+="), scratch.path("vec.nim:4"));
        assert_eq!(report.place("orbit.pull_2d"), scratch.path("orbit.nim:5"));
        assert_eq!(report.name("orbit_run"), "orbit.fly");

        let list =
            "$SYMCONV -q callgrind.out -o out.pprof; go tool pprof -list 'orbit.pull_2d' out.pprof";
        let listing = shell(scratch.root(), list);
        let row = listing.lines().find(|row| row.ends_with("let squared = place * place")).unwrap();
        assert!(row.trim_start().starts_with(char::is_numeric), "{listing}");
    }
}

#[test]
fn a_release_profile_maps_through_a_twin_until_the_source_changes() {
    for nim in COMPILERS {
        let twin =
            format!("{nim} c --hints:off -d:release -c --lineDir:on --nimcache:twin orbit.nim");
        let build = format!("{nim} c --hints:off -d:release --nimcache:cache orbit.nim");
        let scratch = built("nim/*.nim", &format!("{build}\n{CALLGRIND} ./orbit\n{twin}"));
        let fresh = report(&scratch, "callgrind.out", &["--map", &scratch.path("twin")]);
        assert_eq!(fresh.place("vec.* (vec.nim:11)"), scratch.path("vec.nim:11"));

        shell(
            scratch.root(),
            &format!("sed -i '3i proc first*(a: Vec): float = a.x' vec.nim\n{twin}"),
        );
        let stale = report(&scratch, "callgrind.out", &["--map", &scratch.path("twin")]);
        stale.run.says("twin is not used: it is from another build");
    }
}

#[test]
fn a_debug_builds_c_lines_become_nim_lines() {
    for nim in COMPILERS {
        let build = format!("{nim} c --hints:off --passC:-g --nimcache:cache orbit.nim");
        let scratch = built("nim/*.nim", &format!("{build}\n{CALLGRIND} ./orbit"));
        let listing = shell(scratch.root(), "$SYMCONV callgrind.out --to source");
        assert!(has_cost_at(&listing, "a.y += b.y"), "{listing}");
    }
}
