//! Small inputs that stand for very much are refused or survived, in little memory.
#![cfg(target_os = "linux")]

use prost::encoding::bytes;

use bstr::ByteSlice;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{Scratch, bash, project, symconv};

fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(number, &content.to_vec(), &mut encoded);
    encoded
}

#[track_caller]
fn assert_refused(input: impl AsRef<[u8]>, message: &str) {
    let scratch = Scratch::new();
    scratch.write("input", input);
    bash(scratch.root(), "ulimit -v 1000000; timeout 60 symconv input -o out.pprof")
        .fails_with(message);
    assert_eq!(std::fs::read_dir(scratch.root()).unwrap().count(), 1);
}

/// The start of a pprof file, with one event and one function.
fn pprof_start() -> Vec<u8> {
    [field(1, &[8, 1]), field(6, b""), field(6, b"f"), field(5, &[8, 1, 16, 1])].concat()
}

#[test]
fn pprof_tables_are_bounded() {
    assert_refused(
        [pprof_start(), field(4, &[]).repeat(4_000_001)].concat(),
        "more than the limit of 4000000 entries",
    );
}

#[test]
fn inline_chains_are_bounded() {
    let location = [&[8, 1], &field(4, &[8, 1]).repeat(513)[..]].concat();
    assert_refused(
        [pprof_start(), field(4, &location)].concat(),
        "more than the limit of 512 inlined frames",
    );
}

#[test]
fn events_are_bounded() {
    let names: String = (0..1025).map(|number| format!(" e{number}")).collect();
    assert_refused(format!("events:{names}\n"), "input:1: more than the limit of 1024 events");
}

#[test]
fn stack_depth_is_bounded() {
    assert_refused(
        format!("{}f 1\n", "f;".repeat(1 << 20)),
        "deeper than the limit of 1048576 frames",
    );
}

/// The fuzzer found this: a function whose size in DWARF takes it past the end of memory.
#[test]
fn a_function_of_absurd_size_changes_no_total() {
    let (scratch, mut binary) =
        (Scratch::new(), std::fs::read(project().join("samples/data/fields")).unwrap());
    let elf = object::File::parse(&*binary).unwrap();
    let main = elf.symbol_by_name("main").unwrap();
    let low_and_high_pc = [main.address(), main.size()].map(u64::to_le_bytes).concat();
    let dwarf = elf.section_by_name(".debug_info").unwrap();
    let in_dwarf = dwarf.data().unwrap().find(low_and_high_pc).unwrap();
    let high_pc = dwarf.file_range().unwrap().0 as usize + in_dwarf + size_of::<u64>();
    binary[high_pc..][..size_of::<u64>()].fill(0xff);
    let damaged = scratch.write("fields", binary);
    let run = symconv(&["fuzz/fixtures/lackey.txt", "--by", "data", "--symbols", &damaged]).ok();
    assert!(run.stdout.contains("Total accesses: 61\n"));
}
