//! What the symbols alone give.

use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{mapped, profile_of};

#[test]
fn symbols_that_demangle_alike_are_one_function() {
    let report = mapped(
        profile_of(&[
            "_ZN4demo3run17h4d2921e337ab8759E",
            "_ZN4demo3run17h0000000000000001E.llvm.7",
            "_ZN1AC1Ev",
            "_ZN1AC2Ev",
        ]),
        &[],
    );
    assert_eq!(report.names(), ["A::A()", "demo::run"]);
    assert_eq!((report.own_cost("A::A()"), report.own_cost("demo::run")), (2, 2));
    assert_eq!(report.run.stderr, "");
}

#[test]
fn static_functions_of_two_files_stay_two() {
    let profile = "events: Ir\nob=app\nfl=a.cc\nfn=_ZL4stepv\n1 1\nfl=b.cc\nfn=_ZL4stepv\n1 2\n";
    assert_eq!(mapped(profile, &[]).names(), ["step()", "step()"]);
}

#[test]
fn c_that_resembles_another_language_is_left_alone() {
    let mut symbols = [
        "buffer__grow_2",
        "load__le_u32",
        "hash__mix_u64",
        "hash__mix_u8",
        "open_system_2",
        "Java_ConvertNumbersToString",
        "julia_set_2",
        "cleanup_",
        "mean.0",
        "ns::at_(int)",
        "main",
    ];
    let report = mapped(profile_of(&symbols), &[]);
    symbols.sort_unstable();
    assert_eq!(report.names(), symbols);
    assert_eq!(report.run.stderr, "");
}

#[test]
fn the_scheme_comes_from_the_whole_object() {
    let ambiguous = "pluseq__7kHiltrvRlcg6wSYR3CxAwt0088";
    for (witness, name) in
        [("fib_8mJa33Vhv8fvgcPrIvtBIQ", "+="), ("fib__8mJa33Vhv8fvgcPrIvtBIQ", "pluseq")]
    {
        let report = mapped(profile_of(&[ambiguous, witness]), &[]);
        assert_eq!((report.name(ambiguous), report.name(witness)), (name, "fib"));
    }
    let report = mapped(profile_of(&["NimMain", "rawAlloc_system_45", "pluseq__m_4"]), &[]);
    assert_eq!(report.names(), ["+=", "NimMain", "rawAlloc"]);
}

#[test]
fn generated_code_that_was_compiled_as_cpp_is_still_known() {
    let symbols =
        ["_Z15pluseq___vec_u4R3Vec", "fib__main_u13(long) [clone .cold]", "_ZL12__pyx_f_1m_fl"];
    assert_eq!(mapped(profile_of(&symbols), &[]).names(), ["+=", "fib [clone .cold]", "m.f"]);
}

#[test]
fn c_beside_nim_is_left_alone() {
    let profile = "events: Ir\nob=app\nfn=NimMain\n0 1\nfn=fib__main_13\n0 1\n\
                   fl=zip.c\nfn=zip__open_2\n1 1\nob=libc.so\nfl=???\nfn=buffer__grow_2\n0 1\n";
    assert_eq!(mapped(profile, &[]).names(), ["NimMain", "buffer__grow_2", "fib", "zip__open_2"]);
}

#[test]
fn namesakes_get_the_least_that_tells_them_apart() {
    let symbols = [
        "write",
        "write__stdZsyncio_u254",
        "len__a_u1",
        "len__b_u1",
        "len__b_u2",
        "len__b_u2.part.0",
    ];
    let expected = [
        "len [a]",
        "len [b] [u1]",
        "len [b] [u2]",
        "len [b] [u2] [clone .part.0]",
        "write",
        "write [std/syncio]",
    ];
    assert_eq!(mapped(profile_of(&symbols), &[]).names(), expected);
}

#[test]
fn no_two_nim_functions_ever_merge() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let symbol = r"(f|bareq_|bareq|eqeq_)__(a|aZb|a95b|OOZa)_u[1-3](\.part\.0)?|f|bareq";
    let property = |symbols: std::collections::BTreeSet<String>| {
        let symbols: Vec<_> = symbols.iter().map(String::as_str).chain(["NimMain"]).collect();
        let report = mapped(profile_of(&symbols), &[]);
        let mut names = report.names();
        names.dedup();
        assert_eq!(names.len(), symbols.len());
        Ok(())
    };
    TestRunner::new(config).run(&proptest::collection::btree_set(symbol, 1..30), property).unwrap();
}

#[test]
fn julia_specialisations_and_adapters_stay_apart() {
    let symbols = ["julia_step!_152", "jfptr_step!_153", "julia_f_7", "japi1_f_9"];
    assert_eq!(
        mapped(profile_of(&symbols), &[]).names(),
        ["f [7]", "f [9]", "step!", "step! [jfptr]"]
    );
}

#[test]
fn fortran_is_known_by_its_modules_or_its_files() {
    let report = mapped(profile_of(&["__heat_MOD_relax", "mean.0", "setup_", "MAIN__"]), &[]);
    assert_eq!(report.names(), ["<main program>", "heat.relax", "mean", "setup"]);
    let profile = "events: Ir\nfl=dgemm.f\nfn=dgemm_\n1 1\nfl=util.c\nfn=cleanup_\n1 1\n";
    assert_eq!(mapped(profile, &[]).names(), ["cleanup_", "dgemm"]);
}

#[test]
fn raw_leaves_every_name() {
    let symbols = ["_Z3puti", "pluseq___vec_u4"];
    assert_eq!(mapped(profile_of(&symbols), &["--raw"]).names(), symbols);
}

#[test]
fn paths_are_remapped_by_whole_components() {
    let profile =
        "events: Ir\nob=/build/app\nfl=/build/a.c\nfn=f\n3 1\nfl=/builder/b.c\nfn=g\n4 1\n";
    let report = mapped(profile, &["--remap-path", "/build=/src"]);
    assert_eq!([report.place("f"), report.place("g")], ["/src/a.c:3", "/builder/b.c:4"]);
    assert!(report.run.stdout.contains("\"/src/app\""));
}
