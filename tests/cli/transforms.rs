//! Sums, differences, filters and selections.

use serde_json::json;

use crate::support::{Scratch, on_files, piped, symconv};

const GRAPH: &str =
    "events: Ir Dr\nfl=a.c\nfn=main\n1 30 3\ncfn=parse\ncalls=2 7\n2 70 7\nfn=parse\n7 70 7\n";

fn folded(input: &str, options: &str) -> String {
    on_files(&[input], &format!("0 --to folded {options}")).ok().stdout
}

#[test]
fn graphs_add_up_whatever_the_order_of_their_events() {
    let swapped =
        "events: Dr Ir\nfl=a.c\nfn=main\ncfn=parse\ncalls=5 7\n2 1 100\nfn=parse\n7 1 100\n";
    let sum = on_files(&[GRAPH, swapped], "0 1 0 --to json").ok().json();
    assert_eq!(sum["totals"], json!([300, 21]));
    assert_eq!(
        sum["edges"],
        json!([{"caller": 1, "callee": 0, "calls": 9, "inclusive": [240, 15]}])
    );
}

#[test]
fn a_graph_and_stacks_add_up() {
    let graph = "events: samples\nfn=main\ncfn=f\ncalls=1 0\n0 4\nfn=f\n0 4\n";
    for order in ["0 0 1", "1 0 0"] {
        assert_eq!(
            on_files(&[graph, "main;f 1\ng 2\n"], &format!("{order} --to folded")).ok().stdout,
            "g 2\nmain;f 9\n"
        );
    }
}

#[test]
fn events_that_disagree_are_named_with_both_files() {
    let run = on_files(&[GRAPH, "main 1\n"], "0 1");
    run.fails_with("/0 has Ir (count), Dr (count), but ");
    run.says("/1 has samples (count)");
}

#[test]
fn a_sum_never_wraps() {
    on_files(&["f 5000000000000000000\n"], "0 0").fails_with("costs overflow");
    on_files(&["events: Ir\nfn=f\n1 5000000000000000000\n"], "0 0").fails_with("costs overflow");
}

#[test]
fn a_folder_is_summed_and_an_empty_file_in_it_is_passed_over() {
    let scratch = Scratch::new();
    (1..=40).for_each(|number| _ = scratch.write(&format!("run/callgrind.out.7-{number}"), GRAPH));
    scratch.write("run/callgrind.out.7", "");
    let run = symconv(&[&scratch.path("run"), "--to", "folded"]).ok();
    assert_eq!(run.stdout, "main 1200\nmain;parse 2800\n");
    run.says("callgrind.out.7: the file is empty");
}

#[test]
fn exact_stacks_survive_a_sum() {
    let sample = "samples/callgrind/cachegrind.out.xdebug.gz";
    let mut doubled = symconv(&[sample, "--to", "folded"]).ok().stacks();
    doubled.values_mut().for_each(|cost| *cost *= 2);
    assert_eq!(symconv(&[sample, sample, "--to", "folded"]).ok().stacks(), doubled);
}

const BEFORE: &str = "main;gone 40\nmain;same 20\nmain;_ZN4demo3run17h1111111111111111E 40\n";
const AFTER: &str = "main;new 5\nmain;same 20\nmain;_ZN4demo3run17h2222222222222222E 95\n";

#[test]
fn a_difference_matches_functions_by_mapped_name() {
    let run = |options| on_files(&[AFTER, BEFORE], &format!("0 --base 1 {options}")).ok();
    let two_columns = "main;demo::run 40 95\nmain;gone 40 0\nmain;new 0 5\nmain;same 20 20\n";
    assert_eq!(run("--to folded").stdout, two_columns);
    assert_eq!(piped(run("--to pprof").bytes, &["-", "--to", "folded"]).ok().stdout, two_columns);
    assert_eq!(run("--to json").json()["base"]["totals"], json!([100]));
    assert!(run("--to svg").stdout.contains("<title>gone\n40 → 0 (gone) samples"));
    let expected = "\
Total samples: 100 before, 120 after (+20, +20.00%)

Self change  % of base  Before  After  Incl. change  Function
        +55    +55.00%      40     95           +55  demo::run
        -40    -40.00%      40      0           -40  gone
         +5     +5.00%       0      5            +5  new
          0     +0.00%       0      0           +20  main
";
    assert_eq!(run("--to top").stdout, expected);
}

