//! Callers, callees, and costs by line, file and object.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::{Duration, SystemTime};

use proptest::collection::vec;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Scratch, on_files, piped, symconv};

/// `main` calls `parse` twice on line 3 and `emit` once on line 4, and both call `grow`.
fn graph(file: &str, shift: u32, parse: u32) -> String {
    let line = |number: u32| number + shift;
    format!(
        "events: Ir\nob=/gone/app\nfl={file}\nfn=main\n{} 10\ncfn=parse\ncalls=2 {}\n{} {}\ncfn=emit\ncalls=1 {}\n{} 30\n\
         fn=parse\n{} {parse}\ncob=/gone/libc.so\ncfi=grow.c\ncfn=grow\ncalls=4 1\n{} 20\n\
         fn=emit\n{} 25\ncob=/gone/libc.so\ncfi=grow.c\ncfn=grow\ncalls=1 1\n{} 5\n\
         ob=/gone/libc.so\nfl=grow.c\nfn=grow\n1 25\n",
        line(2),
        line(6),
        line(3),
        parse + 20,
        line(9),
        line(4),
        line(6),
        line(7),
        line(9),
        line(9),
    )
}

const SOURCE: &str = "// app\nint main() {\n  parse(); parse();\n  emit();\n}\nvoid parse() {\n  grow();\n}\nvoid emit() { grow(); }\n";

#[test]
fn callers_and_callees_have_their_costs_and_calls() {
    let run = piped(graph("app.c", 0, 40), &["-", "--peek", "^(parse|grow)$"]).ok();
    run.has_rows(&[
        "parse app.c:6",
        "Self 40 (40.00%), inclusive 60 (60.00%), 2 calls",
        "Cost % of it Calls Role Function Location",
        "60 100.00% 2 caller main app.c:2",
        "20 33.33% 4 callee grow grow.c:1",
    ]);
    run.has_rows(&["20 80.00% 4 caller parse app.c:6", "5 20.00% 1 caller emit app.c:9"]);
    assert!(!run.stdout.contains("reconstructed"));

    on_files(&[graph("app.c", 0, 45), graph("app.c", 0, 40)], "0 --base 1 --peek parse")
        .ok()
        .has_rows(&["+5 60 65 2 2 caller main app.c:2", "0 20 20 4 4 callee grow grow.c:1"]);
    piped(graph("app.c", 0, 40), &["-", "--peek", "prase"])
        .fails_with("--peek matches no function");
    assert_eq!(piped("a 1\n", &["-", "--peek", "a", "--to", "svg"]).status, 2);
}

#[test]
fn a_call_inside_a_like_one_counts_once() {
    let cycle = "events: Ir\nfn=main\n1 0\ncfn=a\ncalls=1 1\n1 100\nfn=a\n1 10\ncfn=b\ncalls=1 1\n2 90\n\
                 fn=b\n1 20\ncfn=a'2\ncalls=1 1\n2 70\nfn=a'2\n1 30\ncfn=b'2\ncalls=1 1\n2 40\nfn=b'2\n1 40\n";
    let run = piped(cycle, &["-", "--peek", "^a$"]).ok();
    run.has_rows(&["100 100.00% 1 caller main", "70 70.00% 1 caller b", "90 ~90.00% 2 callee b"]);
}

#[test]
fn unmarked_recursion_is_an_estimate_within_its_cycle_however_small_that_is() {
    // main;a;b;a;b;a;b, as with Valgrind's --separate-recs=1.
    let cycle = "events: Ir\nfl=gone.c\nfn=main\n1 900\ncfn=a\ncalls=1 11\n2 100\n\
                 fn=a\n11 20\ncfn=b\ncalls=3 21\n11 210\nfn=b\n21 80\ncfn=a\ncalls=2 11\n21 130\n";
    let ask = |profile, question: [&str; 2]| piped(profile, &["-", question[0], question[1]]).ok();
    ask(cycle, ["--peek", "^a$"]).has_rows(&["100 ~100.00% 3 callee b gone.c:21"]);
    let top = ask(cycle, ["--to", "top"]);
    top.has_rows(&["80 8.00% 100 ~10.00% 3 b gone.c:21", "20 2.00% 100 10.00% 3 a gone.c:11"]);
    ask(cycle, ["--to", "folded"]).says("those of functions in cycles are estimates");
    ask(cycle, ["--list", "^b$"]).has_rows(&["80 8.00% 100 ~10.00% 21"]);

    let scratch = Scratch::new();
    let with_source = cycle.replace("gone.c", &scratch.write("app.c", "\n".repeat(21)));
    let listing = ask(&with_source, ["--to", "source"]);
    listing.has_rows(&["20 2.00% 100 11"]);
    listing.has_rows(&["80 8.00% 21"]);
    assert!(listing.stdout.contains("their cost in calls is inferred"));

    let direct = "events: Ir\nfl=gone.c\nfn=main\n1 900\ncfn=f\ncalls=1 5\n2 100\n\
                  fn=f\n5 100\ncfn=f\ncalls=9 5\n6 450\n";
    ask(direct, ["--list", "^f$"]).has_rows(&["100 ~10.00% 6"]);
}

