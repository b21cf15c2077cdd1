//! The readers of sampled stacks, against perf, pprof, callgrind_annotate and inferno.

use std::collections::BTreeMap;

use crate::support::Scratch;
use crate::tools::shell;

/// The self and inclusive cost of each function.
type Costs = BTreeMap<String, (u64, u64)>;

/// With a fixed period, perf's counts of samples are exact costs.
const PERIOD: u64 = 500_000;

/// Records `words.c` into `perf.data`.
fn record(options: &str) -> Scratch {
    let scratch = Scratch::new();
    shell(
        scratch.root(),
        &format!(
            r#"cc -O1 -g -fno-omit-frame-pointer -pthread "$PROJECT/samples/stacks/words.c" -o words
            perf record -q -N -o perf.data -e cpu-clock:u -c {PERIOD} {options} ./words 7"#
        ),
    );
    scratch
}

/// The rows of a table whose first word is a cost and whose last is a function.
fn rows(table: &str, name: impl Fn(&str) -> Option<&str>) -> BTreeMap<String, u64> {
    let mut costs = BTreeMap::new();
    for line in table.lines() {
        let cost = line.split_whitespace().next().map(|word| word.replace(',', ""));
        if let Some(Ok(cost)) = cost.map(|word| word.trim_end_matches("ns").parse::<u64>())
            && let Some(name) = name(line)
        {
            *costs.entry(name.to_owned()).or_default() += cost;
        }
    }
    costs
}

/// Addresses with no symbol are left out: perf shows each apart, and symconv shows their object.
/// So is `(root)`, which callgrind output gains when a cut stack starts in a function that is also called.
fn named(own: BTreeMap<String, u64>, inclusive: BTreeMap<String, u64>) -> Costs {
    let is_named = |name: &str| !name.starts_with(['[', '0', '(']);
    let costs = inclusive.into_iter().filter(|(name, _)| is_named(name));
    costs.map(|(name, cost)| (name.clone(), (own.get(&name).copied().unwrap_or(0), cost))).collect()
}

/// `perf report` gives inclusive cost only as a share, which is precise enough to count the samples.
fn perf_report(scratch: &Scratch) -> Costs {
    let report = "perf report -i perf.data -q --stdio --no-inline -g none --children -s sym -F period,overhead_children,sym";
    let table = shell(scratch.root(), report);
    let symbol =
        |line: &'_ str| line.split_once("] ")?.1.split_whitespace().next().map(str::to_owned);
    let fields = |line: &str| {
        let mut words = line.split_whitespace();
        let own: u64 = words.next()?.parse().ok()?;
        let share: f64 = words.next()?.trim_end_matches('%').parse().ok()?;
        Some((symbol(line)?, own, share / 100.0))
    };
    let table: Vec<_> = table.lines().filter_map(fields).collect();
    let samples = table.iter().map(|row| row.1).sum::<u64>() / PERIOD;
    let (mut own, mut inclusive) = (BTreeMap::new(), BTreeMap::new());
    for (name, cost, share) in table {
        *own.entry(name.clone()).or_default() += cost;
        *inclusive.entry(name).or_default() += (share * samples as f64).round() as u64 * PERIOD;
    }
    named(own, inclusive)
}

#[test]
fn costs_equal_perf_report_s_in_pprof_and_in_callgrind_annotate() {
    let scratch = record("-g");
    let run = |command: &str| shell(scratch.root(), command);
    run(
        r#"perf script -i perf.data --no-inline | "$SYMCONV" - --raw -o out.pprof -o callgrind.out.perf"#,
    );
    let expected = perf_report(&scratch);
    assert!(expected["walk"].1 >= expected["hash"].0 && expected["hash"].0 > 0, "{expected:?}");

    let top = run("go tool pprof -symbolize=none -top -nodefraction=0 -unit=ns out.pprof");
    let from_cumulative =
        |line: &str| line.split_whitespace().skip(3).collect::<Vec<_>>().join(" ");
    let cumulative: Vec<_> = top.lines().map(from_cumulative).collect();
    let costs = |table: &str| rows(table, |line| line.split_whitespace().last());
    assert_eq!(named(costs(&top), costs(&cumulative.join("\n"))), expected);

    let annotate = |inclusive: &str| {
        let options = format!("--auto=no --threshold=100 --inclusive={inclusive}");
        let table = run(&format!("callgrind_annotate {options} callgrind.out.perf"));
        rows(&table, |line| line.split_once("???:")?.1.split(' ').next())
    };
    // A function's inner levels of recursion, `f'2`, are part of its outermost's inclusive cost.
    let mut own = BTreeMap::new();
    for (name, cost) in annotate("no") {
        *own.entry(name.split('\'').next().unwrap().to_owned()).or_default() += cost;
    }
    let mut inclusive = annotate("yes");
    inclusive.retain(|name, _| !name.contains('\''));
    assert_eq!(named(own, inclusive), expected);
}

#[test]
fn every_selection_of_fields_gives_the_same_stacks() {
    for recording in ["-g -d --sample-cpu", "-d --sample-cpu"] {
        let scratch = record(recording);
        let fold = |fields: &str| {
            let script = format!("perf script -i perf.data --no-inline {fields}");
            shell(scratch.root(), &format!(r#"{script} | "$SYMCONV" - --raw --to folded 2>&1"#))
        };
        let expected = fold("");
        assert!(expected.contains("sort pool 1;") && expected.contains(";hash "), "{expected}");
        for fields in [
            "-F +pid,+misc,+addr,+data_src,+insn,+insnlen --ns",
            "-F comm,period,ip,sym,dso",
            "-F comm,tid,period,event,ip,sym,dso",
            "-F comm,pid,tid,cpu,time,period,ip,sym,dso",
            "--header --show-mmap-events --show-task-events",
        ] {
            assert_eq!(fold(fields), expected, "{recording} {fields}");
        }
    }
}

#[test]
fn inferno_s_folded_stacks_read_back_unchanged() {
    let scratch = record("-g");
    shell(
        scratch.root(),
        r#"perf script -i perf.data | inferno-collapse-perf -q | sort > theirs.folded
        "$SYMCONV" theirs.folded --raw --to folded | sort | diff - theirs.folded"#,
    );
}

#[test]
fn a_go_profile_survives_pprof_to_pprof() {
    let scratch = Scratch::new();
    shell(
        scratch.root(),
        r#"cp "$PROJECT/samples/stacks/cpu.pprof" in.pprof
        "$SYMCONV" in.pprof --raw -o out.pprof
        show() {
          for report in -traces -tags '-top -addresses'; do
            go tool pprof -symbolize=none $report "$1" | sort
          done
        }
        show in.pprof > before; show out.pprof > after
        grep -q '(inline)' before && grep -q blue before
        diff before after >&2"#,
    );
}

#[test]
fn sysprof_s_states_are_labels() {
    let scratch = Scratch::new();
    let tags = shell(
        scratch.root(),
        r#""$SYMCONV" "$PROJECT/samples/stacks/sysprof.bin.gz" -o cpu.pprof
        go tool pprof -tags cpu.pprof"#,
    );
    let states = rows(&tags.replace(".0 ", " "), |line| line.split_whitespace().last());
    let counted = [
        ("CFUNC", 152),
        ("FFUNC", 20),
        ("GC", 1),
        ("INTERP", 15),
        ("LFUNC", 56),
        ("RECORD", 1),
        ("TRACE", 97),
    ];
    assert_eq!(states, counted.map(|(state, samples)| (state.to_owned(), samples)).into());
}
