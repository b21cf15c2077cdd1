use std::io::Read;

use super::{costs, fold, sample, total};
use crate::support::piped;

fn unzipped(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::MultiGzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

/// A field that holds bytes or a message.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, content.len() as u8], content].concat()
}

/// A message of small numbers, from field 1 on.
fn numbers(values: &[u8]) -> Vec<u8> {
    (1..).zip(values).flat_map(|(number, &value)| [number << 3, value]).collect()
}

/// A profile with location 1 in a mapping of `/lib/libz.so`, location 2 in none, and no symbols.
fn unsymbolised(samples: &[&[u8]]) -> Vec<u8> {
    let strings = ["", "samples", "count", "/lib/libz.so"].map(|text| field(6, text.as_bytes()));
    let tables = [
        field(1, &numbers(&[1, 2])),
        field(3, &numbers(&[1, 0x40, 0x70, 0x10, 3])),
        field(4, &numbers(&[1, 1, 0x44])),
        field(4, &numbers(&[2, 0, 0x7f])),
    ];
    let samples =
        samples.iter().map(|locations| field(2, &[field(1, locations), field(2, &[5])].concat()));
    tables.into_iter().chain(samples).chain(strings).flatten().collect()
}

#[test]
fn inlined_frames_and_every_event_are_read() {
    let stacks = fold(sample("cpu.pprof"), &["--event", "samples"]).ok().stacks();
    assert_eq!(stacks["runtime.main;main.main;main.hash;main.mix"], 12);
    assert_eq!(total(fold(unzipped(&sample("cpu.pprof")), &[])), 530_000_000);
}

#[test]
fn pprof_output_reads_back_unchanged() {
    let convert = |bytes: &[u8]| piped(bytes, &["-", "--raw", "--to", "pprof"]).ok().bytes;
    let once = convert(&sample("cpu.pprof"));
    let plain = String::from_utf8_lossy(&unzipped(&once)).into_owned();
    for kept in ["tenant", "blue", "nanoseconds", "/home/dev/stacks/spin", "spin.go"] {
        assert!(plain.contains(kept), "{kept}");
    }
    assert_eq!(
        fold(convert(&once), &[]).ok().stacks(),
        fold(sample("cpu.pprof"), &[]).ok().stacks()
    );
}

#[test]
fn a_location_with_no_symbol_is_named_by_its_object_and_offset() {
    let expected = costs([("0x7f;libz.so+0x14", 5), ("[unknown]", 5)]);
    assert_eq!(fold(unsymbolised(&[&[1, 2], &[]]), &[]).ok().stacks(), expected);
}

#[test]
fn bad_input_is_an_error_that_says_why() {
    fold(unsymbolised(&[&[9]]), &[]).fails_with("offset 34: not a valid pprof profile: location 9");
    fold(unsymbolised(&[]), &[]).fails_with("no samples");
    let whole = unsymbolised(&[&[1]]);
    fold(&whole[..whole.len() - 3], &[]).fails_with("cut short");
}
