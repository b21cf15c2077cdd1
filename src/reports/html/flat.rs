//! Tries as the page's trees.

use std::hash::Hash;

use super::payload::Rises;
use crate::model::{Id, IdVec, Trie, Visit};

/// A trie in depth-first order. Its root has the default item.
pub struct Flat<I, T> {
    pub rise: Rises,
    pub items: Vec<T>,
    pub positions: IdVec<I, u32>,
}

impl<I: Id, T: Copy + Default + Eq + Hash> Flat<I, T> {
    pub fn of(trie: &Trie<I, T>) -> Self {
        let positions = IdVec::filled(0, trie.count());
        let mut flat = Self { rise: vec![0], items: vec![T::default()], positions };
        let mut left = 0;
        trie.depth_first(
            |_| true,
            |visit| match visit {
                Visit::Leave(_) => left += 1,
                Visit::Enter(id, item) => {
                    flat.positions[id] = flat.items.len() as u32;
                    flat.items.push(item);
                    flat.rise.push(std::mem::take(&mut left));
                }
            },
        );
        flat
    }
}
