//! The body of a sampled profile: call stacks with costs.

use std::ops::{Deref, DerefMut};

use super::{
    Cost, FrameId, Label, LabelSetId, LabelValue, Rows, Table, Tally, TextId, Trie, typed_id,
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

/// Samples and their stacks. It dereferences to the [`Trie`] of frames, outermost first.
///
/// A sample's cost is the self cost of its stack's last frame. Readers give every sample at
/// least one frame.
#[derive(Clone, Debug)]
pub struct Stacks {
    trie: Trie<StackId, FrameId>,
    pub label_sets: Table<LabelSetId, Box<[Label]>>,
    pub samples: Tally<Sample>,
}

impl Default for Stacks {
    fn default() -> Self {
        let mut label_sets = Table::default();
        label_sets.intern(Box::default());
        Self { trie: Trie::default(), label_sets, samples: Tally::default() }
    }
}

impl Deref for Stacks {
    type Target = Trie<StackId, FrameId>;

    fn deref(&self) -> &Self::Target {
        &self.trie
    }
}

impl DerefMut for Stacks {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.trie
    }
}

impl Stacks {
    /// The frames of a stack, innermost first.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        self.trie.items(stack)
    }

    /// The costs of each distinct sample.
    pub fn rows(&self) -> &Rows<Sample> {
        self.samples.rows()
    }

    /// The first value under `key` in a set of labels.
    pub fn label(&self, labels: LabelSetId, key: TextId) -> Option<LabelValue> {
        self.label_sets[labels].iter().find(|label| label.key == key).map(|label| label.value)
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

    /// Keeps the samples that `place` returns a sample for, as that sample.
    pub fn move_samples(
        &mut self,
        mut place: impl FnMut(&mut Self, Sample) -> Option<Sample>,
    ) -> Result<()> {
        for (&sample, costs) in std::mem::take(&mut self.samples).rows().iter() {
            if let Some(sample) = place(self, sample) {
                self.samples.add(sample, costs)?;
            }
        }
        Ok(())
    }

    /// The costs booked to each frame as the last of a stack.
    pub fn self_costs(&self) -> impl Iterator<Item = (FrameId, &[Cost])> {
        self.rows().iter().filter_map(|(sample, costs)| Some((self.link(sample.stack)?.1, costs)))
    }
}
