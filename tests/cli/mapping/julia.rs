//! Julia's symbols, and the sources that come with Julia.

use super::{mapped, profile_of};
use crate::support::{Scratch, bash};

#[test]
fn each_kind_of_symbol_in_an_image_is_read() {
    let names = [
        ("julia_run_81639.1", "run"),
        ("j_simple_dceNOT._81692.1", "simple_dce! [stub]"),
        ("j__advance_81702.1", "_advance [stub]"),
        ("j1_print_7", "print [stub]"),
        ("jlcapi_uv_timercb_85080.1", "uv_timercb [cfunction]"),
        ("jlplt_ijl_dlsym_312", "ijl_dlsym [plt]"),
        ("japi1_YY._sortpermYY.29_14830.autoinit_trampoline", "#_sortperm#29 [trampoline]"),
        ("tojlinvoke84034.1", "tojlinvoke84034.1"),
        ("j_85072_gfthunk", "j_85072_gfthunk"),
    ];
    let report = mapped(profile_of(&names.map(|(symbol, _)| symbol)), &[]);
    for (symbol, name) in names {
        assert_eq!(report.name(symbol), name);
    }
}

#[test]
fn c_that_looks_like_a_stub_keeps_its_name_even_beside_julia() {
    let profile = "events: Ir\nob=/lib/libbessel.so\nfn=j_max_2\n0 1\nfn=j1_term_100.0\n0 1\n";
    assert_eq!(mapped(profile, &[]).names(), ["j1_term_100.0", "j_max_2"]);
    let beside = format!("{profile}ob=/opt/lib/julia/sys.so\nfn=jfptr_f_3\n0 1\n");
    assert_eq!(mapped(beside, &[]).names(), ["f [jfptr]", "j1_term_100.0", "j_max_2"]);
}

#[test]
fn frames_with_no_name_are_told_apart_by_their_addresses() {
    let profile = "F\ta0\t\t/lib/libc.so.6\t-1\t0\t1\nF\tb0\t\t/lib/libc.so.6\t-1\t0\t1\n\
        S\t1\t7f00\t0\ta0 b0\n";
    let report = mapped(profile, &[]);
    assert_eq!((report.own_cost("0xa0"), report.own_cost("0xb0")), (1, 0));
}

#[test]
fn sources_are_found_in_the_installation_that_ran() {
    let scratch = Scratch::new();
    scratch.write("julia/lib/libjulia.so.1", "");
    scratch.write("julia/share/julia/base/sort.jl", "of Base\n");
    scratch.write("julia/share/julia/stdlib/v1.12/Dates/src/io.jl", "of Dates\n");
    scratch.write("julia/share/julia/Compiler/src/ir.jl", "of the compiler\n");
    scratch.write("sort.jl", "of the user\n");
    scratch.write(
        "app.tsv",
        "# runtime: /opt/julia/lib/libjulia.so.1\n\
         F\ta\tf\t./sort.jl\t1\t0\t0\n\
         F\tb\tg\t/build/usr/share/julia/stdlib/v1.12/Dates/src/io.jl\t1\t0\t0\n\
         F\tc\th\t./../usr/share/julia/Compiler/src/ir.jl\t1\t0\t0\n\
         S\t1\t7f00\t0\ta\nS\t1\t7f00\t0\tb\nS\t1\t7f00\t0\tc\n",
    );
    let listing = |more: &str| {
        bash(scratch.root(), &format!("symconv app.tsv --to source {more}")).ok().stdout
    };
    let found = listing("--remap-path /opt/julia=$PWD/julia");
    for text in ["of Base", "of Dates", "of the compiler"] {
        assert!(found.contains(text), "{found}");
    }
    let missing = listing("");
    assert!(missing.contains("Source not found"), "{missing}");
    assert!(!(found + &missing).contains("of the user"));
}
