//! The symbol table, which the body may change as it goes, and the names that come from it.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexSet;
use nom::Parser;
use nom::combinator::{cond, fail};

use super::names::{Prototype, TraceId, builtin_frame, lua_frame, named_frame, trace_frame};
use super::stream::{Parsed, Records, byte, number, string};
use crate::error::{Result, quoted};
use crate::io::recent::Recent;
use crate::model::{FrameId, StacksBuilder, Table, TextId, typed_id};

/// An entry of the symbol table.
#[derive(Clone, Copy, Debug)]
pub enum Symbol<'a> {
    Prototype { address: u64, chunk: &'a [u8], line: u64 },
    CFunction { address: u64, name: &'a [u8] },
    Trace { id: TraceId, start: LuaLine },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LuaLine {
    pub prototype: u64,
    pub line: u64,
}

/// Where an event happened or what a frame runs, as the stream says it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Internal,
    Lua(LuaLine),
    C(u64),
    Builtin(u64),
    Trace(TraceId),
    /// A trace, by its number and the definition of the function that it starts in.
    TraceIn(u64, LuaLine),
}

pub fn prototype(bytes: &[u8]) -> Parsed<'_, Symbol<'_>> {
    let symbol = |(address, chunk, line)| Symbol::Prototype { address, chunk, line };
    (number, string, number).map(symbol).parse(bytes)
}

pub fn c_function(bytes: &[u8]) -> Parsed<'_, Symbol<'_>> {
    (number, string).map(|(address, name)| Symbol::CFunction { address, name }).parse(bytes)
}

pub fn trace(bytes: &[u8], has_code: bool) -> Parsed<'_, Symbol<'_>> {
    let (bytes, id) = trace_id(bytes, has_code)?;
    lua_line.map(|start| Symbol::Trace { id, start }).parse(bytes)
}

#[inline]
pub fn trace_id(bytes: &[u8], has_code: bool) -> Parsed<'_, TraceId> {
    (number, cond(has_code, number)).map(|(number, code)| TraceId { number, code }).parse(bytes)
}

#[inline]
pub fn lua_line(bytes: &[u8]) -> Parsed<'_, LuaLine> {
    (number, number).map(|(prototype, line)| LuaLine { prototype, line }).parse(bytes)
}

typed_id! {
    /// A [`Prototype`], which outlasts the reuse of its address.
    PrototypeId
}

/// What addresses and trace numbers mean at this point of the stream.
#[derive(Default)]
pub struct SymbolTable {
    pub builder: StacksBuilder,
    version: u8,
    prototypes: Table<PrototypeId, Prototype>,
    prototype_at: HashMap<u64, PrototypeId>,
    /// How often an address has gone from one prototype to another.
    reuses: u64,
    traces: HashMap<TraceId, LuaLine>,
    /// These are repeated over and over, so their names are interned only when they are used.
    c_names: HashMap<u64, Vec<u8>>,
    c_addresses: BTreeSet<u64>,
    /// The chunks whose name is their source text, of several lines.
    aliased: IndexSet<Vec<u8>>,

    internal_frame: Option<FrameId>,
    lua_frames: HashMap<(PrototypeId, u64), FrameId>,
    /// Each holds until the next of the `reuses`.
    recent_lines: Recent<(LuaLine, u64), FrameId, { 1 << 12 }>,
    trace_frames: HashMap<(TraceId, Option<(PrototypeId, u64)>), FrameId>,
    builtin_frames: HashMap<u64, FrameId>,
    /// Emptied when a C symbol changes.
    c_frames: HashMap<u64, FrameId>,
}

impl Records for SymbolTable {
    type Record<'a> = Symbol<'a>;

    const NAME: &str = "a LuaJIT symbol table";

    fn parse<'a>(&self, bytes: &'a [u8]) -> Parsed<'a, Symbol<'a>> {
        let (bytes, tag) = byte(bytes)?;
        match (self.version, tag) {
            (_, 0) => prototype(bytes),
            (2, 1) => trace(bytes, true),
            (3, 1) => c_function(bytes),
            (3, 2) => trace(bytes, false),
            _ => fail().parse(bytes),
        }
    }

    fn apply(&mut self, symbol: Symbol) -> Result<()> {
        self.define(symbol);
        Ok(())
    }
}

