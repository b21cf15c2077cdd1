//! Holding samples back until the run's length is known.
//!
//! Only then can a sample be given its slot, or be held against a percentage. Samples need not come
//! in the order of their times, and the input is read once, so it may be a pipe.

use std::ops::Range;

use super::{Cost, Id, LabelSetId, OriginId, Sample, StackId, Stacks, Timeline};
use crate::error::Result;
use crate::io::spill::Spill;
use crate::time_range::{Excerpt, TimeRange};

/// What the cost of an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// An amount that arose at one moment.
    Amount,
    /// The weight of one sample.
    Sampled,
    /// Nanoseconds that passed from the entry's time on.
    Wait,
}

/// One cost of one sample.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub sample: Sample,
    pub column: usize,
    pub cost: Cost,
    pub nature: Nature,
    pub time: Option<u64>,
}

impl Entry {
    #[inline]
    pub fn add_to(self, stacks: &mut Stacks) -> Result<()> {
        if self.nature == Nature::Sampled {
            stacks.counts.add(self.sample.origin, self.column, 1, self.cost);
        }
        stacks.samples.add_one(self.sample, self.column, self.cost).map(drop)
    }

    fn encode(self) -> [u64; 4] {
        let Sample { stack, origin, labels, .. } = self.sample;
        let pair = |high: usize, low: usize| (high as u64) << 32 | low as u64;
        let tag = self.column << 3 | (self.nature as usize) << 1 | usize::from(self.time.is_some());
        let (cost, time) = (self.cost.cast_unsigned(), self.time.unwrap_or(0));
        [pair(stack.index(), origin.index()), pair(labels.index(), tag), cost, time]
    }

    fn decode([first, second, cost, time]: [u64; 4]) -> Self {
        let pair = |word: u64| ((word >> 32) as usize, word as u32 as usize);
        let ((stack, origin), (labels, tag)) = (pair(first), pair(second));
        let sample = Sample {
            stack: StackId::from_index(stack),
            origin: OriginId::from_index(origin),
            labels: LabelSetId::from_index(labels),
            ..Sample::default()
        };
        Self {
            sample,
            column: tag >> 3,
            cost: cost.cast_signed(),
            nature: [Nature::Amount, Nature::Sampled, Nature::Wait][tag >> 1 & 3],
            time: (tag & 1 == 1).then_some(time),
        }
    }
}

#[derive(Debug)]
pub struct SampleLog {
    entries: Spill<4>,
    pub range: Option<TimeRange>,
    keeps_slots: bool,
}

impl SampleLog {
    pub fn new(range: Option<TimeRange>, keeps_slots: bool) -> Self {
        Self { entries: Spill::default(), range, keeps_slots }
    }

    #[inline(never)]
    pub fn push(&mut self, entry: Entry) -> Result<()> {
        self.entries.push(entry.encode())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds what lies in the range, given the run's first and last time. Returns the number of
    /// costs that were left out for having no time.
    pub fn replay(self, times: Option<(u64, u64)>, stacks: &mut Stacks) -> Result<u64> {
        let Some((first, last)) = times else {
            return self.entries.drain(|words| Entry::decode(words).add_to(stacks)).map(|()| 0);
        };
        let range = self.range.unwrap_or_default();
        let (kept, shown) = (range.within(last - first), Excerpt::of(range, last - first).nanos);
        let timeline =
            self.keeps_slots.then(|| Timeline::new(shown.start, shown.end - shown.start));
        stacks.timeline = timeline;

        let mut untimed = 0;
        self.entries.drain(|words| {
            let mut entry = Entry::decode(words);
            match entry.time.map(|time| time - first) {
                None if self.range.is_some() => untimed += 1,
                None => entry.add_to(stacks)?,
                Some(start) if entry.nature == Nature::Wait => {
                    let end = start + entry.cost.cast_unsigned();
                    add_wait(entry, start.max(kept.start)..end.min(kept.end), stacks)?;
                }
                Some(time) if kept.contains(&time) => {
                    entry.sample.slot = timeline.map(|it| it.slot_at(time)).unwrap_or_default();
                    entry.add_to(stacks)?;
                }
                Some(_) => {}
            }
            Ok(())
        })?;
        Ok(untimed)
    }
}

/// Adds these times of a wait, each to the slot that it lies in.
fn add_wait(entry: Entry, times: Range<u64>, stacks: &mut Stacks) -> Result<()> {
    match stacks.timeline {
        _ if times.is_empty() => Ok(()),
        None => Entry { cost: (times.end - times.start).cast_signed(), ..entry }.add_to(stacks),
        Some(timeline) => timeline.split(times).try_for_each(|(slot, nanos)| {
            let sample = Sample { slot, ..entry.sample };
            Entry { sample, cost: nanos.cast_signed(), ..entry }.add_to(stacks)
        }),
    }
}
