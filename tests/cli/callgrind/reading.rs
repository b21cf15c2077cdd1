use std::collections::BTreeMap;
use std::fs;

use super::{convert, table, through_pprof};
use crate::support::{FunctionTable, piped, project, symconv};

/// Each folder has a model-written input, the model-derived costs by function, and why it is hard.
#[test]
fn dialects_have_their_costs_in_top_pprof_and_callgrind() {
    let folders: Vec<_> =
        fs::read_dir(project().join("tests/cli/callgrind/dialects")).unwrap().collect();
    assert!(folders.len() >= 18);
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        let input = fs::read(folder.join("input.txt"))
            .or_else(|_| fs::read(folder.join("input.gz")))
            .unwrap();
        let mut expected = BTreeMap::<String, FunctionTable>::new();
        for row in fs::read_to_string(folder.join("expected.tsv")).unwrap().lines() {
            let [event, name, own, inclusive] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let costs = (own.parse().unwrap(), inclusive.parse().unwrap());
            expected.entry(event.to_owned()).or_default().insert(name.to_owned(), costs);
        }
        for (event, expected) in expected {
            assert_eq!(convert(&input, "json").functions(&event), expected, "{folder:?}");
            assert_eq!(through_pprof(&input, &event), expected, "{folder:?}");
            assert_eq!(
                through_pprof(convert(&input, "callgrind").bytes, &event),
                expected,
                "{folder:?}"
            );
        }
    }
}

const TWO_FUNCTIONS: &str =
    "events: Ir\nfl=a.c\nfn=main\n1 30\ncfn=parse\ncalls=2 7\n2 70\nfn=parse\n7 70\n";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = convert(TWO_FUNCTIONS, "json").stdout;
    let utf16 =
        "\u{feff}".encode_utf16().chain(TWO_FUNCTIONS.encode_utf16()).flat_map(u16::to_le_bytes);
    let variants = [
        TWO_FUNCTIONS.replace("fn=", "fn= (1) ").into_bytes(),
        TWO_FUNCTIONS.replace('\n', "\r\n").into_bytes(),
        TWO_FUNCTIONS.replace('\n', "  \n\n  ").into_bytes(),
        TWO_FUNCTIONS.trim_end().into(),
        format!("\u{feff}{TWO_FUNCTIONS}").into_bytes(),
        format!("Nightly run\n2027-01-02\nevent: the big one\n\n{TWO_FUNCTIONS}").into_bytes(),
        utf16.collect(),
        zstd::encode_all(TWO_FUNCTIONS.as_bytes(), 1).unwrap(),
    ];
    for variant in variants {
        let run = convert(&variant, "json");
        assert_eq!((&run.stdout, &*run.stderr), (&clean, ""));
    }
}

#[test]
fn a_derived_event_can_be_shown_and_is_written_back() {
    let input = "event: Ir : Instructions\nevent: Miss = 2 * A + B\nevent: Est = Ir + 10 Miss : Estimate\n\
                 events: Ir A B\nfn=f\n1 100 3 1\n";
    for input in [input, &convert(input, "callgrind").stdout] {
        assert_eq!(piped(input, &["-", "--to", "folded", "--event", "Est"]).ok().stdout, "f 170\n");
    }
    assert!(convert(input, "callgrind").stdout.contains("event: Ir : Instructions\n"));
}

#[test]
fn parts_may_order_their_events_differently() {
    let input = "events: A B\nfn=f\n1 1 2\n\npart: 2\nevents: C B A\nfn=f\n1 300 20 10\n";
    assert_eq!(convert(input, "json").json()["totals"], serde_json::json!([11, 22, 300]));
}

#[test]
fn units_come_from_names() {
    let input =
        "event: curB : allocated Bytes\nevents: Ir ns cpu(ms) Time_(10ns) curB\nfn=f\n1 1\n";
    let json = convert(input, "json").json();
    let units: Vec<_> =
        json["events"].as_array().unwrap().iter().map(|event| &event["unit"]).collect();
    assert_eq!(units, ["count", "nanoseconds", "milliseconds", "x10ns", "bytes"]);
}

