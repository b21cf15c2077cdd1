//! Dense tables of costs, for work that visits every event of every row.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::model::{Cost, Id, Metric, add_costs};

/// A row of costs for each id, all of one width.
#[derive(Clone, Debug)]
pub struct Matrix<I> {
    width: usize,
    costs: Vec<Cost>,
    id: PhantomData<I>,
}

impl<I: Id> Matrix<I> {
    pub fn zeroed(rows: usize, width: usize) -> Self {
        Self { width, costs: vec![0; rows * width], id: PhantomData }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The row of an id, after adding rows of zeros until there is one.
    #[inline]
    pub fn grow_to(&mut self, id: I) -> &mut [Cost] {
        let end = (id.index() + 1) * self.width;
        if self.costs.len() < end {
            self.costs.resize(end, 0);
        }
        &mut self[id]
    }

    #[inline]
    pub fn push(&mut self, row: &[Cost]) {
        self.costs.extend_from_slice(row);
    }

    pub fn clear(&mut self) {
        self.costs.clear();
    }
}

impl<I: Id> Index<I> for Matrix<I> {
    type Output = [Cost];

    #[inline]
    fn index(&self, id: I) -> &[Cost] {
        &self.costs[id.index() * self.width..][..self.width]
    }
}

impl<I: Id> IndexMut<I> for Matrix<I> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut [Cost] {
        &mut self.costs[id.index() * self.width..][..self.width]
    }
}

/// Which of a profile's events a computation carries.
#[derive(Clone, Copy)]
pub enum Columns<'a> {
    /// All of this many.
    All(usize),
    One(&'a Metric),
}

impl Columns<'_> {
    pub fn width(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::One(_) => 1,
        }
    }

    /// These columns of a table that has all events.
    pub fn select<I: Id>(self, all: Matrix<I>) -> Matrix<I> {
        let Self::One(metric) = self else { return all };
        let costs = all.costs.chunks_exact(all.width).map(|row| metric.of(row)).collect();
        Matrix { width: 1, costs, id: PhantomData }
    }

    /// Adds a row of the profile's costs to a row of these columns.
    #[inline]
    pub fn add(self, sums: &mut [Cost], costs: &[Cost]) {
        match self {
            Self::All(_) => add_costs(sums, costs),
            Self::One(metric) => add_costs(sums, &[metric.of(costs)]),
        }
    }
}

pub fn is_zero(costs: &[Cost]) -> bool {
    costs.iter().all(|&cost| cost == 0)
}
