//! Vala, mypyc and CHICKEN, whose names are in their C or in their sources.

use super::{Report, mapped, sample_text};
use crate::support::Scratch;

/// A copy of a sample's files, and its profile as if it had been recorded there.
fn copy_of(language: &str, files: &[&str]) -> (Scratch, String) {
    let scratch = Scratch::new();
    for file in files {
        scratch.write(file, sample_text(&format!("{language}/{file}")));
    }
    let profile = sample_text(&format!("{language}/callgrind.out"));
    let profile = profile.replace(&format!("/home/dev/{language}/"), &scratch.path(""));
    (scratch, profile)
}

fn without_files(profile: &str) -> String {
    let rows = profile.lines().filter(|row| !row.starts_with("fl=") && !row.starts_with("fi="));
    let without_line = |row: &str| match row.split_once(' ') {
        Some((line, cost)) if line.parse::<u32>().is_ok() => format!("0 {cost}\n"),
        _ => format!("{row}\n"),
    };
    rows.map(without_line).collect()
}

const VALA: &[(&str, &str, u32)] = &[
    ("geo_flat_http_circle_area", "Geo.Flat.HTTPCircle.area", 11),
    ("geo_flat_http_circle_get_label", "Geo.Flat.HTTPCircle.label.get", 8),
    ("geo_flat_http_circle_construct_with_size", "Geo.Flat.HTTPCircle.with_size", 10),
    ("geo_flat_http_circle_new_with_size", "Geo.Flat.HTTPCircle.with_size [new]", 10),
    ("geo_flat_http_circle_get_type", "Geo.Flat.HTTPCircle [get_type]", 5),
    ("__lambda4_", "Geo.Flat.HTTPCircle.area.<lambda> (shapes.vala:13)", 13),
    ("__lambda5_", "Geo.Flat.HTTPCircle.area.<lambda> (shapes.vala:14)", 14),
    ("unit_size", "Geo.Flat.HTTPCircle.unit", 22),
    ("_vala_main", "shapes.main", 26),
];

#[track_caller]
fn assert_declared(report: &Report, file: &str, functions: &[(&str, &str, u32)]) {
    for &(symbol, name, line) in functions {
        assert_eq!((report.name(symbol), report.place(name)), (name, format!("{file}:{line}")));
    }
}

#[test]
fn valas_source_names_its_functions_with_or_without_the_c() {
    for files in [&["shapes.vala", "shapes.c"][..], &["shapes.vala"]] {
        let (scratch, profile) = copy_of("vala", files);
        assert_declared(&mapped(profile, &[]), &scratch.path("shapes.vala"), VALA);
    }
}

#[test]
fn vala_without_debug_information_needs_its_c() {
    let (scratch, profile) = copy_of("vala", &["shapes.vala", "shapes.c"]);
    let source = format!("\u{feff}{}", sample_text("vala/shapes.vala").replace('\n', "\r\n"));
    let source = scratch.write("shapes.vala", source);
    scratch.write("shapes.c", sample_text("vala/shapes.c").replace('\n', "\r\n"));
    let profile = without_files(&profile);
    mapped(&profile, &[]).run.says("for Vala names");
    assert_declared(&mapped(&profile, &["--map", &scratch.path("shapes.c")]), &source, VALA);
}

#[test]
fn an_edited_vala_source_gives_names_and_leaves_the_recorded_lines() {
    let (scratch, profile) = copy_of("vala", &["shapes.c"]);
    let source = scratch.write("shapes.vala", "\n".repeat(4) + &sample_text("vala/shapes.vala"));
    let report = mapped(profile, &[]);
    assert_declared(&report, &source, &VALA[..1]);
    assert_eq!(report.name("__lambda4_"), "__lambda4_");
}

const SCHEME: &[(&str, &str, u32)] = &[
    ("f_132", "count.my-fib", 2),
    ("f_160", "count.add-up", 5),
    ("f_166", "count.add-up.loop", 6),
    ("C_toplevel", "count.<toplevel>", 0),
];

#[test]
fn continuations_are_one_function_with_their_procedure() {
    let (scratch, profile) = copy_of("chicken", &["count.scm", "count.c"]);
    let raw = mapped(&profile, &["--raw"]);
    let pieces: i64 = ["f_132", "f_146", "f_150"].map(|symbol| raw.own_cost(symbol)).iter().sum();
    for profile in [without_files(&profile), profile] {
        let report = mapped(profile, &[]);
        assert_declared(&report, &scratch.path("count.scm"), SCHEME);
        assert_eq!((report.names().len(), report.own_cost("count.my-fib")), (SCHEME.len(), pieces));
    }
}

