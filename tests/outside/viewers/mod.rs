//! Real producers of callgrind files, and real viewers of what symconv writes.

mod browser;
mod go_pprof;
mod producers;

use crate::support::{FunctionTable, Scratch, bash};
use crate::tools::shell;

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void sort(int count) {
    int *numbers = malloc(count * sizeof *numbers);
    for (int i = 0; i < count; i++) numbers[i] = i * 7919 % 1009;
    qsort(numbers, count, sizeof *numbers, compare);
}
int main(void) { sort(5000); printf("%ld\n", fib(22)); }
"#;

/// A folder with `app`, its source and its `callgrind.out`.
fn record(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.c", PROGRAM);
    shell(
        scratch.root(),
        &format!(
            "gcc -g app.c -o app; valgrind -q --tool=callgrind {options} --callgrind-out-file=callgrind.out ./app"
        ),
    );
    scratch
}

fn functions(scratch: &Scratch, arguments: &str, event: &str) -> FunctionTable {
    bash(scratch.root(), &format!("symconv {arguments} --to json")).ok().functions(event)
}

/// The cost that callgrind_annotate gives the one row for a function.
fn annotated(scratch: &Scratch, arguments: &str, function: &str) -> i64 {
    let report =
        shell(scratch.root(), &format!("callgrind_annotate --auto=no --threshold=100 {arguments}"));
    let row =
        report.lines().find(|row| row.contains(&format!("app.c:{function} ["))).expect(&report);
    row.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
}

#[test]
fn callgrind_annotate_agrees_on_the_input_and_on_the_output() {
    let scratch = record("--dump-instr=yes --collect-jumps=yes");
    let ours = functions(&scratch, "callgrind.out", "Ir");
    shell(scratch.root(), "symconv callgrind.out --raw -o again.callgrind");
    for (file, function) in ["callgrind.out", "again.callgrind"]
        .into_iter()
        .flat_map(|file| ["main", "sort", "compare"].map(|name| (file, name)))
    {
        let theirs = (
            annotated(&scratch, file, function),
            annotated(&scratch, &format!("--inclusive=yes {file}"), function),
        );
        assert_eq!(ours[function], theirs, "{function} in {file}");
    }
    assert_eq!(ours["fib"].1, annotated(&scratch, "--inclusive=yes again.callgrind", "fib"));
}

#[test]
fn contexts_threads_and_dumps_change_no_cost() {
    let plain = functions(&record(""), "callgrind.out", "Ir");
    for options in [
        "--separate-callers=12",
        "--separate-callers=3 --separate-recs=5 --compress-mangled=yes",
        "--combine-dumps=yes --dump-every-bb=50000",
        "--compress-strings=no --compress-pos=no --dump-instr=yes --dump-bb=yes --cache-sim=yes",
    ] {
        let recorded = functions(&record(options), "callgrind.out", "Ir");
        for function in ["fib", "compare"] {
            assert_eq!(recorded[function], plain[function], "{function} with {options}");
        }
    }
}

#[test]
fn flame_graph_tools_take_folded_output() {
    let scratch = record("");
    let fib = functions(&scratch, "callgrind.out", "Ir")["fib"].1;
    for tool in ["inferno-flamegraph", "perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl"] {
        let svg = shell(
            scratch.root(),
            &format!("symconv -q callgrind.out --to folded | {tool} 2>errors; test ! -s errors"),
        );
        assert!(svg.replace(',', "").contains(&format!("<title>fib ({fib} samples")), "{tool}");
    }
}

#[test]
fn speedscope_output_fits_the_schema() {
    let scratch = record("");
    let check = "symconv callgrind.out -o out.speedscope.json
        /usr/bin/python3 -m jsonschema -i out.speedscope.json $(npm root -g)/speedscope/dist/release/file-format-schema.json";
    shell(scratch.root(), check);
    assert_ne!(
        bash(scratch.root(), &check.replace("\n", "; sed -i s/sampled/odd/ out.speedscope.json\n"))
            .status,
        0
    );
}
