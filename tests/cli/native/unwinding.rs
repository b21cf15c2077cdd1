//! Stacks from registers and copies of the stack.

use super::recording::{IN_USER, REGISTERS, Recording, STACK, pair, words};
use super::{DWARF, ORBIT, assert_stacks, folded, sample};

const SNAPSHOT: &str = "samples/native/snapshot";

#[test]
fn a_compressed_pipe_of_x86_64_is_unwound() {
    let expected = [
        ("orbit;_start;main;simulate(int);energy(int)", 7_000_000),
        ("orbit;_start;main;simulate(int);energy(int);pull", 4_500_000),
        ("orbit;_start;main;simulate(int);step;energy(int)", 25_000_000),
        ("orbit;_start;main;simulate(int);step;energy(int);pull", 26_000_000),
    ];
    assert_stacks(&folded(&[DWARF, "--symbols", ORBIT]), &expected);
}

#[test]
fn raw_stacks_are_unwound_but_not_named() {
    let stacks = folded(&[DWARF, "--symbols", ORBIT, "--raw"]).stacks();
    assert!(stacks.keys().all(|stack| stack.starts_with("orbit;orbit+0x1027;orbit+0x100e;")));
}

#[test]
fn no_caller_is_guessed_without_the_binary() {
    assert!(folded(&[DWARF]).stacks().keys().all(|stack| stack.matches(';').count() == 1));
}

fn on_aarch64(fields: u64, registers: u64) -> Recording {
    let mut recording = Recording::with_fields(fields, registers);
    recording.architecture("aarch64").exec(1, "p").map(1, 0x40_0000, 0, "/gone/snapshot");
    recording
}

#[test]
fn aarch64_is_unwound_without_frame_pointers() {
    let snapshot = sample("samples/native/snapshot.bin");
    let (registers, stack) = snapshot.split_at(32);
    let size = words(&[stack.len() as u64]);
    let fields = [&words(&[2]), registers, &size, stack, &size].concat();
    let mut recording = on_aarch64(REGISTERS | STACK, 0b1111 << 29);
    recording.sample_with(pair(1, 1), &[IN_USER, 0x40_015c], &fields);
    assert_stacks(
        &recording.folded(&["--symbols", SNAPSHOT]),
        &[("p;_start;outer;middle;leaf", 1)],
    );
}

#[test]
fn the_link_register_restores_the_caller_of_a_leaf() {
    let mut recording = on_aarch64(REGISTERS, 1 << 30);
    recording.sample_with(pair(1, 1), &[IN_USER, 0x40_015c, 0x40_01cc], &words(&[2, 0x40_01b8]));
    // Once `middle` has stored its return address, the register holds nothing of use.
    recording.sample_with(pair(1, 1), &[IN_USER, 0x40_01b8, 0x40_01cc], &words(&[2, 0x40_01b8]));
    let expected = [("p;outer;middle;leaf", 1), ("p;outer;middle", 1)];
    assert_stacks(&recording.folded(&["--symbols", SNAPSHOT]), &expected);
}
