use super::{folded, sample};
use crate::support::{piped, symconv};

#[test]
fn the_binary_beside_a_profile_is_found_by_its_build_id() {
    let json = symconv(&["samples/dumps/memprof.profraw", "--to", "json"]).ok();
    let (bytes, objects) = (json.functions("alloc_space"), json.functions("alloc_objects"));
    assert_eq!(
        (bytes["stock_shelves"], bytes["remember_order"]),
        ((409_600, 409_600), (0, 256_000))
    );
    assert_eq!(objects["new_label"], (2000, 2000));
    assert!(!json.stdout.contains("libclang_rt") && !json.stderr.contains("libclang_rt"));
}

#[test]
fn a_program_of_another_build_is_not_used() {
    let run = piped(sample("memprof.profraw"), &["-", "--symbols", "samples/dumps/pantry"]).ok();
    run.says("does not match the recording: samples/dumps/pantry");
    assert!(!run.stdout.contains("stock_shelves"));
}

/// A dump of a program at 0x1000, with a block for each number of bytes and stack.
fn dump(version: u64, blocks: &[(u64, &[u64])]) -> Vec<u8> {
    let words = |words: &[u64]| words.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    let mut segments = words(&[1, 0x1000, 0x2000, if version == 1 { 0 } else { 0x1000 }]);
    segments.resize(segments.len() + if version == 1 { 32 } else { 40 }, 0);
    let (mut infos, mut stacks) = (words(&[blocks.len() as u64]), words(&[blocks.len() as u64]));
    for (id, &(bytes, addresses)) in (1..).zip(blocks) {
        infos
            .extend([words(&[id]), 2u32.to_le_bytes().to_vec(), words(&[7, 3, 4, bytes])].concat());
        infos.resize(infos.len() + if version == 1 { 64 } else { 96 }, 0xee);
        if version >= 4 {
            infos.extend(3u32.to_le_bytes());
            infos.resize(infos.len() + 8 + 3 * if version == 4 { 8 } else { 2 }, 0xee);
        }
        stacks.extend(words(&[&[id, addresses.len() as u64], addresses].concat()));
    }
    infos.resize(infos.len().next_multiple_of(8), 0);
    let [first, second, third] = [&segments, &infos, &stacks].map(|it| it.len() as u64);
    let header =
        words(&[version, 48 + first + second + third, 48, 48 + first, 48 + first + second]);
    [b"\x81rforpm\xff".to_vec(), header, segments, infos, stacks].concat()
}

const BLOCKS: &[(u64, &[u64])] = &[(64, &[0x1100, 0x101f, 0x102f]), (32, &[0x1100, 0x102f])];

#[test]
fn every_version_gives_the_same_without_the_runtimes_frame() {
    for version in [1, 3, 4, 5] {
        let stacks = folded(piped(dump(version, BLOCKS), &["-", "--to", "folded", "--raw"]));
        assert_eq!(stacks, ["[program]+0x30 32", "[program]+0x30;[program]+0x20 64"], "{version}");
        let json = piped(dump(version, BLOCKS), &["-", "--to", "json"]).ok().json();
        assert_eq!(json["totals"], serde_json::json!([96, 4, 14]));
    }
    for version in [2, 6] {
        piped(dump(version, BLOCKS), &["-"]).fails_with(&format!("offset 8: version {version} of"));
    }
}

#[test]
fn several_dumps_are_added_with_a_warning_or_picked() {
    let both = [dump(4, BLOCKS), dump(4, &BLOCKS[1..])].concat();
    let sum = piped(&both, &["-", "--to", "folded"]).ok();
    sum.says("blocks that outlive a dump count more than once; --part picks one of 1 to 2");
    assert_eq!(sum.stacks().values().sum::<i64>(), 128);
    let second = piped(&both, &["-", "--to", "folded", "--part", "2"]);
    assert!(!second.stderr.contains("more than once"));
    assert_eq!(folded(second), ["[program]+0x30 32"]);
}

#[test]
fn a_cut_file_keeps_its_total() {
    let whole = dump(4, BLOCKS);
    let run = piped(&whole[..whole.len() - 1], &["-", "--to", "folded"]);
    run.says("cut short");
    assert_eq!(folded(run), ["[program]+0x30;[program]+0x20 64", "[unknown] 32"]);
}
