//! Tables on a terminal, and notes that are said once.

use std::collections::BTreeSet;

use symconv::{Converter, Options, OutputFormat};

use super::script;
use crate::support::{on_files, piped, symconv};

fn on_a_terminal(profile: &[u8], width: usize) -> String {
    let mut options = Options::default();
    (options.write.rounded, options.write.width) = (true, Some(width));
    let (mut converter, mut top) = (Converter::new(options).unwrap(), Vec::new());
    let mut profile = converter.read_from(profile).unwrap();
    converter.map(&mut profile).unwrap();
    converter.write(&profile, OutputFormat::TOP, &mut top).unwrap();
    String::from_utf8(top).unwrap()
}

#[test]
fn times_have_units_on_a_terminal_and_stay_exact_in_a_pipe() {
    let profile = script(&[("app 1/1", "work", 1630)]);
    let top = on_a_terminal(profile.as_bytes(), 80);
    assert!(
        top.contains("Total cpu-clock: 1.63 s in 1,630 samples\n")
            && top.contains("\n1.63 s  100.00%"),
        "{top}"
    );
    piped(profile, &["-"]).ok().has_rows(&["Total cpu-clock (nanoseconds): 1,630,000,000"]);
}

#[test]
fn no_two_rows_read_alike_and_each_has_its_own_name() {
    let mut graph = "events: Ir\n".to_owned();
    for folder in ["left", "right"] {
        for parameter in ["int", "long", "int, int"] {
            graph += &format!(
                "fl=/rustc/01ab/library/{folder}/deep/below/lib.h\n\
                 fn=void outer::inner::Holder<std::string>::reticulate_all_splines<{parameter}>({parameter})\n9 1\n"
            );
        }
    }
    for width in [40, 60, 80, 200] {
        let top = on_a_terminal(graph.as_bytes(), width);
        let rows: BTreeSet<_> =
            top.lines().filter(|row| row.contains("reticulate_all_splines")).collect();
        assert!(rows.len() == 6 && !top.contains("rustc"), "{top}");
    }
    let twice = "events: Ir\nfl=lib.h\nob=/a.so\nfn=f\n9 1\nob=/b.so\nfn=f\n9 1\n";
    piped(twice, &["-"]).ok().has_rows(&["1 50.00% 1 50.00% f lib.h:9 in a.so"]);
}

#[test]
fn a_note_is_said_once_and_names_its_side() {
    let run = symconv(&["samples/callgrind/callgrind.out.wordfreq", "--focus", "count"]).ok();
    assert_eq!((run.stdout + &run.stderr).matches("Stacks are reconstructed").count(), 1);

    let (whole, cut) = ("a;b 1\n", "a;b 1");
    let warnings = |inputs: &[&str], arguments| on_files(inputs, arguments).ok().stderr;
    assert!(warnings(&[whole, cut], "0 --base 1").starts_with("symconv: warning: in the base: "));
    assert!(warnings(&[cut, whole], "0 --base 1").starts_with("symconv: warning: in the input: "));
    let of_all = warnings(&[cut; 4], "0 1 2 --base 3");
    assert!(
        of_all.lines().count() == 1
            && of_all.contains("on both sides: ")
            && of_all.contains(" and 3 more files: "),
        "{of_all}"
    );
}
