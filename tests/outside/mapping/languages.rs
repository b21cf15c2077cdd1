//! OCaml, GNAT, Free Pascal, javac's JNI headers, Vala, mypyc and CHICKEN.

use super::{CALLGRIND, Report, built, report};
use crate::support::Scratch;
use crate::tools::shell;

/// Writes the files, runs a script that leaves a callgrind profile, and maps that.
fn profiled(files: &[(&str, &str)], script: &str) -> (Scratch, Report) {
    let scratch = Scratch::new();
    for (name, text) in files {
        scratch.write(name, text);
    }
    shell(scratch.root(), script);
    let report = report(&scratch, "callgrind.out", &[]);
    (scratch, report)
}

#[track_caller]
fn assert_has(report: &Report, names: &[&str]) {
    for name in names {
        assert!(report.names().contains(name), "no `{name}` among {:?}", report.names());
    }
}

#[test]
fn ocamlopts_functions_get_their_names() {
    let source = "let rec fib' n = if n < 2 then n else fib' (n - 1) + fib' (n - 2)
        let[@inline never] ( +! ) a b = a + b
        let () = List.iter (fun n -> print_int (fib' n +! 1)) [5]";
    let (_, report) =
        profiled(&[("fib.ml", source)], &format!("ocamlopt -g fib.ml -o fib; {CALLGRIND} ./fib"));
    assert_has(&report, &["Fib.fib'", "Fib.(+!)", "Fib.<fun>", "Fib.<module>", "Stdlib.List.iter"]);
}

#[test]
fn gnats_subprograms_get_their_names_with_or_without_debug_information() {
    let source = r#"procedure Bank is
           type Money is record Cents : Integer; end record;
           function "+" (A, B : Money) return Money is (Cents => A.Cents + B.Cents);
           protected Account is procedure Pay_In; private Total : Money := (Cents => 0); end;
           protected body Account is procedure Pay_In is begin Total := Total + Total; end; end;
           task Teller;
           task body Teller is begin Account.Pay_In; end;
        begin null; end;"#;
    for flag in ["-g", ""] {
        let (_, report) = profiled(
            &[("bank.adb", source)],
            &format!("gnatmake -q {flag} bank.adb; {CALLGRIND} ./bank"),
        );
        let pay_in = ["bank.account.pay_in", "bank.account.pay_in [locking]"];
        assert_has(
            &report,
            &["bank", "bank.\"+\"", "bank.teller [task body]", pay_in[0], pay_in[1]],
        );
    }
}

#[test]
fn free_pascals_routines_get_their_names() {
    let source = "program draw; {$mode objfpc}
        type TVec = record X: Int64 end;
          generic TBox<T> = class class procedure Put_In(Item: T); end;
        operator +(A, B: TVec): TVec; begin Result.X := A.X + B.X end;
        class procedure TBox.Put_In(Item: T);
          procedure One_Up; procedure Two_Up; begin end; begin Two_Up end;
        begin One_Up end;
        var V: TVec;
        begin V := V + V; specialize TBox<Byte>.Put_In(1) end.";
    let (_, report) =
        profiled(&[("draw.pas", source)], &format!("fpc -g draw.pas; {CALLGRIND} ./draw"));
    let put_in = ["DRAW.TBOX<?>.PUT_IN(BYTE)", "DRAW.TBOX<?>.PUT_IN.ONE_UP.TWO_UP()"];
    assert_has(&report, &["DRAW.operator+(TVEC, TVEC)", put_in[0], put_in[1]]);
}

#[test]
fn the_functions_that_javac_declares_read_as_their_methods() {
    let scratch = Scratch::new();
    let source = "package org.demo; class Fast_Sum { native void größe();
        native void mix(int n); native void mix(long[][] all, String name);
        static class Inner { native void _run(); } }";
    scratch.write("Fast_Sum.java", source);
    let script = r"javac -encoding UTF-8 -h . Fast_Sum.java; grep -oh 'Java_\w*' *.h | $SYMCONV --rewrite-text | LC_ALL=C sort";
    let expected = [
        "org.demo.Fast_Sum$Inner._run",
        "org.demo.Fast_Sum.größe",
        "org.demo.Fast_Sum.mix(int)",
        "org.demo.Fast_Sum.mix(long[][], java.lang.String)",
    ];
    assert_eq!(shell(scratch.root(), script).lines().collect::<Vec<_>>(), expected);
}

#[test]
fn valas_virtual_and_async_methods_get_their_declarations() {
    let source = "namespace Net {
          public class Job : Object { public virtual int cost () { return 1; } }
          /**
           * A comment that valac copies, and leaves out of its count of lines.
           */
          public class HTTPJob : Job {
            public override int cost () { return base.cost () + 1; }
            public async void fetch () { cost (); }
          }
        }
        void main () { new Net.HTTPJob ().fetch.begin (); }";
    let script =
        format!("valac -g --save-temps --pkg gio-2.0 src/net.vala -o net; {CALLGRIND} ./net");
    let (scratch, report) = profiled(&[("src/net.vala", source)], &script);
    for (name, line) in [
        ("Net.Job.cost", 2),
        ("Net.Job.cost [dispatch]", 2),
        ("Net.HTTPJob.cost", 7),
        ("Net.HTTPJob.fetch", 8),
        ("Net.HTTPJob.fetch [begin]", 8),
    ] {
        assert_eq!(report.place(name), scratch.path(&format!("src/net.vala:{line}")));
    }
    assert!(!report.run.stderr.contains("warning"), "{}", report.run.stderr);
}

#[test]
fn mypycs_generators_and_lambdas_belong_to_their_functions() {
    let cart = "from typing import Iterator\nclass Cart:\n    def each(self) -> Iterator[int]:\n        yield 1\n";
    let till = "from shop.cart import Cart\ndef add_up() -> int:\n    twice = lambda n: 2 * n\n    return sum(map(twice, Cart().each()))\n";
    let script = format!(
        "MYPYC_OPT_LEVEL=0 mypyc shop/cart.py shop/till.py
        python=$(python3 -c 'import sys; print(sys.executable)')
        {CALLGRIND} --toggle-collect='CPyPy_*add_up' \"$python\" -S -c 'import shop.till; shop.till.add_up()'"
    );
    let files = [("shop/__init__.py", ""), ("shop/cart.py", cart), ("shop/till.py", till)];
    let (scratch, report) = profiled(&files, &script);
    for (name, place) in [
        ("shop.cart.Cart.each [generator]", "shop/cart.py:3"),
        ("shop.till.add_up", "shop/till.py:2"),
        ("shop.till.add_up [wrapper]", "shop/till.py:2"),
        ("shop.till.add_up.<lambda>", "shop/till.py:3"),
    ] {
        assert_eq!(report.place(name), scratch.path(place));
    }
}

#[test]
fn no_function_of_chickens_keeps_its_number() {
    for flags in ["-C -g", "-O3"] {
        let scratch =
            built("chicken/count.scm", &format!("csc -k {flags} count.scm; {CALLGRIND} ./count"));
        let report = report(&scratch, "callgrind.out", &[]);
        assert_eq!(report.place("count.my-fib"), scratch.path("count.scm:2"));
        assert!(!report.names().iter().any(|name| name.starts_with("f_")), "{:?}", report.names());
    }
}
