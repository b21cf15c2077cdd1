use super::{folded, on_sample, stacks};
use crate::support::piped;

/// `main` calls `a` and `b`, whose traces are 2 and 3.
const TABLES: &str = "v 10400 3\nX ./app\nI 1000 100\ns 4 /app\ns 4 main\ns 1 a\ns 1 b\n\
                      i 10 1 2\ni 20 1 3\ni 30 1 4\nt 1 0\nt 2 1\nt 3 1\n";
const END: &str = "c 5\nR 10\n\n# strings: 4\n# ips: 3\n";

fn recording(records: &str) -> String {
    format!("{TABLES}{}\n{END}", records.replace(", ", "\n"))
}

#[test]
fn the_sample_has_the_costs_that_its_source_implies() {
    let run = on_sample("depot/heaptrack.depot.zst", &["--to", "json"]).ok();
    assert_eq!(run.functions("peak_space")["take(unsigned long)"], (100_000, 100_000));
    assert_eq!(run.functions("peak_space")["stock(int)"], (80, 57_080));
    assert_eq!(run.functions("alloc_space")["ship"], (12_800, 12_800));
    assert_eq!(run.functions("temporary_objects")["ship"], (20, 20));
    assert_eq!(run.functions("inuse_space")["stock(int)"], (0, 7_000));
    assert!(!run.stdout.contains("operator new") && !run.stderr.contains("warning"));
}

#[test]
fn the_peak_is_the_first_moment_when_the_whole_heap_is_largest() {
    let input = recording("a a 2, a 14 3, + 0, + 0, - 0, + 1, - 1, + 0, + 0, - 0");
    assert_eq!(folded(input, "peak_space").ok().stacks(), stacks([("main;a", 10), ("main;b", 20)]));
}

#[test]
fn a_free_is_temporary_only_right_after_its_allocation() {
    let input = recording("a 1 2, a 1 3, + 0, + 1, c 1, - 1, - 0");
    assert_eq!(folded(input, "temporary_objects").ok().stacks(), stacks([("main;b", 1)]));
}

#[test]
fn random_runs_agree_with_a_plain_replay() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let sizes: Vec<_> = (0..6).map(|_| random.i64(1..300)).collect();
        let kind = |(index, size)| format!("a {size:x} {}", 2 + index % 2);
        let mut records: Vec<_> = sizes.iter().enumerate().map(kind).collect();
        let (mut blocks, mut live, mut peak) = (Vec::new(), [0; 2], [0; 2]);
        for _ in 0..200 {
            if blocks.is_empty() || random.bool() {
                let kind = random.usize(..sizes.len());
                blocks.push(kind);
                live[kind % 2] += sizes[kind];
                records.push(format!("+ {kind}"));
            } else {
                let kind = blocks.swap_remove(random.usize(..blocks.len()));
                live[kind % 2] -= sizes[kind];
                records.push(format!("- {kind}"));
            }
            if live[0] + live[1] > peak[0] + peak[1] {
                peak = live;
            }
        }
        let run = piped(recording(&records.join(", ")), &["-", "--to", "json"]).ok();
        for (event, expected) in [("peak_space", peak), ("inuse_space", live)] {
            let functions = run.functions(event);
            assert_eq!(["a", "b"].map(|name| functions.get(name).map_or(0, |it| it.0)), expected);
        }
    }
}

#[test]
fn inlined_functions_come_innermost_first_and_an_address_may_have_no_name() {
    let input =
        recording("s 3 a.c, i 40 1 4 5 7 3 5 9, i 50 1, t 4 1, t 5 4, a 8 5, a 2 0, + 0, + 1");
    let expected = stacks([("main;a;b;[app]", 8), ("[unknown]", 2)]);
    assert_eq!(folded(&input, "alloc_space").ok().stacks(), expected);
    let run = piped(input, &["-", "--to", "folded", "--no-inline"]).ok();
    assert_eq!(run.stacks()["main;a;[app]"], 8);
}

#[test]
fn older_files_have_strings_without_lengths() {
    let input = "v 10200 2\nX ./app\ns /app\ns 2 b\ni 10 1 2\nt 1 0\na 8 1\n+ 0\n";
    assert_eq!(folded(input, "alloc_space").ok().stacks(), stacks([("2 b", 8)]));
}

#[test]
fn a_command_may_span_lines() {
    let input = recording("a 8 2, + 0").replace("./app", "python -c\nimport os\na = 1");
    let run = piped(input, &["-"]).ok();
    assert!(run.stdout.contains("python -c import os a = 1"), "{}", run.stdout);
}

#[test]
fn a_run_that_did_not_end_says_that_its_leaks_are_none() {
    let run = folded(format!("{TABLES}a 8 2\na 8 3\n+ 0\n+ 1"), "inuse_space").ok();
    assert_eq!(run.stacks(), stacks([("main;a", 8)]));
    run.says("stops in line 17");
    folded(format!("{TABLES}a 8 2\n+ 0\n\n# ips: 3\n"), "inuse_space").ok().says("it is killed");
}

#[test]
fn faults_are_refused_with_their_line() {
    for (records, message) in [
        ("+ 0", ":14: no `a` line defines the kind 0"),
        ("a 8 2, - 0", ":15: a block of kind 0 is freed"),
        ("a 8 9", "defines the trace 9"),
        ("t 1 4", "defines the trace 4"),
        ("t 9 1", "defines the address 9"),
        ("i 10 1 9", "defines the string 9"),
        ("i 10 1 2 1", "lacks its file or line"),
        ("a 8", "not a heaptrack record"),
        ("a 7fffffffffffffff 2, + 0, + 0", "overflow"),
        ("m 1 -", "raw recording"),
        ("v 10400 3", "second recording"),
        ("c 1", "saw no allocation"),
    ] {
        piped(recording(records), &["-"]).fails_with(message);
    }
    piped("v 20000 4\n", &["-"]).fails_with("format 4 is not read");
}

#[test]
fn a_stream_that_is_cut_in_its_first_block_is_not_called_empty() {
    let packed = zstd::encode_all(recording("a 1 2, + 0").as_bytes(), 3).unwrap();
    piped(&packed[..packed.len() / 2], &["-"]).fails_with("cut short before any of its content");
}

#[test]
fn an_inlined_function_that_the_base_lacks_keeps_its_name() {
    let tables = "v 10400 3\ns 4 /app\ns 4 main\ns 4 grab\ns 3 a.c\n";
    let before = format!("{tables}i 10 1 2 4 9\nt 1 0\na 5 1\n+ 0\n{END}");
    let after = format!("{tables}i 20 1 3 4 2 2 4 8\nt 1 0\na 7 1\n+ 0\n{END}");
    let difference = crate::support::on_files(&[before, after], "1 --base 0 --to folded").ok();
    assert_eq!(difference.stdout, "main 5 0\nmain;grab 0 7\n");
}
