use super::{folded, on_sample, stacks};
use crate::support::piped;

const FRAMES: &str = r#""ftbl":["[root]",
    "0x10: memcpy (in /usr/libexec/valgrind/vgpreload_dhat-amd64-linux.so)",
    "0x20: fill (a.c:3)", "0x30: main (a.c:9)"]"#;

fn document(mode: &str, records: &str) -> String {
    format!(r#"{{"dhatFileVersion":2,"mode":"{mode}","pps":[{records}],{FRAMES}}}"#)
}

fn event_names(input: &str) -> Vec<String> {
    let json = piped(input, &["-", "--to", "json"]).ok().json();
    let events = json["events"].as_array().unwrap();
    events.iter().map(|event| event["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn valgrinds_sample_has_the_costs_that_its_source_implies() {
    let run = on_sample("depot/dhat.out", &["--to", "json"]).ok();
    assert_eq!(run.functions("alloc_space")["ship(int)"], (12_800, 12_800));
    assert_eq!(run.functions("peak_space")["take"], (100_000, 100_000));
    assert_eq!(run.functions("peak_objects")["take"], (6, 6));
    assert_eq!(run.functions("inuse_space")["main"], (0, 10_000));
    assert_eq!(run.functions("written_bytes")["stock(int)"], (80, 80));
    assert!(!run.stdout.contains("vgpreload"));
}

#[test]
fn rusts_sample_loses_the_allocator_and_has_no_accesses() {
    let run = on_sample("words/dhat-heap.json", &["--to", "json"]).ok();
    assert_eq!(run.functions("alloc_objects")["words::spell"], (0, 2_000));
    assert_eq!(run.functions("inuse_space")["words::leak_table"], (0, 40_000));
    assert!(!run.stdout.contains("dhat::Alloc") && !run.stdout.contains("read_bytes"));
}

#[test]
fn each_mode_has_its_events() {
    let record = r#"{"tb":8,"tbk":1,"fs":[1,2,3]}"#;
    assert_eq!(event_names(&document("copy", record)), ["copied_bytes", "copies"]);
    assert_eq!(event_names(&document("rust-ad-hoc", record)), ["units", "events"]);
    let run = folded(document("copy", record), "copied_bytes").ok();
    assert_eq!(run.stacks(), stacks([("main;fill", 8)]));
}

#[test]
fn version_1_is_of_the_heap_and_members_come_in_any_order() {
    let records = r#"[{"fs":[1,2,3],"mb":99,"gb":5,"tb":8,"acc":[-3,10,0]},{"gb":2,"fs":[]}]"#;
    let input = format!(r#"{{{FRAMES},"aps":{records},"dhatFileVersion":1}}"#);
    let expected = stacks([("main;fill", 5), ("[unknown]", 2)]);
    assert_eq!(folded(input, "peak_space").ok().stacks(), expected);
}

#[test]
fn stacks_that_stop_short_of_main_are_mentioned() {
    let input = document("heap", r#"{"tb":8,"fs":[1,2,3]},{"tb":8,"fs":[1,2,2]}"#);
    piped(input, &["-"]).ok().says("larger --num-callers");
}

#[test]
fn a_cut_in_the_frames_keeps_the_costs() {
    let input = document("heap", r#"{"tb":8,"fs":[1,2,3]}"#);
    let run = folded(&input[..input.len() - 8], "alloc_space").ok();
    assert_eq!(run.stacks(), stacks([("[unknown];fill", 8)]));
    run.says("cut short");
    piped(&input[..60], &["-"]).fails_with("before the table of frames");
}

#[test]
fn faults_are_refused() {
    for (input, message) in [
        (document("heap", r#"{"tb":8,"fs":[4]}"#), "frame 4"),
        (document("heap", r#"{"tb":8,"fs":[-1]}"#), "frame -1"),
        (document("heap", r#"{"tb":-8,"fs":[1]}"#), "expected a count"),
        (document("heap", ""), "recorded nothing"),
        (document("stack", ""), "mode `stack`"),
        (document("heap", "").replace(":2", ":3"), "version 3"),
    ] {
        piped(input, &["-"]).fails_with(message);
    }
}

#[test]
fn an_inlined_function_with_no_name_counts_as_its_host() {
    let input = r#"{"dhatFileVersion":2,"mode":"heap","pps":[{"tb":8,"tbk":1,"fs":[1,2,3]}],
        "ftbl":["[root]","0x20: UnknownInlinedFun (alloc.rs:95)","0x20: fill (a.rs:3)","0x30: main (a.rs:9)"]}"#;
    assert_eq!(folded(input, "alloc_space").ok().stacks(), stacks([("main;fill", 8)]));
}
