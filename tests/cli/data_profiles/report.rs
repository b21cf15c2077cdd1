use super::{BINARY, BREAKPOINTS, CALLGRIND, LACKEY};
use crate::support::symconv;

/// The report, with each run of spaces as one.
fn report(input: &str, more: &[&str]) -> String {
    let run = symconv(&[&[input, "--symbols", BINARY, "--to", "cachelines"], more].concat()).ok();
    let lines =
        run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.map(|line| line + "\n").collect()
}

#[track_caller]
fn assert_holds(report: &str, lines: &[&str]) {
    assert!(report.contains(&lines.join("\n")), "{report}");
}

#[test]
fn a_layout_has_holes_boundaries_costs_and_functions() {
    assert_holds(
        &report(LACKEY, &[]),
        &[
            "heap:node: node, 80 bytes in 2 cache lines, 2.7% of accesses",
            "Offset Size accesses reads writes Field Type Functions",
            "0 8 768 704 64 next node * walk 640; main 64; new_node 64",
            "8 8 704 640 64 key long int walk 640; new_node 64",
            "16 56 cold char[56]",
            "--- cache line 1 starts at offset 64 ---",
            "72 8 384 160 224 hits long int walk 320; new_node 64",
            "1,856 1,504 352 (total)",
            "! hot fields spread over 2 cache lines: next, key, hits take 24 bytes and would fit in 1",
        ],
    );
    assert_holds(
        &report(LACKEY, &[]),
        &[
            "20:4 :12 level unsigned int",
            "400 200 200 ready|mode|level touch_config 400",
            "(2 bytes hole)",
        ],
    );
}

#[test]
fn the_line_size_is_an_option() {
    let report = report(LACKEY, &["--cache-line", "128"]);
    assert_holds(&report, &["heap:node: node, 80 bytes in 1 cache line"]);
    assert!(!report.contains("next, key, hits"));
}

#[test]
fn callgrind_shows_what_each_function_does_to_a_field() {
    let reads = report(CALLGRIND, &["--event", "reads"]);
    for ending in
        ["next node * walk 640; main 64\n", "key long int walk 640\n", "hits long int walk 160\n"]
    {
        assert_holds(&reads, &[ending]);
    }
    assert_holds(
        &report(CALLGRIND, &["--event", "writes"]),
        &["hits long int walk 160; new_node 64\n"],
    );
}

#[test]
fn false_sharing_is_flagged_with_its_writers() {
    let flagged = report(BREAKPOINTS, &[]);
    assert_holds(
        &flagged,
        &[
            "! false sharing in g_shared, in the cache line at 0x416100:",
            "1,000 writes to g_shared.a (byte 0) by thread 32714 in thread_a",
            "2,000 writes to g_shared.b (byte 8) by thread 32715 in thread_b",
        ],
    );
    assert_eq!(flagged.matches("false sharing").count(), 1);
    assert!(!report(BREAKPOINTS, &["--cache-line", "8"]).contains("false sharing"));
}

#[test]
fn the_unresolved_share_is_stated() {
    assert_holds(&report(LACKEY, &[]), &["Total accesses: 67,899, of which 82.4% unresolved"]);
}

#[test]
fn filters_apply() {
    let report = report(LACKEY, &["--focus", "^heap:order"]);
    assert_holds(&report, &["Total accesses: 192,"]);
    assert!(!report.contains("g_cfg"));
}

#[test]
fn a_hidden_member_keeps_its_place_in_the_layout() {
    let rows = |more: &[&str]| -> Vec<_> {
        let report = report(LACKEY, &[&["--focus", "^g_cfg$"], more].concat());
        report.lines().map(str::to_owned).collect()
    };
    assert_eq!(rows(&["--hide", "^box$"]), rows(&[]));
}
