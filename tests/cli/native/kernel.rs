//! The kernel, its modules and the code that it generates.

use super::assert_stacks;
use super::recording::{IN_KERNEL, IN_USER, KERNEL_MODE, Recording, pair};
use crate::support::Scratch;

const TEXT: u64 = 0xffff_ffff_9a00_0000;
const MODULE: u64 = 0xffff_ffff_c000_0000;
const BPF: u64 = 0xffff_ffff_c100_0000;

fn recording() -> Recording {
    let mut recording = Recording::new();
    recording.map_in_kernel(TEXT, 0x300, TEXT, "[kernel.kallsyms]_text");
    recording.map_in_kernel(MODULE, 0x1000, 0, "/gone/dm-crypt.ko.xz");
    recording.side_record(17, KERNEL_MODE, &[BPF, pair(0x40, 1)], "bpf_prog_filter");
    recording.exec(1, "p").map(1, 0x7000, 0, "/gone/a");
    // The return address in `entry` is the first byte of `do_read`.
    let chain = [IN_KERNEL, BPF + 4, MODULE + 8, TEXT + 0x210, TEXT + 0x200, IN_USER, 0x7010];
    recording.sample_with(pair(1, 1), &chain, &[]);
    recording
}

/// The kernel's symbols, were its code at `text` and `size` bytes long.
fn list(text: u64, size: u64) -> String {
    let symbols =
        [(0, "_text"), (0, "_stext"), (0x100, "entry"), (0x200, "do_read"), (size, "_etext")];
    let lines = symbols.map(|(offset, name)| format!("{:x} T {name}\n", text + offset));
    format!("{}{MODULE:x} t crypt_map\t[dm_crypt]\n", lines.concat())
}

fn folded_with(list: String) -> crate::support::Run {
    let folder = Scratch::new();
    recording().folded(&["--symbols", &folder.write("symbols", list)])
}

#[test]
fn a_list_of_the_same_boot_names_modules_too() {
    let expected = "p;a+0x10;entry;do_read;crypt_map;bpf_prog_filter";
    assert_stacks(&folded_with(list(TEXT, 0x300)), &[(expected, 1)]);
}

#[test]
fn system_map_is_moved_to_where_the_kernel_lay() {
    let expected = "p;a+0x10;entry;do_read;dm-crypt.ko.xz+0x8;bpf_prog_filter";
    assert_stacks(&folded_with(list(0xffff_ffff_8100_0000, 0x300)), &[(expected, 1)]);
}

#[test]
fn another_kernels_symbols_are_not_used() {
    let offsets = "[kernel.kallsyms]+0x200;[kernel.kallsyms]+0x210;dm-crypt.ko.xz+0x8";
    let (wrong, none) = (folded_with(list(TEXT, 0x340)), recording().folded(&[]));
    for (run, message) in
        [(wrong, "does not match the recording"), (none, "its kallsyms or vmlinux")]
    {
        assert_stacks(&run, &[(&format!("p;a+0x10;{offsets};bpf_prog_filter"), 1)]);
        run.says(message);
    }
}

#[test]
fn the_kernel_is_one_object_whichever_symbol_places_it() {
    let mut recording = Recording::new();
    recording.map_in_kernel(TEXT, 0x300, TEXT, "[kernel.kallsyms]_stext");
    recording.exec(1, "p").sample_with(pair(1, 1), &[IN_KERNEL, TEXT + 0x210], &[]);
    let folder = Scratch::new();
    let list = folder.write("symbols", list(0xffff_ffff_8100_0000, 0x300));
    let json = crate::support::piped(recording.bytes, &["-", "--symbols", &list, "--to", "json"])
        .ok()
        .json();
    let function = &json["functions"][0];
    assert_eq!([&function["name"], &function["object"]], ["do_read", "[kernel.kallsyms]"]);
}
