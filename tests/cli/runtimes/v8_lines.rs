//! Which lines of a `.cpuprofile` are believed.

use serde_json::{Value, json};

use super::convert;
use crate::support::{Run, Scratch};

const SCRIPT: &str = "function f(n) {\n  a();\n  b();\n  c();\n}\nconst later = 1;\n";

fn node(id: u32, name: &str, url: &str, line: u32, ticks: &[(u32, u32)]) -> Value {
    let call_frame =
        json!({"functionName": name, "url": url, "lineNumber": line - 1, "columnNumber": 10});
    let ticks: Vec<_> =
        ticks.iter().map(|(line, ticks)| json!({"line": line, "ticks": ticks})).collect();
    json!({"id": id, "parent": (id > 1).then(|| id - 1), "callFrame": call_frame, "positionTicks": ticks})
}

/// The table of lines, if the first node has ten samples.
fn by_line(nodes: &[Value]) -> Run {
    let input = json!({"nodes": nodes, "startTime": 0, "endTime": 11, "samples": vec![1; 10], "timeDeltas": vec![1; 10]});
    convert(input, "--event samples --group-by line")
}

/// Each line of that table with its self cost.
fn lines(nodes: &[Value]) -> Vec<(u32, u32)> {
    let run = by_line(nodes).ok();
    let costs = run.stdout.lines().filter_map(|row| {
        let cost = row.split_whitespace().next()?.parse().ok()?;
        let line =
            row.split_once(".js:").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        Some((line?, cost))
    });
    let mut costs: Vec<_> = costs.collect();
    costs.sort();
    costs
}

#[test]
fn a_line_inside_the_function_keeps_its_samples_and_others_go_to_the_declaration() {
    let scratch = Scratch::new();
    let url = format!("file://{}", scratch.write("my app.js", SCRIPT).replace(' ', "%20"));
    let f = node(1, "f", &url, 1, &[(2, 1), (3, 4), (4, 3), (6, 2)]);
    assert_eq!(lines(std::slice::from_ref(&f)), [(1, 2), (2, 1), (3, 4), (4, 3)]);

    let inlined = node(2, "g", "/gone/other.js", 3, &[(4, 1)]);
    assert_eq!(lines(&[f, inlined]), [(1, 9), (2, 1)]);
}

#[test]
fn a_script_that_is_missing_or_has_changed_proves_no_line() {
    assert_eq!(lines(&[node(1, "f", "/gone/app.js", 1, &[(3, 10)])]), [(1, 10)]);
    let scratch = Scratch::new();
    let edited = scratch.write("app.js", format!("\n{SCRIPT}"));
    let run = by_line(&[node(1, "f", &edited, 1, &[(3, 10)])]);
    run.says("from another build");
    run.fails_with("finds no lines");
}

#[test]
fn evaluated_code_and_scripts_with_no_extension_get_names() {
    let nodes = [node(1, "", "/gone/bin/tool", 4, &[]), node(2, "", "", 2, &[])];
    let input =
        json!({"nodes": nodes, "startTime": 0, "endTime": 1, "samples": [2], "timeDeltas": [0]});
    assert_eq!(super::folded(&input, ""), "tool.<anonymous>;<eval>.<anonymous> 1000");
    assert_eq!(super::folded(&input, "--raw"), "(anonymous);(anonymous) 1000");
}

#[test]
fn namesakes_on_one_line_stay_apart() {
    let mut nodes = [1, 2].map(|id| node(id, "", "/gone/app.js", 4, &[]));
    nodes[1]["callFrame"]["columnNumber"] = json!(30);
    let input =
        json!({"nodes": nodes, "startTime": 0, "endTime": 1, "samples": [2], "timeDeltas": [0]});
    let expected = "app.<anonymous> [column 11];app.<anonymous> [column 31] 1000";
    assert_eq!(super::folded(&input, ""), expected);
}

#[test]
fn a_method_is_followed_by_its_class() {
    let scratch = Scratch::new();
    let script = "class Path {\nconstructor() {}\nget length() {}\n}\n";
    let url = scratch.write("path.js", script);
    let mut nodes = [node(1, "Path", &url, 2, &[]), node(2, "get length", &url, 3, &[])];
    nodes[0]["callFrame"]["columnNumber"] = json!(11);
    let input =
        json!({"nodes": nodes, "startTime": 0, "endTime": 1, "samples": [2], "timeDeltas": [0]});
    assert_eq!(super::folded(&input, ""), "path.Path;path.get length [Path] 1000");
}
