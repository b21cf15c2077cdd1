use super::{ESTIMATES, JEMALLOC, MAP, TCMALLOC, folded, jemalloc_dump, on_samples};
use crate::support::piped;

#[test]
fn a_sampled_heap_comes_to_about_its_true_size() {
    let functions = on_samples(&format!("{} --to json", JEMALLOC[1])).ok().functions("inuse_space");
    for (name, truth) in [("stock_shelves", 409_600), ("remember_order", 256_000)] {
        assert!(functions[name].1.abs_diff(truth) < truth as u64 / 5, "{name}: {functions:?}");
    }
    assert_eq!(functions["new_label"].0, functions["remember_order"].1);
}

#[test]
fn every_output_says_that_a_sampled_heap_is_an_estimate() {
    for format in ["top", "markdown", "svg", "json", "callgrind", "speedscope"] {
        let says = |input: &str| {
            on_samples(&format!("{input} --to {format}")).ok().stdout.contains(ESTIMATES)
        };
        assert!(says(JEMALLOC[1]) && !says(TCMALLOC[1]), "{format}");
    }
    on_samples(&format!("{} --to folded", JEMALLOC[1])).ok().says(ESTIMATES);
    for format in ["pprof", "callgrind"] {
        let converted = on_samples(&format!("{} --to {format}", JEMALLOC[1])).ok().bytes;
        piped(converted, &["-", "--to", "folded"]).ok().says(ESTIMATES);
    }
}

#[test]
fn records_are_scaled_alone_and_fractions_of_objects_are_kept() {
    // A block of the interval's size is sampled with the probability 1 - 1/e, so it stands for 1.582.
    let addresses: Vec<_> = (1..=100).map(|it| format!("{:#x}", 0x1000 + it)).collect();
    let mut records: Vec<_> = addresses.iter().map(|it| (&**it, "1: 1024 [0: 0]")).collect();
    records.push(("0x1800", "2: 2097152 [0: 0]"));
    let json = piped(jemalloc_dump(1024, &records), &["-", "--to", "json"]).ok();
    assert_eq!(json.json()["totals"], serde_json::json!([100 * 1620 + 2_097_152, 158 + 2]));
}

#[test]
fn an_unchanged_stack_of_a_sampled_heap_shows_no_change() {
    let before = jemalloc_dump(1000, &[("0x1010", "3: 100 [0: 0]")]);
    for bytes in 100..110 {
        let counts = format!("1: {bytes} [0: 0]");
        let after = jemalloc_dump(1000, &[("0x1020", &counts), ("0x1010", "3: 100 [0: 0]")]);
        let run = crate::support::on_files(&[&after, &before], "0 --base 1 --to folded").ok();
        assert!(run.stdout.contains("app+0x1010 3050 3050\n"), "{}", run.stdout);
    }
}

#[test]
fn cumulative_events_are_there_only_if_they_were_counted() {
    let totals = |counts| {
        let run = piped(jemalloc_dump(1, &[("0x1010", counts)]), &["-", "--to", "json"]).ok();
        assert!(!run.stdout.contains(ESTIMATES));
        run.json()["totals"].clone()
    };
    assert_eq!(totals("2: 64 [0: 0]"), serde_json::json!([64, 2]));
    assert_eq!(
        totals("2: 64 [5: 9007199254740993]"),
        serde_json::json!([64, 2, 9007199254740993u64, 5])
    );
}

#[test]
fn a_symbolized_file_needs_no_binary() {
    let names = "--- symbol\nbinary=/gone/app\n\
        0x0000000000001010 prof_backtrace_impl\n\
        0x000000000000101f malloc<0000000000001018>\n\
        0x000000000000102f Cart::operator--(int)--grow(unsigned long)\n\
        0x000000000000103f main\n---\n--- heap\n";
    let dump = jemalloc_dump(1, &[("0x1010 0x1020 0x1030 0x1040", "1: 8 [0: 0]")]);
    for dump in [&dump, dump.strip_suffix(&format!("MAPPED_LIBRARIES:\n{MAP}")).unwrap()] {
        let input = format!("{names}{dump}");
        let run = piped(&input, &["-", "--to", "folded", "-q"]);
        assert_eq!(run.stderr, "");
        assert_eq!(folded(run), ["main;Cart::operator--(int);grow(unsigned long) 8"]);
        let outer = folded(piped(&input, &["-", "--to", "folded", "--no-inline"]));
        assert_eq!(outer, ["main;Cart::operator--(int) 8"]);
    }
}

#[test]
fn an_empty_dump_is_a_base_like_any_other() {
    let dumps = [jemalloc_dump(1, &[("0x1010", "1: 8 [0: 0]")]), jemalloc_dump(1, &[])];
    let run = crate::support::on_files(&dumps, "0 --base 1 --to folded").ok();
    assert_eq!(run.stdout, "app+0x1010 0 8\n");
    for format in ["top", "svg", "pprof", "callgrind", "html"] {
        piped(&dumps[1], &["-", "--to", format]).ok().says("the dump holds no allocation");
    }
}
