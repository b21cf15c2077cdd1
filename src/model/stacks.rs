//! The body of a sampled profile: call stacks with costs.

use std::ops::{Deref, DerefMut};

use super::{
    Cost, FrameId, Id, Label, LabelSetId, LabelValue, Origin, OriginId, Rows, SampleCounts, Table,
    Tally, TallyKey, TextId, TimeSlot, Timeline, Trie, typed_id,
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
    /// Where the cost arose.
    pub stack: StackId,
    /// The process and thread.
    pub origin: OriginId,
    /// Whatever else tells it from other samples.
    pub labels: LabelSetId,
    /// When the cost arose, in the [`Stacks::timeline`].
    pub slot: TimeSlot,
}

impl TallyKey for Sample {
    #[inline]
    fn home(&self) -> Option<usize> {
        Some(self.stack.index())
    }
}

/// Samples and their stacks.
///
/// Stacks share their outer frames, so memory follows the number of distinct stacks. A sample's
/// cost is the self cost of its stack's innermost frame, and every sample has a frame.
#[derive(Clone, Debug)]
pub struct Stacks {
    trie: Trie<StackId, FrameId>,
    /// The origin behind each sample's id.
    pub origins: Table<OriginId, Origin>,
    /// The labels behind each sample's id.
    pub label_sets: Table<LabelSetId, Box<[Label]>>,
    /// What the samples' slots mean. It is there if the input has times, and
    /// [`Detail::Timeline`](crate::Detail::Timeline) asked for them. Some samples may still have none.
    pub timeline: Option<Timeline>,
    pub(crate) samples: Tally<Sample>,
    pub(crate) counts: SampleCounts,
}

impl Default for Stacks {
    fn default() -> Self {
        let (mut origins, mut label_sets) = (Table::default(), Table::default());
        origins.intern(Origin::default());
        label_sets.intern(Box::default());
        let (trie, samples, counts) = Default::default();
        Self { trie, origins, label_sets, timeline: None, samples, counts }
    }
}

#[doc(hidden)]
impl Deref for Stacks {
    type Target = Trie<StackId, FrameId>;

    fn deref(&self) -> &Self::Target {
        &self.trie
    }
}

#[doc(hidden)]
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

    /// A stack less its innermost frame, and that frame, unless the stack is empty.
    #[inline]
    pub fn link(&self, stack: StackId) -> Option<(StackId, FrameId)> {
        self.trie.link(stack)
    }

    /// The costs of each distinct sample.
    pub fn rows(&self) -> &Rows<Sample> {
        self.samples.rows()
    }

    /// The first value under `key` in a set of labels.
    pub fn label(&self, labels: LabelSetId, key: TextId) -> Option<LabelValue> {
        self.label_sets[labels].iter().find(|label| label.key == key).map(|label| label.value)
    }

    /// No stacks and no samples, but these origins, labels and slots under the same ids.
    pub(crate) fn empty_like(&self) -> Self {
        Self {
            origins: self.origins.clone(),
            label_sets: self.label_sets.clone(),
            timeline: self.timeline,
            counts: self.counts.clone(),
            ..Self::default()
        }
    }

    /// The same samples on other stacks. `place` is given the new stacks, a new parent and an old
    /// frame, and returns the new stack.
    pub(crate) fn rebuild(
        &self,
        mut place: impl FnMut(&mut Self, StackId, FrameId) -> StackId,
    ) -> Result<Self> {
        let mut new = self.empty_like();
        new.reserve_like(self);
        let moved = self.inherit(StackId::ROOT, |&parent, frame| place(&mut new, parent, frame));
        for (sample, costs) in self.rows().iter() {
            new.samples.add(Sample { stack: moved[sample.stack], ..*sample }, costs)?;
        }
        Ok(new)
    }

    /// Changes every origin. Samples that come out equal become one.
    pub(crate) fn edit_origins(&mut self, change: impl FnMut(&Origin) -> Origin) -> Result<()> {
        let changed = self.origins.map(change);
        match self.origins.refill(&changed) {
            Some(moved) => {
                let counts = std::mem::take(&mut self.counts);
                self.counts.absorb(&counts, &moved);
                self.move_samples(|_, it| Some(Sample { origin: moved[it.origin], ..it }))
            }
            None => Ok(()),
        }
    }

    /// Moves the samples to a timeline whose slots are as wide or wider, or takes their slots away.
    pub(crate) fn set_timeline(&mut self, timeline: Option<Timeline>) -> Result<()> {
        let old = std::mem::replace(&mut self.timeline, timeline);
        if old.is_none() || old.map(Timeline::slot_nanos) == timeline.map(Timeline::slot_nanos) {
            return Ok(());
        }
        self.move_samples(|stacks, it| {
            Some(Sample { slot: stacks.slot_around(it.slot, old), ..it })
        })
    }

    /// The slot here that holds one of a finer timeline.
    pub(crate) fn slot_around(&self, slot: TimeSlot, finer: Option<Timeline>) -> TimeSlot {
        let timelines = self.timeline.zip(finer);
        timelines.map_or(TimeSlot::NONE, |(timeline, finer)| timeline.slot_around(slot, finer))
    }

    /// Keeps the samples that `place` returns a sample for, as that sample.
    pub(crate) fn move_samples(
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
