//! Fresh recordings by heaptrack, Valgrind and Python, against what each one's own tool reports.

use std::collections::BTreeMap;

use crate::support::{Run, Scratch, symconv};
use crate::tools::shell;

const BUILD_DEPOT: &str = "g++ -std=c++17 -O1 -g -pthread main.cpp store/store.cpp -o depot";

/// A folder with a sample's sources, after a script has run there.
fn recorded(program: &str, script: &str) -> Scratch {
    let scratch = Scratch::new();
    let copy = format!(r#"cp -r "$PROJECT"/samples/traces/{program}/. ."#);
    shell(scratch.root(), &format!("{copy}\n{script}"));
    scratch
}

fn json(scratch: &Scratch, file: &str) -> Run {
    symconv(&[&scratch.path(file), "--to", "json"]).ok()
}

fn total(run: &Run, event: &str) -> i64 {
    run.functions(event).values().map(|costs| costs.0).sum()
}

/// The numbers in the first line that has a label, after that.
fn numbers_after(text: &str, label: &str) -> Vec<i64> {
    let rest = text.lines().find_map(|line| Some(line.split_once(label)?.1)).unwrap();
    rest.replace(',', "").split([' ', '(', 'B']).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn heaptrack_print_has_the_same_inclusive_costs() {
    let scratch = recorded("depot", &format!("{BUILD_DEPOT}; heaptrack -o fresh ./depot"));
    let run = json(&scratch, "fresh.zst");
    for (event, cost) in
        [("peak_space", "peak"), ("alloc_objects", "allocations"), ("inuse_space", "leaked")]
    {
        let script = format!(
            "heaptrack_print fresh.zst --disable-builtin-suppressions -F theirs \
             --flamegraph-cost-type {cost} >/dev/null; cat theirs"
        );
        let theirs = shell(scratch.root(), &script);
        let through = |frame: &str| -> i64 {
            let rows = theirs.lines().filter_map(|line| line.rsplit_once(' '));
            rows.filter(|row| row.0.contains(frame)).map(|row| row.1.parse::<i64>().unwrap()).sum()
        };
        assert_eq!(total(&run, event), through(""), "{event}");
        for name in ["main", "stock(int)", "take(unsigned long)", "ship"] {
            let ours = run.functions(event).get(name).map_or(0, |costs| costs.1);
            assert_eq!(ours, through(&format!("{name} (")), "{event} of {name}");
        }
    }
}

#[test]
fn a_nim_program_under_heaptrack_lists_its_own_lines_in_pprof() {
    for nim in ["nim", "nim2"] {
        let script = format!(
            "{nim} c --hints:off -d:release -d:useMalloc --mm:orc --debugger:native \
             --nimcache:nimcache orchard.nim
             heaptrack -o fresh ./orchard; $SYMCONV -q fresh.zst -o out.pprof"
        );
        let scratch = recorded("orchard", &script);
        for (routine, statement, blocks) in [
            (r"orchard\.harvest", "result = newRow(100)", "1"),
            (r"rows\.\+", "result = newRow(a.fruit.len)", "40"),
        ] {
            let list =
                format!("go tool pprof -sample_index=alloc_objects -list '{routine}' out.pprof");
            let listing = shell(scratch.root(), &list);
            let row = listing.lines().find(|row| row.ends_with(statement)).expect(&listing);
            assert_eq!(row.split_whitespace().nth(1), Some(blocks), "{listing}");
        }
    }
}

#[test]
fn ms_print_has_the_same_peak() {
    let record = "valgrind -q --tool=massif --threshold=0 --massif-out-file=fresh ./depot";
    let scratch = recorded("depot", &format!("{BUILD_DEPOT}; {record}"));
    let run = json(&scratch, "fresh");
    let theirs = shell(scratch.root(), "ms_print --threshold=0 fresh");
    let peak = theirs.split_once(" (peak)").unwrap().0.rsplit([' ', '[']).next().unwrap();
    run.says(&format!("peak_space is snapshot {peak};"));

    let is_its_row = |line: &&str| line.trim_start().starts_with(&format!("{peak} "));
    let mut lines = theirs.lines().skip_while(|line| !line.contains("useful-heap"));
    let row = lines.find(is_its_row).unwrap();
    assert_eq!(total(&run, "peak_space"), numbers_after(row, "")[3]);
    let tree = lines.take_while(|line| !line.starts_with("-----"));
    let in_take = tree.filter(|line| line.starts_with("->") && line.contains(": take ("));
    let in_take: i64 = in_take.map(|line| numbers_after(line, "%")[0]).sum();
    assert_eq!(run.functions("peak_space")["take"], (in_take, in_take));
}

#[test]
fn dhat_and_memcheck_print_the_same_totals() {
    let script = "valgrind --tool=dhat --dhat-out-file=fresh --log-file=dhat.log ./depot
                  valgrind --xtree-memory=full --xtree-memory-file=fresh.ms --log-file=log ./depot";
    let scratch = recorded("depot", &format!("{BUILD_DEPOT}; {script}"));
    let summaries = shell(scratch.root(), "cat dhat.log log");
    for (file, label, events) in [
        ("fresh", "Total:", &["alloc_space", "alloc_objects"][..]),
        ("fresh", "At t-gmax:", &["peak_space", "peak_objects"]),
        ("fresh", "At t-end:", &["inuse_space", "inuse_objects"]),
        ("fresh", "Reads:", &["read_bytes"]),
        ("fresh", "Writes:", &["written_bytes"]),
        ("fresh.ms", "in use at exit:", &["inuse_space", "inuse_objects"]),
        ("fresh.ms", "total heap usage:", &["alloc_objects", "free_objects", "alloc_space"]),
    ] {
        let run = json(&scratch, file);
        let ours: Vec<_> = events.iter().map(|event| total(&run, event)).collect();
        assert_eq!(ours, numbers_after(&summaries, label), "{label}");
    }
}

#[test]
fn pstats_has_the_same_figures_for_every_function() {
    let script = "printf 'import argparse, json, logging, ledger' >app.py
                  /usr/bin/python3 -m cProfile -o fresh app.py";
    let scratch = recorded("ledger", script);
    let print = r#"/usr/bin/python3 -c 'import pstats
for (file, line, _), (_, calls, own, whole, _) in pstats.Stats("fresh").stats.items():
    if line: print(f"{file}:{line}\t{calls} {round(own * 1e9)} {round(whole * 1e9)}")' | sort"#;
    let theirs = shell(scratch.root(), print);
    let run = json(&scratch, "fresh");
    let row = |it: &serde_json::Value| {
        let (file, line) = (it["file"].as_str()?, it["line"].as_u64()?);
        Some(format!("{file}:{line}\t{} {} {}", it["calls"], it["self"][0], it["inclusive"][0]))
    };
    let mut ours: Vec<_> =
        run.json()["functions"].as_array().unwrap().iter().filter_map(row).collect();
    let mut theirs: Vec<_> = theirs.lines().collect();
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs);

    let top = "$SYMCONV -q fresh -o out.pprof
               go tool pprof -top -unit=ns -nodefraction=0 out.pprof | grep ' ledger\\.'";
    let top = shell(scratch.root(), top);
    let cumulative = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        (words[5..].join(" "), words[3].trim_end_matches("ns").parse::<i64>().unwrap())
    };
    let in_pprof: BTreeMap<_, _> = top.lines().map(cumulative).collect();
    for name in ["ledger.wrapper", "ledger.close", "ledger.debit", "ledger.<module>"] {
        let error = in_pprof[name] - run.functions("cpu")[name].1;
        assert!(error.abs() < total(&run, "cpu") / 100, "{name} in {top}");
    }
}