#[test]
fn chickens_numbers_are_believed_only_from_the_right_c() {
    let (scratch, profile) = copy_of("chicken", &[]);
    mapped(&profile, &[]).run.says("for Scheme names, pass the C that `csc -k` keeps to --map");

    scratch.write("count.c", sample_text("chicken/count.c").replace("f_166", "f_167"));
    let report = mapped(&profile, &[]);
    report.run.says("it lacks `f_166`");
    assert_eq!(report.name("f_132"), "f_132");

    scratch.write("count.c", sample_text("chicken/count.c"));
    let report = mapped(without_files(&profile) + "fn=f_900\n0 1\n", &[]);
    report.run.says("the C of every unit is needed");
    assert_eq!(report.name("f_132"), "f_132");
}

#[test]
fn a_number_that_two_units_have_gets_no_name_without_a_file() {
    let (scratch, profile) = copy_of("chicken", &["count.c"]);
    scratch.write(
        "other.c",
        "/* Generated from other.scm by the CHICKEN compiler\n*/\n\
         /* rival */\nstatic void C_ccall f_132(C_word c,C_word *av){\n}\n",
    );
    let args = ["--map", &scratch.path("")];
    assert_eq!(mapped(without_files(&profile), &args).name("f_132"), "f_132");
    assert_eq!(mapped(&profile, &args).name("f_132"), "count.my-fib");
}

const MYPYC_C: &str = r#"#include "__native_internal.h"
static struct PyModuleDef module = {
    PyModuleDef_HEAD_INIT,
    "shop.cart",
};
PyObject *CPyDef_add_up(CPyTagged cpy_r_n) {
    CPy_AddTraceback("shop/cart.py", "add_up", 9, CPyStatic_globals);
}
PyObject *CPyPy_add_up(PyObject *self) {
    CPy_AddTraceback("shop/cart.py", "add_up", 7, CPyStatic_globals);
}
PyObject *CPyDef_one_step_add_up_obj_____call__(PyObject *cpy_r_self) {
    return NULL;
}
PyObject *CPyPy_one_step_add_up_obj_____call__(PyObject *self) {
    CPy_AddTraceback("shop/cart.py", "one_step", 8, CPyStatic_globals);
}
"#;

#[test]
fn mypycs_c_gives_modules_and_declarations() {
    let scratch = Scratch::new();
    let (c, source) =
        (scratch.write("build/__native.c", MYPYC_C), scratch.write("shop/cart.py", ""));
    let profile = |library: &str| {
        let library = scratch.path(&format!("{library}.cpython-311-x86_64-linux-gnu.so"));
        format!(
            "events: Ir\nob={library}\nfl={c}\nfn=CPyDef_add_up\n7 1\nfn=CPyDef_one_step_add_up_obj_____call__\n13 1\n"
        )
    };
    let functions = [
        ("CPyDef_add_up", "shop.cart.add_up", 7),
        ("CPyDef_one_step_add_up_obj_____call__", "shop.cart.add_up.one_step", 8),
    ];
    assert_declared(&mapped(profile("cart"), &[]), &source, &functions);
    assert_declared(&mapped(without_files(&profile("cart")), &[]), &source, &functions);

    let report = mapped(profile("tally"), &[]);
    report.run.says("it is of the module `shop.cart`");
    assert_eq!(report.names(), ["tally.add_up", "tally.add_up.one_step"]);
}

#[test]
fn a_library_of_several_modules_has_them_in_its_symbols() {
    let profile = "events: Ir\nob=/lib/81d243bd2c585b0f4821__mypyc.cpython-311-x86_64-linux-gnu.so\n\
                   fn=CPyDef_checker___Scope___push\n0 1\nfn=checker___Scope_new\n0 1\nfn=CPyList_Pop\n0 1\n";
    let report = mapped(profile, &[]);
    assert_eq!(report.names(), ["CPyList_Pop", "checker.Scope [new]", "checker.Scope.push"]);
    report.run.says("pass the `build` folder that mypyc wrote to --map");
}
