//! Finding the row to add to, when a producer writes a function's block over and over.

use std::hash::Hash;

use foldhash::HashMap;

use crate::io::recent::Recent;

/// The row of each key.
pub struct RowIndex<K> {
    rows: HashMap<K, usize>,
    recent: Recent<K, usize, { 1 << 10 }>,
}

impl<K: Copy + Default> Default for RowIndex<K> {
    fn default() -> Self {
        Self { rows: HashMap::default(), recent: Recent::default() }
    }
}

impl<K: Copy + Eq + Hash> RowIndex<K> {
    /// The row of a key, which is `next` if the key is new.
    #[inline]
    pub fn row(&mut self, key: K, next: usize) -> usize {
        match self.recent.get(key) {
            Some(row) => row,
            None => self.recent.insert(key, *self.rows.entry(key).or_insert(next)),
        }
    }
}
