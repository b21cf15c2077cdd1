//! Inline frames under filters, and in outputs that have no place for them.

use symconv::model::{Body, Profile};
use symconv::{Converter, Options};

use crate::support::{on_files, piped, symconv};

/// One sample in `inner`, inlined into `host`, which `main` calls.
fn script(inner: &str, host: &str) -> String {
    format!(
        "app 7 1.000001: 8 cycles:\n\t1040 {inner} (inlined)\n\t1040 {host} (/gone/app)\n\t1010 main (/gone/app)\n\n"
    )
}

/// The only stack in pprof output, outermost first, with a `+` before what is inlined.
fn through_pprof(input: &str, option: &[&str]) -> String {
    let pprof = piped(input, &[&["-", "--to", "pprof"], option].concat()).ok().bytes;
    let profile = Converter::new(Options::default()).unwrap().read_from(&*pprof).unwrap();
    let Profile { symbols, body: Body::Stacks(stacks), .. } = profile else { panic!() };
    let frames = stacks.frames(stacks.rows().row(0).0.stack).map(|frame| symbols.frames[frame]);
    let mut names: Vec<_> = frames
        .map(|it| format!("{}{}", if it.inlined { "+" } else { "" }, symbols.name(it.function)))
        .collect();
    names.reverse();
    names.join(" ")
}

#[test]
fn no_filter_inlines_a_function_into_another_host() {
    assert_eq!(through_pprof(&script("g", "f"), &[]), "main f +g");
    assert_eq!(through_pprof(&script("g", "f"), &["--hide", "^f$"]), "main g");
    assert_eq!(through_pprof(&script("f", "f"), &["--fold-recursion"]), "main f");
}

#[test]
fn an_inlined_frame_with_no_host_keeps_its_cost() {
    let stacks = "@[\n\t401040 [inlined] cut@a.c:3 (/gone/app)\n]: 6\n\
                  @[\n\t401040 [inlined] g@a.c:5 (/gone/app)\n\t401040 f+4@a.c:9 (/gone/app)\n]: 2\n";
    let run = piped(stacks, &["-", "--no-inline", "--to", "folded"]).ok();
    assert_eq!(run.stdout, "cut 6\nf 2\n");
}

#[test]
fn callgrind_output_keeps_the_inline_frames_of_a_call_graph() {
    let run = |format| {
        symconv(&[
            "samples/native/orbit.callgrind",
            "--symbols",
            "samples/native/orbit",
            "--to",
            format,
        ])
        .ok()
    };
    let read_back = piped(run("callgrind").bytes, &["-", "--to", "json"]).ok().functions("Ir");
    assert_eq!(read_back["geo::dot(geo::Vec, geo::Vec)"], (24_006_000, 24_006_000));
    assert_eq!(read_back, run("json").functions("Ir"));
}

#[test]
fn inlined_functions_written_as_calls_are_no_change() {
    let converted = piped(script("g", "f"), &["-", "--to", "callgrind"]).ok().stdout;
    let run = on_files(&[script("g", "f"), converted], "0 --base 1").ok();
    assert!(run.stdout.contains("No function changed"), "{}", run.stdout);
}
