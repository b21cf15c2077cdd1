//! Working on all cores with results in a fixed order, so that no output depends on their number.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::ordered::{Threads, ordered_pipeline};
use crate::error::Result;

/// Missing if its threads could not start. Work is then done where it is asked for.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// How many small items a thread takes at a time.
const ITEMS_PER_TURN: usize = 256;

/// Calls `make` on each item and its position, and `consume` on the results in the items' order.
/// `consume` stays on this thread. Only a few results exist at a time.
pub fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    make: impl Fn(usize, &I) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    if items.len() <= 1 {
        return items.iter().try_for_each(|only| consume(make(0, only)?));
    }
    let mut positions = 0..items.len();
    ordered_pipeline(
        Threads { items_alone: 0, at_most: items.len(), lead: 2, caller_fetches: true },
        |_| 0,
        |position, _| Ok(positions.next().map(|next| *position = next).is_some()),
        |&mut position, result: &mut Option<_>| *result = Some(make(position, &items[position])),
        |result| result.take().map_or(Ok(()), |result| consume(result?)),
    )
}

/// Cuts items into runs, each but the last of at least this size.
pub fn batches<I>(items: &[I], least: usize, size: impl Fn(&I) -> usize) -> Vec<&[I]> {
    let mut so_far = 0;
    let ends_batch = |item: &I| {
        so_far += size(item);
        let is_full = so_far >= least;
        if is_full {
            so_far = 0;
        }
        is_full
    };
    items.split_inclusive(ends_batch).collect()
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

/// Empties a vector that another core has read. Writing it over in one go takes its memory back
/// from that core's cache much sooner than pushing to it would.
pub fn reclaim<T: Copy + Default>(items: &mut Vec<T>) {
    items.fill(T::default());
    items.clear();
}

/// The result of `make` for each item, where all results are needed at once and the items differ
/// widely in size. Threads are used only if the work `is_large`.
pub fn map<I: Sync, T: Send>(
    items: &[I],
    is_large: bool,
    make: impl Fn(&I) -> T + Sync + Send,
) -> Vec<T> {
    match pool(is_large) {
        Some(pool) => pool.install(|| items.par_iter().map(make).collect()),
        None => items.iter().map(make).collect(),
    }
}

/// Does one piece of work on this thread and, if the work `is_large`, meanwhile another elsewhere.
pub fn join<A, B: Send>(
    is_large: bool,
    here: impl FnOnce() -> A,
    elsewhere: impl FnOnce() -> B + Send,
) -> (A, B) {
    let Some(pool) = pool_to_wait_for(is_large) else { return (here(), elsewhere()) };
    let mut second = None;
    let first = pool.in_place_scope(|scope| {
        scope.spawn(|_| second = Some(elsewhere()));
        here()
    });
    (first, second.expect("a scope waits for its work"))
}

/// Finishes some work, and returns its result.
pub type Awaited<'a, T> = Box<dyn FnOnce() -> T + 'a>;

/// Does `work` on this thread. If that `is_large`, the other cores meanwhile start on `make` for
/// each item. This thread joins them when `work` asks for the results.
pub fn map_with_head_start<I: Sync, T: Send, A>(
    items: &[I],
    is_large: bool,
    make: impl Fn(&I) -> T + Sync,
    work: impl FnOnce(Awaited<Vec<T>>) -> A,
) -> A {
    let make_all = |items: &[I]| items.iter().map(&make).collect::<Vec<_>>();
    let Some(pool) = pool_to_wait_for(is_large) else { return work(Box::new(|| make_all(items))) };
    let taken = AtomicUsize::new(0);
    let take_turns = |made: mpsc::Sender<_>| loop {
        let turn = taken.fetch_add(1, Ordering::Relaxed);
        let Some(chunk) = items.chunks(ITEMS_PER_TURN).nth(turn) else { break };
        _ = made.send((turn, make_all(chunk)));
    };
    pool.in_place_scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in repeat_n(sender.clone(), pool.current_num_threads() - 1) {
            scope.spawn(move |_| take_turns(sender));
        }
        work(Box::new(move || {
            take_turns(sender);
            BTreeMap::from_iter(receiver).into_values().flatten().collect()
        }))
    })
}

/// One of the pool's own threads could wait for ever for a turn that only it can give.
fn pool_to_wait_for(is_large: bool) -> Option<&'static ThreadPool> {
    pool(is_large).filter(|pool| pool.current_thread_index().is_none())
}

fn pool(is_large: bool) -> Option<&'static ThreadPool> {
    if is_large { POOL.as_ref() } else { None }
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
    fn work_on_every_thread_of_the_pool_can_join_more() {
        let items: Vec<u32> = (0..200).collect();
        let sums = map(&items, true, |&item| join(true, || item, || item + 1));
        assert!(sums.into_iter().eq((0..200).zip(1..)));
    }

    #[test]
    fn results_with_a_head_start_keep_their_order_and_need_not_be_asked_for() {
        let items: Vec<usize> = (0..40 * ITEMS_PER_TURN + 7).collect();
        for is_large in [false, true] {
            let made = map_with_head_start(&items, is_large, |&item| item, |made| made());
            assert!(made == items);
            assert!(map_with_head_start(&items, is_large, |&item| item, |_| true));
        }
    }

    #[test]
    fn a_batch_ends_with_the_item_that_fills_it() {
        let sizes = [1, 1, 5, 0, 3, 2];
        assert_eq!(batches(&sizes, 3, |&size| size), [&[1, 1, 5][..], &[0, 3], &[2]]);
    }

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
