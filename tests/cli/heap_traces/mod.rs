//! heaptrack, Massif, DHAT and pstats.

mod dhat;
mod heaptrack;
mod massif;
mod names;
mod pstats;

use std::collections::BTreeMap;

use symconv::model::Ending;
use symconv::{Converter, Options, OutputFormat};

use crate::support::{Run, piped, project, symconv};

/// The command on a file in `samples/traces`.
fn on_sample(name: &str, arguments: &[&str]) -> Run {
    symconv(&[&[&*format!("samples/traces/{name}")], arguments].concat())
}

/// The content of a file in `samples/traces`, decompressed.
fn sample(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(project().join("samples/traces").join(name)).unwrap();
    if name.ends_with(".zst") { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }
}

fn folded(input: impl AsRef<[u8]>, event: &str) -> Run {
    piped(input, &["-", "--to", "folded", "--event", event])
}

fn stacks<const N: usize>(rows: [(&str, i64); N]) -> BTreeMap<String, i64> {
    rows.into_iter().map(|(stack, cost)| (stack.to_owned(), cost)).collect()
}

/// The totals and the ending of an input that can be read, after checking that it can be written.
fn read(input: &[u8]) -> Option<(Vec<i64>, Ending)> {
    let mut options = Options::default();
    options.map.raw = true;
    let mut converter = Converter::new(options).unwrap();
    let profile = converter.read_from(input).ok()?;
    profile.validate().unwrap();
    converter.write(&profile, OutputFormat::FOLDED, &mut Vec::new()).unwrap();
    Some((profile.totals(), profile.ending))
}

const SAMPLES: [&str; 6] = [
    "depot/heaptrack.depot.zst",
    "depot/massif.out",
    "depot/dhat.out",
    "words/dhat-heap.json",
    "ledger/ledger.pstats",
    "ledger/profile.pstats",
];

#[test]
fn text_reads_the_same_as_windows_saves_it() {
    for name in &SAMPLES[..4] {
        let text = String::from_utf8(sample(name)).unwrap();
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"));
        let [clean, saved] = [text, saved].map(|it| piped(it, &["-", "--to", "json"]).ok());
        assert_eq!((clean.stdout, clean.stderr), (saved.stdout, saved.stderr), "{name}");
    }
}

#[test]
fn damage_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in SAMPLES {
        let whole = sample(name);
        assert_eq!(read(&whole).unwrap().1, Ending::Whole);
        let damage = |_| {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] = whole[random.usize(..whole.len())];
            read(&damaged)
        };
        assert!((0..100).map(damage).filter(Option::is_none).count() > 0, "{name}");
    }
}

#[test]
fn a_cut_never_passes_for_the_whole() {
    // A Massif file that is cut between two snapshots is like one of a shorter run.
    for name in SAMPLES.into_iter().filter(|name| !name.contains("massif")) {
        let whole = sample(name);
        let (totals, _) = read(&whole).unwrap();
        for length in (40..whole.len() - 4).step_by(whole.len() / 25) {
            if let Some((part, ending)) = read(&whole[..length]) {
                assert_eq!(ending, Ending::CutShort, "{name} at {length}");
                assert!(part[0] <= totals[0], "{name} at {length}");
            }
        }
    }
}
