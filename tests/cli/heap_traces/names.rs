//! Which frames are one function, and where that is said to be declared.

use super::on_sample;
use crate::support::{Run, piped, project};

/// A DHAT file with a block of one byte for each of these frames.
fn with_frames(frames: &[&str]) -> Run {
    let records: Vec<_> =
        (1..=frames.len()).map(|index| format!(r#"{{"tb":1,"fs":[{index}]}}"#)).collect();
    let (records, frames) = (records.join(","), frames.join(r#"",""#));
    let input =
        format!(r#"{{"dhatFileVersion":2,"pps":[{records}],"ftbl":["[root]","{frames}"]}}"#);
    piped(input, &["-", "--to", "json"]).ok()
}

/// `FILE:LINE` of each function of this name. What is not known is empty.
fn places(run: &Run, name: &str) -> Vec<String> {
    let json = run.json();
    let named = json["functions"].as_array().unwrap().iter().filter(|it| it["name"] == name);
    let place = |it: &serde_json::Value| {
        let line = it["line"].as_u64().map(|line| line.to_string()).unwrap_or_default();
        format!("{}:{line}", it["file"].as_str().unwrap_or_default())
    };
    let mut places: Vec<_> = named.map(place).collect();
    places.sort();
    places
}

#[test]
fn static_namesakes_stay_apart_and_a_line_is_no_declaration() {
    let run = on_sample("depot/dhat.out", &["--to", "json"]).ok();
    assert_eq!(places(&run, "prepare()"), ["main.cpp:", "store.cpp:"]);
    assert_eq!(places(&with_frames(&["0x10: f (a.c:3)", "0x20: f (b.c:3)"]), "f").len(), 2);
    let in_headers = with_frames(&["0x10: f (a.h:3)", "0x18: g (a.c:3)", "0x20: f (b.h:3)"]);
    assert_eq!(places(&in_headers, "f"), ["a.h:", "b.h:"]);
}

#[test]
fn a_function_with_lines_in_two_files_is_one() {
    let included = with_frames(&["0x10: run (cases.h:3)", "0x20: run (eval.c:8)"]);
    assert_eq!(places(&included, "run"), ["eval.c:"]);
    let with_macro = with_frames(&["0x10: a::b (macros.rs:3:1)", "0x20: a::b (a.rs:8:1)"]);
    assert_eq!(places(&with_macro, "a::b"), [":"]);
}

#[test]
fn nim_routines_get_their_declarations_from_the_source() {
    let folder = project().join("samples/traces/orchard");
    let remap = format!("/home/dev/orchard={}", folder.display());
    let run = on_sample("orchard/heaptrack.orchard.zst", &["--to", "json", "--remap-path", &remap]);
    assert_eq!(places(&run, "rows.+"), [format!("{}/rows.nim:10", folder.display())]);
    assert_eq!(run.functions("alloc_space")["orchard.mulch"], (0, 40_008));
}

#[test]
fn nim_routines_are_named_without_the_source() {
    let run = on_sample("orchard/massif.out.gz", &["--to", "json"]).ok();
    assert_eq!(places(&run, "rows.+"), ["rows.nim:"]);
    assert_eq!(run.functions("peak_space")["rows.newRow"], (0, 33_936));
    let old =
        with_frames(&["0x10: plus___rows_12 (rows.nim:11)", "0x20: add__rows_9 (seqs.nim:5)"]);
    assert_eq!(
        (places(&old, "rows.+"), places(&old, "add")),
        (vec!["rows.nim:".into()], vec![":".into()])
    );
}

#[test]
fn a_templates_file_is_not_that_of_the_routine_that_uses_it() {
    let run = with_frames(&["0x10: orchard::mulch(seq<int>) (rows.nim:5)"]);
    assert_eq!(places(&run, "orchard.mulch"), [":"]);
}

#[test]
fn a_nim_routine_is_one_whether_or_not_valgrind_demangled_it() {
    let run = with_frames(&[
        "0x10: _ZN4rows6newRowE3int (rows.nim:8)",
        "0x20: rows::newRow(int) (rows.nim:8)",
    ]);
    assert_eq!(run.functions("alloc_space")["rows.newRow"], (2, 2));
}
