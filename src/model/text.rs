//! Interned strings.

use std::hash::BuildHasher;
use std::ops::Index;

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Id, typed_id};

typed_id! {
    /// A string in [`Texts`].
    pub TextId
}

impl TextId {
    /// The empty string, which stands for "not known" wherever a name or path may be missing.
    pub const EMPTY: Self = Self(0);
}

/// Distinct strings, stored end to end in one buffer.
#[derive(Clone, Debug)]
pub struct Texts {
    buffer: String,
    /// String `i` is `buffer[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
    ids: HashTable<(u64, TextId)>,
    hasher: RandomState,
}

impl Default for Texts {
    fn default() -> Self {
        let (ids, hasher) = Default::default();
        Self { buffer: String::new(), bounds: vec![0, 0], ids, hasher }
    }
}

impl Texts {
    pub(crate) fn intern(&mut self, text: &str) -> TextId {
        if text.is_empty() {
            return TextId::EMPTY;
        }
        let hash = self.hasher.hash_one(text);
        self.find_hashed(hash, text).unwrap_or_else(|| {
            let id = TextId::from_index(self.count());
            self.buffer.push_str(text);
            self.bounds.push(self.buffer.len());
            self.ids.insert_unique(hash, (hash, id), |entry| entry.0);
            id
        })
    }

    /// Interns bytes from an input. What is not UTF-8 becomes U+FFFD.
    pub(crate) fn intern_bytes(&mut self, bytes: &[u8]) -> TextId {
        self.intern(&bytes.to_str_lossy())
    }

    /// The id of a string, if it is there.
    pub fn find(&self, text: &str) -> Option<TextId> {
        if text.is_empty() {
            return Some(TextId::EMPTY);
        }
        self.find_hashed(self.hasher.hash_one(text), text)
    }

    /// The number of strings, the empty one included.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Each string with its id.
    pub fn iter(&self) -> impl Iterator<Item = (TextId, &str)> {
        (0..self.count()).map(TextId::from_index).map(|id| (id, &self[id]))
    }

    fn find_hashed(&self, hash: u64, text: &str) -> Option<TextId> {
        let entry = self.ids.find(hash, |&(known, id)| known == hash && &self[id] == text)?;
        Some(entry.1)
    }
}

impl Index<TextId> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, id: TextId) -> &str {
        &self.buffer[self.bounds[id.index()]..self.bounds[id.index() + 1]]
    }
}
