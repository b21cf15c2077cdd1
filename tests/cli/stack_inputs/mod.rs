//! The readers of sampled stacks: perf script, LuaJIT, DTrace and bpftrace, folded and pprof.

mod dtrace;
mod folded;
mod luajit;
mod perf_script;
mod pprof;

use std::collections::BTreeMap;

use proptest::test_runner::{Config, RngSeed};

use crate::support::{Run, piped, project, symconv};

/// Each sample, with the total of its main event.
const SAMPLES: [(&str, i64); 7] = [
    ("perf.script", 47 * 1_001_001),
    ("perf-srcline.script", 9 * 3_344_481),
    ("sysprof.bin.gz", 342),
    ("dtrace.txt", 10),
    ("bpftrace.txt", 33),
    ("stacks.folded", 47_047_047),
    ("cpu.pprof", 530_000_000),
];

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(project().join("samples/stacks").join(name)).unwrap()
}

/// Converts an input to folded stacks, with names as they were read.
fn fold(input: impl AsRef<[u8]>, options: &[&str]) -> Run {
    piped(input, &[&["-", "--raw", "--to", "folded"], options].concat())
}

fn costs<const N: usize>(stacks: [(&str, i64); N]) -> BTreeMap<String, i64> {
    stacks.into_iter().map(|(stack, cost)| (stack.to_owned(), cost)).collect()
}

fn total(run: Run) -> i64 {
    run.ok().stacks().values().sum()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

#[test]
fn every_sample_is_recognised_and_keeps_its_total_in_other_formats() {
    for (name, expected) in SAMPLES {
        let path = format!("samples/stacks/{name}");
        for format in ["folded", "pprof", "callgrind"] {
            let converted = symconv(&[&path, "--raw", "--to", format]).ok();
            assert!(!converted.stderr.contains("warning"), "{name}: {}", converted.stderr);
            let event: &[_] = match (name, format) {
                (_, "folded") => &[],
                ("perf.script", _) => &["--event", "cpu-clock"],
                ("cpu.pprof", _) => &["--event", "cpu"],
                _ => &[],
            };
            assert_eq!(total(fold(converted.bytes, event)), expected, "{name} as {format}");
        }
    }
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    for name in
        ["perf.script", "perf-srcline.script", "dtrace.txt", "bpftrace.txt", "stacks.folded"]
    {
        let text = String::from_utf8(sample(name)).unwrap();
        let expected = fold(&text, &[]).ok().stacks();
        let trimmed: String = text.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        for (variant, saved) in [
            ("CRLF", text.replace('\n', "\r\n")),
            ("a byte order mark", format!("\u{feff}{text}")),
            ("a banner", format!("Note: taken on the build host\n\n{text}")),
            ("no last line feed", text.trim_end().to_owned()),
            ("blank lines around", format!("\n\n{text}\n\n")),
            ("tabs expanded", trimmed.replace('\t', "        ")),
        ] {
            assert_eq!(fold(saved, &[]).ok().stacks(), expected, "{name} with {variant}");
        }
        fold(text.replace('\n', "\r"), &[]).fails_with("CR alone");
    }
}

#[test]
fn prose_and_source_code_are_no_profile() {
    for name in ["words.c", "spin.go", "shop.lua", "README.md"] {
        fold(sample(name), &[]).fails_with("not a profile in a known format");
    }
    fold("WIDTH = 80\nHEIGHT = 25\n", &[]).fails_with("not a profile in a known format");
}
