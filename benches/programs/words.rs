//! Counts and sorts generated words, through much inlined iterator code.

use std::collections::{BTreeSet, HashMap};

fn words(seed: u64) -> impl Iterator<Item = String> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(seed), next).map(|state| format!("{:x}", state >> 52)).take(20_000)
}

#[inline(never)]
fn rank(seed: u64) -> usize {
    let mut counts = HashMap::<String, u32>::new();
    words(seed).for_each(|word| *counts.entry(word).or_default() += 1);
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    ranked.iter().map(|(word, _)| word).collect::<BTreeSet<_>>().len()
}

fn main() {
    let rounds = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(1);
    println!("{}", (0..rounds).map(rank).sum::<usize>());
}
