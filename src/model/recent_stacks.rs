//! Finding the stacks that samples have over and over.

use std::hash::Hash;

use super::StackId;
use crate::io::recent::{Recent, hash};

/// A stack, and a hash of the keys that led to it.
#[derive(Clone, Copy, Default)]
pub(crate) struct HashedStack {
    pub id: StackId,
    hash: u64,
}

/// Stacks by their callers and the key that a reader knows their last frame by.
///
/// A stack's slot follows from its keys and not from its callers' id. The processor can then fetch
/// the slots of all of a sample's frames at once, where each would otherwise wait for the last.
#[derive(Default)]
pub(crate) struct RecentStacks<K: Copy + Default>(Recent<(StackId, K), StackId, { 1 << 14 }>);

impl<K: Copy + Default + Eq + Hash> RecentStacks<K> {
    /// `callers` with one more frame. `find` is asked only if that has not been met lately.
    #[inline]
    pub fn child(
        &mut self,
        callers: HashedStack,
        key: K,
        find: impl FnOnce(StackId) -> StackId,
    ) -> HashedStack {
        let (hash, key) = (hash((callers.hash, key)), (callers.id, key));
        let known = self.0.get_hashed(hash, key);
        let id = known.unwrap_or_else(|| self.0.insert_hashed(hash, key, find(callers.id)));
        HashedStack { id, hash }
    }
}

#[cfg(test)]
mod tests {
    use super::{HashedStack, RecentStacks};
    use crate::model::{StackId, Trie};

    #[test]
    fn a_stack_has_its_own_keys_however_many_share_its_slot() {
        let (mut recent, mut trie) = (RecentStacks::default(), Trie::<StackId, u8>::default());
        let (mut random, mut frames, mut look_ups) = (fastrand::Rng::with_seed(1), 0, 0);
        for _ in 0..20_000 {
            let keys: Vec<_> = (0..random.usize(..12)).map(|_| random.u8(..4)).collect();
            let stack = keys.iter().rfold(HashedStack::default(), |callers, &key| {
                recent.child(callers, key, |callers| {
                    look_ups += 1;
                    trie.child(callers, key)
                })
            });
            frames += keys.len();
            assert!(trie.items(stack.id).eq(keys));
        }
        assert!(trie.count() < look_ups && look_ups < frames / 2);
    }
}
