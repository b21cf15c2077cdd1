use std::fmt::Write;

use super::{convert, through_pprof};
use crate::support::{Scratch, on_files, piped, symconv};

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
        worst <= stated && stated < worst + 0.002 && stated < 0.5,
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

/// A callgrind file from self costs `f cost` and calls `f g count cost`, each of which has its own line.
fn graph(rows: &str) -> String {
    let record = |(line, row): (usize, &str)| match row.split(' ').collect::<Vec<_>>()[..] {
        [name, cost] => format!("fn={name}\n{line} {cost}\n"),
        [name, callee, count, cost] => {
            format!("fn={name}\ncfn={callee}\ncalls={count} 1\n{line} {cost}\n")
        }
        _ => panic!("{row}"),
    };
    format!("events: Ir\n{}", (1..).zip(rows.split(", ")).map(record).collect::<String>())
}

/// `a` and `b` both call `map`, which calls `x` as often as `a` calls it and `y` as often as `b` does.
const SHARED: &str = "main 100, main a 1 5000, main b 1 5000, a 100, a map 70 4900, b 100, b map 31 4900, \
    map 1010, map x 70 4200, map y 31 4590, x 4200, y 4590";

fn names(stacks: &str) -> Vec<&str> {
    stacks.lines().map(|line| line.rsplit_once(' ').unwrap().0).collect()
}

#[test]
fn counts_tell_whose_calls_a_shared_function_makes() {
    let stacks = convert(graph(SHARED), "folded").stacks();
    assert_eq!([stacks["main;a;map;x"], stacks["main;b;map;y"]], [4200, 4590]);
    assert_eq!(stacks.len(), 7, "{stacks:?}");
}

#[test]
fn addresses_tell_the_instances_of_a_generic_function_apart() {
    let input = "positions: instr\nevents: Ir\n\
        fn=a\ncfn=run\ncalls=5 0x100\n0x10 1010\nfn=b\ncfn=run\ncalls=5 0x200\n0x20 1010\n\
        fn=run\n0x100 10\n0x200 10\ncfn=y\ncalls=5 0x400\n0x208 1000\ncfn=x\ncalls=5 0x300\n0x108 1000\n\
        fn=x\n0x300 1000\nfn=y\n0x400 1000\n";
    assert_eq!(names(&convert(input, "folded").stdout), ["a;run", "a;run;x", "b;run", "b;run;y"]);
}

#[test]
fn each_thread_is_reconstructed_by_itself() {
    let thread = |id, root, leaf| {
        let body = graph(&format!("{root} run 1 110, run 10, run {leaf} 1 100, {leaf} 100"));
        format!("part: 1\nthread: {id}\n{body}totals: 110\n")
    };
    let run = on_files(&[thread(1, "main", "x"), thread(2, "start", "y")], "0 1 --to folded").ok();
    assert_eq!(names(&run.stdout), ["main;run", "main;run;x", "start;run", "start;run;y"]);
}

