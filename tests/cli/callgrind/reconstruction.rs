use std::fmt::Write;

use super::{convert, through_pprof};
use crate::support::{piped, symconv};

#[test]
fn a_large_cycle_keeps_its_promises_and_states_its_deviation() {
    let arguments =
        |format| ["samples/callgrind/callgrind.out.nim-compiler.gz", "--raw", "--to", format];
    let wanted = symconv(&arguments("json")).ok().functions("Ir");
    let pprof = symconv(&arguments("pprof")).ok();
    let got = piped(&pprof.bytes, &["-", "--raw", "--to", "json"]).ok().functions("Ir");

    let total: i64 = wanted.values().map(|costs| costs.0).sum();
    assert_eq!(total, 3_710_774_432);
    let mut worst: f64 = 0.0;
    for (name, (own, inclusive)) in &wanted {
        let (got_own, got_inclusive) = got.get(name).copied().unwrap_or_default();
        assert_eq!(got_own, *own, "{name}");
        worst = worst.max(100.0 * got_inclusive.abs_diff(*inclusive) as f64 / total as f64);
    }
    let stated: f64 =
        pprof.stderr.split_once("within ").unwrap().1.split_once('%').unwrap().0.parse().unwrap();
    assert!(
        worst <= stated && stated < worst + 0.002 && stated < 0.2,
        "{worst}% is stated as {stated}%"
    );
    assert_eq!(symconv(&arguments("pprof")).bytes, pprof.bytes);
}

#[test]
fn contexts_give_the_real_stacks() {
    let input = "creator: callgrind-3.19.0\nevents: Ir\n\
        fn=a\ncfn=map'a\ncalls=1 0\n0 10\nfn=b\ncfn=map'b\ncalls=1 0\n0 10\n\
        fn=map'a\ncfn=x'map\ncalls=1 0\n0 10\nfn=map'b\ncfn=y'map\ncalls=1 0\n0 10\n\
        fn=x'map\n0 10\nfn=y'map\n0 10\ntotals: 20\n";
    assert_eq!(convert(input, "folded").stdout, "a;map;x 10\nb;map;y 10\n");
}

#[test]
fn cost_beyond_what_callers_pass_starts_a_stack() {
    let input = "events: Ir\nfn=main\n0 1\ncfn=work\ncalls=1 0\n0 10\nfn=work\n0 25\n";
    assert_eq!(convert(input, "folded").stdout, "main 1\nmain;work 10\nwork 15\n");
}

#[test]
fn a_ladder_of_diamonds_converts_to_every_output() {
    const LEVELS: i64 = 60;
    let mut input = String::from("events: Ir\n");
    for (level, side) in (0..LEVELS).flat_map(|level| [(level, 'a'), (level, 'b')]) {
        writeln!(input, "fn={side}{level}\n1 2000").unwrap();
        for callee in ['a', 'b'].iter().filter(|_| level + 1 < LEVELS) {
            writeln!(
                input,
                "cfn={callee}{}\ncalls=1 1\n2 {}",
                level + 1,
                1000 * (LEVELS - 1 - level)
            )
            .unwrap();
        }
    }
    for format in ["callgrind", "folded", "svg", "top", "speedscope", "json"] {
        assert!(convert(&input, format).stdout.contains("b59"), "{format}");
    }
    for (name, costs) in through_pprof(&input, "Ir") {
        assert_eq!(costs, (2000, 2000 * (LEVELS - name[1..].parse::<i64>().unwrap())), "{name}");
    }
}

/// A chain of calls. If it is closed, the last function calls the first.
fn chain(length: usize, is_closed: bool) -> String {
    let mut input = String::from("events: Ir\n");
    for link in 0..length {
        writeln!(input, "fn=f{link}\n1 1").unwrap();
        if link + 1 < length || is_closed {
            writeln!(
                input,
                "cfn=f{}\ncalls=1 1\n1 {}",
                (link + 1) % length,
                (length - 1 - link).max(1)
            )
            .unwrap();
        }
    }
    input
}

#[test]
fn a_very_deep_chain_converts_or_is_refused_by_the_limit() {
    let input = chain(100_000, false);
    let top = piped(&input, &["-", "--sort", "inclusive", "-n", "1"]).ok().stdout;
    assert!(top.contains("100,000  100.00%  f0\n"), "{top}");
    assert!(convert(&input, "callgrind").stdout.contains("\ntotals: 100000\n"));
    piped(&input, &["-", "--to", "pprof"])
        .fails_with("5000050000 frames, more than the limit of 1000000000");
}

#[test]
fn a_very_long_cycle_is_refused_by_the_limit() {
    piped(chain(60_000, true), &["-", "--to", "folded"]).fails_with("more than the limit");
}
