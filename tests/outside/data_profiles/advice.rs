//! The flags of the cachelines report, before and after the fixes that they ask for.

use super::build;
use crate::tools::shell;

const SEPARATE: &str = "--separate-threads=yes";

/// The report on a program that ran under callgrind.
fn report(command: &str, options: &str) -> String {
    let script = format!(
        r#"valgrind -q --tool=callgrind {options} --dump-instr=yes --cache-sim=yes \
            --callgrind-out-file=run.out ./program
        "$SYMCONV" run.out* --to cachelines -n 0"#
    );
    shell(build(command).root(), &script)
}

/// Each flag up to its first comma, in alphabetical order.
fn flags(report: &str) -> Vec<&str> {
    let flags = report.lines().filter_map(|line| line.strip_prefix("! ")?.split(',').next());
    let mut flags: Vec<_> = flags.collect();
    flags.sort_unstable();
    flags
}

#[test]
fn one_callgrind_run_finds_false_sharing_and_nothing_else() {
    for compiler in ["gcc -O2 -g", "gcc -O0 -g", "clang -O2 -gdwarf-4"] {
        let report = report(&format!("{compiler} -pthread sharing.c"), SEPARATE);
        let expected = [
            "false sharing in stats",
            "false sharing in watched",
            "possible false sharing in polled",
            "possible false sharing in tallies",
            "possible false sharing in type:channel",
            "possible false sharing in type:slot",
        ];
        assert_eq!(flags(&report), expected, "{compiler}\n{report}");
        for text in [
            "4,000 writes to stats.misses (byte 8) by thread 3 in count",
            "4,000 reads of watched.limit (byte 8) by thread 5 in watch",
            "neighbouring elements of slots, which are 16 bytes apart",
            "if the main thread does this while the others run",
        ] {
            assert!(report.contains(text), "{text} in {report}");
        }
    }
}

#[test]
fn the_fix_is_not_advised_against_even_if_threads_are_not_told_apart() {
    for options in [SEPARATE, ""] {
        let report = report("gcc -O2 -g -pthread -DFIXED sharing.c", options);
        assert!(report.contains("\nby_hand: ") && flags(&report).is_empty(), "{report}");
    }
}

#[test]
fn rust_atomics_are_flagged_until_their_type_is_aligned() {
    let before = report("rustc -O -g sharing.rs", SEPARATE);
    let expected = [
        "false sharing in sharing::STATS",
        "false sharing in sharing::TALLIES",
        "possible false sharing in type:alloc::sync::ArcInner<sharing::Pair>",
    ];
    assert_eq!(flags(&before), expected, "{before}");
    let after = report("rustc -O -g --cfg fixed sharing.rs", "");
    assert!(after.contains("\nsharing::STATS: ") && flags(&after).is_empty(), "{after}");
}

#[test]
fn packing_is_advised_only_where_it_is_possible_and_gains() {
    for compiler in ["gcc -g", "clang -gdwarf-4"] {
        let report = report(&format!("{compiler} -O2 layouts.c"), "");
        let advice: Vec<_> = report.lines().filter(|line| line.starts_with('!')).collect();
        let expected = "! hot fields spread over 2 cache lines: \
                        position.x, speed.x take 8 bytes and would fit in 1";
        assert_eq!(advice, [expected], "{report}");
        let body = report.split_once("\nbody: ").unwrap().1;
        assert!(body.find("line 1 starts").unwrap() < body.find("2 bytes hole").unwrap(), "{body}");
    }
}
