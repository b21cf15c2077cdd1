//! The places and forms that debug information comes in.

use super::{BUILD_CPP, cost_with, run, share_with};
use crate::support::Scratch;

const RECORD: &str = "perf record -q -N -o perf.data -e cpu-clock:u -g ./inl 8";
const CONVERT: &str = "$SYMCONV perf.data --to folded";
const INLINED: &str = "geo::norm<double>";

#[test]
fn separate_and_split_debug_information_is_found() {
    let detach = "objcopy --only-keep-debug inl inl.debug; strip inl";
    for (flags, then, arguments) in [
        ("-gz", String::new(), ""),
        ("-no-pie -gdwarf-4 -flto", String::new(), ""),
        ("-ffunction-sections -Wl,--gc-sections", String::new(), ""),
        ("", "objcopy -R .debug_aranges inl".to_owned(), ""),
        ("-gsplit-dwarf", String::new(), ""),
        ("-gsplit-dwarf -gdwarf-4", "dwp -e inl; rm *.dwo".to_owned(), ""),
        ("", "cp inl twin; dwz -m shared.debug inl twin".to_owned(), ""),
        ("", detach.to_owned(), "--symbols inl.debug"),
        ("-Wl,--build-id=none", format!("{detach}; objcopy --add-gnu-debuglink=inl.debug inl"), ""),
    ] {
        let folder = Scratch::new();
        run(&folder, &format!("{BUILD_CPP} {flags}\n{then}\n{RECORD}"));
        let folded = run(&folder, &format!("{CONVERT} {arguments}"));
        assert!(share_with(&folded, INLINED) > 0.02, "{flags} {then}\n{folded}");
        assert!(
            folded.contains("(anonymous namespace)::order::{lambda}::operator()"),
            "{flags} {then}"
        );
    }
}

#[test]
fn a_rebuilt_binary_is_reported_and_not_used() {
    for record in [RECORD, "perf record -q -N -e cpu-clock:u -g -o - ./inl 8 >perf.data"] {
        let folder = Scratch::new();
        run(&folder, &format!("{BUILD_CPP}; {record}; {BUILD_CPP} -O1"));
        let output = run(&folder, &format!("{CONVERT} 2>&1"));
        assert!(output.contains("rebuilt") && output.contains("inl+0x"), "{output}");
        assert!(!output.contains("energy"), "{output}");
    }
}

#[test]
fn perfs_copy_stands_in_for_a_rebuilt_binary() {
    let folder = Scratch::new();
    run(&folder, &format!("{BUILD_CPP}; HOME=$PWD {}", RECORD.replace(" -N", "")));
    let before = run(&folder, CONVERT);
    run(&folder, &format!("{BUILD_CPP} -O1"));
    assert_eq!(run(&folder, &format!("HOME=$PWD {CONVERT} 2>messages")), before);
    assert!(run(&folder, "cat messages").contains("rebuilt"));
}

#[test]
fn a_list_from_nm_names_a_program() {
    for flags in ["", "-no-pie", "-fuse-ld=gold"] {
        let folder = Scratch::new();
        run(&folder, &format!("{BUILD_CPP} {flags}; {RECORD}"));
        let expected = cost_with(&run(&folder, &format!("{CONVERT} --no-inline")), "::energy(");
        run(&folder, "nm inl >symbols.txt; rm inl");
        let folded = run(&folder, &format!("{CONVERT} --symbols symbols.txt"));
        assert_eq!(cost_with(&folded, "::energy("), expected, "{flags}");
    }
}

#[test]
fn stubs_are_named_after_what_they_call() {
    let source = "int atoi(), puts(); int main(int n, char **v) { return atoi(*v) + puts(*v); }";
    for (compiler, flags) in [
        ("gcc", ""),
        ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
        ("aarch64-linux-gnu-gcc", "-shared -nostdlib"),
        ("aarch64-linux-gnu-gcc", "-shared -nostdlib -Wl,-z,pac-plt"),
    ] {
        let folder = Scratch::new();
        folder.write("stub.c", source);
        let objdump = compiler.replace("gcc", "objdump");
        let listing =
            run(&folder, &format!("{compiler} {flags} stub.c -o stub; {objdump} -d stub"));
        let stubs =
            listing.lines().filter_map(|line| line.strip_suffix("@plt>:")?.split_once(" <"));
        for (address, name) in stubs.filter(|(_, name)| ["atoi", "puts"].contains(name)) {
            folder.write(
                "calls",
                format!("positions: instr\nevents: Ir\nob=stub\nfn=0x{address}\n0x{address} 1\n"),
            );
            let folded = run(&folder, "$SYMCONV calls --symbols stub --to folded");
            assert_eq!(folded, format!("{name}@plt 1\n"), "{compiler} {flags}");
        }
        assert!(listing.contains("<puts@plt>:"));
    }
}

#[test]
fn callgrind_gains_inline_frames_only_when_asked() {
    let folder = Scratch::new();
    let record = "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=calls ./inl 1";
    run(&folder, &format!("{BUILD_CPP}; {record}"));
    let plain = run(&folder, "$SYMCONV calls --to folded");
    let expanded = run(&folder, "$SYMCONV calls --symbols inl --to folded");
    assert_eq!(cost_with(&plain, INLINED), (0, cost_with(&expanded, "").1));
    assert!(share_with(&expanded, INLINED) > 0.2);
}
