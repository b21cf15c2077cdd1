//! A package of Python and Cython, under callgrind and perf.

use super::{CALLGRIND, has_cost_at, report};
use crate::support::{Scratch, symconv};
use crate::tools::shell;

const BUILD: &str = "cp -r \"$PROJECT\"/samples/mapping/cython/project/* .
    cython --gdb shop/stock/count.pyx
    include=$(python3.13 -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')
    gcc -g -fPIC -shared -I\"$include\" shop/stock/count.c -o shop/stock/count.so";

/// One test, since Cython and the C compiler take most of its time.
#[test]
fn a_package_reads_as_one_program() {
    let scratch = Scratch::new();
    shell(scratch.root(), BUILD);
    each_function_is_at_its_declaration(&scratch);
    the_xml_puts_included_functions_in_their_own_files(&scratch);
    a_mixed_stack_follows_one_rule(&scratch);
    a_stripped_extension_is_called_stripped(&scratch);
}

fn each_function_is_at_its_declaration(scratch: &Scratch) {
    shell(scratch.root(), &format!("{CALLGRIND} python3.13 -S -B main.py 100"));
    let report = report(scratch, "callgrind.out", &[]);
    for (name, place) in [
        ("count.first (int)", "count.pyx:11"),
        ("count.first (double)", "count.pyx:11"),
        ("count.total (int)", "count.pyx:17"),
        ("count.total (double) [wrapper]", "count.pyx:17"),
        ("count.total [dispatch]", "count.pyx:17"),
        ("count.größe", "count.pyx:23"),
        ("count.größe.<lambda>", "count.pyx:24"),
        ("count.exported", "count.pyx:29"),
        ("count.Bin [tp_dealloc]", "bins.pxi:1"),
        ("count.Bin.weight.__get__", "bins.pxi:8"),
        ("count.Bin.weight [getprop]", "bins.pxi:8"),
        ("count.Bin.items [generator]", "bins.pxi:11"),
        ("count.Bin.items [tp_dealloc]", "bins.pxi:11"),
        ("limits.at_most", "limits.pxd:1"),
    ] {
        let expected = scratch.path(&format!("shop/stock/{place}"));
        assert_eq!(report.place(&format!("shop.stock.{name}")), expected);
    }
    assert!(report.place("shop.stock.count.<module>").contains("count.pyx:"));
    let listing = shell(scratch.root(), "$SYMCONV callgrind.out --to source -n 0");
    assert!(has_cost_at(&listing, "sum += values[at]"), "{listing}");
    assert!(has_cost_at(&listing, "yield item"), "{listing}");
}

fn the_xml_puts_included_functions_in_their_own_files(scratch: &Scratch) {
    shell(scratch.root(), "mv shop/stock/count.c .");
    let report = report(scratch, "callgrind.out", &["--map", &scratch.path("cython_debug")]);
    for (name, place) in [
        ("count.visit", "count.pyx:26"),
        ("count.größe.<lambda>", "count.pyx:24"),
        ("count.Bin.items [generator]", "bins.pxi:11"),
        ("limits.at_most", "limits.pxd:1"),
    ] {
        let expected = scratch.path(&format!("shop/stock/{place}"));
        assert_eq!(report.place(&format!("shop.stock.{name}")), expected);
    }
    shell(scratch.root(), "mv count.c shop/stock");
}

fn a_mixed_stack_follows_one_rule(scratch: &Scratch) {
    let script =
        "perf record -q -N -o perf.data -e cpu-clock:u -F 200 -k 1 --call-graph dwarf,32768 \
            sh -c 'echo $$ >pid; exec python3.13 -S -B -X perf_jit main.py 100000'
        mv /tmp/jit-$(cat pid).dump .
        $SYMCONV perf.data --hide 'bin/python|libpython|libc\\.so' --to folded";
    let folded = shell(scratch.root(), script);
    let stack = ";main.<module>;shop.report.report;.*shop.stock.count.visit;.*\
        shop.report.report.price;shop.report.report.price.<genexpr>";
    assert!(regex::Regex::new(stack).unwrap().is_match(&folded), "{folded}");
}

fn a_stripped_extension_is_called_stripped(scratch: &Scratch) {
    let script = format!("strip shop/stock/count.so; {CALLGRIND} python3.13 -S -B main.py 1");
    shell(scratch.root(), &script);
    let (profile, c_file) = (scratch.path("callgrind.out"), scratch.path("shop/stock/count.c"));
    symconv(&[&profile, "--map", &c_file]).ok().says(
        "count.so is stripped, so its functions have no names; build the package from its source",
    );
}
