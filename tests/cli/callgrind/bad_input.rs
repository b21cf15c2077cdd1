use std::io::Write;

use super::convert;
use crate::support::piped;

#[test]
fn a_bad_line_is_named() {
    let cases = [
        ("1 2x\n", ":3: malformed line `1 2x`"),
        ("what is this\n", ":3: malformed line `what is this`"),
        ("1 2.5\n", ":3: malformed line"),
        ("1 2 3\n", ":3: the line has 2 costs, but `events:` names 1"),
        ("1 99999999999999999999\n", ":3: a number overflows"),
        ("1 9223372036854775808\n", ":3: a number overflows"),
        ("1 9223372036854775807\n2 1\n", ":4: costs overflow"),
        ("calls=1 2\n1 1\n", ":3: `calls=` comes before any `cfn=`"),
        ("cfn=g\ncalls=1 2\ncalls=1 2\n", ":5: the call or jump before this line has no cost line"),
        ("version: 2\n", ":3: callgrind format version `2` is not known"),
    ];
    for (lines, message) in cases {
        piped(format!("events: Ir\nfn=f\n{lines}"), &["-"])
            .fails_with(&format!("standard input{message}"));
    }
}

#[test]
fn parts_cannot_overflow_together() {
    let part = "events: Ir\nfn=f\n1 5000000000000000000\n";
    piped(part.repeat(2), &["-"]).fails_with("costs overflow");
}

#[test]
fn the_line_of_a_late_fault_is_right() {
    let input = format!("events: Ir\nfn=f\n{}oops 1\n", "1 1\n".repeat(500_000));
    piped(input, &["-"]).fails_with(":500003: malformed line");
}

#[test]
fn an_endless_line_is_refused() {
    piped(format!("events: Ir\nfn={}", "x".repeat(17 << 20)), &["-"])
        .fails_with(":2: a line is longer than the limit of 16 MiB");
}

const WHOLE: &str = "creator: callgrind-3.19.0\nevents: Ir\nfn=main\n1 1000\ncfn=f\ncalls=1 5\n2 234\nfn=f\n5 234\ntotals: 1234\n";

#[test]
fn a_cut_file_gives_its_whole_records_and_says_so() {
    let after = |text: &str| WHOLE.find(text).unwrap() + text.len();
    for length in after("1 1000\n")..after("totals:") {
        let run = convert(&WHOLE[..length], "folded");
        run.says("cut short");
        let total = if length < after("5 234\n") { 1000 } else { 1234 };
        assert_eq!(run.stacks().values().sum::<i64>(), total, "at {length}");
    }
}

#[test]
fn a_cut_gzip_stream_gives_its_whole_records() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(b"events: Ir\nfn=f\n1 1000\n2 2000\n").unwrap();
    let bytes = encoder.finish().unwrap();
    // Takes off the trailer and the end of the last cost.
    let run = convert(&bytes[..bytes.len() - 8 - 3], "folded");
    assert_eq!(run.stdout, "f 1000\n");
    run.says("cut short");
}

#[test]
fn a_cachegrind_file_with_no_summary_is_cut_short() {
    let run = convert("cmd: ./a\nevents: Ir\nfl=a.c\nfn=f\n1 500\n2 6", "folded");
    assert_eq!(run.stdout, "f 500\n");
    run.says("cut short");
}

#[test]
fn a_formula_that_cannot_be_read_is_no_banner() {
    piped("event: D = A - B\nevents: A B\nfn=f\n1 1\n", &["-"]).fails_with(":1: malformed header");
}

#[test]
fn ids_cannot_double_a_name_without_end() {
    let doubling: String = (1..60).map(|id| format!("fn=({}) ({id})'({id})\n", id + 1)).collect();
    let run = convert(
        format!("creator: callgrind-3\nevents: Ir\nfn=(1) a:\n{doubling}0 1\ntotals: 1\n"),
        "folded",
    );
    assert!(run.bytes.len() < 1 << 17);
}
