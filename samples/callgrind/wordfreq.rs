//! Counts the words of a generated text. `--cfg btree` counts them in a tree, which is slower.

use std::collections::HashMap;
use std::fmt::Write;

#[inline(never)]
fn generate(words: usize) -> String {
    let (mut text, mut state) = (String::new(), 7u64);
    for _ in 0..words {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        write!(text, "w{} ", (state >> 40) % 60 * ((state >> 50) % 60)).unwrap();
    }
    text
}

#[cfg(not(btree))]
#[inline(never)]
fn count(text: &str) -> Vec<(String, u32)> {
    let mut counts = HashMap::new();
    for word in text.split(' ') {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    counts.into_iter().collect()
}

#[cfg(btree)]
#[inline(never)]
fn count(text: &str) -> Vec<(String, u32)> {
    let mut counts = std::collections::BTreeMap::new();
    for word in text.split(' ') {
        *counts.entry(word).or_default() += 1;
    }
    counts.into_iter().map(|(word, count)| (word.to_owned(), count)).collect()
}

#[inline(never)]
fn report(mut counts: Vec<(String, u32)>) -> String {
    counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    counts.iter().map(|(word, count)| format!("{count:>6} {word}\n")).collect()
}

fn main() {
    println!("{}", report(count(&generate(8000))).len());
}
