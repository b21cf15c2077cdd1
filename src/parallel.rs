//! Working on all cores with results in a fixed order.

use rayon::prelude::*;

use crate::error::Result;

/// Calls `make` on each item and its position, and `consume` on the results in the items' order.
/// Only a few results exist at a time. A single item starts no thread.
pub fn in_order<I: Sync, T: Send>(
    items: &[I],
    make: impl Fn(usize, &I) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    match items {
        [] => return Ok(()),
        [only] => return consume(make(0, only)?),
        _ => {}
    }
    let batch_size = 2 * rayon::current_num_threads();
    let mut made: Vec<Result<T>> = Vec::new();
    for (number, batch) in items.chunks(batch_size).enumerate() {
        let earlier = std::mem::take(&mut made);
        let make = |(position, item)| make(number * batch_size + position, item);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| batch.par_iter().enumerate().map(make).collect_into_vec(&mut made));
            earlier.into_iter().try_for_each(|result| consume(result?))
        })?;
    }
    made.into_iter().try_for_each(|result| consume(result?))
}
