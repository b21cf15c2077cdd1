//! The body of a memory profile: every allocation, reallocation and free.

use std::io::Read;

use nom::Parser;
use nom::combinator::fail;

use super::ledger::{Block, Change, Ledger};
use super::stream::{Parsed, Records, Stream, byte, number};
use super::symbols::{
    Location, Symbol, SymbolTable, c_function, lua_line, prototype, trace, trace_id,
};
use crate::error::{ErrorKind, Result};
use crate::io::parallel::{overlap, reclaim};
use crate::model::{Ending, Profile};

/// The bits of an event's first byte that say which blocks follow. A reallocation has both.
const HAS_NEW: u8 = 1;
const HAS_OLD: u8 = 2;

pub enum MemprofRecord<'a> {
    Symbol(Symbol<'a>),
    Event { location: Location, old: Option<Block>, new: Option<Block> },
}

pub struct Memprof {
    version: u8,
    pub table: SymbolTable,
    ledger: Ledger,
    /// Those that the ledger has yet to take in.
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
            MemprofRecord::Event { location, old, new } => {
                self.changes.push(Change { frame: self.table.frame(location), old, new })
            }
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
        let (ledger, changes) = Default::default();
        Self { version, table, ledger, changes, failed_allocations: 0 }
    }

    /// Reads the body. Keeping the ledger is half the work, and has a thread of its own.
    pub fn read(&mut self, stream: &mut Stream<impl Read + Send>) -> Result<Ending> {
        let (mut ledger, mut ending) = (Ledger::default(), None);
        let read_block = |changes: &mut Vec<Change>| {
            if ending.is_some() {
                return Ok(false);
            }
            reclaim(&mut self.changes);
            ending = stream.read_block(self)?;
            std::mem::swap(changes, &mut self.changes);
            Ok(true)
        };
        overlap(read_block, |changes| {
            changes.iter().for_each(|&change| ledger.enter(change));
            Ok(())
        })?;
        self.ledger = ledger;
        Ok(ending.expect("blocks are read until the body ends"))
    }

    pub fn finish(self) -> Result<Profile> {
        if self.ledger.is_empty() {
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
        self.ledger.close(&mut builder)?;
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
}
