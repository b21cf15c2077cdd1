//! Replaying allocations and frees in one pass, to find what was live at the peak.

use crate::error::{Error, Result};
use crate::model::{Cost, Event, HeapEvent, Unit, overflow};

/// Blocks of one size from one stack.
#[derive(Clone, Copy, Default)]
struct Kind {
    size: Cost,
    trace: u32,
    allocated: Cost,
    temporary: Cost,
    live: Cost,
    /// The blocks that were live at the maximum that has the number `saved_for`.
    saved_live: Cost,
    saved_for: u64,
}

/// The heap so far.
#[derive(Default)]
pub struct Replay {
    kinds: Vec<Kind>,
    live_bytes: Cost,
    peak_bytes: Cost,
    /// How often the heap has been larger than ever before.
    maxima: u64,
    /// The kind that was just allocated, unless something was freed since.
    latest: Option<u64>,
}

/// The events, in the order of the costs that [`Replay::for_each_kind`] gives.
pub fn events() -> [Event; 6] {
    [
        HeapEvent::PeakSpace.event(),
        HeapEvent::AllocSpace.event(),
        HeapEvent::AllocObjects.event(),
        Event::new("temporary_objects", Unit::Count),
        HeapEvent::InuseSpace.event(),
        HeapEvent::InuseObjects.event(),
    ]
}

impl Replay {
    pub fn add_kind(&mut self, size: u64, trace: u32) -> Result<()> {
        let size = size.try_into().map_err(|_| overflow())?;
        self.kinds.push(Kind { size, trace, ..Kind::default() });
        Ok(())
    }

    #[inline]
    pub fn allocate(&mut self, index: u64) -> Result<()> {
        let kind = self.about_to_change(index)?;
        kind.live += 1;
        kind.allocated += 1;
        let size = kind.size;
        self.live_bytes = self.live_bytes.checked_add(size).ok_or_else(overflow)?;
        if self.live_bytes > self.peak_bytes {
            self.peak_bytes = self.live_bytes;
            self.maxima += 1;
        }
        self.latest = Some(index);
        Ok(())
    }

    #[inline]
    pub fn free(&mut self, index: u64) -> Result<()> {
        let is_temporary = self.latest.take() == Some(index);
        let kind = self.about_to_change(index)?;
        if kind.live == 0 {
            return Err(Error::new(format!(
                "a block of kind {index:x} is freed, and none is live"
            )));
        }
        kind.live -= 1;
        kind.temporary += Cost::from(is_temporary);
        self.live_bytes -= kind.size;
        Ok(())
    }

    /// Visits the trace and the costs of each kind that was allocated.
    pub fn for_each_kind(&self, mut visit: impl FnMut(u32, &[Cost]) -> Result<()>) -> Result<()> {
        for kind in self.kinds.iter().filter(|kind| kind.allocated > 0) {
            let Kind { size, allocated, temporary, live, .. } = *kind;
            let at_peak = if kind.saved_for == self.maxima { kind.saved_live } else { live };
            let bytes = size.checked_mul(allocated).ok_or_else(overflow)?;
            visit(kind.trace, &[size * at_peak, bytes, allocated, temporary, size * live, live])?;
        }
        Ok(())
    }

    /// A kind's count is saved when it first changes after a maximum. Saving all at each maximum
    /// would be quadratic.
    #[inline]
    fn about_to_change(&mut self, index: u64) -> Result<&mut Kind> {
        let Some(kind) = usize::try_from(index).ok().and_then(|it| self.kinds.get_mut(it)) else {
            return Err(Error::new(format!("no `a` line defines the kind {index:x}")));
        };
        if kind.saved_for != self.maxima {
            (kind.saved_live, kind.saved_for) = (kind.live, self.maxima);
        }
        Ok(kind)
    }
}
