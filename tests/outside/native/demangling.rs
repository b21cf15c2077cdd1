//! C++ names, against `c++filt`.

use crate::support::Scratch;
use crate::tools::shell;

/// Parts of the symbols that `c++filt` 2.40 misreads: it counts an unnamed type as two
/// substitutions, and takes GCC's `p->~T()` for a call of `operator~`.
const MISREAD_BY_CPPFILT: [&str; 2] = ["Ut_5touch", "ptfp0_coT_"];

/// Checks the C++ symbols that a script prints with `nm`.
#[track_caller]
fn assert_read_as_by_cppfilt(script: &str, at_least: usize) {
    let script = format!(
        r#"{{ {script}; }} | awk '$NF ~ /^_Z/ {{ print $NF }}' | sort -u >symbols
        paste symbols <(c++filt -i <symbols) <("$SYMCONV" --rewrite-text <symbols)"#
    );
    let table = shell(Scratch::new().root(), &script);
    assert!(table.lines().count() >= at_least, "{table}");
    for row in table.lines() {
        let [symbol, theirs, ours] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}");
        };
        assert_ne!(ours, symbol);
        if theirs != symbol && !MISREAD_BY_CPPFILT.iter().any(|part| symbol.contains(part)) {
            assert_eq!(ours, theirs, "{symbol}");
        }
    }
}

#[test]
fn the_cpp_library_reads_as_cppfilt_reads_it() {
    assert_read_as_by_cppfilt(r#"nm --quiet "$(g++ -print-file-name=libstdc++.a)""#, 5_000);
}

#[test]
fn llvm_reads_as_cppfilt_reads_it() {
    assert_read_as_by_cppfilt(r#"nm -D "$(llvm-config --libdir)"/libLLVM-[0-9]*.so.1"#, 30_000);
}

#[test]
fn a_fresh_program_reads_as_cppfilt_reads_it() {
    for compiler in ["g++", "clang++"] {
        let source = r#""$PROJECT"/tests/outside/native/programs/manglings.cpp"#;
        let script = format!("{compiler} -std=c++20 -w -c {source} && nm manglings.o");
        assert_read_as_by_cppfilt(&script, 500);
    }
}
