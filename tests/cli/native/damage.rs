//! Recordings and binaries that are cut or damaged.

use object::{Object, ObjectSection};

use super::recording::{Recording, words};
use super::{DWARF, FP, ORBIT, sample};
use crate::support::{Run, Scratch, piped};

/// Where the format puts the size of the events' attributes, and the offset and size of the records.
const ATTRS_SIZE_AT: usize = 32;
const DATA_OFFSET_AT: usize = 40;
const DATA_SIZE_AT: usize = 48;

fn convert(bytes: &[u8]) -> Run {
    piped(bytes, &["-", "--symbols", ORBIT, "--to", "folded"])
}

fn total(run: &Run) -> i64 {
    run.stacks().values().sum()
}

fn word(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize
}

#[test]
fn a_file_without_its_trailer_keeps_all_samples() {
    let mut bytes = sample(FP);
    bytes.truncate(word(&bytes, DATA_OFFSET_AT) + word(&bytes, DATA_SIZE_AT));
    let mut killed = bytes.clone();
    killed[DATA_SIZE_AT..][..8].fill(0);
    for bytes in [bytes, killed] {
        let run = convert(&bytes).ok();
        run.says("cut short");
        assert_eq!(total(&run), 62_500_000);
    }
}

#[test]
fn a_cut_record_is_left_out() {
    let mut recording = Recording::new();
    let whole = recording.sample(1, &[0x10]).sample(1, &[0x10]).bytes.len();
    recording.sample(1, &[0x10]).bytes.pop();
    let run = recording.folded(&[]);
    run.says(&format!("cut short at offset {whole}"));
    assert_eq!(total(&run), 2);
}

#[test]
fn damage_is_reported_with_its_offset() {
    for (damage, message) in [
        (vec![9, 0, 0, 0, 0, 0, 0, 0], "a record is damaged"),
        (
            [&[9, 0, 0, 0, 2, 0, 56, 0], &words(&[1, 1, 1, 200, 1, u64::MAX])[..]].concat(),
            "a sample is damaged",
        ),
    ] {
        let mut recording = Recording::new();
        let offset = recording.sample(1, &[0x10]).bytes.len();
        convert(&[recording.bytes, damage].concat())
            .fails_with(&format!("offset {offset}: {message}"));
    }
}

#[test]
fn no_size_in_the_header_is_trusted() {
    let mut bytes = sample(FP);
    bytes[ATTRS_SIZE_AT..][..8].copy_from_slice(&(1_u64 << 60).to_le_bytes());
    convert(&bytes).fails_with("cut short or damaged");
}

#[test]
fn what_cannot_be_read_is_named() {
    convert(&[b"2ELIFREP", &[0; 96][..]].concat()).fails_with("big-endian");
    convert(&Recording::new().bytes).fails_with("no samples");
}

/// The bytes with a few of them changed at random.
fn mutated(
    mut bytes: Vec<u8>,
    range: std::ops::Range<usize>,
    random: &mut fastrand::Rng,
) -> Vec<u8> {
    for _ in 0..random.usize(1..6) {
        bytes[random.usize(range.clone())] =
            random.choice([0, 0xff, 0x80, random.clone().u8(..)]).unwrap();
    }
    bytes
}

#[test]
fn random_damage_to_a_recording_never_panics() {
    let mut random = fastrand::Rng::with_seed(5);
    for path in [FP, DWARF].repeat(40) {
        let bytes = sample(path);
        // Half of the time the damage is to the header or to the first records, which map files.
        let end = if random.bool() { word(&bytes, DATA_OFFSET_AT) + 1024 } else { bytes.len() };
        let run = convert(&mutated(bytes, 8..end, &mut random));
        assert!(run.status <= 1, "{}", run.stderr);
    }
}

#[test]
fn random_damage_to_a_binary_never_changes_the_total() {
    let (folder, mut random) = (Scratch::new(), fastrand::Rng::with_seed(5));
    let binary = sample(ORBIT);
    let elf = object::File::parse(&*binary).unwrap();
    let start_and_size = |name| elf.section_by_name(name).unwrap().file_range().unwrap();
    let (index, _) = start_and_size(".eh_frame_hdr");
    let (tables, size) = start_and_size(".eh_frame");
    let unwind_tables = index as usize..(tables + size) as usize;
    let dwarf_and_symbols = start_and_size(".debug_aranges").0 as usize..binary.len();
    for _ in 0..60 {
        let range = if random.u8(..4) == 0 { &unwind_tables } else { &dwarf_and_symbols }.clone();
        folder.write("orbit", mutated(sample(ORBIT), range, &mut random));
        let run =
            piped(sample(DWARF), &["-", "--symbols", &folder.path(""), "--to", "folded"]).ok();
        assert_eq!(total(&run), 62_500_000);
    }
}
