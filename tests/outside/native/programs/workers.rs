//! Named threads that sort, format and allocate.

use std::collections::BTreeMap;

#[inline(never)]
fn tally(seed: u64) -> usize {
    let mut counts = BTreeMap::<String, u32>::new();
    let mut words: Vec<_> = (0..4000).map(|it| format!("{:x}", (it + seed) * 7919 % 1009)).collect();
    words.sort();
    words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
    counts.len()
}

fn main() {
    let start = |number: u64| {
        let work = move || (0..150).map(|round| tally(number + round)).sum::<usize>();
        std::thread::Builder::new().name(format!("worker-{number}")).spawn(work).unwrap()
    };
    let workers: Vec<_> = (0..3).map(start).collect();
    println!("{}", workers.into_iter().map(|worker| worker.join().unwrap()).sum::<usize>());
}
