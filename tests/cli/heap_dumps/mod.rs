//! jemalloc, gperftools and MemProf: reading, proof of binaries, allocators' frames and sums.

mod allocators;
mod damage;
mod gperftools;
mod jemalloc;
mod memprof;
#[cfg(unix)]
mod proof;
mod sums;

use crate::support::{Run, project, symconv};

const JEMALLOC: [&str; 2] = ["jeprof.22580.0.m0.heap", "jeprof.22580.1.m1.heap"];
const TCMALLOC: [&str; 2] = ["tcmalloc.0001.heap", "tcmalloc.0002.heap"];
const ESTIMATES: &str = "The heap was sampled";

/// A map whose binaries are on no machine.
const MAP: &str = "\
1000-2000 r-xp 00001000 fe:00 7 /gone/app
5000-6000 r-xp 00000000 fe:00 8 /gone/libjemalloc.so.2
8000-9000 rw-p 00000000 00:00 0 [stack]
";

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(project().join("samples/dumps").join(name)).unwrap()
}

/// Runs the command with the samples' binaries. A word that names a sample stands for it.
fn on_samples(arguments: &str) -> Run {
    let word = |word: &str| {
        let path = format!("samples/dumps/{word}");
        if project().join(&path).is_file() { path } else { word.to_owned() }
    };
    let words: Vec<_> = arguments.split(' ').map(word).collect();
    let words = words.iter().map(String::as_str).chain(["--symbols", "samples/dumps"]);
    symconv(&words.collect::<Vec<_>>())
}

/// A dump of jemalloc. Each record is its addresses and its counts.
fn jemalloc_dump(interval: u64, records: &[(&str, &str)]) -> String {
    let record =
        |(addresses, counts): &(_, _)| format!("@ {addresses}\n  t*: {counts}\n  t0: {counts}\n");
    let records: String = records.iter().map(record).collect();
    format!(
        "heap_v2/{interval}\n  t*: 1: 1 [0: 0]\n  t0: 1: 1 [0: 0] main thread\n{records}\nMAPPED_LIBRARIES:\n{MAP}"
    )
}

/// The lines of folded output, in order.
fn folded(run: Run) -> Vec<String> {
    run.ok().stacks().into_iter().map(|(stack, cost)| format!("{stack} {cost}")).collect()
}
