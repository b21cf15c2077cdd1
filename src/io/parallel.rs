//! Working on all cores with results in a fixed order, so that no output depends on their number.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::ordered::{Threads, ordered_pipeline};
use crate::error::Result;

/// Missing if its threads could not start. Work is then done where it is asked for.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// Calls `make` on each item and its position, and `consume` on the results in the items' order.
/// `consume` stays on this thread. Only a few results exist at a time.
pub fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    make: impl Fn(usize, &I) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    if let [only] = items {
        return consume(make(0, only)?);
    }
    let mut positions = 0..items.len();
    ordered_pipeline(
        Threads { items_alone: 0, at_most: items.len().max(1), lead: 2, caller_fetches: true },
        |_| 0,
        |position, _| Ok(positions.next().map(|next| *position = next).is_some()),
        |&mut position, result: &mut Option<_>| *result = Some(make(position, &items[position])),
        |result| result.take().map_or(Ok(()), |result| consume(result?)),
    )
}

/// Lets `produce` fill in the next batches, which may be used ones, while this thread calls
/// `consume` on each in turn. `produce` returns false at the end.
pub fn overlap<T: Default + Send>(
    mut produce: impl FnMut(&mut T) -> Result<bool> + Send,
    consume: impl FnMut(&mut T) -> Result<()>,
) -> Result<()> {
    let threads = Threads { items_alone: 2, at_most: 2, lead: 4, caller_fetches: false };
    ordered_pipeline(threads, |_| (), |(), batch| produce(batch), |(), _| {}, consume)
}

/// The result of `make` for each item, where all results are needed at once and the items differ
/// widely in size. Threads are used only if the work `is_large`.
pub fn map<I: Sync, T: Send>(
    items: &[I],
    is_large: bool,
    make: impl Fn(&I) -> T + Sync + Send,
) -> Vec<T> {
    match is_large.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| items.par_iter().map(make).collect()),
        None => items.iter().map(make).collect(),
    }
}

/// Does one piece of work on this thread, and meanwhile another that may go to any.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, elsewhere: impl FnOnce() -> B + Send) -> (A, B) {
    let Some(pool) = &*POOL else { return (here(), elsewhere()) };
    let mut second = None;
    let first = pool.in_place_scope(|scope| {
        scope.spawn(|_| second = Some(elsewhere()));
        here()
    });
    (first, second.expect("a scope waits for its work"))
}

/// Starts work whose only effect is to fill a cache, and does not wait for it.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    if let Some(pool) = &*POOL {
        pool.spawn(work);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        let items: Vec<usize> = (0..500).collect();
        let make = |position, &item: &usize| {
            assert_eq!(position, item);
            if item < 300 { Ok(item) } else { Err(Error::new(format!("item {item}"))) }
        };
        let mut seen = Vec::new();
        let result = for_each_in_order(&items, make, |item| {
            seen.push(item);
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "item 300");
        assert_eq!(seen, items[..300]);
    }
}
