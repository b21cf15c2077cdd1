//! Adding stacks of addresses that come in no order, as from a profiler's hash table.

use std::ops::Range;

use super::{StackId, check_depth};
use crate::error::Result;

/// Enough for most of a batch's stacks to have near relatives in it.
const FULL_WORDS: usize = 2 << 20;

/// Stacks that wait, each with a value, to be entered together.
///
/// Entered one by one, nearly every frame of a large profile misses the processor's cache. A batch
/// is sorted as it is entered, so each distinct frame is looked up once, and later walks of the
/// stacks go through memory in order.
pub(crate) struct StackBatch<V> {
    addresses: Vec<u64>,
    waiting: Vec<Waiting>,
    values: Vec<V>,
}

struct Waiting {
    /// The addresses that have not been entered, innermost first.
    rest: Range<u32>,
    value: u32,
    /// The last address that was taken from `rest`, unless that was empty.
    next: Option<u64>,
}

impl<V> Default for StackBatch<V> {
    fn default() -> Self {
        Self { addresses: Vec::new(), waiting: Vec::new(), values: Vec::new() }
    }
}

impl<V: Copy> StackBatch<V> {
    /// The addresses are innermost first. A batch that [is full](Self::is_full) takes no more.
    pub fn push(&mut self, addresses: &[u64], value: V) -> Result<()> {
        check_depth(addresses.len())?;
        let start = self.addresses.len() as u32;
        self.addresses.extend_from_slice(addresses);
        let (rest, index) = (start..self.addresses.len() as u32, self.values.len() as u32);
        self.waiting.push(Waiting { rest, value: index, next: None });
        self.values.push(value);
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.addresses.len() + 8 * self.values.len() >= FULL_WORDS
    }

    /// Empties the batch, and returns each value with its stack. `child` adds an address to a stack.
    pub fn enter(&mut self, mut child: impl FnMut(StackId, u64) -> StackId) -> Vec<(StackId, V)> {
        let mut entered = Vec::with_capacity(self.values.len());
        // Runs of stacks that have the same outer frames: a parent, and then perhaps one more address.
        let mut runs = vec![(StackId::ROOT, None, 0..self.waiting.len())];
        while let Some((parent, address, run)) = runs.pop() {
            let stack = address.map_or(parent, |address| child(parent, address));
            let (mut start, run) = (run.start, &mut self.waiting[run]);
            if let [only] = run {
                let rest = &self.addresses[only.rest.start as usize..only.rest.end as usize];
                let stack = rest.iter().rfold(stack, |parent, &address| child(parent, address));
                entered.push((stack, self.values[only.value as usize]));
                continue;
            }
            for waiting in run.iter_mut() {
                waiting.next = waiting.rest.next_back().map(|at| self.addresses[at as usize]);
            }
            run.sort_unstable_by_key(|waiting| waiting.next);
            for alike in run.chunk_by(|one, other| one.next == other.next) {
                match alike[0].next {
                    None => entered
                        .extend(alike.iter().map(|it| (stack, self.values[it.value as usize]))),
                    address => runs.push((stack, address, start..start + alike.len())),
                }
                start += alike.len();
            }
        }
        self.addresses.clear();
        self.waiting.clear();
        self.values.clear();
        entered
    }
}

#[cfg(test)]
mod tests {
    use super::StackBatch;
    use crate::model::{StackId, Trie};

    #[test]
    fn every_value_comes_back_once_with_its_own_stack() {
        let (mut random, mut batch) = (fastrand::Rng::with_seed(1), StackBatch::default());
        let mut trie = Trie::<StackId, u64>::default();
        for count in [0, 1, 2, 300] {
            let stack = |_| (0..random.usize(..6)).map(|_| random.u64(..3)).collect();
            let stacks: Vec<Vec<_>> = (0..count).map(stack).collect();
            stacks.iter().zip(0..).for_each(|(stack, index)| batch.push(stack, index).unwrap());
            let mut entered = batch.enter(|parent, address| trie.child(parent, address));
            entered.sort_by_key(|&(_, index): &(_, usize)| index);
            let read: Vec<Vec<_>> = entered.iter().map(|it| trie.items(it.0).collect()).collect();
            assert_eq!(read, stacks);
        }
    }
}
