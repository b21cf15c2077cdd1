//! What memprof's events add up to, for each frame.

use foldhash::HashMap;

use crate::error::Result;
use crate::model::EventKind::{Flow, Level};
use crate::model::{
    Cost, Event, EventKind, FrameId, Id, IdVec, Sample, StacksBuilder, Unit, overflow,
};

/// In the order of [`Column`].
const EVENTS: [(&str, Unit, EventKind); 7] = [
    ("alloc_objects", Unit::Count, Flow),
    ("realloc_objects", Unit::Count, Flow),
    ("free_objects", Unit::Count, Flow),
    ("alloc_space", Unit::Bytes, Flow),
    ("free_space", Unit::Bytes, Flow),
    ("inuse_objects", Unit::Count, Level),
    ("inuse_space", Unit::Bytes, Level),
];

#[derive(Clone, Copy)]
enum Column {
    Allocations,
    Reallocations,
    Frees,
    BytesAllocated,
    BytesFreed,
    LiveBlocks,
    LiveBytes,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub address: u64,
    pub size: u64,
}

/// An allocation, a free, or with both blocks a reallocation.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub frame: FrameId,
    pub old: Option<Block>,
    pub new: Option<Block>,
}

#[derive(Default)]
pub struct Ledger {
    /// They are too wide to overflow.
    sums: IdVec<FrameId, [u128; EVENTS.len()]>,
    /// The size and the owner of each block, by its address.
    live: HashMap<u64, (u64, FrameId)>,
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    /// A block belongs to whoever last allocated or reallocated it.
    #[inline]
    pub fn enter(&mut self, Change { frame, old, new }: Change) {
        self.sums.grow_to(frame.index() + 1);
        let sums = &mut self.sums[frame];
        let count = match (old, new) {
            (Some(_), Some(_)) => Column::Reallocations,
            (Some(_), None) => Column::Frees,
            (None, _) => Column::Allocations,
        };
        sums[count as usize] += 1;
        if let Some(old) = old {
            sums[Column::BytesFreed as usize] += u128::from(old.size);
            self.live.remove(&old.address);
        }
        if let Some(new) = new {
            sums[Column::BytesAllocated as usize] += u128::from(new.size);
            self.live.insert(new.address, (new.size, frame));
        }
    }

    /// Adds the events, and a sample for each frame.
    pub fn close(mut self, builder: &mut StacksBuilder) -> Result<()> {
        for &(size, owner) in self.live.values() {
            let sums = &mut self.sums[owner];
            sums[Column::LiveBlocks as usize] += 1;
            sums[Column::LiveBytes as usize] += u128::from(size);
        }
        for (name, unit, kind) in EVENTS {
            builder.head.events.add(Event { kind, ..Event::new(name, unit) })?;
        }
        builder.head.events.set_main(EVENTS[Column::BytesAllocated as usize].0);
        for (frame, sums) in self.sums.entries() {
            let stack = builder.stack(&[frame])?;
            let costs: Result<Vec<_>, _> = sums.iter().map(|&sum| Cost::try_from(sum)).collect();
            builder.add(Sample { stack, ..Sample::default() }, &costs.map_err(|_| overflow())?)?;
        }
        Ok(())
    }
}
