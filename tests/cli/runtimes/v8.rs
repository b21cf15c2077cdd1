use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{convert, folded};
use crate::support::{Scratch, on_files, piped, symconv};

fn call_frame(name: &str) -> Value {
    json!({"functionName": name, "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1})
}

/// `main` is node 2 and calls `a` and `b`, which are 3 and 4. The run starts at 1000 µs.
fn profile(samples: &[usize], deltas: &[i64], end: i64) -> Value {
    let node = |id, name, hits, children: &[u32]| json!({"id": id, "callFrame": call_frame(name), "hitCount": hits, "children": children});
    let nodes = [
        node(1, "(root)", 0, &[2]),
        node(2, "main", 0, &[3, 4]),
        node(3, "a", 1, &[]),
        node(4, "b", 2, &[]),
    ];
    json!({"nodes": nodes, "startTime": 1000, "endTime": end, "samples": samples, "timeDeltas": deltas})
}

fn plain() -> Value {
    profile(&[3, 4, 3], &[500, 10, 20], 1570)
}

const PLAIN: &str = "main;a 50000, main;b 20000";

#[test]
fn a_sample_lasts_until_the_next_and_the_last_until_the_end() {
    assert_eq!(folded(plain(), ""), PLAIN);
    assert_eq!(folded(plain(), "--event samples"), "main;a 2, main;b 1");
    assert_eq!(folded(profile(&[3, 4], &[500, 10], 1505), ""), "main;a 10000");
    assert_eq!(folded(json!({"profile": plain()}), ""), PLAIN);
    assert_eq!(folded(format!("\u{feff}{:#}\n", plain()).replace('\n', "\r\n"), ""), PLAIN);
}

#[test]
fn samples_in_any_order_cost_what_sorting_gives_and_ranges_add_up() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..12 {
        let samples: Vec<_> = (0..random.usize(30..60)).map(|_| random.usize(2..5)).collect();
        let deltas: Vec<_> = samples.iter().map(|_| random.i64(-6..9)).collect();
        let mut timed = Vec::new();
        for (&node, delta) in samples.iter().zip(&deltas) {
            timed.push((timed.last().map_or(1000, |&(time, _)| time) + delta, node));
        }
        timed.sort_by_key(|&(time, _)| time);
        timed.push((2000, 0));
        let mut expected = BTreeMap::new();
        for pair in timed.windows(2).filter(|pair| pair[1].0 > pair[0].0) {
            let stack = ["main", "main;a", "main;b"][pair[0].1 - 2].to_owned();
            *expected.entry(stack).or_insert(0) += (pair[1].0 - pair[0].0) * 1000;
        }

        let stacks = |options| {
            convert(profile(&samples, &deltas, 2000), &format!("--to folded {options}"))
                .ok()
                .stacks()
        };
        assert_eq!(stacks(""), expected);
        let mut halves = stacks("--time ..50%");
        for (stack, cost) in stacks("--time 50%..") {
            *halves.entry(stack).or_insert(0) += cost;
        }
        assert_eq!(halves, expected);
    }
}

#[test]
fn nodes_may_name_their_parents_and_come_before_them() {
    let mut input = plain();
    input["nodes"] = json!([
        {"id": 4, "parent": 2, "callFrame": call_frame("b")},
        {"id": 3, "parent": 2, "callFrame": call_frame("a")},
        {"id": 2, "parent": 9, "callFrame": call_frame("main")},
        {"id": 9, "callFrame": call_frame("(root)")},
    ]);
    assert_eq!(folded(input, ""), PLAIN);
}

#[test]
fn an_old_file_is_nested_and_has_seconds_and_lines_from_one() {
    let leaf =
        json!({"functionName": "a", "url": "/gone/x.js", "lineNumber": 7, "id": 2, "children": []});
    let head =
        json!({"functionName": "(root)", "url": "", "lineNumber": 0, "id": 1, "children": [leaf]});
    let input = json!({"head": head, "startTime": 2, "endTime": 2.5, "samples": [2, 2], "timestamps": [2_100_000, 2_200_000]});
    assert_eq!(folded(&input, ""), "x.a 400000000");
    assert_eq!(convert(&input, "--to json").ok().json()["functions"][0]["line"], 7);
}

#[test]
fn without_times_the_run_is_shared_evenly_and_called_an_estimate() {
    let mut input = profile(&[], &[], 1001);
    assert_eq!(folded(&input, ""), "main;a 333, main;b 667");
    convert(&input, "").ok().says("cpu is an estimate");
    convert(&input, "--time ..1").fails_with("needs the time of each sample");
    input["samples"] = json!([3, 3, 3, 4]);
    assert_eq!(folded(&input, ""), "main;a 750, main;b 250");
}

#[test]
fn a_cut_file_gives_its_whole_samples() {
    let text = plain().to_string();
    let cut = &text[..text.len() - "0]}".len()];
    assert_eq!(folded(cut, ""), "main;a 10000");
    convert(cut, "").says("the JSON is cut short");
    for length in (1..text.len()).step_by(23) {
        let run = convert(&text[..length], "--from cpuprofile");
        assert!(run.status == 1 || run.stderr.contains("cut short"), "{length}: {run:?}");
    }
}

#[test]
fn damage_is_named() {
    for (place, value, cause) in [
        ("/samples/1", json!(77), "sample 1 is of node 77, which is not defined"),
        ("/samples", json!([3]), "has 1 samples but 3 times"),
        ("/nodes/1/children/0", json!(77), "node 77 is linked but not defined"),
        ("/nodes/2/children", json!([4]), "node 4 has two parents"),
        ("/nodes/2/children", json!([1]), "linked in a cycle"),
        ("/nodes/3/id", json!(3), "a second node has the id 3"),
        ("/nodes/0/hitCount", json!(-1), "expected a count but found -1"),
        ("/timeDeltas/1", json!(1e300), "more than 146 years"),
        ("/nodes", json!({}), "offset 24: expected an array"),
    ] {
        let mut input = plain();
        *input.pointer_mut(place).unwrap() = value;
        convert(input, "--from cpuprofile").fails_with(cause);
    }
}

#[test]
fn nodes_file_names_tell_threads_apart() {
    let scratch = Scratch::new();
    let main = scratch.write("CPU.20270104.161929.77.0.001.cpuprofile", plain().to_string());
    let worker = profile(&[4], &[0], 1003).to_string();
    let worker = scratch.write("CPU.20270104.161929.77.1.002.cpuprofile", worker);
    let run = symconv(&[&main, &worker, "--thread", "1", "--to", "folded"]).ok();
    assert_eq!(run.stdout, "main;b 3000\n");
}

fn nested_heap(depth: usize) -> String {
    let open = format!(r#"{{"callFrame":{},"selfSize":8,"children":["#, call_frame("f"));
    format!(
        r#"{{"head":{}{},"samples":[{{"size":1,"nodeId":9}}]}}"#,
        open.repeat(depth),
        "]}".repeat(depth)
    )
}

#[test]
fn a_heap_profile_of_any_depth_is_an_estimate_of_a_level() {
    let run = convert(nested_heap(20_000), "--to json").ok();
    assert_eq!(run.functions("inuse_space")["f"], (160_000, 160_000));
    run.says("estimates");
    let sum = on_files(&[nested_heap(1), nested_heap(2)], "0 1 --to folded").ok();
    sum.says("reading at one moment");
    let growth = on_files(&[nested_heap(1), nested_heap(2)], "--base 0 1 --to json").ok().json();
    assert_eq!((&growth["base"]["totals"], &growth["totals"]), (&json!([8]), &json!([16])));
}

#[test]
fn a_cut_heap_profile_gives_its_whole_nodes() {
    let text = nested_heap(3);
    assert_eq!(folded(&text[..=text.rfind('8').unwrap()], ""), "f 8, f;f 8");
}

#[test]
fn a_name_may_have_half_a_surrogate_pair_or_odd_bytes() {
    let text = plain().to_string();
    let (before, after) = text.split_once(r#""a""#).unwrap();
    let input = [before.as_bytes(), b"\"a\\ud83d\xff\"", after.as_bytes()].concat();
    let stacks = piped(input, &["-", "--to", "folded"]).ok().stacks();
    let (stack, cost) = stacks.first_key_value().unwrap();
    assert_eq!((stack.trim_end_matches('\u{fffd}'), *cost), ("main;a", 50_000));
}

#[test]
fn files_whose_times_overlap_are_one_run() {
    let main = profile(&[3, 3, 3], &[0, 100, 100], 1300).to_string();
    let worker = profile(&[4], &[150], 1190).to_string();
    let later_run = profile(&[4], &[9000], 10_040).to_string();
    let stacks = |other: &str, range: &str| {
        on_files(&[&main, other], &format!("0 1 --to folded --time {range}")).ok().stdout
    };
    assert_eq!(stacks(&worker, "..0.00012"), "main;a 200000\n");
    assert_eq!(stacks(&worker, "0.00012.."), "main;a 100000\nmain;b 40000\n");
    assert_eq!(stacks(&later_run, "..0.00012"), "main;a 200000\nmain;b 40000\n");
}

/// Each function has a script and a line, and one sample of so many microseconds.
fn scripts(functions: &[(&str, &str, u32, i64)]) -> String {
    let node = |(&(name, script, line, _), id): (&(&str, &str, u32, i64), u32)| {
        let url = format!("file:///gone/{script}");
        json!({"id": id, "callFrame": {"functionName": name, "url": url, "lineNumber": line, "columnNumber": 4}})
    };
    let ids: Vec<_> = (2..).take(functions.len()).collect();
    let mut nodes = vec![json!({"id": 1, "callFrame": call_frame("(root)"), "children": ids})];
    nodes.extend(functions.iter().zip(2..).map(node));
    let mut deltas: Vec<_> = [0].into_iter().chain(functions.iter().map(|it| it.3)).collect();
    let end: i64 = deltas.iter().sum();
    deltas.pop();
    json!({"nodes": nodes, "startTime": 0, "endTime": end, "samples": ids, "timeDeltas": deltas})
        .to_string()
}

#[test]
fn namesakes_in_other_modules_are_not_compared() {
    let files = [scripts(&[("handle", "users.js", 1, 5)]), scripts(&[("handle", "mail.js", 1, 5)])];
    let difference = on_files(&files, "1 --base 0 --to folded").ok().stdout;
    assert_eq!(difference, "mail.handle 0 5000\nusers.handle 5000 0\n");
}

#[test]
fn namesakes_that_move_together_are_compared_each_with_itself() {
    let before = scripts(&[("run", "app.js", 10, 1), ("run", "app.js", 13, 9)]);
    let after = scripts(&[("run", "app.js", 13, 9), ("run", "app.js", 16, 2)]);
    let difference = on_files(&[before, after], "1 --base 0 --to folded").ok().stdout;
    assert_eq!(difference, "app.run (app.js:14) 1000 9000\napp.run (app.js:17) 9000 2000\n");
}