#[test]
fn edges_of_any_stacks_count_once_for_each() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..Config::default()
    };
    let check = |stacks: Vec<(Vec<u8>, i64)>| {
        let (mut folded, mut expected) = ("f0 1\n".to_owned(), BTreeMap::<_, i64>::new());
        for (stack, cost) in &stacks {
            let names: Vec<_> = stack.iter().map(|number| format!("f{number}")).collect();
            folded += &format!("{} {cost}\n", names.join(";"));
            let role = |pair: &[u8]| match *pair {
                [0, callee] if callee > 0 => Some(format!("callee f{callee}")),
                [caller, 0] if caller > 0 => Some(format!("caller f{caller}")),
                _ => None,
            };
            for role in stack.windows(2).filter_map(role).collect::<BTreeSet<_>>() {
                *expected.entry(role).or_default() += cost;
            }
        }
        let rows = piped(folded, &["-", "--peek", "f0"]).ok().rows();
        let edge = |row: &String| {
            let [cost, _, role, name] = row.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some((format!("{role} {name}"), cost.parse().ok()?))
        };
        assert_eq!(rows.iter().filter_map(edge).collect::<BTreeMap<_, _>>(), expected);
        Ok(())
    };
    TestRunner::new(config).run(&vec((vec(0..4_u8, 1..8), 1..90_i64), 1..10), check).unwrap();
}

#[test]
fn a_function_is_listed_with_its_source_or_without() {
    let scratch = Scratch::new();
    let source = scratch.write("app.c", SOURCE);
    piped(graph(&source, 0, 40), &["-", "--list", "^main$"]).ok().has_rows(&[
        "1 // app",
        "10 10.00% 10 10.00% 2 int main() {",
        "60 60.00% 3 parse(); parse();",
        "30 30.00% 4 emit();",
        "5 }",
    ]);
    let run = piped(graph("/gone/app.c", 0, 40), &["-", "--list", "^parse$"]).ok();
    run.has_rows(&["40 40.00% 40 40.00% 6", "20 20.00% 7"]);
    assert!(run.stdout.contains("Source not found"));
    assert!(piped("a;b 1\n", &["-", "--list", "b"]).ok().stdout.contains("has no lines for it"));

    let secret = scratch.write("id_rsa", "KEY\n".repeat(9));
    let run = piped(graph(&secret, 0, 40), &["-", "--list", "main"]).ok();
    assert!(!run.stdout.contains("KEY") && run.stdout.contains("withheld"));
}

#[test]
fn code_that_only_moved_shows_no_change() {
    let (after, before) = (graph("/new/src/app.c", 7, 45), graph("/old/src/app.c", 0, 40));
    let lines = on_files(&[&after, &before], "0 --base 1 --list ^parse$").ok();
    lines.has_rows(&["+5 40 45 +5 13", "0 0 0 0 14"]);
    let files = on_files(&[&after, &before], "0 --base 1 --group-by file").ok();
    files.has_rows(&["+5 +5.00% 75 80 ~+5 /new/src/app.c", ""]);
}

#[test]
fn the_calls_of_a_line_stay_exact_in_a_base_that_is_far_larger() {
    let (small, large) = (graph("app.c", 0, 40), graph("app.c", 0, 940));
    on_files(&[&small, &large], "0 --base 1 --list ^main$").ok().has_rows(&["0 0 0 -900 3"]);
    on_files(&[&large, &small], "0 --base 1 --list ^main$").ok().has_rows(&["0 0 0 +900 3"]);
}

#[test]
fn rows_can_be_lines_files_and_objects() {
    let grouped = |kind| piped(graph("app.c", 0, 40), &["-", "--group-by", kind]).ok();
    grouped("line").has_rows(&[
        "40 40.00% 40 40.00% app.c:6 parse",
        "25 25.00% 30 30.00% app.c:9 emit",
        "25 25.00% 25 25.00% grow.c:1 grow",
    ]);
    grouped("file").has_rows(&["75 75.00% 100 ~100.00% app.c", "25 25.00% 25 25.00% grow.c"]);
    grouped("object").has_rows(&["25 25.00% 25 25.00% /gone/libc.so"]);
    for kind in ["line", "file", "object", "thread", "process"] {
        piped("a;b 1\n", &["-", "--group-by", kind]).fails_with("--group-by finds no ");
    }
}

#[test]
fn a_source_that_is_newer_than_its_profile_or_binary_is_reported() {
    let scratch = Scratch::new();
    let (source, binary) = (scratch.write("app.c", SOURCE), scratch.write("app", ""));
    let profile = scratch.write("run.out", graph(&source, 0, 40).replace("/gone/app", &binary));
    let age = |path: &str, hours: u64| {
        let time = SystemTime::now() - Duration::from_secs(3600 * hours);
        File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    };
    age(&binary, 4);
    age(&profile, 2);
    for arguments in [["--list", "main"], ["--to", "source"]] {
        let run = |hours| {
            age(&source, hours);
            symconv(&[&[&*profile], &arguments[..]].concat()).ok()
        };
        assert_eq!(run(5).stderr, "");
        run(3).says("app.c is newer than its binary");
        run(1).says("app.c is newer than the profile");
    }
}
