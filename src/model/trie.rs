//! Sequences that share their beginnings.

use std::hash::Hash;

use foldhash::HashMap;

use super::{Id, IdVec};

/// Distinct sequences, each stored as a shorter one and one more item.
///
/// The default id is the empty sequence, and a sequence's id is greater than its parent's.
#[derive(Clone, Debug)]
pub struct Trie<I, T> {
    links: IdVec<I, Link<I, T>>,
    later_children: HashMap<(I, T), I>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link<I, T> {
    parent: I,
    item: T,
    /// Most sequences go on in only one way, which then takes no hashing to find.
    first_child: I,
}

/// A move in [`Trie::depth_first`].
#[derive(Clone, Copy)]
pub(crate) enum Visit<I, T> {
    Enter(I, T),
    Leave(T),
}

impl<I: Id, T: Copy + Default> Default for Trie<I, T> {
    fn default() -> Self {
        Self { links: IdVec::filled(Default::default(), 1), later_children: HashMap::default() }
    }
}

impl<I: Id, T: Copy + Eq + Hash> Trie<I, T> {
    /// Makes room for as many sequences as another trie has.
    pub(crate) fn reserve_like<J: Id, U>(&mut self, other: &Trie<J, U>) {
        self.links.reserve(other.links.len());
        self.later_children.reserve(other.later_children.len());
    }

    /// The sequence `parent` followed by `item`.
    #[inline]
    pub(crate) fn child(&mut self, parent: I, item: T) -> I {
        let link = Link { parent, item, first_child: I::default() };
        match self.links[parent].first_child {
            first if first == I::default() => {
                let child = self.links.push(link);
                self.links[parent].first_child = child;
                child
            }
            first if self.links[first].item == item => first,
            _ => {
                *self.later_children.entry((parent, item)).or_insert_with(|| self.links.push(link))
            }
        }
    }

    /// Like [`Trie::child`], for a sequence that is hardly ever met twice. It is not looked up, so
    /// it may come to have two ids.
    #[inline]
    pub(crate) fn append(&mut self, parent: I, item: T) -> I {
        self.links.push(Link { parent, item, first_child: I::default() })
    }

    /// Changes the last item of every sequence.
    pub(crate) fn replace_items(&mut self, mut new_item: impl FnMut(I, T) -> T) {
        for id in (1..self.count()).map(I::from_index) {
            self.links[id].item = new_item(id, self.links[id].item);
        }
        let ids = std::mem::take(&mut self.later_children).into_values();
        self.later_children =
            ids.map(|id| ((self.links[id].parent, self.links[id].item), id)).collect();
    }

    /// The sequence `parent` followed by `items`.
    pub(crate) fn descend(&mut self, parent: I, items: impl IntoIterator<Item = T>) -> I {
        items.into_iter().fold(parent, |sequence, item| self.child(sequence, item))
    }

    /// A sequence's parent and last item, unless it is empty.
    #[inline]
    pub(crate) fn link(&self, id: I) -> Option<(I, T)> {
        (id != I::default()).then(|| (self.links[id].parent, self.links[id].item))
    }

    /// Every sequence but the empty one, with its parent and last item. Parents come first.
    pub(crate) fn links(&self) -> impl DoubleEndedIterator<Item = (I, I, T)> {
        self.links.entries().skip(1).map(|(id, link)| (id, link.parent, link.item))
    }

    /// The number of sequences, the empty one included.
    pub(crate) fn count(&self) -> usize {
        self.links.len()
    }

    /// The items of a sequence, last first.
    pub(crate) fn items(&self, id: I) -> impl Iterator<Item = T> {
        std::iter::successors(self.link(id), |&(parent, _)| self.link(parent)).map(|link| link.1)
    }

    /// The longest sequence that two others both start with.
    pub(crate) fn common_start(&self, mut one: I, mut other: I) -> I {
        while one != other {
            let later = if one.index() > other.index() { &mut one } else { &mut other };
            *later = self.links[*later].parent;
        }
        one
    }

    /// A value for every sequence, computed from its parent's value and its last item.
    pub(crate) fn inherit<V>(&self, root: V, mut step: impl FnMut(&V, T) -> V) -> IdVec<I, V> {
        let mut values = IdVec::default();
        values.reserve(self.count());
        values.push(root);
        for (_, parent, item) in self.links() {
            values.push(step(&values[parent], item));
        }
        values
    }

    /// Prepares for copying sequences into another trie, whose ids are `J`.
    pub(crate) fn copier<J: Id>(&self) -> Copier<'_, I, T, J> {
        Copier { trie: self, copies: IdVec::filled(None, self.count()), uncopied: Vec::new() }
    }

    /// Walks the sequences that `is_wanted` accepts, and those that lead to them.
    pub(crate) fn depth_first(
        &self,
        is_wanted: impl Fn(I) -> bool,
        mut visit: impl FnMut(Visit<I, T>),
    ) {
        let none = I::default();
        // The first child and the next sibling of each sequence, among those that are needed.
        let mut ways = IdVec::<I, (I, I)>::filled((none, none), self.count());
        for (id, parent, _) in self.links().rev() {
            if ways[id].0 != none || is_wanted(id) {
                ways[id].1 = std::mem::replace(&mut ways[parent].0, id);
            }
        }
        let (mut current, mut next) = (none, ways[none].0);
        while (current, next) != (none, none) {
            if next != none {
                visit(Visit::Enter(next, self.links[next].item));
                (current, next) = (next, ways[next].0);
            } else {
                visit(Visit::Leave(self.links[current].item));
                (current, next) = (self.links[current].parent, ways[current].1);
            }
        }
    }
}

/// Copies sequences under roots in another trie. What a sequence shares with an earlier one under
/// the same root is not copied again.
pub(crate) struct Copier<'t, I, T, J> {
    trie: &'t Trie<I, T>,
    /// For each sequence, the root that it was last put under and the copy that this gave.
    copies: IdVec<I, Option<(J, J)>>,
    uncopied: Vec<(I, T)>,
}

impl<I: Id, T: Copy + Eq + Hash, J: Id> Copier<'_, I, T, J> {
    /// The copy of a sequence under `root`. `child` adds one item in the other trie.
    #[inline]
    pub fn copy(&mut self, mut id: I, root: J, mut child: impl FnMut(J, T) -> J) -> J {
        let mut copy = loop {
            match (self.copies[id], self.trie.link(id)) {
                (Some((under, copy)), _) if under == root => break copy,
                (_, None) => break root,
                (_, Some((parent, item))) => {
                    self.uncopied.push((std::mem::replace(&mut id, parent), item))
                }
            }
        };
        while let Some((id, item)) = self.uncopied.pop() {
            copy = child(copy, item);
            self.copies[id] = Some((root, copy));
        }
        copy
    }
}
