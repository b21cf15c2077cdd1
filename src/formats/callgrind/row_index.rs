//! Finding the row to add to, when a producer writes a function's block over and over.

use std::hash::Hash;

use foldhash::HashMap;

use crate::model::{FrameId, Id};

const RECENT_KEYS: usize = 1 << 10;

/// The row of each key.
pub struct RowIndex<K> {
    rows: HashMap<K, usize>,
    /// The last key at some frames, which spares hashing.
    recent: Vec<Option<(K, usize)>>,
}

impl<K> Default for RowIndex<K> {
    fn default() -> Self {
        Self { rows: HashMap::default(), recent: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> RowIndex<K> {
    /// The row of a key at a frame, which is `next` if the key is new.
    #[inline]
    pub fn row(&mut self, frame: FrameId, key: K, next: usize) -> usize {
        let slot = frame.index() % RECENT_KEYS;
        match self.recent.get(slot) {
            Some(&Some((recent, row))) if recent == key => row,
            _ => {
                let row = *self.rows.entry(key).or_insert(next);
                self.recent.resize(RECENT_KEYS, None);
                self.recent[slot] = Some((key, row));
                row
            }
        }
    }
}
