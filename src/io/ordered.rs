//! A stream of items through three steps, of which the middle one runs on several threads.

use std::collections::BTreeMap;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::{ErrorKind, Result};

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// How an [`ordered_pipeline`] uses threads.
#[derive(Clone, Copy)]
pub struct Threads {
    /// This many items are done sooner than threads start.
    pub items_alone: usize,
    /// More threads than this would only wait.
    pub at_most: usize,
    /// How many items may wait for `finish`, so that one slow thread does not hold up the others.
    pub lead: usize,
    /// Whether the calling thread fetches and works while it has nothing to finish. If fetching is
    /// the slow step, that would only make it wait for its turn.
    pub caller_fetches: bool,
}

/// `fetch` and `finish` see the items one at a time and in order, and `work` sees several at once.
/// `fetch` fills in an item, which may be a used one, and returns false at the end of the stream.
/// Each thread has a state for `fetch` and `work`, made from its number.
///
/// `finish` stays on this thread, which keeps the tables that it fills in one core's cache. The
/// first error in the items' order ends the run.
pub fn ordered_pipeline<S: Send, I: Default + Send>(
    threads: Threads,
    new_state: impl Fn(usize) -> S,
    mut fetch: impl FnMut(&mut S, &mut I) -> Result<bool> + Send,
    work: impl Fn(&mut S, &mut I) + Sync,
    mut finish: impl FnMut(&mut I) -> Result<()>,
) -> Result<()> {
    let (mut state, mut item) = (new_state(0), I::default());
    for _ in 0..threads.items_alone {
        if !fetch(&mut state, &mut item)? {
            return Ok(());
        }
        work(&mut state, &mut item);
        finish(&mut item)?;
    }

    let count = threads.at_most.min(*CORES);
    let spare = std::iter::repeat_with(I::default).take(count + threads.lead - 1).chain([item]);
    let queue = Queue { spare: spare.collect(), worked: BTreeMap::new(), is_over: false };
    let source = Mutex::new(Source { fetch, next: Some(0) });
    let pipeline = Pipeline { source, work, queue: Mutex::new(queue), changed: Condvar::new() };
    thread::scope(|scope| {
        let _stop = pipeline.stop_when(|| true);
        for number in 1..count {
            let (pipeline, state) = (&pipeline, new_state(number));
            let started = thread::Builder::new().spawn_scoped(scope, || pipeline.help(state));
            started.map_err(|cause| {
                ErrorKind::Io.because(format!("cannot start a thread: {cause}"))
            })?;
        }
        pipeline.lead(state, threads.caller_fetches || count == 1, finish)
    })
}

struct Pipeline<I, Fetch, Work> {
    source: Mutex<Source<Fetch>>,
    work: Work,
    queue: Mutex<Queue<I>>,
    changed: Condvar,
}

struct Source<Fetch> {
    fetch: Fetch,
    /// The position of the next item, until the stream has ended or failed.
    next: Option<u64>,
}

struct Queue<I> {
    /// The items that are not in use, the most recently used last.
    spare: Vec<I>,
    /// By position, those that wait for `finish`. `None` stands for the end of the stream.
    worked: BTreeMap<u64, Result<Option<I>>>,
    is_over: bool,
}

impl<I, Fetch, Work> Pipeline<I, Fetch, Work> {
    /// The calling thread's part.
    fn lead<S>(
        &self,
        mut state: S,
        mut may_fetch: bool,
        mut finish: impl FnMut(&mut I) -> Result<()>,
    ) -> Result<()>
    where
        Fetch: FnMut(&mut S, &mut I) -> Result<bool>,
        Work: Fn(&mut S, &mut I),
    {
        let mut next = 0;
        while let Some(mut queue) = self.wait_until(|queue| {
            queue.worked.contains_key(&next) || may_fetch && !queue.spare.is_empty()
        }) {
            if let Some(worked) = queue.worked.remove(&next) {
                drop(queue);
                let Some(mut item) = worked? else { break };
                finish(&mut item)?;
                next += 1;
                self.change(|queue| queue.spare.push(item));
            } else {
                may_fetch = self.fetch_and_work(queue, &mut state);
            }
        }
        Ok(())
    }

    /// Each other thread's part.
    fn help<S>(&self, mut state: S)
    where
        Fetch: FnMut(&mut S, &mut I) -> Result<bool>,
        Work: Fn(&mut S, &mut I),
    {
        let _stop = self.stop_when(thread::panicking);
        while let Some(queue) = self.wait_until(|queue| !queue.spare.is_empty())
            && self.fetch_and_work(queue, &mut state)
        {}
    }

    /// Takes a spare item through the first two steps. Returns whether the stream goes on.
    fn fetch_and_work<S>(&self, mut queue: MutexGuard<Queue<I>>, state: &mut S) -> bool
    where
        Fetch: FnMut(&mut S, &mut I) -> Result<bool>,
        Work: Fn(&mut S, &mut I),
    {
        let mut item = queue.spare.pop().expect("the caller has waited for one");
        drop(queue);

        let mut source = lock(&self.source);
        let Some(position) = source.next.take() else { return false };
        let fetched = (source.fetch)(state, &mut item);
        let has_item = matches!(fetched, Ok(true));
        source.next = has_item.then_some(position + 1);
        drop(source);

        if has_item {
            (self.work)(state, &mut item);
        }
        let worked = fetched.map(|_| has_item.then_some(item));
        self.change(|queue| _ = queue.worked.insert(position, worked));
        has_item
    }

    /// The queue once it is ready, or nothing if the run is over.
    fn wait_until(&self, is_ready: impl Fn(&Queue<I>) -> bool) -> Option<MutexGuard<'_, Queue<I>>> {
        let must_wait = |queue: &mut Queue<I>| !queue.is_over && !is_ready(queue);
        self.changed.wait_while(lock(&self.queue), must_wait).ok().filter(|queue| !queue.is_over)
    }

    fn change(&self, change: impl FnOnce(&mut Queue<I>)) {
        change(&mut lock(&self.queue));
        self.changed.notify_all();
    }

    /// A guard that ends the run as it is dropped, if the condition then holds. Without it, threads
    /// would wait for ever for one that has failed.
    fn stop_when(&self, condition: fn() -> bool) -> impl Drop {
        OnDrop(move || {
            if condition() {
                self.change(|queue| queue.is_over = true);
            }
        })
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// A thread's panic reaches the caller when the scope ends, so poison needs no handling here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic]
    fn a_panic_in_one_thread_does_not_hang_the_others() {
        let mut numbers = 0..1000;
        _ = ordered_pipeline(
            Threads { items_alone: 0, at_most: 4, lead: 1, caller_fetches: true },
            |_| (),
            |(), item| Ok(numbers.next().map(|number| *item = number).is_some()),
            |(), item: &mut u32| assert_ne!(*item, 40),
            |_| Ok(()),
        );
    }
}
