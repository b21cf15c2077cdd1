use proptest::prelude::*;

use super::{ESTIMATES, MAP, TCMALLOC, folded, on_samples};
use crate::support::{on_files, piped};

#[test]
fn a_heap_profile_is_exact_and_its_first_address_is_a_call() {
    let json = on_samples(&format!("{} --to json", TCMALLOC[1])).ok();
    let (live, all) = (json.functions("inuse_space"), json.functions("alloc_objects"));
    assert_eq!(live["stock_shelves"], (409_600, 409_600));
    assert_eq!((live["new_label"], live["remember_order"]), ((256_000, 256_000), (0, 256_000)));
    assert_eq!((all["new_label"], all["print_receipt"]), ((2000, 2000), (0, 1000)));
}

fn dump(header: &str, records: &str) -> String {
    format!("heap profile: {header}\n{records}\nMAPPED_LIBRARIES:\n{MAP}")
}

#[test]
fn each_kind_of_heap_has_its_own_scale_and_events() {
    let record = "     1:     1024 [     1:     1024] @ 0x1010\n";
    for (kind, totals) in [
        ("heapprofile", vec![10240, 10, 10240, 10]),
        ("heap_v2/1024", vec![16199, 16]),
        ("heapz_v2/1024", vec![16199, 16]),
        ("heap/2048", vec![16199, 16, 16199, 16]),
        ("growth", vec![10240, 10]),
        ("growthz", vec![10240, 10]),
    ] {
        let input = dump(&format!("10: 10240 [10: 10240] @ {kind}"), &record.repeat(10));
        let json = piped(input, &["-", "--to", "json"]).ok();
        assert_eq!(json.stdout.contains(ESTIMATES), kind.contains('/'), "{kind}");
        assert_eq!(json.json()["totals"], serde_json::json!(totals), "{kind}");
    }
    piped(dump("1: 1 [1: 1] @ heap_v3/8", ""), &["-"]).fails_with("no rule is known for scaling");
}

#[test]
fn records_that_fall_short_of_the_header_are_warned_of_and_pass_no_gate() {
    let short = dump("3: 96 [3: 96] @ heapprofile", "1: 64 [1: 64] @ 0x1010\n");
    piped(&short, &["-"]).ok().says("the records lack 32 of the bytes in use");
    assert_eq!(on_files(&[&short], "0 --base 0 --max-growth 5").status, 3);
}

const GO: &str = "\
heap profile: 2: 96 [2: 97] @ heap/2
1: 64 [1: 64] @ 0x47c34c 0x4d981e 0x4d96f8 0x4840c1
#\t0x4d981d\tmain.grow[...]+0x5d\t/my app/main.go:6
#\t0x4d96f7\tmain.main+0x37\t\t/my app/main.go:7

1: 32 [1: 32] @ 0x4d96f0 0x4840c1
#\t0x4d96ef\tmain.main+0x2f\t/my app/main.go:9


# runtime.MemStats
# Alloc = 96
";

#[test]
fn gos_text_form_has_its_own_names_and_lines() {
    let run = piped(GO, &["-", "--to", "folded", "-q"]);
    assert_eq!(run.stderr, "");
    assert_eq!(folded(run), ["main.main 32", "main.main;main.grow[...] 64"]);
    let lines = piped(GO, &["-", "--group-by", "line"]).ok().stdout;
    assert!(lines.contains("main.go:6") && lines.contains("main.go:9"), "{lines}");

    let cut = piped(GO.split_once("#\t0x4d96ef").unwrap().0, &["-", "--to", "folded"]);
    cut.says("cut short");
    assert_eq!(folded(cut), ["main.main;main.grow[...] 64"]);
}

#[test]
fn a_cpu_profile_keeps_the_caller_that_all_samples_share() {
    let json = on_samples("cpu.prof --to json").ok();
    assert_eq!(json.json()["totals"], serde_json::json!([92_000_000, 23]));
    let functions = json.functions("samples");
    assert!(functions["print_receipt"].0 >= 22 && functions["serve"].1 >= 22, "{functions:?}");
}

/// A CPU profile with a period of 10 µs.
fn cpu_profile(records: &[(u64, Vec<u64>)], bytes: usize, is_big_endian: bool) -> Vec<u8> {
    let mut words = vec![0, 3, 0, 10, 0];
    for (count, addresses) in records {
        words.extend([*count, addresses.len() as u64].iter().chain(addresses));
    }
    let encode = |word: u64| match is_big_endian {
        true => word.to_be_bytes()[8 - bytes..].to_vec(),
        false => word.to_le_bytes()[..bytes].to_vec(),
    };
    words.into_iter().chain([0, 1, 0]).flat_map(encode).chain(MAP.bytes()).collect()
}

#[test]
fn a_repeated_stack_is_added_and_a_repeated_first_address_is_dropped() {
    let records = [(2, vec![0x1010, 0x1020]), (3, vec![0x1010, 0x1010, 0x1020]), (1, vec![0x7000])];
    let stacks = folded(piped(cpu_profile(&records, 8, false), &["-", "--to", "folded"]));
    assert_eq!(stacks, ["0x7000 10000", "app+0x1020;app+0x1010 50000"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn word_size_and_byte_order_change_nothing(
        records in prop::collection::vec((1..99u64, prop::collection::vec(0xff0..0x1010u64, 0..6)), 1..20),
    ) {
        let read = |bytes, is_big_endian| {
            let input = cpu_profile(&records, bytes, is_big_endian);
            piped(input, &["-", "--to", "folded", "--event", "samples"]).ok().stacks()
        };
        let usual = read(8, false);
        prop_assert_eq!(usual.values().sum::<i64>() as u64, records.iter().map(|it| it.0).sum::<u64>());
        for (bytes, is_big_endian) in [(8, true), (4, false), (4, true)] {
            prop_assert_eq!(&read(bytes, is_big_endian), &usual);
        }
    }
}