#[test]
fn a_graph_does_not_differ_from_itself_moved() {
    let moved =
        format!("events: Ir Dr\nob=/other/app\n{}", &GRAPH[14..].replace("a.c", "/other/a.c"));
    assert!(on_files(&[GRAPH, &moved], "0 --base 1").ok().stdout.contains("No function changed."));
    assert_eq!(
        on_files(&[GRAPH, &moved], "0 --base 1 --to folded --event Dr").ok().stdout,
        "main 3 3\nmain;parse 7 7\n"
    );
}

#[test]
fn normalizing_keeps_the_total_of_small_rows() {
    let run = on_files(&["a 1\nb 1\nc 1\nd 1\n", "a 1\n"], "0 --base 1 --normalize --to json").ok();
    assert_eq!(run.json()["totals"], json!([1]));
    assert_eq!(
        on_files(&["a 30\nb 10\n", "a 4\nb 4\n"], "0 --base 1 --normalize --to folded").ok().stdout,
        "a 4 6\nb 4 2\n"
    );
}

#[test]
fn growth_past_the_limit_has_status_3_and_still_reports() {
    on_files(&[AFTER, BEFORE], "0 --base 1 --max-growth 20").ok();
    let run = on_files(&[AFTER, BEFORE], "0 --base 1 --max-growth 19.9% --normalize");
    assert_eq!(run.status, 3);
    run.says("the total grew by 20.00%, from 100 to 120");
    assert!(run.stdout.contains("demo::run"));
}

#[test]
fn focus_ignore_and_hide_mean_what_they_do_in_pprof() {
    let input = "main;load;read 1\nmain;load;alloc 2\nmain;store;alloc 4\nalloc 8\n";
    assert_eq!(folded(input, "--focus load"), "main;load;alloc 2\nmain;load;read 1\n");
    assert_eq!(folded(input, "--focus alloc --ignore ^st"), "alloc 8\nmain;load;alloc 2\n");
    assert_eq!(folded(input, "--hide alloc"), "main;load 2\nmain;load;read 1\nmain;store 4\n");
    assert_eq!(folded(input, "--focus store --hide store"), "main;alloc 4\n");
    assert_eq!(folded(GRAPH, "--hide parse"), "main 100\n");
    assert_eq!(folded(GRAPH, r"--ignore a\.c"), "");
    on_files(&[input], "0 --focus nothing").says("--focus matches no function");
}

#[test]
fn recursion_folds_and_names_shorten() {
    assert_eq!(folded("a;b;b;b;c 1\na;b;c 2\na;b;a 4\n", "--fold-recursion"), "a;b;a 4\na;b;c 3\n");
    assert_eq!(
        folded("Box<int>::put(int) 1\nBox<long>::put(char) 2\n", "--short-names"),
        "Box::put 3\n"
    );
}

const PERF: &str = "\
app 10/11 1.000000: 1 cycles:\n\t1 f (/app)\n
app 10/12 1.100000: 2 cycles:\n\t1 f (/app)\n
db 20/20 1.200000: 4 cycles:\n\t1 g (/db)\n\n";
const PARTS: &str = "pid: 7\ncmd: /bin/app -x\npart: 1\nthread: 1\nevents: Ir\nfn=f\n0 1\n\npart: 2\nthread: 2\nevents: Ir\nfn=f\n0 2\n";

#[test]
fn processes_threads_and_parts_can_be_chosen() {
    assert_eq!(folded(PERF, "--process app"), "app;f 3\n");
    assert_eq!(folded(PERF, "--process 20"), "db;g 4\n");
    assert_eq!(folded(PERF, "--thread 12 --thread 20"), "app;f 2\ndb;g 4\n");
    assert_eq!(folded(PARTS, "--part 2"), "f 2\n");
    assert_eq!(folded(PARTS, "--thread 1 --process app"), "f 1\n");
    on_files(&[PERF], "0 --thread 99")
        .fails_with("the profile has app pid 10 thread 11, app pid 10 thread 12, db pid 20");
}

#[test]
fn threads_can_be_split() {
    assert_eq!(
        folded(PERF, "--split-threads"),
        "app;[thread 11];f 1\napp;[thread 12];f 2\ndb;[thread 20];g 4\n"
    );
    assert_eq!(folded(PARTS, "--split-threads"), "[thread 1];f 1\n[thread 2];f 2\n");
}

