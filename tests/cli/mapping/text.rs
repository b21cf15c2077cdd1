//! `--rewrite-text`.

use super::{sample, sample_text};
use crate::support::{Scratch, piped};

#[test]
fn symbols_of_every_language_are_rewritten() {
    for (text, rewritten) in [
        ("0x1c _Z3puti+0x1c (app)", "0x1c put(int)+0x1c (app)"),
        ("app`demo::main::h38e95565b6f46d0e+0x1", "app`demo::main+0x1"),
        ("see _RNvCs2ndz2m94zur_4demo3run.", "see demo::run."),
        ("??$max@H@@YAHHH@Z?", "max<int>(int, int)?"),
        ("_D3app6Circle4areaMxFZd, __heat_MOD_relax", "app.Circle.area() const, heat.relax"),
        ("julia_step!_152+0x1c", "step!+0x1c"),
        ("__pyx_f_6primes_is_prime", "primes.is_prime"),
        ("timn_t0088.c:pluseq__7kHiltrvRlcg6wSYR3CxAwt0088", "timn_t0088.c:+="),
        ("???:fib__main_u13.part.0'2 [app]", "???:fib [clone .part.0]'2 [app]"),
        ("12 vec::pluseq_(var<vec::Vec>, vec::Vec) [app]", "12 vec.+= [app]"),
        ("fib__main_13 < NimMainModule", "fib < NimMainModule"),
    ] {
        assert_eq!(piped(text, &["--rewrite-text"]).ok().stdout, rewritten);
    }
}

#[test]
fn a_long_text_keeps_its_order_and_is_judged_as_one() {
    let lines = |line: fn(u32) -> String| (10_000..40_000).map(line).collect::<String>();
    let (symbols, names) =
        (lines(|n| format!("{n} _Z6f{n}i\n")), lines(|n| format!("{n} f{n}(int)\n")));
    // Only the last line shows that the first is Nim.
    let run = piped(format!("fib__main_13\n{symbols}NimMainModule"), &["--rewrite-text"]).ok();
    assert!(run.stdout == format!("fib\n{names}NimMainModule"));
    assert_eq!(piped("fib__main_13", &["--rewrite-text"]).ok().stdout, "fib__main_13");
}

#[test]
fn every_other_byte_is_kept() {
    let text = b"caf\xe9 \0 why? a::b(c) load__le_u32 x_1 main.c:12:5\r\n\tno line end";
    let run = piped(text, &["--rewrite-text"]).ok();
    assert_eq!((&*run.bytes, &*run.stderr), (&text[..], ""));
}

#[test]
fn mapping_files_apply_to_names_and_places() {
    let c = sample_text("nim/debug/nimcache/@mvec.nim.c");
    let line = c.lines().position(|line| line.contains("(*a_p0).y")).unwrap() + 1;
    let text = format!("#0 pluseq___vec_u4 at cache/@mvec.nim.c:{line}\n#1 orbit_run\n");
    let run = piped(text, &["--rewrite-text", "--map", &sample("nim/debug/nimcache")]).ok();
    assert_eq!(run.stdout, "#0 vec.+= at /home/dev/orbit/vec.nim:6\n#1 orbit.fly\n");
}

#[test]
fn a_mapping_file_that_fits_nothing_in_a_text_is_reported() {
    let folder = Scratch::new();
    let rules = r#"{"symconv_mapping": 1, "functions": [{"symbol": "f_1", "name": "first"}]}"#;
    let arguments = ["--rewrite-text", "-", "--map", &folder.write("rules.json", rules)];
    assert_eq!(piped("f_1\n", &arguments).ok().stderr, "");
    piped("f_2\n", &arguments).ok().says("rules.json is not used");
}
