//! Real recordings, against figures that are worked out here from their JSON.

use serde_json::Value;

use crate::support::{Run, project, symconv};

fn shop(file: &str, options: &[&str]) -> Run {
    let input = format!("samples/runtimes/shop/{file}");
    symconv(&[&[&*input, "--remap-path", "/home/dev/runtimes=samples/runtimes"], options].concat())
        .ok()
}

fn recording(file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(project().join("samples/runtimes").join(file)).unwrap())
        .unwrap()
}

fn declaration(run: &Run, name: &str) -> String {
    let json = run.json();
    let function =
        json["functions"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    format!(
        "{}:{}",
        function["file"].as_str().unwrap().rsplit('/').next().unwrap(),
        function["line"]
    )
}

#[test]
fn a_minified_bundle_has_its_own_names_and_lines() {
    let run = shop("shop.cpuprofile", &["--to", "json"]);
    assert_eq!(declaration(&run, "prices.interest"), "prices.ts:15");
    assert_eq!(declaration(&run, "prices.total [Prices]"), "prices.ts:8");
    assert_eq!(declaration(&run, "main.settle"), "main.ts:9");
    let samples = recording("shop/shop.cpuprofile")["samples"].as_array().unwrap().len();
    assert_eq!(run.json()["totals"][1], samples);

    let lines = shop("shop.cpuprofile", &["--group-by", "line"]).stdout;
    assert!(lines.contains("prices.ts:15") && !lines.contains("prices.ts:1\n"), "{lines}");
    let heap = shop("shop.heapprofile", &["--to", "json"]);
    assert_eq!(declaration(&heap, "main.stock"), "main.ts:3");
}

#[test]
fn py_spys_frames_are_functions_of_modules() {
    let run = symconv(&["samples/runtimes/py-spy.json", "--to", "json"]).ok();
    let file = recording("py-spy.json");
    let samples = file["profiles"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["samples"].as_array().unwrap());
    let leaves = samples.filter_map(|stack| stack.as_array().unwrap().last()?.as_u64());
    let near =
        leaves.filter(|&leaf| file["shared"]["frames"][leaf as usize]["name"] == "Near.cost");
    assert_eq!(run.functions("cpu")["route.Near.cost"].0, near.count() as i64 * 20_000_000);
}

#[test]
fn pyinstruments_namesakes_stay_apart_and_have_their_own_time() {
    let functions =
        symconv(&["samples/runtimes/pyinstrument.json", "--to", "json"]).ok().functions("cpu");
    assert!(
        functions["route.cost (route.py:7)"].0 > 0 && functions["route.cost (route.py:15)"].1 > 0
    );
    assert!(!functions.contains_key("[self]"));
}
