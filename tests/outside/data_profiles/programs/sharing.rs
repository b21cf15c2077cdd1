//! Two workers with counters side by side. With `--cfg fixed`, their type keeps them apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

#[cfg_attr(fixed, repr(align(64)))]
struct Counter(AtomicU64);

#[repr(align(64))]
struct Pair {
    first: Counter,
    second: Counter,
}

const fn zero() -> Counter {
    Counter(AtomicU64::new(0))
}

static STATS: Pair = Pair { first: zero(), second: zero() };
static TALLIES: [Counter; 2] = [zero(), zero()];

fn count(counter: &Counter) {
    for _ in 0..20_000 {
        counter.0.fetch_add(1, Relaxed);
    }
}

fn main() {
    let shared = Arc::new(Pair { first: zero(), second: zero() });
    let together = &Barrier::new(2);
    std::thread::scope(|scope| {
        let pair = Arc::clone(&shared);
        scope.spawn(move || {
            together.wait();
            count(&STATS.first);
            count(&pair.first);
            count(&TALLIES[std::hint::black_box(0)]);
        });
        let pair = Arc::clone(&shared);
        scope.spawn(move || {
            together.wait();
            count(&STATS.second);
            count(&pair.second);
            count(&TALLIES[std::hint::black_box(1)]);
        });
    });
}
