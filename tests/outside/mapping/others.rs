//! Cython, bison and gfortran.

use super::{CALLGRIND, built, has_cost_at, report};
use crate::support::Scratch;
use crate::tools::shell;

#[test]
fn cythons_c_and_its_xml_give_the_same_lines() {
    let script = format!(
        "cython --gdb primes.pyx
        python=$(python3 -c 'import sys; print(sys.executable)')
        include=$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')
        gcc -g -fPIC -shared -I\"$include\" primes.c -o primes.so
        {CALLGRIND} --toggle-collect='__pyx_pw_*sum_primes' \"$python\" -S -c 'import primes; primes.sum_primes(2000)'"
    );
    let scratch = built("cython/primes.pyx", &script);
    assert_eq!(
        report(&scratch, "callgrind.out", &[]).place("primes.primes [generator]"),
        scratch.path("primes.pyx:11")
    );

    let by_c = shell(scratch.root(), "$SYMCONV callgrind.out --to source");
    let by_xml =
        shell(scratch.root(), "rm primes.c; $SYMCONV callgrind.out --map cython_debug --to source");
    for source in ["if n % d == 0:", "d += 1", "if is_prime(n):"] {
        let row =
            |listing: &str| listing.lines().find(|row| row.ends_with(source)).map(str::to_owned);
        assert!(has_cost_at(&by_c, source), "{by_c}");
        assert_eq!(row(&by_c), row(&by_xml));
    }
}

#[test]
fn a_bison_parser_points_into_its_grammar() {
    let scratch = Scratch::new();
    scratch.write(
        "count.y",
        "%{\nint yylex(void); void yyerror(const char *m) {} static long sum;\n%}\n%%\n\
         list: | list 'x' { for (int i = 0; i < 1000; i++) sum += i; }\n%%\n\
         int yylex(void) { static int left = 100; return left-- ? 'x' : 0; }\n\
         int main(void) { return yyparse(); }\n",
    );
    shell(
        scratch.root(),
        &format!("bison count.y; gcc -g count.tab.c -o count; {CALLGRIND} ./count"),
    );
    let listing = shell(scratch.root(), "$SYMCONV callgrind.out --map count.tab.c --to source");
    assert!(has_cost_at(&listing, "sum += i; }"), "{listing}");

    // With no debug information, the directives alone give the declarations.
    shell(scratch.root(), &format!("gcc count.tab.c -o count; {CALLGRIND} ./count"));
    let report = report(&scratch, "callgrind.out", &["--map", &scratch.path("count.tab.c")]);
    assert_eq!(report.place("yylex"), scratch.path("count.y:7"));
}

#[test]
fn gfortrans_procedures_get_their_names() {
    let scratch = Scratch::new();
    scratch.write(
        "heat.f90",
        "module solver\ncontains\nsubroutine relax\ncall inner\ncontains\nsubroutine inner\n\
         end subroutine\nend subroutine\nend module\nsubroutine setup\nend subroutine\n\
         program heat\nuse solver\ncall setup\ncall relax\nend program\n",
    );
    shell(scratch.root(), &format!("gfortran -g heat.f90 -o heat; {CALLGRIND} ./heat"));
    let report = report(&scratch, "callgrind.out", &[]);
    for name in ["solver.relax", "inner", "setup", "<main program>"] {
        assert!(report.place(name).starts_with(&scratch.path("heat.f90")));
    }
}
