use super::{folded, on_sample, stacks};
use crate::support::piped;

const HEADER: &str = "desc: (none)\ncmd: ./app\ntime_unit: i\n";

/// A snapshot of so many bytes. `nodes` are those below the root.
fn snapshot(number: u32, kind: &str, bytes: i64, nodes: &[&str]) -> String {
    let mut text = format!(
        "#-----------\nsnapshot={number}\n#-----------\ntime=1\nmem_heap_B={bytes}\n\
         mem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree={kind}\n"
    );
    if kind != "empty" {
        let children = nodes.iter().filter(|node| node.starts_with('n')).count();
        text += &format!("n{children}: {bytes} (heap allocation functions) malloc/new/new[]\n");
        text.extend(nodes.iter().map(|node| format!(" {node}\n")));
    }
    text
}

/// A file in which each snapshot has all its bytes in a function of its own number.
fn run_of(snapshots: &[(&str, i64)]) -> String {
    let text = |(number, &(kind, bytes)): (u32, &(&str, i64))| {
        snapshot(number, kind, bytes, &[&format!("n0: {bytes} 0x1{number}: f{number} (a.c:1)")])
    };
    HEADER.to_owned() + &(0..).zip(snapshots).map(text).collect::<String>()
}

#[test]
fn the_sample_has_the_costs_that_its_source_implies() {
    let run = on_sample("depot/massif.out", &["--to", "json"]).ok();
    let peak = run.functions("peak_space");
    assert_eq!((peak["take"], peak["stock(int)"]), ((100_000, 100_000), (0, 57_000)));
    assert_eq!(peak["[below threshold]"], (368, 368));
    run.says("0.3% of peak_space");
    assert!(!run.stderr.contains("outermost"));
}

#[test]
fn the_marked_peak_and_the_last_tree_are_the_events() {
    let input = run_of(&[("detailed", 90), ("peak", 80), ("detailed", 30), ("empty", 0)]);
    let run = folded(&input, "peak_space").ok();
    assert_eq!(run.stacks(), stacks([("f1", 80)]));
    run.says("peak_space is snapshot 1; inuse_space is snapshot 2");
    run.says("8 bytes of the allocator's overhead");
    assert_eq!(folded(&input, "inuse_space").ok().stacks(), stacks([("f2", 30)]));
}

#[test]
fn without_a_mark_the_peak_is_the_largest_tree() {
    let run = folded(run_of(&[("detailed", 50), ("detailed", 40), ("empty", 70)]), "peak_space");
    run.says("snapshot 2 has 70 bytes and no tree");
    assert_eq!(run.ok().stacks(), stacks([("f0", 50)]));
    piped(run_of(&[("empty", 70)]), &["-"]).fails_with("--detailed-freq=1");
}

#[test]
fn a_part_is_one_snapshot() {
    let input = run_of(&[("detailed", 10), ("empty", 20), ("peak", 30)]);
    let run = piped(&input, &["-", "--part", "0", "--to", "folded", "--event", "inuse_space"]);
    assert_eq!(run.ok().stacks(), stacks([("f0", 10)]));
    piped(&input, &["-", "--part", "1"]).fails_with("that have one are 0, 2");
    piped(&input, &["-", "--part", "0", "--part", "2"]).fails_with("do not add up");
}

#[test]
fn bytes_below_the_threshold_stay_with_the_function_that_allocated_them() {
    let nodes = [
        "n2: 90 0x10: grow (a.c:1)",
        " n0: 70 0x20: main (a.c:9)",
        " n0: 15 in 2 places, all below massif's threshold (1.00%)",
        "n0: 10 in 1 place, below massif's threshold (1.00%)",
    ];
    let run = folded(HEADER.to_owned() + &snapshot(0, "peak", 100, &nodes), "peak_space").ok();
    let expected =
        [("main;grow", 70), ("[below threshold];grow", 15), ("grow", 5), ("[below threshold]", 10)];
    assert_eq!(run.stacks(), stacks(expected));
    run.says("25.0% of peak_space");
    run.says("--threshold=0");
    run.says("lack their outermost callers");
}

#[test]
fn a_repeated_address_is_inlining_or_recursion() {
    let nodes = [
        "n1: 8 0x10: step (a.h:1)",
        " n1: 8 0x10: walk (a.c:2)",
        "  n1: 8 0x10: step (a.h:1)",
        "   n1: 8 0x10: walk (a.c:2)",
        "    n1: 8 0x20: main (a.c:9)",
        "     n1: 8 0x20: main (a.c:9)",
        "      n0: 8 0x30: (below main) (in /lib/libc.so.6)",
    ];
    let input = HEADER.to_owned() + &snapshot(0, "peak", 8, &nodes);
    let run = piped(input, &["-", "--to", "folded", "--no-inline"]).ok();
    assert_eq!(run.stacks(), stacks([("(below main);main;main;walk;walk", 8)]));
}

#[test]
fn an_xtree_has_six_events_and_no_parts() {
    let run = on_sample("depot/xtree.ms.gz", &["--to", "json"]).ok();
    assert_eq!(run.functions("inuse_space")["stock(int)"], (0, 7_000));
    assert_eq!(run.functions("inuse_objects")["main"], (0, 2));
    assert_eq!(run.functions("alloc_space")["ship(int)"], (12_800, 12_800));
    assert_eq!(run.functions("alloc_objects")["ship(int)"], (20, 20));
    assert_eq!(run.functions("free_space")["clear(Bin*)"], (50_080, 50_080));
    assert_eq!(run.functions("free_objects")["clear(Bin*)"], (10, 10));
    on_sample("depot/xtree.ms.gz", &["--part", "1"]).fails_with("no moments");
}

#[test]
fn a_snapshot_that_is_cut_is_left_out() {
    let input = run_of(&[("detailed", 10), ("peak", 30)]);
    for lost in [4, 24, 100] {
        let run = folded(&input[..input.len() - lost], "peak_space").ok();
        assert_eq!(run.stacks(), stacks([("f0", 10)]));
        run.says("stops inside a snapshot");
    }
    assert_eq!(folded(input.trim_end(), "peak_space").ok().stacks(), stacks([("f1", 30)]));
}

#[test]
fn faults_are_refused_with_their_line() {
    for (nodes, message) in [
        (&["n0: 9 0x1: f (a.c:1)"][..], ":13: the children of a node have more bytes"),
        (&["n0: 8 f (a.c:1)"], ":13: not a frame"),
        (&["n1: 8 0x1: f (a.c:1)", "  n0: 8 0x2: g (a.c:2)"], ":14: the counts of children"),
        (&["n0: 99999999999999999999 0x1: f (a.c:1)"], "overflow"),
    ] {
        piped(HEADER.to_owned() + &snapshot(0, "peak", 8, nodes), &["-"]).fails_with(message);
    }
    piped(run_of(&[("peak", 8)]).repeat(2), &["-"]).fails_with("second recording");
}
