//! Files that are cut, damaged, or saved in another way.

use symconv::{Converter, InputFormat, Options, model::Ending};

use super::{JEMALLOC, TCMALLOC, folded, jemalloc_dump, sample};
use crate::support::piped;

const SAMPLES: [(&str, &str); 4] = [
    (JEMALLOC[1], "jemalloc"),
    (TCMALLOC[1], "gperftools-heap"),
    ("cpu.prof", "gperftools-cpu"),
    ("memprof.profraw", "llvm-memprof"),
];

fn converter(format: &str) -> Converter {
    let mut options = Options::default();
    options.map.raw = true;
    let mut converter = Converter::new(options).unwrap();
    converter.input_format = InputFormat::named(format);
    converter
}

#[test]
fn a_cut_file_has_all_its_costs_or_says_that_it_is_cut() {
    for (name, format) in SAMPLES {
        let (bytes, mut converter) = (sample(name), converter(format));
        let whole = converter.read_from(&*bytes).unwrap().totals();
        for end in (0..bytes.len()).step_by(23) {
            let Ok(profile) = converter.read_from(&bytes[..end]) else { continue };
            assert!(profile.totals()[0] <= whole[0], "{name} to {end}");
            assert!(
                profile.totals() == whole || profile.ending == Ending::CutShort,
                "{name} to {end}"
            );
        }
    }
}

#[test]
fn damage_gives_an_error_or_a_valid_profile() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, format) in SAMPLES {
        let (bytes, mut converter) = (sample(name), converter(format));
        for _ in 0..100 {
            let mut damaged = bytes.clone();
            let start = random.usize(..bytes.len() / 2);
            let filler = random.choice(*b"\0\xff9f\n@").unwrap();
            damaged[start..start + random.usize(1..24)].fill(filler);
            if let Ok(profile) = converter.read_from(&*damaged) {
                profile.validate().unwrap();
            }
        }
    }
}

#[test]
fn a_text_dump_reads_the_same_however_it_was_saved() {
    for name in [JEMALLOC[1], TCMALLOC[1]] {
        let text = String::from_utf8(sample(name)).unwrap();
        let read = |text: &str| folded(piped(text, &["-", "--to", "folded", "--raw"]));
        for saved in [
            text.replace('\n', "\r\n"),
            text.replace('\n', " \n\n"),
            format!("\u{feff}{text}"),
            format!("$ cat {name}\n{text}"),
            text.trim_end().to_owned(),
        ] {
            assert_eq!(read(&saved), read(&text), "{name}");
        }
    }
}

#[test]
fn the_counts_of_an_unreadable_stack_go_to_no_other() {
    let dump = jemalloc_dump(1, &[("0x1010", "1: 8 [0: 0]"), ("0x10g0", "1: 16 [0: 0]")]);
    let run = piped(dump, &["-", "--to", "folded"]);
    run.says("the first is line 7: `@ 0x10g0`");
    assert_eq!(folded(run), ["app+0x1010 8"]);
}

#[test]
fn costs_past_the_limit_are_refused() {
    let counts = format!("1: {} [0: 0]", u64::MAX);
    for interval in [1, u64::MAX] {
        piped(jemalloc_dump(interval, &[("0x1010", &counts)]), &["-"]).fails_with("overflow");
    }
}
