//! The body of a memory profile: every allocation, reallocation and free.

use std::io::Read;

use foldhash::HashMap;
use nom::Parser;
use nom::combinator::fail;

use super::stream::{Parsed, Records, Stream, byte, number};
use super::symbols::{
    Location, Symbol, SymbolTable, c_function, lua_line, prototype, trace, trace_id,
};
use crate::error::{ErrorKind, Result};
use crate::io::parallel::overlap;
use crate::model::EventKind::{Flow, Level};
use crate::model::{Cost, Ending, Event, EventKind, FrameId, Id, Profile, Sample, Unit, overflow};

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

/// The bits of an event's first byte that say which blocks follow. A reallocation has both.
const HAS_NEW: u8 = 1;
const HAS_OLD: u8 = 2;

#[derive(Clone, Copy)]
pub struct Block {
    address: u64,
    size: u64,
}

pub enum MemprofRecord<'a> {
    Symbol(Symbol<'a>),
    Event { location: Location, old: Option<Block>, new: Option<Block> },
}

/// A change to the blocks that are live.
enum Change {
    Freed(u64),
    Allocated(Block, FrameId),
}

pub struct Memprof {
    version: u8,
    pub table: SymbolTable,
    /// The sums of each frame, by its index. They are too wide to overflow.
    sums: Vec<[u128; EVENTS.len()]>,
    /// The size and the owner of each block, by its address.
    live: HashMap<u64, (u64, FrameId)>,
    /// Those that `live` has yet to take in.
    changes: Vec<Change>,
    failed_allocations: u64,
}

impl Records for Memprof {
    type Record<'a> = MemprofRecord<'a>;

    const NAME: &str = "a memprof stream";

    #[inline]
    fn parse<'a>(&self, bytes: &'a [u8]) -> Parsed<'a, MemprofRecord<'a>> {
        let (bytes, header) = byte(bytes)?;
        let (source, kind) = (header >> 2, header & (HAS_OLD | HAS_NEW));
        let (bytes, location) = match (source, kind) {
            (0, _) | (_, 0) => return self.symbol(bytes, header),
            (1, _) => (bytes, Location::Internal),
            (2, _) => lua_line.map(Location::Lua).parse(bytes)?,
            (3, _) => number.map(Location::C).parse(bytes)?,
            (4, _) if self.version >= 2 => trace_id(bytes, self.version == 2)
                .map(|(bytes, id)| (bytes, Location::Trace(id)))?,
            _ => return fail().parse(bytes),
        };
        let (bytes, old) = block(bytes, kind & HAS_OLD != 0)?;
        let (bytes, new) = block(bytes, kind & HAS_NEW != 0)?;
        Ok((bytes, MemprofRecord::Event { location, old, new }))
    }

    #[inline]
    fn apply(&mut self, record: MemprofRecord) -> Result<()> {
        match record {
            MemprofRecord::Symbol(symbol) => self.table.define(symbol),
            MemprofRecord::Event { new: Some(Block { address: 0, .. }), .. } => {
                self.failed_allocations += 1
            }
            MemprofRecord::Event { location, old, new } => self.account(location, old, new),
        }
        Ok(())
    }
}

#[inline]
fn block(bytes: &[u8], is_present: bool) -> Parsed<'_, Option<Block>> {
    if !is_present {
        return Ok((bytes, None));
    }
    let (bytes, address) = number(bytes)?;
    let (bytes, size) = number(bytes)?;
    Ok((bytes, Some(Block { address, size })))
}

impl Memprof {
    pub fn new(table: SymbolTable, version: u8) -> Self {
        let (sums, live, changes) = Default::default();
        Self { version, table, sums, live, changes, failed_allocations: 0 }
    }

    /// Reads the body. Keeping track of the live blocks is half the work, and has a thread of its own.
    pub fn read(&mut self, stream: &mut Stream<impl Read + Send>) -> Result<Ending> {
        let (mut live, mut ending) = (HashMap::default(), None);
        let read_block = |changes: &mut Vec<Change>| {
            if ending.is_some() {
                return Ok(false);
            }
            ending = stream.read_block(self)?;
            std::mem::swap(changes, &mut self.changes);
            Ok(true)
        };
        overlap(read_block, |changes| {
            for change in changes.drain(..) {
                match change {
                    Change::Freed(address) => live.remove(&address),
                    Change::Allocated(block, owner) => {
                        live.insert(block.address, (block.size, owner))
                    }
                };
            }
            Ok(())
        })?;
        self.live = live;
        Ok(ending.expect("blocks are read until the body ends"))
    }

    pub fn finish(mut self) -> Result<Profile> {
        if self.sums.is_empty() {
            return Err(ErrorKind::Empty
                .because("no samples: nothing was allocated or freed while memprof ran"));
        }
        let mut builder = self.table.into_builder("LuaJIT memprof");
        if self.failed_allocations > 0 {
            builder.head.remarks.warn(format!(
                "{} allocations failed and are not counted",
                self.failed_allocations
            ));
        }
        for &(size, owner) in self.live.values() {
            let sums = &mut self.sums[owner.index()];
            sums[Column::LiveBlocks as usize] += 1;
            sums[Column::LiveBytes as usize] += u128::from(size);
        }
        for (name, unit, kind) in EVENTS {
            builder.head.events.add(Event { kind, ..Event::new(name, unit) })?;
        }
        builder.head.events.set_main(EVENTS[Column::BytesAllocated as usize].0);
        for (frame, sums) in self.sums.iter().enumerate() {
            let stack = builder.stack(&[FrameId::from_index(frame)])?;
            let costs: Result<Vec<_>, _> = sums.iter().map(|&sum| Cost::try_from(sum)).collect();
            builder.add(Sample { stack, ..Sample::default() }, &costs.map_err(|_| overflow())?)?;
        }
        builder.finish()
    }

    fn symbol<'a>(&self, bytes: &'a [u8], header: u8) -> Parsed<'a, MemprofRecord<'a>> {
        let (bytes, symbol) = match (self.version, header) {
            (3, 0x08) => prototype(bytes)?,
            // 0x01 gives the path of a library whose symbols could not be read.
            (3, 0x0c | 0x01) => c_function(bytes)?,
            (3, 0x10) => trace(bytes, false)?,
            _ => return fail().parse(bytes),
        };
        Ok((bytes, MemprofRecord::Symbol(symbol)))
    }

    /// A block belongs to whoever last allocated or reallocated it.
    #[inline]
    fn account(&mut self, location: Location, old: Option<Block>, new: Option<Block>) {
        let frame = self.table.frame(location);
        if self.sums.len() <= frame.index() {
            self.sums.resize(frame.index() + 1, Default::default());
        }
        let sums = &mut self.sums[frame.index()];
        let count = match (old, new) {
            (Some(_), Some(_)) => Column::Reallocations,
            (Some(_), None) => Column::Frees,
            (None, _) => Column::Allocations,
        };
        sums[count as usize] += 1;
        if let Some(old) = old {
            sums[Column::BytesFreed as usize] += u128::from(old.size);
            self.changes.push(Change::Freed(old.address));
        }
        if let Some(new) = new {
            sums[Column::BytesAllocated as usize] += u128::from(new.size);
            self.changes.push(Change::Allocated(new, frame));
        }
    }
}
