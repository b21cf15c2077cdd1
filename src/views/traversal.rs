//! Walking stacks so that whatever recurs in one is counted once.

use super::matrix::{Columns, Matrix};
use crate::model::{Cost, FrameId, Groups, Id, StackId, Stacks, Visit};

/// A move of [`traverse`].
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Enter(FrameId),
    /// A sample on the current stack.
    Costs(&'a [Cost]),
    Leave(FrameId),
}

/// Walks the stacks that have samples. With each step comes the sum of all samples before it.
#[inline]
pub fn traverse(stacks: &Stacks, columns: Columns, mut visit: impl FnMut(Step, &[Cost])) {
    let rows = stacks.rows();
    let samples = Groups::<StackId, u32>::new(
        stacks.count(),
        rows.iter().map(|(sample, _)| sample.stack).zip(0..),
    );
    let mut so_far = vec![0; columns.width()];
    stacks.depth_first(
        |stack| !samples[stack].is_empty(),
        |step| match step {
            Visit::Leave(frame) => visit(Step::Leave(frame), &so_far),
            Visit::Enter(stack, frame) => {
                visit(Step::Enter(frame), &so_far);
                for (_, costs) in samples[stack].iter().map(|&row| rows.row(row as usize)) {
                    visit(Step::Costs(costs), &so_far);
                    columns.add(&mut so_far, costs);
                }
            }
        },
    );
}

/// For each key, the cost of the samples that a traversal met while the key was on the stack.
pub struct Inclusive<K> {
    depths: Vec<u32>,
    pub costs: Matrix<K>,
}

impl<K: Id> Inclusive<K> {
    /// Starts with this many keys. More may be entered.
    pub fn new(keys: usize, width: usize) -> Self {
        Self { depths: vec![0; keys], costs: Matrix::zeroed(keys, width) }
    }

    #[inline(always)]
    pub fn enter(&mut self, key: K, so_far: &[Cost]) {
        if self.depths.len() <= key.index() {
            self.depths.resize(key.index() + 1, 0);
            self.costs.grow_to(key);
        }
        self.depths[key.index()] += 1;
        if self.depths[key.index()] == 1 {
            self.costs[key].iter_mut().zip(so_far).for_each(|(sum, cost)| *sum -= cost);
        }
    }

    #[inline(always)]
    pub fn leave(&mut self, key: K, so_far: &[Cost]) {
        self.depths[key.index()] -= 1;
        if self.depths[key.index()] == 0 {
            self.costs[key].iter_mut().zip(so_far).for_each(|(sum, cost)| *sum += cost);
        }
    }
}

/// Like [`Inclusive`] for one event. It also tells which keys were on a stack more than once.
pub struct Nesting<K> {
    inclusive: Inclusive<K>,
    is_nested: Vec<bool>,
}

impl<K: Id> Nesting<K> {
    pub fn new(keys: usize) -> Self {
        Self { inclusive: Inclusive::new(keys, 1), is_nested: vec![false; keys] }
    }

    pub fn enter(&mut self, key: K, so_far: &[Cost]) {
        self.inclusive.enter(key, so_far);
        self.is_nested.resize(self.inclusive.depths.len(), false);
        self.is_nested[key.index()] |= self.inclusive.depths[key.index()] > 1;
    }

    pub fn leave(&mut self, key: K, so_far: &[Cost]) {
        self.inclusive.leave(key, so_far);
    }

    pub fn cost(&self, key: K) -> Cost {
        self.inclusive.costs[key][0]
    }

    pub fn is_nested(&self, key: K) -> bool {
        self.is_nested[key.index()]
    }
}
