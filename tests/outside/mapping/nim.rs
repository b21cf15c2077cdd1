//! Nim 1.6, which is `nim`, and Nim 2.2, which is `$NIM2`.

use super::{CALLGRIND, built, has_cost_at, report};
use crate::support::Scratch;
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
        stale.run.says("vec.nim in");
        assert!(stale.names().iter().all(|name| !name.starts_with("vec.")));
        assert_eq!(stale.place("orbit.pull_2d"), scratch.path("orbit.nim:5"));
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

/// A program of several folders with a thread, async procs, closures, generics and hooks.
fn check_project(compiler: &str) {
    let scratch = Scratch::new();
    let script = format!(
        "cp -r \"$PROJECT\"/tests/outside/mapping/programs/shop src
        {compiler} --hints:off --warnings:off --threads:on -d:release --debugger:native \\
            --nimcache:nimcache -o:main src/main.nim
        {CALLGRIND} ./main"
    );
    shell(scratch.root(), &script);
    let report = report(&scratch, "callgrind.out", &[]);
    let (server, model) =
        (scratch.path("src/shop/net/server.nim"), scratch.path("src/shop/core/model.nim"));
    assert_eq!(report.place("server.parse [async]"), format!("{server}:4"));
    assert_eq!(report.place("server.handle [async callback]"), format!("{server}:8"));
    assert_eq!(report.place("server.handle.:anonymous [async]"), format!("{server}:10"));
    assert_eq!(report.place("model.counter.:anonymous"), format!("{model}:43"));
    assert_eq!(report.place("model.=destroy"), format!("{model}:19"));
    assert!(report.place("system.rawAlloc").contains("/alloc.nim:"));
    assert!(report.place("strutils.toUpperAscii").contains("/strutils.nim:"));

    let declarations = report.declarations(".nim");
    assert!(declarations.len() > 100);
    for (name, line) in declarations {
        let (path, qualifier) = name.split_once(' ').unwrap_or((name, ""));
        let word = match path.rsplit('.').next().unwrap() {
            ":anonymous" => {
                if line.contains("=>") {
                    "=>"
                } else {
                    "proc"
                }
            }
            // A hook that the compiler wrote stands at its type.
            base if !line.contains(base) && qualifier.starts_with('(') => {
                let words = qualifier.split(|c: char| !c.is_alphanumeric());
                words.into_iter().find(|word| !["", "ref"].contains(word)).unwrap()
            }
            base => base,
        };
        assert!(line.contains(word), "{name} is not at `{line}`");
    }

    let listing = shell(scratch.root(), "$SYMCONV -q callgrind.out --to source -n 0");
    assert!(has_cost_at(&listing, "result += j mod id"), "{listing}");
    let is_bare = |row: &&str| {
        row.contains("%  ")
            && row.ends_with(char::is_numeric)
            && row.split_whitespace().count() == 3
    };
    assert_eq!(listing.lines().find(is_bare), None, "a blank line has a cost");
}

#[test]
fn a_project_maps_under_nim_1() {
    check_project("nim c");
}

#[test]
fn a_project_maps_under_nim_2() {
    check_project("\"$NIM2\" c");
}

#[test]
fn a_project_maps_under_nim_cpp() {
    check_project("\"$NIM2\" cpp");
}

#[test]
fn a_data_profile_has_nims_names() {
    let program = "type Item = object
  name: string
  stock: int
var shelf: array[4, Item]
proc restock(items: var seq[Item], count_2d: int) {.noinline.} =
  var tally: array[8, int]
  for i in 0 ..< count_2d:
    items[i mod 8].stock += i
    tally[items[i mod 7].stock mod 8] += 1
    shelf[i mod 4].stock = tally[i mod 8]
var items = newSeq[Item](8)
restock(items, 1000)
echo shelf[1].stock";
    for nim in ["nim c", "\"$NIM2\" c", "\"$NIM2\" cpp"] {
        let scratch = Scratch::new();
        scratch.write("store.nim", program);
        let script = format!(
            "{nim} --hints:off -d:danger --debugger:native --nimcache:nimcache store.nim
            {CALLGRIND} --dump-instr=yes --cache-sim=yes ./store
            $SYMCONV callgrind.out --map nimcache --by data --to folded --event writes 2>&1
            $SYMCONV callgrind.out --to cachelines"
        );
        let said = shell(scratch.root(), &script);
        for expected in [
            "\nstore.shelf[];stock 1000\n",
            "\nstack:store.restock::tally[] 10",
            "\ntype:seq[Item]",
            " store.restock",
        ] {
            assert!(said.contains(expected), "{nim}: {expected} in {said}");
        }
        assert!(!said.contains("tyObject") && !said.contains("is not used"), "{said}");
    }
}

#[test]
fn the_dollar_of_an_enum_is_named_after_it() {
    let scratch = Scratch::new();
    scratch.write(
        "paint.nim",
        "import os\ntype Colour = enum\n  red, green\necho Colour(paramCount())\n",
    );
    let build = "\"$NIM2\" c --hints:off -d:release --opt:none --debugger:native --nimcache:nimcache paint.nim";
    shell(scratch.root(), &format!("{build}\n{CALLGRIND} ./paint"));
    let report = report(&scratch, "callgrind.out", &[]);
    assert_eq!(report.place("paint.$ (Colour)"), scratch.path("paint.nim:2"));
}