#[test]
fn wrong_totals_get_a_warning() {
    let run = convert(format!("{TWO_FUNCTIONS}totals: 99\n"), "top");
    run.says("line 10: `totals:` says 99 Ir, but the costs add up to 100");
}

#[test]
fn undefined_ids_stay_apart() {
    let run = convert("events: Ir\nfn=(4)\n1 1\nfn=(5)\n1 2\n", "folded");
    assert_eq!(run.stdout, "??? (4) 1\n??? (5) 2\n");
    run.says("line 2: an id is used before");
}

#[test]
fn functions_of_one_name_in_two_files_stay_apart() {
    let input = "events: Ir\nfl=a.c\nfn=init\n1 1\ncfi=b.c\ncfn=init\ncalls=1 1\n1 5\nfl=b.c\nfn=init\n1 5\n";
    assert_eq!(convert(input, "folded").stdout, "init 1\ninit;init 5\n");
    assert_eq!(convert(input, "json").json()["functions"].as_array().unwrap().len(), 2);
}

#[test]
fn a_callee_with_no_file_is_the_one_function_of_its_name() {
    let input = "events: Ir\nfl=a.php\nfn=main\n1 1\ncfn=f\ncalls=1 1\n1 5\nfl=b.php\nfn=f\n1 5\n";
    assert_eq!(convert(input, "folded").stdout, "main 1\nmain;f 5\n");
}

#[test]
fn compressed_contexts_are_spelled_out() {
    let input = "creator: callgrind-3.19.0\nevents: Ir\nfn=(1) main\nfn=(2) f\nfn=(1)\n1 1\n\
                 cfn=(3) (2)'(1)\ncalls=1 1\n1 5\nfn=(3)\n1 5\ntotals: 6\n";
    assert_eq!(convert(input, "folded").stdout, "main 1\nmain;f 5\n");
    assert!(convert(input, "callgrind").stdout.contains(" f'main\n"));
}

#[test]
fn cachegrind_has_one_function_for_each_symbol() {
    let input = "cmd: ./a\nevents: Ir Dr\nfl=a.c\nfn=f\n1 5 .\nfl=a.h\nfn=f\n9 2 1\nsummary: 7 1\n";
    let run = convert(input, "json");
    assert_eq!(run.json()["functions"].as_array().unwrap().len(), 1);
    assert_eq!(run.functions("Ir"), table([("f", 7, 7)]));
}

#[test]
fn real_producers_read_with_no_warning() {
    for sample in [
        "cachegrind.out.matrix.gz",
        "cachegrind.out.xdebug.gz",
        "xtmemory.kcg",
        "callgrind.out.wordfreq",
    ] {
        let run =
            symconv(&[&format!("samples/callgrind/{sample}"), "--to", "folded", "--quiet"]).ok();
        assert_eq!(run.stderr, "", "{sample}");
        assert!(run.stacks().values().sum::<i64>() > 0);
    }
}

/// Large enough to be lexed on a second thread, and to fill many chunks of the log of calls.
#[test]
fn xdebug_gives_exact_stacks_through_a_shared_function() {
    let block = |name: &str, cost, callee: &str| match callee {
        "" => format!("fl=a.php\nfn={name}\n1 {cost}\n\n"),
        _ => {
            format!("fl=a.php\nfn={name}\n1 {cost}\ncfl=a.php\ncfn={callee}\ncalls=1 0 0\n2 9\n\n")
        }
    };
    let path =
        |outer, inner| block(inner, 7, "") + &block("map", 2, inner) + &block(outer, 1, "map");
    let blocks = (path("load", "read") + &path("store", "write")).repeat(10_000);
    let run =
        convert(format!("creator: xdebug 3.2.0\nevents: Time\n{blocks}summary: 1\n"), "folded");
    let expected = "load 10000\nload;map 20000\nload;map;read 70000\nstore 10000\nstore;map 20000\nstore;map;write 70000\n";
    assert_eq!((&*run.stdout, &*run.stderr), (expected, ""));
}

