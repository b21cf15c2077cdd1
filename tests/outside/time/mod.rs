//! Ranges of time against perf report, waits against a program's own clock, and threads in speedscope.

use std::collections::BTreeMap;

use crate::support::{Scratch, bash};
use crate::tools::shell;

fn with_program() -> Scratch {
    let scratch = Scratch::new();
    shell(scratch.root(), "gcc -g -pthread $PROJECT/tests/outside/time/naps.c -o naps");
    scratch
}

/// Each line of a text as its first word and its last, a number.
fn numbers(text: &str) -> BTreeMap<String, i64> {
    let pair = |line: &str| {
        let (name, number) = line.split_once(' ').unwrap();
        (name.to_owned(), number.trim().parse().unwrap())
    };
    text.lines().map(pair).collect()
}

#[test]
fn a_range_has_the_samples_that_perf_report_finds_in_it() {
    let scratch = with_program();
    let run = |script: &str| shell(scratch.root(), script);
    run(
        "perf record -q -o perf.data -e cpu-clock/period=100000/ ./naps work; perf script -i perf.data --ns > script",
    );
    let times = run("perf script -i perf.data --ns -F time | tr -d ' .:'");
    let times: Vec<u64> = times.lines().map(|time| time.parse().unwrap()).collect();
    let seconds = |nanos: u64| format!("{}.{:09}", nanos / 1_000_000_000, nanos % 1_000_000_000);
    // perf's range has its end too.
    let (first, from, to) = (times[0], times[times.len() / 5], times[times.len() * 4 / 5]);

    for (ours, theirs) in [
        ("20%..70%".to_owned(), "20%-70%".to_owned()),
        ("35%..".to_owned(), "35%-100%".to_owned()),
        (
            format!("{}..{}", seconds(from - first), seconds(to - first)),
            format!("{},{}", seconds(from), seconds(to - 1)),
        ),
    ] {
        let report = format!("perf report -i perf.data --stdio -F period,sym --time {theirs}");
        let expected = numbers(&run(&format!(
            "{report} | awk '!/^#/ && NF {{ all += $1 }} /_work/ {{ print $3, $1 }} END {{ printf \"all %.0f\\n\", all }}'"
        )));
        assert!(expected.len() > 1, "{expected:?}");
        for input in ["symconv perf.data", "cat perf.data | symconv -", "symconv script"] {
            let json = bash(scratch.root(), &format!("{input} --time {ours} --to json")).ok();
            let functions = json.functions("cpu-clock");
            let work = functions
                .iter()
                .filter(|(name, _)| ["first_work", "last_work"].contains(&&***name));
            let mut found: BTreeMap<_, _> =
                work.map(|(name, costs)| (name.clone(), costs.0)).collect();
            found.insert("all".to_owned(), functions.values().map(|costs| costs.0).sum());
            assert_eq!(found, expected, "{input} --time {ours}");
        }
    }
}

#[test]
fn waits_are_within_five_percent_of_the_programs_own_clock() {
    let scratch = with_program();
    for event in ["context-switches/period=1/", "sched:sched_switch"] {
        let record = format!(
            "perf record -q -o perf.data -m 512 --call-graph dwarf,2048 --switch-events -e {event} ./naps"
        );
        let slept = numbers(&shell(scratch.root(), &record));
        assert_eq!(slept.len(), 3);
        for input in [
            "symconv perf.data",
            "perf script -i perf.data --header --show-switch-events | symconv -",
        ] {
            let json = bash(scratch.root(), &format!("{input} --to json")).ok();
            assert_eq!(json.json()["command"], "./naps");
            let functions = json.functions("off-cpu");
            for (name, &nanos) in &slept {
                let found = functions[name].1;
                assert!(
                    (found - nanos).abs() < nanos / 20,
                    "{event}, {input}: {name} has {found}, not {nanos}\n{}",
                    json.stderr
                );
            }
        }
    }
}

#[test]
fn speedscope_opens_a_profile_for_each_thread() {
    let scratch = with_program();
    let page = shell(
        scratch.root(),
        r#"valgrind -q --tool=callgrind --separate-threads=yes --callgrind-out-file=out ./naps > /dev/null
         symconv -q out-* -o naps.speedscope.json
         echo "speedscope.loadFileFromBase64('naps.speedscope.json', '$(base64 -w0 naps.speedscope.json)')" > load.js
         chromium --headless --enable-unsafe-swiftshader --disable-quic --no-first-run --disable-background-networking \
           --disable-component-update --disable-sync --user-data-dir=browser --allow-file-access-from-files \
           $([ $(id -u) != 0 ] || echo --no-sandbox) --virtual-time-budget=5000 --dump-dom \
           "file://$(npm root -g)/speedscope/dist/release/index.html#localProfilePath=$PWD/load.js""#,
    );
    for text in ["thread 1 · Ir · heaviest first, not in time order", "(1/2)"] {
        assert!(page.contains(text), "no `{text}` in {page}");
    }
}
