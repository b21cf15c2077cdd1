//! The body of a sampled profile: call stacks with costs.

use foldhash::HashMap;

use super::{
    Cost, FrameId, IdVec, Label, LabelSetId, LabelValue, Rows, Table, Tally, TextId, typed_id,
};
use crate::error::Result;

typed_id! {
    /// A stack in [`Stacks`].
    pub StackId
}

impl StackId {
    /// The stack with no frames, from which all others grow.
    pub const ROOT: Self = Self(0);
}

/// What a row of costs belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sample {
    pub stack: StackId,
    pub labels: LabelSetId,
}

/// Stacks as a trie: each is its parent and one more frame, and comes after its parent.
///
/// A sample's cost is the self cost of its stack's last frame. Readers give every sample at
/// least one frame.
#[derive(Clone, Debug)]
pub struct Stacks {
    links: IdVec<StackId, (StackId, FrameId)>,
    children: HashMap<(StackId, FrameId), StackId>,
    pub label_sets: Table<LabelSetId, Box<[Label]>>,
    pub samples: Tally<Sample>,
}

impl Default for Stacks {
    fn default() -> Self {
        let mut label_sets = Table::default();
        label_sets.intern(Box::default());
        let (children, samples) = Default::default();
        Self { links: IdVec::filled(Default::default(), 1), children, label_sets, samples }
    }
}

impl Stacks {
    /// The stack in which `parent` calls `frame`.
    #[inline]
    pub fn child(&mut self, parent: StackId, frame: FrameId) -> StackId {
        *self.children.entry((parent, frame)).or_insert_with(|| self.links.push((parent, frame)))
    }

    /// The stack with these frames below `parent`, outermost first.
    pub fn descend(
        &mut self,
        parent: StackId,
        frames: impl IntoIterator<Item = FrameId>,
    ) -> StackId {
        frames.into_iter().fold(parent, |stack, frame| self.child(stack, frame))
    }

    /// A stack's parent and last frame, unless it is the root.
    #[inline]
    pub fn link(&self, stack: StackId) -> Option<(StackId, FrameId)> {
        (stack != StackId::ROOT).then(|| self.links[stack])
    }

    /// Every stack but the root, with its parent and last frame. Parents come first.
    pub fn links(&self) -> impl DoubleEndedIterator<Item = (StackId, StackId, FrameId)> {
        self.links.entries().skip(1).map(|(stack, &(parent, frame))| (stack, parent, frame))
    }

    /// The number of stacks, the root included.
    pub fn count(&self) -> usize {
        self.links.len()
    }

    /// The frames of a stack, innermost first.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(self.link(stack), |&(parent, _)| self.link(parent))
            .map(|(_, frame)| frame)
    }

    /// The costs of each distinct sample.
    pub fn rows(&self) -> &Rows<Sample> {
        self.samples.rows()
    }

    /// The first value under `key` in a set of labels.
    pub fn label(&self, labels: LabelSetId, key: TextId) -> Option<LabelValue> {
        self.label_sets[labels].iter().find(|label| label.key == key).map(|label| label.value)
    }

    /// A value for every stack, computed from its parent's value and its last frame.
    pub fn inherit<T>(&self, root: T, mut step: impl FnMut(&T, FrameId) -> T) -> IdVec<StackId, T> {
        let mut values = IdVec::default();
        values.push(root);
        for (_, parent, frame) in self.links() {
            values.push(step(&values[parent], frame));
        }
        values
    }

    /// The same samples on other stacks. `place` is given the new stacks, a new parent and an old
    /// frame, and returns the new stack: the parent itself to drop the frame, or a longer one.
    pub fn rebuild(
        &self,
        mut place: impl FnMut(&mut Self, StackId, FrameId) -> StackId,
    ) -> Result<Self> {
        let mut new = Self { label_sets: self.label_sets.clone(), ..Self::default() };
        let moved = self.inherit(StackId::ROOT, |&parent, frame| place(&mut new, parent, frame));
        for (sample, costs) in self.rows().iter() {
            new.samples.add(Sample { stack: moved[sample.stack], ..*sample }, costs)?;
        }
        Ok(new)
    }

    /// The costs booked to each frame as the last of a stack.
    pub fn self_costs(&self) -> impl Iterator<Item = (FrameId, &[Cost])> {
        self.rows().iter().filter_map(|(sample, costs)| Some((self.link(sample.stack)?.1, costs)))
    }
}
