//! Values sorted into groups by an id.

use std::marker::PhantomData;
use std::ops::{Index, Range};

use super::Id;

/// For each id, its values in the order they were given. Built in linear time.
#[derive(Clone, Debug)]
pub(crate) struct Groups<I, T> {
    /// Group `i` is `values[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    values: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T: Copy> Groups<I, T> {
    /// Sorts values into groups whose ids are below `count`.
    pub fn new(count: usize, members: impl IntoIterator<Item = (I, T)>) -> Self {
        let members: Vec<_> = members.into_iter().collect();
        let mut bounds = vec![0; count + 1];
        for (id, _) in &members {
            bounds[id.index()] += 1;
        }
        for index in 0..count {
            bounds[index + 1] += bounds[index];
        }
        let mut values: Vec<_> = members.iter().map(|member| member.1).collect();
        for &(id, value) in members.iter().rev() {
            bounds[id.index()] -= 1;
            values[bounds[id.index()] as usize] = value;
        }
        Self { bounds, values, id: PhantomData }
    }
}

impl<I: Id, T> Groups<I, T> {
    /// Where a group lies among the values of all groups.
    #[inline]
    pub fn range(&self, id: I) -> Range<usize> {
        self.bounds[id.index()] as usize..self.bounds[id.index() + 1] as usize
    }

    pub fn sort_each(&mut self)
    where
        T: Ord,
    {
        for id in self.ids() {
            let range = self.range(id);
            self.values[range].sort_unstable();
        }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.bounds.len() - 1).map(I::from_index)
    }
}

impl<I: Id, T> Index<I> for Groups<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.values[self.range(id)]
    }
}

/// The runs of equal ids in a list, each with its positions.
pub fn runs<I: Id>(ids: impl Iterator<Item = I>) -> Vec<(I, Run)> {
    let mut runs: Vec<(I, Run)> = Vec::new();
    for (position, id) in (0..).zip(ids) {
        match runs.last_mut() {
            Some((last, run)) if *last == id => run.end += 1,
            _ => runs.push((id, Run { start: position, end: position + 1 })),
        }
    }
    runs
}

/// Neighbouring positions in a list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    start: u32,
    end: u32,
}

impl Run {
    #[inline]
    pub fn positions(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
