//! Processes and threads, sums of events, and levels.

use crate::support::{on_files, piped, symconv};

/// `perf script` text, from each sample's task, period and event.
fn script(samples: &[(&str, i64, &str)]) -> String {
    let sample = |(task, period, event): &(_, _, _)| {
        format!("{task} 1.000001: {period} {event}:\n\t1010 work (/gone/app)\n\n")
    };
    samples.iter().map(sample).collect()
}

fn on_both_cores() -> String {
    script(&[("app 7", 30, "cpu_atom/cycles/"), ("app 7", 120, "cpu_core/cycles/")])
}

fn on_fast_cores() -> String {
    script(&[("app 7", 130, "cpu_core/cycles/")])
}

#[test]
fn a_process_has_its_named_threads() {
    let tasks = [("GC Thread 5/6", 1), ("java 5/5", 2), ("bash 9/9", 4)];
    let text = script(&tasks.map(|(task, period)| (task, period, "cycles")));
    let pprof = piped(&text, &["-", "--to", "pprof"]).ok().bytes;
    for input in [text.as_bytes(), &pprof] {
        let run = piped(input, &["-", "--process", "java", "--to", "folded"]).ok();
        assert_eq!(run.stdout, "GC Thread;work 1\njava;work 2\n");
    }
}

#[test]
fn a_type_of_core_that_did_not_run_counts_zero() {
    let runs = [on_fast_cores(), on_both_cores()];
    assert_eq!(on_files(&runs, "0 --event cycles --to folded").ok().stdout, "app;work 130\n");
    for order in ["0 1", "1 0"] {
        assert_eq!(on_files(&runs, &format!("{order} --to folded")).ok().stdout, "app;work 280\n");
    }
    let gate = on_files(&runs, "1 --base 0 --max-growth 10 --to folded");
    assert_eq!((gate.status, &*gate.stdout), (3, "app;work 130 150\n"));
}

#[test]
fn a_sum_of_events_stays_the_main_one_in_every_output() {
    for format in ["pprof", "callgrind"] {
        let converted = piped(on_both_cores(), &["-", "--to", format]).ok().bytes;
        let top = piped(converted, &["-"]).ok().stdout;
        assert!(top.contains("Total cycles: 150\n"), "{format}: {top}");
    }
    let callgrind = piped(on_both_cores(), &["-", "--to", "callgrind"]).ok().stdout;
    assert!(callgrind.contains("\nevents: cycles "), "{callgrind}");
    let json = piped(on_both_cores(), &["-", "--to", "json"]).ok();
    assert_eq!(json.functions("cycles")["work"], (150, 150));
}

#[test]
fn a_sum_of_levels_says_what_it_means() {
    let heap = "events: inuse_space\nfn=f\n1 64\n";
    assert_eq!(on_files(&[heap], "0").ok().stderr, "");
    on_files(&[heap], "0 0 --to folded").ok().says("inuse_space is a reading at one moment");
}

#[test]
fn xdebug_keeps_its_exact_stacks_through_callgrind() {
    let input = "samples/callgrind/cachegrind.out.xdebug.gz";
    let converted = symconv(&[input, "--to", "callgrind"]).ok().bytes;
    for event in ["Time_(10ns)", "Memory_(bytes)"] {
        let again = piped(&converted, &["-", "--event", event, "--to", "folded"]).ok();
        assert_eq!(again.stdout, symconv(&[input, "--event", event, "--to", "folded"]).stdout);
        assert!(!again.stderr.contains("reconstructed"));
    }
}