impl SymbolTable {
    pub fn new(version: u8) -> Self {
        Self { version, ..Self::default() }
    }

    /// Replaces any symbol with the same address or number from here on.
    pub fn define(&mut self, symbol: Symbol) {
        match symbol {
            Symbol::Prototype { address, chunk, line } => {
                let chunk = self.chunk_name(chunk);
                let id = self.prototypes.intern(Prototype { chunk, line });
                if self.prototype_at.insert(address, id).is_some_and(|earlier| earlier != id) {
                    self.reuses += 1;
                }
            }
            Symbol::Trace { id, start } => {
                self.traces.insert(id, start);
            }
            Symbol::CFunction { address, name } => {
                let known = self.c_names.entry(address).or_insert_with(|| {
                    self.c_addresses.insert(address);
                    Vec::new()
                });
                if known != name {
                    name.clone_into(known);
                    self.c_frames = HashMap::default();
                }
            }
        }
    }

    #[inline]
    pub fn frame(&mut self, location: Location) -> FrameId {
        match location {
            Location::Internal => *self
                .internal_frame
                .get_or_insert_with(|| self.builder.head.symbols.synthetic_frame("INTERNAL")),
            Location::Lua(at) => {
                self.recent_lines.get((at, self.reuses)).unwrap_or_else(|| self.line_frame(at))
            }
            Location::C(address) => self.c_frame(address),
            Location::Builtin(id) => *self
                .builtin_frames
                .entry(id)
                .or_insert_with(|| builtin_frame(&mut self.builder.head.symbols, id)),
            Location::Trace(id) => self.trace_frame(id, self.traces.get(&id).copied()),
            Location::TraceIn(number, function) => {
                let id = TraceId { number, code: None };
                let start = self.traces.get(&id).filter(|at| at.prototype == function.prototype);
                self.trace_frame(id, Some(*start.unwrap_or(&function)))
            }
        }
    }

    /// The builder, with comments that say how the chunk behind each alias begins.
    pub fn into_builder(mut self, creator: &str) -> StacksBuilder {
        let comment = |(index, chunk): (usize, &Vec<u8>)| {
            format!("{} is {}", alias(index), quoted(&chunk.trim_ascii().replace("\n", " ")))
        };
        let metadata = &mut self.builder.head.metadata;
        metadata.comments = self.aliased.iter().enumerate().map(comment).collect();
        metadata.creator = creator.into();
        self.builder
    }

    fn chunk_name(&mut self, chunk: &[u8]) -> TextId {
        if !chunk.contains(&b'\n') {
            return self.builder.head.symbols.texts.intern_bytes(chunk);
        }
        let (index, _) = self.aliased.insert_full(chunk.to_vec());
        self.builder.head.symbols.texts.intern(&alias(index))
    }

    fn line_frame(&mut self, at: LuaLine) -> FrameId {
        let Some(&id) = self.prototype_at.get(&at.prototype) else {
            return self.c_frame(at.prototype);
        };
        let frame = *self.lua_frames.entry((id, at.line)).or_insert_with(|| {
            lua_frame(&mut self.builder.head.symbols, self.prototypes[id], at.line)
        });
        self.recent_lines.insert((at, self.reuses), frame)
    }

    fn trace_frame(&mut self, id: TraceId, start: Option<LuaLine>) -> FrameId {
        let start = start.and_then(|at| Some((*self.prototype_at.get(&at.prototype)?, at.line)));
        *self.trace_frames.entry((id, start)).or_insert_with(|| {
            let start = start.map(|(prototype, line)| (self.prototypes[prototype], line));
            trace_frame(&mut self.builder.head.symbols, id, start)
        })
    }

    /// The symbols have no sizes, so an address belongs to the nearest at or below it.
    fn c_frame(&mut self, address: u64) -> FrameId {
        *self.c_frames.entry(address).or_insert_with(|| {
            match self.c_addresses.range(..=address).next_back() {
                Some(start) => named_frame(&mut self.builder.head.symbols, &self.c_names[start]),
                None => named_frame(
                    &mut self.builder.head.symbols,
                    format!("CFUNC {address:#x}").as_bytes(),
                ),
            }
        })
    }
}

fn alias(index: usize) -> String {
    format!("function_alias_{}", index + 1)
}
