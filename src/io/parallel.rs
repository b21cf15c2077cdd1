//! Working on all cores with results in a fixed order, so that no output depends on their number.

use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

use rayon::prelude::*;

use crate::error::{Error, ErrorKind, Result};

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// When an [`ordered_pipeline`] starts threads, and how many.
#[derive(Clone, Copy)]
pub struct Threads {
    /// This many items are done sooner than threads start.
    pub items_alone: usize,
    /// More than this would only wait for their turns.
    pub at_most: usize,
}

/// Passes a stream of items through three steps. `fetch` and `finish` see the items one at a time
/// and in order, and `work` sees several at once. `fetch` returns false at the end of the stream.
///
/// Each thread has a worker, made from the thread's number, which holds its current item. An item
/// so stays in one core's cache through all three steps. The first error in the items' order ends
/// the run.
pub fn ordered_pipeline<W: Send>(
    threads: Threads,
    new_worker: impl Fn(usize) -> W,
    mut fetch: impl FnMut(&mut W) -> Result<bool> + Send,
    work: impl Fn(&mut W) + Sync,
    mut finish: impl FnMut(&mut W) -> Result<()> + Send,
) -> Result<()> {
    let mut first = new_worker(0);
    for _ in 0..threads.items_alone {
        if !fetch(&mut first)? {
            return Ok(());
        }
        work(&mut first);
        finish(&mut first)?;
    }

    let count = threads.at_most.min(*CORES);
    let work = &work;
    thread::scope(|scope| {
        let mut turns = Turn::ring(fetch, count).zip(Turn::ring(finish, count));
        let (own_fetch, own_finish) = turns.next().expect("there is at least one core");
        let mut others = Vec::new();
        for (number, (fetch, finish)) in (1..).zip(turns) {
            let worker = new_worker(number);
            let run = move || take_turns(worker, fetch, work, finish);
            others.push(thread::Builder::new().spawn_scoped(scope, run).map_err(no_thread)?);
        }
        let own = take_turns(first, own_fetch, work, own_finish);
        others.into_iter().map(join).fold(own, Result::and)
    })
}

/// Calls `make` on each item and its position, and `consume` on the results in the items' order.
/// `consume` stays on this thread. Only a few results exist at a time.
pub fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    make: impl Fn(usize, &I) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    match items {
        [] => return Ok(()),
        [only] => return consume(make(0, only)?),
        _ => {}
    }
    let (sender, results) = sync_channel(*CORES);
    let mut positions = 0..items.len();
    let make = &make;
    let produce = move || {
        ordered_pipeline(
            Threads { items_alone: 0, at_most: items.len() },
            |_| (0, None),
            |(position, _)| Ok(positions.next().map(|next| *position = next).is_some()),
            |(position, result)| *result = Some(make(*position, &items[*position])),
            |(_, result)| sender.send(result.take()).map_err(|_| Error::new("no longer needed")),
        )
    };
    thread::scope(|scope| {
        let producer = thread::Builder::new().spawn_scoped(scope, produce).map_err(no_thread)?;
        let consumed = results.into_iter().flatten().try_for_each(|result| consume(result?));
        consumed.and(join(producer))
    })
}

/// The result of `make` for each item, where all results are needed at once and the items differ
/// widely in size. Threads are used only if the work `is_large`.
pub fn map<I: Sync, T: Send>(
    items: &[I],
    is_large: bool,
    make: impl Fn(&I) -> T + Sync + Send,
) -> Vec<T> {
    if is_large { items.par_iter().map(make).collect() } else { items.iter().map(make).collect() }
}

/// Starts work whose only effect is to fill a cache, and does not wait for it.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    rayon::spawn(work);
}

/// One thread's hold on something that is passed around a ring of threads.
struct Turn<T> {
    take: Receiver<T>,
    pass: Sender<T>,
}

impl<T> Turn<T> {
    /// The first in the ring starts.
    fn ring(shared: T, count: usize) -> impl Iterator<Item = Self> {
        let (mut senders, receivers): (Vec<_>, Vec<_>) = (0..count).map(|_| channel()).unzip();
        _ = senders[0].send(shared);
        senders.rotate_left(1);
        receivers.into_iter().zip(senders).map(|(take, pass)| Self { take, pass })
    }
}

/// Ends with the stream, with an error, or when the thread before has ended and passes nothing on.
fn take_turns<W>(
    mut worker: W,
    fetching: Turn<impl FnMut(&mut W) -> Result<bool>>,
    work: &impl Fn(&mut W),
    finishing: Turn<impl FnMut(&mut W) -> Result<()>>,
) -> Result<()> {
    while let Ok(mut fetch) = fetching.take.recv() {
        let has_item = fetch(&mut worker);
        if let Ok(true) = has_item {
            _ = fetching.pass.send(fetch);
            work(&mut worker);
        }
        let Ok(mut finish) = finishing.take.recv() else { break };
        if !has_item? {
            break;
        }
        finish(&mut worker)?;
        _ = finishing.pass.send(finish);
    }
    Ok(())
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn no_thread(cause: std::io::Error) -> Error {
    ErrorKind::Io.because(format!("cannot start a thread: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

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
