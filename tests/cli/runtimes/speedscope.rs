use serde_json::{Value, json};

use super::{convert, folded};
use crate::support::{piped, symconv};

fn file(names: &[&str], profiles: &[Value]) -> Value {
    let frames: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
    json!({"shared": {"frames": frames}, "profiles": profiles})
}

fn sampled(name: &str, unit: &str, weights: [f64; 2]) -> Value {
    json!({"type": "sampled", "name": name, "unit": unit, "samples": [[0, 1], [0]], "weights": weights})
}

/// Each event is `O` or `C`, a frame and a time in milliseconds.
fn evented(events: &[(char, u32, f64)]) -> Value {
    let events: Vec<_> = events
        .iter()
        .map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at}))
        .collect();
    json!({"type": "evented", "name": "run", "unit": "milliseconds", "endValue": 99, "events": events})
}

#[test]
fn each_unit_gives_its_event() {
    for (unit, event, expected) in [
        ("seconds", "cpu", "a 2000000000, a;b 1000000000"),
        ("microseconds", "cpu", "a 2000, a;b 1000"),
        ("bytes", "bytes", "a 2, a;b 1"),
        ("none", "samples", "a 2, a;b 1"),
    ] {
        let input = file(&["a", "b"], &[sampled("title", unit, [1.0, 2.0])]);
        assert_eq!(folded(input, &format!("--event {event}")), expected);
    }
}

#[test]
fn fractions_of_a_count_keep_their_total_with_a_warning() {
    let input = file(&["a", "b"], &[sampled("", "none", [0.4, 0.4])]);
    assert_eq!(folded(&input, ""), "a 1");
    convert(&input, "").says("rounded");
}

#[test]
fn profiles_are_threads() {
    let threads = [r#"Process 3 Thread 7 "io""#, "Thread (8)", "render"];
    let input = file(&["a", "b"], &threads.map(|name| sampled(name, "none", [1.0, 0.0])));
    assert_eq!(folded(&input, ""), "a;b 1, io;a;b 1, render;a;b 1");
    assert_eq!(folded(&input, "--thread 7"), "io;a;b 1");
    assert_eq!(folded(&input, "--thread 8"), "a;b 1");
}

#[test]
fn time_between_events_goes_to_the_open_stack_and_can_be_cut() {
    let events = [
        ('O', 0, -1.0),
        ('O', 1, 1.0),
        ('O', 2, 1.5),
        ('C', 2, 4.0),
        ('C', 1, 4.0),
        ('C', 0, 5.0),
        ('O', 1, 8.0),
        ('C', 1, 9.0),
    ];
    let input = file(&["a", "b", "CPU_TIME"], &[evented(&events)]);
    assert_eq!(folded(&input, ""), "a 3000000, a;b 3000000, b 1000000");
    assert_eq!(folded(&input, "--time 1ms..3ms"), "a 1000000, a;b 1000000");
    convert(file(&["a", "b"], &[evented(&events[..2])]), "").ok().says("still open");
}

#[test]
fn a_line_is_the_running_one_or_the_declaration_by_producer() {
    let frames = [3, 9]
        .map(|line| json!({"name": "run", "file": "/gone/jobs.py", "line": line, "col": null}));
    let mut input =
        json!({"shared": {"frames": frames}, "profiles": [sampled("", "none", [1.0, 2.0])]});
    assert_eq!(
        folded(&input, ""),
        "jobs.run (jobs.py:3) 2, jobs.run (jobs.py:3);jobs.run (jobs.py:9) 1"
    );
    input["exporter"] = json!("py-spy@0.4.0");
    assert_eq!(folded(&input, ""), "jobs.run 2, jobs.run;jobs.run 1");
}

#[test]
fn damage_is_named() {
    let sampled = sampled("", "none", [1.0, 2.0]);
    for (place, value, cause) in [
        ("/profiles/0/samples/0/1", json!(2), "frame 2 is used, but the file has 2"),
        ("/profiles/0/weights", json!([1]), "2 samples but 1 weights"),
        ("/profiles/0/weights/0", json!(-1), "the weight -1 is negative"),
        ("/profiles/0/weights/0", json!(1e19), "costs overflow"),
        ("/profiles/0/unit", json!("ticks"), "`ticks` is not one of speedscope's units"),
        ("/profiles/0", evented(&[('O', 0, 2.0), ('C', 0, 1.0)]), "an event at 1 follows one at 2"),
        ("/profiles/0", evented(&[('O', 0, 1.0), ('C', 1, 2.0)]), "not the innermost open one"),
    ] {
        let mut input = file(&["a", "b"], std::slice::from_ref(&sampled));
        *input.pointer_mut(place).unwrap() = value;
        convert(input, "").fails_with(cause);
    }
}

#[test]
fn a_cut_file_gives_what_has_weights_and_names() {
    let start = r#""profiles":[{"unit":"none","samples":[[0],[1],[0,1]],"weights":[1,2,3"#;
    let frames = r#""shared":{"frames":[{"name":"a"},{"name":"b"}"#;
    assert_eq!(folded(format!("{{{frames}]}},{start}"), ""), "a 1, b 2");
    let cut_in_frames = format!("{{{start}]}}],{}", &frames[..frames.len() - 1]);
    assert_eq!(folded(&cut_in_frames, ""), "[unknown] 2, a 1, a;[unknown] 3");
    convert(cut_in_frames, "").says("cut short");
    convert(format!("{{{start}"), "").fails_with("cut short before its frames");
}

#[test]
fn symconvs_own_output_reads_back_with_its_event_threads_and_names() {
    for sample in [
        "samples/stacks/perf.script",
        "samples/callgrind/callgrind.out.wordfreq",
        "samples/runtimes/py-spy.json",
        "samples/runtimes/shop/shop.cpuprofile",
        "samples/runtimes/shop/shop.heapprofile",
    ] {
        let written = symconv(&[sample, "--to", "speedscope"]).ok().bytes;
        let back = |format| piped(&written, &["-", "--to", format]).ok();
        let direct = |format| symconv(&[sample, "--to", format]).ok();
        assert_eq!(back("folded").stacks(), direct("folded").stacks(), "{sample}");
        assert_eq!(back("top").stdout.lines().next(), direct("top").stdout.lines().next());
        assert_eq!(back("top").stdout.contains("estimates"), sample.ends_with("heapprofile"));
    }
}

#[test]
fn the_viewers_export_of_javascript_is_named_like_v8s_own() {
    let frame = |name| json!({"name": name, "file": "/gone/app.js", "line": 3, "col": 9});
    let frames = ["draw", "(anonymous app.js:3)"].map(frame);
    let profiles = [sampled("", "none", [1.0, 0.0])];
    let input = json!({"exporter": "speedscope@1.25.0", "shared": {"frames": frames}, "profiles": profiles});
    assert_eq!(folded(input, ""), "app.draw;app.<anonymous> 1");
}
