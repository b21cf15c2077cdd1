//! Node's frames, through source maps.

use super::{mapped, sample, sample_text};
use crate::support::{Scratch, piped};

/// The position of a minified function's parameters, as Node gives it.
fn column_after(text: &str) -> usize {
    sample_text("typescript/app.js").find(text).unwrap() + text.len() + 1
}

#[test]
fn minified_names_and_lines_come_back() {
    let report =
        mapped(sample_text("typescript/perf.script"), &["--map", &sample("typescript/app.js.map")]);
    assert_eq!(report.place("app.distance"), "/home/dev/path/app.ts:18");
    assert_eq!(report.place("app.length"), "/home/dev/path/app.ts:9");
}

#[test]
fn the_map_that_a_script_names_is_found_and_checked() {
    let scratch = Scratch::new();
    scratch.write("my app/app.js.map", sample_text("typescript/app.js.map"));
    scratch.write("my app/app.js", sample_text("typescript/app.js"));
    let (url, column) =
        (format!("file://{}", scratch.path("my%20app/app.js")), column_after("points;length"));
    let profile = format!("JS:*length {url}:1:{column} 2\nJS:~length {url}:1:{column} 1\n");
    let report = mapped(&profile, &["--from", "folded"]);
    assert_eq!(report.names(), ["app.length", "app.length [interpreted]"]);
    assert_eq!(report.place("app.length"), scratch.path("my app/app.ts:9"));

    scratch.write("my app/app.js", format!("'edited';\n{}", sample_text("typescript/app.js")));
    let stale = mapped(&profile, &["--from", "folded"]);
    stale.run.says("app.js.map is not used: it is from another build");
    assert!(stale.names().iter().all(|name| name.starts_with("JS:")));
}

#[test]
fn a_script_with_no_map_is_left_alone_in_silence() {
    let report = mapped(sample_text("typescript/perf.script"), &[]);
    assert!(!report.run.stderr.contains("mapped"));
}

#[test]
fn stack_traces_are_rewritten() {
    let trace = format!("    at f (/srv/app.js:1:{})\n", column_after("points;length"));
    let run = piped(trace, &["--rewrite-text", "--map", &sample("typescript")]).ok();
    assert_eq!(run.stdout, "    at f (/srv/app.ts:9:3)\n");
}
