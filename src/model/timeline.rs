//! When in a run costs arose, to the nearest of a few equal slots.

use std::ops::Range;

/// One of the slots of a [`Timeline`]. The default is [`TimeSlot::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeSlot(u8);

impl TimeSlot {
    /// The sample has no time, or its time was not kept.
    pub const NONE: Self = Self(0);

    /// Its position in the timeline, from 0.
    #[inline]
    pub fn index(self) -> Option<usize> {
        usize::from(self.0).checked_sub(1)
    }

    fn at(index: u64) -> Self {
        Self(index as u8 + 1)
    }
}

/// A run, cut into at most [`Timeline::MAX_SLOTS`] slots of one width. The last may be only partly
/// used.
///
/// A width is a millisecond times a power of two, so the slots of any two timelines nest, and
/// profiles are added and compared without splitting one. The runs in a sum all start together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeline {
    start: u64,
    duration: u64,
    width: u64,
}

impl Timeline {
    /// A stack has at most so many rows more for having times, however long the run.
    pub const MAX_SLOTS: usize = 128;

    /// A 64th of a millisecond.
    const MIN_WIDTH: u64 = 15_625;

    /// The finest timeline of these nanoseconds after a run's first sample.
    pub(crate) fn new(start: u64, duration: u64) -> Self {
        let least = duration.div_ceil(Self::MAX_SLOTS as u64).div_ceil(Self::MIN_WIDTH);
        Self { start, duration, width: Self::MIN_WIDTH * least.next_power_of_two() }
    }

    /// From the run's first sample to the first slot. It is 0 unless a part of the run was chosen.
    pub fn start_nanos(self) -> u64 {
        self.start
    }

    /// From the start of the first slot to the last sample, or to the end of the chosen part.
    pub fn duration_nanos(self) -> u64 {
        self.duration
    }

    /// The width of each slot.
    pub fn slot_nanos(self) -> u64 {
        self.width
    }

    /// The number of slots, which is at least 1.
    pub fn slots(self) -> usize {
        self.duration.div_ceil(self.width).max(1) as usize
    }

    /// The slot of a time that is counted from the run's first sample.
    pub(crate) fn slot_at(self, time: u64) -> TimeSlot {
        TimeSlot::at(((time - self.start) / self.width).min(self.slots() as u64 - 1))
    }

    /// The slots that a stretch of the timeline lies in, each with the nanoseconds in it.
    pub(crate) fn split(self, times: Range<u64>) -> impl Iterator<Item = (TimeSlot, u64)> {
        let mut time = times.start;
        std::iter::from_fn(move || {
            let left = times.end.checked_sub(time).filter(|&left| left > 0)?;
            let nanos = left.min(self.width - (time - self.start) % self.width);
            let slot = self.slot_at(time);
            time += nanos;
            Some((slot, nanos))
        })
    }

    /// The timeline of two runs that are laid over each other.
    pub(crate) fn with_run(self, other: Self) -> Self {
        let (start, duration) = (self.start.min(other.start), self.duration.max(other.duration));
        Self { start, duration, ..self.as_coarse_as(other) }
    }

    /// The same stretch of time, in the wider slots of the two.
    pub(crate) fn as_coarse_as(self, other: Self) -> Self {
        Self { width: self.width.max(other.width), ..self }
    }

    /// The slot that holds one of a timeline that is as fine or finer.
    pub(crate) fn slot_around(self, slot: TimeSlot, finer: Self) -> TimeSlot {
        let merged = |index| TimeSlot::at(index as u64 / (self.width / finer.width));
        slot.index().map_or(TimeSlot::NONE, merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_duration_fits_the_slots() {
        for duration in [0, 1, 2_000_000, 128_000_000, 128_000_001, 3_600_000_000_000, u64::MAX] {
            let timeline = Timeline::new(0, duration);
            assert!(timeline.slots() <= Timeline::MAX_SLOTS);
            assert!(timeline.slots() > 64 || timeline.width == Timeline::MIN_WIDTH);
            assert_eq!(timeline.slot_at(0).index(), Some(0));
            assert_eq!(timeline.slot_at(duration).index(), Some(timeline.slots() - 1));
            assert_eq!(timeline.split(0..duration).map(|(_, nanos)| nanos).sum::<u64>(), duration);
        }
        assert_eq!(Timeline::new(0, 1_000_000_000).slot_nanos(), 8_000_000);
    }

    #[test]
    fn a_wait_is_split_at_the_edges_of_slots() {
        let timeline = Timeline::new(500, 100_000_000);
        let pieces: Vec<_> = timeline.split(900_500..2_200_500).collect();
        let expected = [(0, 100_000), (1, 1_000_000), (2, 200_000)];
        assert_eq!(pieces, expected.map(|(slot, nanos)| (TimeSlot::at(slot), nanos)));
    }
}
