//! A small cache for the keys that a reader meets over and over.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

/// The values of some recent keys. A new key pushes out the one in its slot.
///
/// Finding a key reads one line of the processor's cache, where a large hash table reads several.
pub struct Recent<K, V, const SLOTS: usize>(Box<[(K, Option<V>)]>);

impl<K: Copy + Default, V: Copy, const SLOTS: usize> Default for Recent<K, V, SLOTS> {
    fn default() -> Self {
        Self(vec![(K::default(), None); SLOTS].into())
    }
}

impl<K: Copy + Eq + Hash, V: Copy, const SLOTS: usize> Recent<K, V, SLOTS> {
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        self.get_hashed(hash(key), key)
    }

    /// Returns the value.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> V {
        self.insert_hashed(hash(key), key, value)
    }

    /// Finds a key only if it was inserted with this hash.
    #[inline(always)]
    pub fn get_hashed(&self, hash: u64, key: K) -> Option<V> {
        let (known, value) = &self.0[hash as usize % SLOTS];
        if *known == key { *value } else { None }
    }

    #[inline]
    pub fn insert_hashed(&mut self, hash: u64, key: K, value: V) -> V {
        self.0[hash as usize % SLOTS] = (key, Some(value));
        value
    }
}

#[inline(always)]
pub fn hash(key: impl Hash) -> u64 {
    FixedState::default().hash_one(key)
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn a_key_never_gets_the_value_of_another_in_its_slot() {
        let mut recent = Recent::<u32, u32, 8>::default();
        for key in 0..100 {
            recent.insert(key, key * 7);
            assert_eq!(recent.get(key), Some(key * 7));
            assert!((0..100).all(|other| recent.get(other).is_none_or(|it| it == other * 7)));
        }
    }
}
