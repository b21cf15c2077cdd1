use serde_json::Value;

use super::convert;
use crate::support::Scratch;
use crate::tools::shell;

#[test]
fn py_spys_total_is_the_number_of_samples_that_it_reports() {
    let scratch = Scratch::new();
    // py-spy may fail as its program ends, after it has written the file.
    let report = shell(
        scratch.root(),
        "py-spy record -r 200 -f speedscope -o out.json -- /usr/bin/python3 $PROJECT/samples/runtimes/route.py ||
           test -s out.json",
    );
    let count = report.split_once("Samples: ").unwrap().1.split(' ').next().unwrap();
    let run = convert(&scratch, "out.json --to json");
    assert_eq!(run.json()["totals"][0], count.parse::<i64>().unwrap() * 5_000_000);
    assert!(run.functions("cpu")["route.Near.cost"].0 > 0);
}

#[test]
fn inclusive_times_are_those_of_pyinstruments_own_tree() {
    let scratch = Scratch::new();
    let tree = shell(
        scratch.root(),
        "cp $PROJECT/samples/runtimes/route.py .
         pyinstrument -o run.pyisession route.py >&2
         pyinstrument --load run.pyisession -r speedscope -o out.json >&2
         pyinstrument --load run.pyisession -r json",
    );
    let tree: Value = serde_json::from_str(&tree).unwrap();
    let functions = convert(&scratch, "out.json --to json").functions("cpu");
    let callees = tree["root_frame"]["children"].as_array().unwrap().iter();
    let costs: Vec<_> = callees.filter(|it| it["function"] == "cost").collect();
    assert_eq!(costs.len(), 2);
    for frame in costs {
        let ours = functions[&format!("route.cost (route.py:{})", frame["line_no"])].1;
        // Its JSON has whole microseconds.
        assert!((ours as f64 - frame["time"].as_f64().unwrap() * 1e9).abs() < 2000.0, "{frame}");
    }
}
