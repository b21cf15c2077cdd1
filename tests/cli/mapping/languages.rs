//! OCaml, Haskell, Ada, Free Pascal and JNI, which their symbols name.

use super::{Report, mapped, profile_of, sample_text};
use crate::support::piped;

#[test]
fn a_recording_of_ghcs_code_has_haskell_names() {
    let report = mapped(sample_text("haskell/callgrind.out"), &[]);
    for (symbol, name) in [
        ("NumberziCollatzz_zdwstepszq_info", "Number.Collatz.steps' [worker]"),
        ("NumberziCollatzz_zdwzlzpzg_info", "Number.Collatz.(<+>) [worker]"),
        ("base_GHCziShow_zdwitos_info", "GHC.Show.itos [worker]"),
        ("Main_main1_info", "Main.main1"),
        ("stg_upd_frame_info", "stg_upd_frame_info"),
    ] {
        assert_eq!(report.name(symbol), name);
    }
    assert_eq!(report.run.stderr, "");
}

#[test]
fn c_that_resembles_them_is_left_alone() {
    let mut symbols = [
        "evsel__open",
        "list__push__2",
        "net__getIP",
        "system__init",
        "SSL_get_info",
        "Main_window_info",
        "Java_init_vm",
        "caml_apply2",
        "f_12",
        "Acc_dealloc",
    ];
    let report = mapped(profile_of(&symbols), &[]);
    symbols.sort_unstable();
    assert_eq!(report.names(), symbols);
    assert_eq!(report.run.stderr, "");
}

#[test]
fn a_function_is_known_by_its_file_or_else_by_its_object() {
    let profile = "events: Ir\nob=app\nfn=_ada_survey\n0 1\nfn=geo__sum_up\n0 1\n\
                   fn=hs_main\n0 1\nfn=Util_parse_info\n0 1\nfn=stg_AP_STACK_info\n0 1\n\
                   fl=zip.c\nfn=zip__open\n1 1\nfn=Zip_get_info\n2 1\n\
                   ob=libc.so\nfl=???\nfn=buffer__grow\n0 1\nfn=ada__text_io__put@plt\n0 1\n\
                   ob=other\nfl=maps.adb\nfn=maps__find\n3 1\n";
    let expected = [
        "Util.parse",
        "Zip_get_info",
        "ada.text_io.put@plt",
        "buffer__grow",
        "geo.sum_up",
        "hs_main",
        "maps.find",
        "stg_AP_STACK_info",
        "survey",
        "zip__open",
    ];
    assert_eq!(mapped(profile, &[]).names(), expected);
}

#[test]
fn namesakes_stay_apart_and_clones_are_none() {
    let profile = "events: Ir\nob=app\nfl=fib.ml\nfn=camlFib__fun_81\n3 1\nfn=camlFib__fun_84\n9 1\n\
                   fl=geo.adb\nfn=geo__sum\n2 1\nfn=geo__sum.cold\n7 1\nfl=main.adb\nfn=_ada_main\n1 1\n\
                   fl=???\nfn=main\n0 1\nfn=camlList.aux_7\n0 1\nfn=camlList.aux_9\n0 1\n\
                   fn=U_$$_$assign$TA$$TB\n0 1\nfn=U_$$_$assign$TA$$TC\n0 1\n\
                   fn=U$_$TL$1$CRC0000000A_$__$$_GO\n0 1\nfn=U$_$TL$1$CRC0000000B_$__$$_GO\n0 1\n";
    let expected = [
        "Fib.<fun> [81]",
        "Fib.<fun> [84]",
        "List.aux [7]",
        "List.aux [9]",
        "U.TL<?>.GO() [CRC0000000A]",
        "U.TL<?>.GO() [CRC0000000B]",
        "U.operator:=(TA) [TB]",
        "U.operator:=(TA) [TC]",
        "geo.sum",
        "geo.sum [clone .cold]",
        "main",
        "main [_ada_main]",
    ];
    assert_eq!(mapped(profile, &[]).names(), expected);
}

#[test]
fn an_inlined_copy_of_a_nested_subprogram_is_that_subprogram() {
    let profile = "events: Ir\nob=app\nfl=main.adb\nfn=main__step.7\n3 1\nfn=main::main__step\n3 2\n\
                   fl=???\nfn=_ada_main\n0 1\nfn=store::row__id\n0 1\n";
    let report = mapped(profile, &[]);
    assert_eq!(report.names(), ["main", "main.step", "store::row__id"]);
    assert_eq!(report.own_cost("main.step"), 3);
}

#[test]
fn names_survive_another_conversion() {
    let profile =
        profile_of(&["camlA__f_1", "geo__Oadd__2", "U_$$_F$TA", "Java_A_f__I", "AziB_f_info"]);
    let names = |report: Report| report.names().join(" ");
    for format in ["callgrind", "pprof"] {
        let converted = piped(&profile, &["-", "--to", format]).ok().bytes;
        assert_eq!(names(mapped(converted, &[])), r#"A.B.f A.f A.f(int) U.F(TA) geo."+" [2]"#);
    }
}

#[test]
fn text_is_rewritten_where_the_symbol_proves_its_language() {
    for (text, rewritten) in [
        ("at camlFib.fib$27_81+0x1c.", "at Fib.fib'+0x1c."),
        ("_ada_main geo__Oadd geo__sum_up", "main geo.\"+\" geo__sum_up"),
        ("<P$DRAW_$$_LOCAL$LONGINT>:", "<DRAW.LOCAL(LONGINT)>:"),
        ("C [libz.so] Java_a_Sum_add_1all+0x23", "C [libz.so] a.Sum.add_all+0x23"),
        ("Main_zdwgo_info SSL_get_info", "Main.go [worker] SSL_get_info"),
        ("CPyDef_Acc___add Acc_dealloc", "Acc.add Acc_dealloc"),
    ] {
        assert_eq!(piped(text, &["--rewrite-text"]).ok().stdout, rewritten);
    }
}