#[test]
fn valgrind_counts_positions_from_the_last_self_cost() {
    let body = "events: Ir\nfl=a.c\nfn=f\n6 2\ncfn=f\ncalls=0 1\n+8 9\n+9 3\ntotals: 5\n";
    let written = |header: &str| {
        convert(format!("creator: callgrind-3.19.0\n{header}{body}"), "callgrind").stdout
    };
    assert!(written("desc: Timerange: Basic block 0 - 9\n").contains("\n6 2\n+9 3\n"));
    assert!(written("").contains("\n6 2\n+17 3\n"));
}

#[test]
fn a_function_with_cost_in_several_files_is_one_after_pprof() {
    let sample = fs::read(project().join("samples/callgrind/callgrind.out.wordfreq")).unwrap();
    let costliest = |run: crate::support::Run| {
        ["name", "file", "self", "inclusive"].map(|key| run.json()["functions"][0][key].clone())
    };
    assert_eq!(
        costliest(convert(convert(&sample, "pprof").bytes, "json")),
        costliest(convert(&sample, "json"))
    );
}

#[test]
fn zstd_may_start_with_a_frame_to_skip() {
    let input = [
        b"\x50\x2a\x4d\x18\x01\0\0\0x",
        &zstd::encode_all(TWO_FUNCTIONS.as_bytes(), 1).unwrap()[..],
    ]
    .concat();
    assert_eq!(convert(input, "folded").stdout, "main 30\nmain;parse 70\n");
}

/// With a second output that shows lines, the reader keeps every instruction.
#[test]
fn reading_by_function_changes_no_figure() {
    let (scratch, sample) = (crate::support::Scratch::new(), "samples/data/callgrind.out.gz");
    let by_function = symconv(&[sample, "--to", "json"]).ok().json();
    let by_instruction =
        symconv(&[sample, "--to", "json", "-o", "-", "-o", &scratch.path("a.callgrind")])
            .ok()
            .json();
    assert!(by_function == by_instruction);
    assert_eq!(by_function["events"].as_array().unwrap().len(), 10);
}

#[test]
fn a_filter_still_sees_contexts_when_only_functions_are_shown() {
    let input = "creator: callgrind-3.19.0\nevents: Ir\n\
        fn=a\ncfn=map'a\ncalls=1 0\n0 10\nfn=b\ncfn=map'b\ncalls=1 0\n0 10\n\
        fn=map'a\ncfn=x'map\ncalls=1 0\n0 10\nfn=map'b\n0 10\nfn=x'map\n0 10\ntotals: 20\n";
    assert_eq!(convert(input, "json").functions("Ir")["map"], (10, 20));
    let focused = piped(input, &["-", "--focus", "^a$", "--to", "json"]).ok().functions("Ir");
    assert_eq!(focused, table([("a", 0, 10), ("map", 0, 10), ("x", 10, 10)]));
}

#[test]
fn php_memprof_reli_and_yappi_are_read() {
    let body =
        |calls| format!("fl=m.php\nfn=main\n1 5\ncfn=grow\ncalls={calls}\n1 20\nfn=grow\n4 20\n");
    let names: String =
        (1..5000).map(|id| format!("fl=({id}) /srv/a/long/way/down/module.py\n")).collect();
    for rest in [body("2 1") + "total: 25\n", body("-1 -1"), names + &body("1 1")] {
        let run =
            piped(format!("version: 1\nevents: Ticks\n{rest}"), &["-", "--to", "folded"]).ok();
        assert_eq!(run.stdout, "main 5\nmain;grow 20\n");
    }
}
