//! symconv's own mapping file.

use super::report::assert_row;
use super::{mapped, profile_of, sample, sample_text};
use crate::support::{Scratch, piped};

#[test]
fn version_1_is_still_read() {
    let report =
        mapped(sample_text("nim/release/callgrind.out"), &["--map", &sample("orbit.json")]);
    assert_eq!(report.name("orbit_run"), "Orbit.fly");
    assert_eq!(report.place("Orbit.fly"), "orbit.toy:9");
    assert_eq!(report.place("Orbit.pull"), "orbit.toy:5");
    assert_eq!(report.place("+="), "vec.toy:4");
    assert_eq!(report.place("* [u15]"), "build/nimcache/@mvec.nim.c:34");
}

#[test]
fn exact_rules_come_before_patterns_and_namesakes_stay_apart() {
    let scratch = Scratch::new();
    let rules = r#"{"symconv_mapping": 1, "functions": [
        {"pattern": "gen_(\\w+?)_\\d+", "name": "$1"},
        {"symbol": "gen_main_1", "name": "start"},
        {"symbol": "put(int)", "name": "Put"}]}"#;
    let profile = profile_of(&["gen_main_1", "gen_f_2", "gen_f_3", "my_gen_g_4", "_Z3puti"]);
    let report = mapped(profile, &["--map", &scratch.write("rules", rules)]);
    assert_eq!(report.names(), ["Put", "f [gen_f_2]", "f [gen_f_3]", "my_gen_g_4", "start"]);
}

#[test]
fn line_ranges_stand_still_or_advance() {
    let scratch = Scratch::new();
    let source = scratch.write("a.toy", "one\ntwo\nthree\n");
    let rules = format!(
        r#"{{"symconv_mapping": 1, "lines": [
        {{"generated": "out.c", "first": 10, "last": 19, "file": "{source}", "line": 1}},
        {{"generated": "out.c", "first": 20, "last": 21, "file": "{source}", "line": 2, "advance": true}}]}}"#
    );
    let profile = "events: Ir\nfl=/b/out.c\nfn=f\n10 1\n19 2\n21 4\n22 3\n";
    let run =
        piped(profile, &["-", "--map", &scratch.write("r.json", rules), "--to", "source"]).ok();
    assert_row(&run.stdout, "3 30.00% 1 one");
    assert_row(&run.stdout, "4 40.00% 3 three");
    assert_row(&run.stdout, "3 30.00% /b/out.c");
}

#[test]
fn errors_point_at_the_line() {
    let scratch = Scratch::new();
    for (rule, message) in [
        (r#"{"symbol": "a", "nmae": "b"}"#, "unknown field `nmae`"),
        (r#"{"symbol": "a" "name": "b"}"#, "expected `,` or `}`"),
        (r#"{"name": "b"}"#, "a function needs either `symbol` or `pattern`"),
        (r#"{"symbol": "a", "name": "b", "line": 1}"#, "`line` needs `file`"),
        (r#"{"pattern": "(a", "name": "b"}"#, "`(a` is not a regular expression: unclosed group"),
        (r#"{"pattern": "(a)", "name": "$1_b"}"#, "the pattern has no group `1_b`"),
    ] {
        let text = format!("{{\"symconv_mapping\": 1,\n\"functions\": [\n{rule}\n]}}");
        scratch.write("rules.json", text);
        piped("a 1\n", &["-", "--map", &scratch.path("")])
            .fails_with(&format!("rules.json:3: {message}"));
    }
}

#[test]
fn a_later_version_is_refused_as_such() {
    let scratch = Scratch::new();
    let rules = scratch.write("rules.json", r#"{"types": [], "symconv_mapping": 2}"#);
    piped("a 1\n", &["-", "--map", &rules])
        .fails_with("reads version 1 of the mapping file, not version 2");
}