#[test]
fn the_threads_of_callgrind_files_reach_pprof_through_a_sum() {
    let pprof = on_files(&[PARTS], "0 0 --to pprof").ok().bytes;
    assert_eq!(piped(pprof, &["-", "--thread", "2", "--to", "folded"]).ok().stdout, "f 4\n");
}

/// One input has inline frames of its own, and the other gets them from the binary.
#[test]
fn a_sum_equals_its_parts_when_addresses_are_looked_up() {
    let scratch = Scratch::new();
    let (data, pprof) = ("samples/native/fp.perf.data", scratch.path("a.pprof"));
    let stacks = |inputs: &[&str]| {
        symconv(&[inputs, &["--symbols", "samples/native/orbit", "--to", "folded"]].concat())
            .ok()
            .stacks()
    };
    symconv(&[data, "--symbols", "samples/native/orbit", "-o", &pprof]).ok();
    let mut doubled = stacks(&[data]);
    doubled.values_mut().for_each(|cost| *cost *= 2);
    assert_eq!(stacks(&[data, &pprof]), doubled);
}

#[test]
fn a_function_is_one_row_across_processes_spellings_and_cachegrind_files() {
    let rows = |a: &str, b: &str| {
        on_files(&[a, b], "0 1 --to json").ok().json()["functions"].as_array().unwrap().len()
    };
    let script = |frame: &str| format!("vm 1 1.000000: 1 cycles:\n\t7 {frame}\n\n");
    assert_eq!(
        rows(&script("JS:f (/tmp/perf-99000001.map)"), &script("JS:f (/tmp/perf-99000002.map)")),
        1
    );
    assert_eq!(rows(&script("_Z4spinl (/gone/app)"), &script("spin(long) (/gone/app)")), 1);
    let cachegrind = |more| format!("cmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 5\n{more}summary: 5\n");
    assert_eq!(rows(&cachegrind(""), &cachegrind("fl=a.h\nfn=f\n1 0\n")), 1);
}

#[test]
fn merged_overloads_that_call_each_other_count_once() {
    let call = |from, to, cost| format!("fn={from}\ncfn={to}\ncalls=1 0\n0 {cost}\n");
    let calls = [
        call("main", "apply<1>()", 10),
        call("apply<1>()", "run()", 10),
        call("run()", "apply<2>()", 10),
        call("main", "run()", 50),
    ];
    let input = format!("events: Ir\n{}fn=run()\n0 50\nfn=apply<2>()\n0 10\n", calls.concat());
    let (_, inclusive) =
        on_files(&[&input], "0 --short-names --to json").ok().functions("Ir")["apply"];
    assert!(
        (10..=19).contains(&inclusive),
        "the two overloads add up to 20, and overlap: {inclusive}"
    );
}

#[test]
fn nim_ids_and_a_mapping_of_one_side_are_no_change() {
    let nim = |first, second| {
        format!("NimMainModule;star___vec_u{first} 1\nNimMainModule;star___vec_u{second} 2\n")
    };
    assert!(
        on_files(&[&nim(28, 31), &nim(25, 28)], "0 --base 1")
            .ok()
            .stdout
            .contains("No function changed.")
    );

    let (scratch, profile) = (Scratch::new(), "samples/mapping/nim/callgrind.out");
    let mapped = scratch.path("mapped.pprof");
    symconv(&[profile, "--map", "samples/mapping/nim/nimcache", "-o", &mapped]).ok();
    let top = symconv(&[&mapped, "--base", profile]).ok().stdout;
    assert!(
        !top.lines().any(|row| row.contains("vec.") && !row.trim_start().starts_with("0 ")),
        "{top}"
    );
}

#[test]
fn inline_frames_of_one_side_and_a_renamed_program_are_no_change() {
    let before = "app-1 1 1.000000: 5 cycles:\n\t7 main (/gone/app)\n\n";
    let after = "app-2 2 1.000000: 5 cycles:\n\t7 step (inlined)\n\t7 main (/gone/app)\n\n";
    assert_eq!(
        on_files(&[after, before], "0 --base 1 --to folded").ok().stdout,
        "app-2;main 5 5\n"
    );
}

#[test]
fn a_comparison_keeps_the_events_that_both_sides_have() {
    let run =
        on_files(&[GRAPH, "events: Dr\nfl=a.c\nfn=main\n1 4\n"], "0 --base 1 --to folded").ok();
    assert_eq!(run.stdout, "main 4 3\nmain;parse 0 7\n");
    on_files(&[GRAPH, "main 1\n"], "0 --base 1").fails_with("the events do not agree");
}
