//! Data profiles of `samples/data/fields`, whose accesses are all known.

mod lackey;
mod perf;
mod report;

use std::collections::BTreeMap;

use crate::support::{Run, piped, symconv};

const BINARY: &str = "samples/data/fields";
const LACKEY: &str = "samples/data/lackey.txt.gz";
const CALLGRIND: &str = "samples/data/callgrind.out.gz";
const BREAKPOINTS: &str = "samples/data/breakpoints.perf.data.gz";

/// The linked addresses of `g_cfg`, and of the instruction in `walk` that loads `key`.
const CONFIG: u64 = 0x41_6000;
const LOAD_OF_KEY: u64 = 0x40_14f8;

const AS_PATHS: [&str; 6] = ["--symbols", BINARY, "--by", "data", "--to", "folded"];

fn paths(input: &str, more: &[&str]) -> BTreeMap<String, i64> {
    symconv(&[&[input], &AS_PATHS[..], more].concat()).ok().stacks()
}

fn piped_paths(input: &str, more: &[&str]) -> Run {
    piped(input, &[&["-"], &AS_PATHS[..], more].concat())
}

/// The rows of `counts.tsv`: a path, its reads and its writes.
fn known_counts() -> Vec<(String, i64, i64)> {
    let rows = include_str!("../../../samples/data/counts.tsv").lines().skip(1).map(|line| {
        let [object, field, _, _, reads, writes] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let field = field.replace("mode", "ready|mode|level").replace("v.f", "v.u|f");
        let path = format!("{object}.{field}").replace(".[]", "[]").replace('.', ";");
        (path, reads.parse().unwrap(), writes.parse().unwrap())
    });
    rows.collect()
}

#[test]
fn callgrind_gives_fields_from_instructions_alone() {
    let [reads, writes] = ["reads", "writes"].map(|event| paths(CALLGRIND, &["--event", event]));
    // `main` frees the list and `new_node` fills it in, so this is more than `walk` does.
    assert_eq!(
        [reads["type:node;next"], reads["type:node;key"], reads["type:node;hits"]],
        [704, 640, 160]
    );
    assert_eq!(writes["type:node;hits"], 224);
    for (path, _, count) in known_counts().into_iter().filter(|row| row.0 != "g_pages[];tail") {
        assert_eq!(writes.get(&path.replace("heap:", "type:")), Some(&count), "{path}");
    }
}

#[test]
fn totals_stay_whole() {
    assert_eq!(paths(CALLGRIND, &["--event", "Dr"]).values().sum::<i64>(), 38_712);
    assert_eq!(paths(CALLGRIND, &["--event", "misses"]).values().sum::<i64>(), 932 + 765);
    assert_eq!(paths(LACKEY, &[]).values().sum::<i64>(), 67_899);
}

#[test]
fn inputs_are_summed() {
    assert_eq!(paths(LACKEY, &[LACKEY, "--event", "writes"])["heap:order;qty"], 320);
}

#[test]
fn every_output_takes_data() {
    for format in ["callgrind", "svg", "top", "speedscope", "json", "cachelines"] {
        let run = symconv(&[LACKEY, "--symbols", BINARY, "--by", "data", "--to", format]).ok();
        assert!(run.stdout.contains("g_shared"), "{format}");
        let said = if format == "top" { &run.stdout } else { &run.stderr };
        assert!(said.contains("% of accesses could not be resolved"), "{format}");
    }
    let pprof = symconv(&[LACKEY, "--symbols", BINARY, "--by", "data", "--to", "pprof"]).ok();
    let again = piped(pprof.bytes, &["-", "--to", "folded", "--event", "writes"]).ok();
    assert_eq!(again.stacks()["g_cfg;box;max;x"], 300);
}

#[test]
fn a_binary_without_debug_information_is_an_error() {
    let run = symconv(&[LACKEY, "--symbols", "samples/data/fields.nodebug", "--by", "data"]);
    run.fails_with("fields.nodebug has no debug information on its data: build it with -g");
}

#[test]
fn a_missing_binary_is_an_error() {
    symconv(&[CALLGRIND, "--by", "data"])
        .fails_with("fields was not found: name it with --symbols");
}

#[test]
fn a_profile_without_accesses_says_how_to_record_them() {
    piped_paths("main;work 3\n", &[]).fails_with("perf mem record");
    piped_paths("events: Ir\nfn=main\n1 5\n", &[]).fails_with("--dump-instr=yes --cache-sim=yes");
}