#[test]
fn a_flame_graph_hatches_what_the_graph_does_not_force() {
    let hatched = |arguments: &str| {
        let svg = on_files(&[graph(SHARED)], &format!("0 --to svg{arguments}")).ok().stdout;
        assert!(svg.contains("A hatched box is inferred"));
        let boxes = svg.split(r#"<g class="uncertain""#).skip(1);
        boxes
            .map(|it| {
                it.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0.to_owned()
            })
            .collect::<Vec<_>>()
    };
    let plain = hatched("");
    assert_eq!(plain.len(), 2);
    assert!(
        plain[0].starts_with("x\n4,200 Ir (41.58%)\nestimate; really 0 to 4,200\n"),
        "{plain:?}"
    );
    for arguments in [" --fold-recursion", " --hide main"] {
        let names: Vec<_> = hatched(arguments).iter().map(|title| title[..1].to_owned()).collect();
        assert_eq!(names, ["x", "y"], "{arguments}");
    }
    // Both functions have only one caller, but theirs is not known.
    assert!(hatched(" --inverted").iter().any(|title| title.starts_with("a\n4,200 Ir")));
}

#[test]
fn figures_that_a_filter_takes_from_inferred_stacks_are_estimates() {
    let run = |arguments: &str| on_files(&[graph(SHARED)], arguments).ok();
    let top = run("0 --focus ^a$");
    assert!(
        top.stdout.contains("Total Ir: 5,000 (estimate)\n") && top.stdout.contains(" ~84.00% "),
        "{}",
        top.stdout
    );
    assert!(!top.stdout.contains("exact") && !top.stderr.contains("exact"));
    let json = run("0 --focus ^a$ --to json").json();
    assert_eq!([&json["estimate"], &json["functions"][0]["estimate"]], [true, true]);
    for idle in ["--focus main", "--ignore absent", "--hide absent"] {
        assert!(!run(&format!("0 {idle}")).stdout.contains("estimate"), "{idle}");
    }
}

#[test]
fn one_note_advises_another_recording_only_where_much_is_uncertain() {
    let note = |more: &str| {
        let input =
            format!("creator: callgrind-3.19.0\n{}", graph(&format!("{SHARED}, main {more}")));
        let total = 10_100 + more.parse::<i64>().unwrap();
        piped(format!("{input}totals: {total}\n"), &["-", "--to", "folded"]).ok().stderr
    };
    let (much, little) = (note("0"), note("90000"));
    assert!(much.contains("88% of Ir") && much.contains("--separate-callers=4"), "{much}");
    assert!(little.contains("9% of Ir") && !little.contains("--separate-callers"), "{little}");
    assert_eq!([much.lines().count(), little.lines().count()], [1, 1]);
}

#[test]
fn a_profile_has_one_set_of_stacks() {
    let (sample, scratch) = ("samples/callgrind/callgrind.out.wordfreq", Scratch::new());
    let plain = symconv(&[sample, "--to", "folded"]).ok().stdout;
    let (folded, pprof) = (scratch.path("out.folded"), scratch.path("out.pprof"));
    symconv(&[sample, "-o", &pprof, "-o", &folded]).ok();
    assert_eq!(std::fs::read_to_string(folded).unwrap(), plain);
    assert_eq!(symconv(&[&pprof, "--to", "folded"]).ok().stdout, plain);
    assert_eq!(
        symconv(&[sample, "--focus", "^0x|below main", "--to", "folded"]).ok().stdout,
        plain
    );
}

fn changed_stacks(folded: &str) -> Vec<&str> {
    let stacks = folded.lines().map(|line| line.rsplitn(3, ' ').collect::<Vec<_>>());
    stacks.filter(|words| words[0] != words[1]).map(|words| words[2]).collect()
}

#[test]
fn a_large_cycle_does_not_differ_from_itself() {
    let sample = "samples/callgrind/callgrind.out.nim-compiler.gz";
    let run =
        symconv(&[sample, "--base", sample, "--raw", "--ignore", "^parse", "--to", "folded"]).ok();
    assert!(run.stdout.lines().count() > 10_000);
    assert_eq!(changed_stacks(&run.stdout), [""; 0]);
}

#[test]
fn a_change_shows_only_in_the_code_that_changed() {
    // No evidence tells the callers of `map` apart, and `c` then goes.
    let shared = "main a 1 3000, main b 1 6000, a map 7 3000, b map 11 6000, map x 400 5000, map y 900 3000, x 5000, y 3000";
    let before = graph(&format!("{shared}, map 1000, main c 1 800, c z 3 800, z 800"));
    let after = graph(&format!("{shared}, map 1000, main 50"));
    let run = on_files(&[&after, &before], "0 --base 1 --to folded").ok();
    assert_eq!(changed_stacks(&run.stdout), ["main", "main;c;z"]);

    // A third caller of `map` leaves the stacks of the other two as they were.
    let more = shared.replace("400 5000", "450 5900").replace("x 5000", "x 5900");
    let more = graph(&format!("{more}, map 1100, main 50, main c 1 1000, c map 2 1000"));
    for arguments in ["0 --base 1 --to folded", "1 --base 0 --to folded"] {
        let run = on_files(&[&after, &more], arguments).ok();
        assert!(
            changed_stacks(&run.stdout).iter().all(|it| it.starts_with("main;c;")),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn the_flame_graph_of_a_large_cycle_is_small_and_hangs_from_the_top() {
    for options in [&[][..], &["--inverted"]] {
        let sample = ["samples/callgrind/callgrind.out.nim-compiler.gz", "--to", "svg"];
        let svg = symconv(&[&sample, options].concat()).ok().stdout;
        assert!(svg.len() < 2_000_000, "{}", svg.len());
        assert!(svg.contains(r#"data-hangs="true""#) && svg.contains("(small calls)"));
    }
}
