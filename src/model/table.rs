//! Typed ids and the two collections that they index.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// A position in one kind of table.
pub trait Id: Copy + Default + Eq + Hash {
    /// The id of the entry at a position.
    fn from_index(index: usize) -> Self;

    /// The position, which lets a vector hold something for each entry.
    fn index(self) -> usize;
}

/// Declares an [`Id`] type. Its default is the first entry.
macro_rules! typed_id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $crate::model::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(u32::try_from(index).expect("memory runs out before 2^32 entries"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use typed_id;

/// Distinct values, numbered in the order they were first seen.
#[derive(Clone, Debug)]
pub struct Table<I, T>(IndexSet<T, RandomState>, PhantomData<I>);

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self(IndexSet::default(), PhantomData)
    }
}

impl<I: Id, T: Hash + Eq> Table<I, T> {
    /// The id of the value, which is added if it is new.
    #[inline]
    pub(crate) fn intern(&mut self, value: T) -> I {
        I::from_index(self.0.insert_full(value).0)
    }

    /// Replaces the values, of which there are as many as before. If some are equal, returns the
    /// new id for each old one.
    pub(crate) fn refill(&mut self, values: &[T]) -> Option<IdVec<I, I>>
    where
        T: Copy,
    {
        if self.0.iter().eq(values) {
            return None;
        }
        self.0.clear();
        let ids: IdVec<I, I> = values.iter().map(|&value| self.intern(value)).collect();
        (self.len() != values.len()).then_some(ids)
    }

    /// The id of a value, if it is there.
    pub fn find(&self, value: &T) -> Option<I> {
        self.0.get_index_of(value).map(I::from_index)
    }

    /// The value with an id, unless that is of a larger table.
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get_index(id.index())
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no value.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each value with its id.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.0.iter().enumerate().map(|(index, value)| (I::from_index(index), value))
    }

    /// Something about each value, under the same ids.
    pub(crate) fn map<'a, U>(&'a self, convert: impl FnMut(&'a T) -> U) -> IdVec<I, U> {
        self.0.iter().map(convert).collect()
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

/// A vector indexed by one kind of id. It is also a slice.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> IdVec<I, T> {
    pub fn filled(value: T, len: usize) -> Self
    where
        T: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    #[inline]
    pub fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::from_index(self.0.len() - 1)
    }

    pub fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    /// Adds default values until there are `len`.
    pub fn grow_to(&mut self, len: usize)
    where
        T: Default,
    {
        self.0.resize_with(len.max(self.0.len()), T::default);
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::from_index)
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.0.iter().enumerate().map(|(index, value)| (I::from_index(index), value))
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<It: IntoIterator<Item = T>>(values: It) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<I, T> Deref for IdVec<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for IdVec<I, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
