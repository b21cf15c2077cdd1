//! The symbol table, which the body may change as it goes, and the names that come from it.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexSet;
use nom::Parser;
use nom::combinator::{cond, fail};

use super::stream::{Parsed, Records, byte, number, string};
use crate::error::{Result, quoted};
use crate::model::{
    Body, Frame, FrameId, Function, Metadata, ObjectId, Profile, Stacks, Symbols, TextId,
};

/// The names of the builtins, one a line, in the order of their ids.
const BUILTINS: &str = include_str!("builtins.txt");

/// An entry of the symbol table.
#[derive(Clone, Copy, Debug)]
pub enum Symbol<'a> {
    Prototype { address: u64, chunk: &'a [u8], line: u64 },
    CFunction { address: u64, name: &'a [u8] },
    Trace { id: TraceId, start: LuaLine },
}

/// Version 2 tells traces with one number apart by the address of their machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TraceId {
    pub number: u64,
    pub code: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// A trace, by its number and its start.
    TraceAt(u64, LuaLine),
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

#[derive(Clone, Copy, PartialEq)]
struct Prototype {
    /// With its leading `@` or `=`.
    chunk: TextId,
    line: u64,
}

/// What addresses and trace numbers mean at this point of the stream.
#[derive(Default)]
pub struct SymbolTable {
    pub symbols: Symbols,
    version: u8,
    prototypes: HashMap<u64, Prototype>,
    traces: HashMap<TraceId, LuaLine>,
    /// These are repeated over and over, so their names are interned only when they are used.
    c_names: HashMap<u64, Vec<u8>>,
    c_addresses: BTreeSet<u64>,
    /// The chunks whose name is their source text, of several lines.
    aliased: IndexSet<Vec<u8>>,
    /// The locations named since a symbol last changed.
    frames: HashMap<Location, FrameId>,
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
        let unchanged = match symbol {
            Symbol::Prototype { address, chunk, line } => {
                let prototype = Prototype { chunk: self.chunk_name(chunk), line };
                self.prototypes.insert(address, prototype) == Some(prototype)
            }
            Symbol::Trace { id, start } => self.traces.insert(id, start) == Some(start),
            Symbol::CFunction { address, name } => {
                let known = self.c_names.entry(address).or_insert_with(|| {
                    self.c_addresses.insert(address);
                    Vec::new()
                });
                let unchanged = known == name;
                name.clone_into(known);
                unchanged
            }
        };
        if !unchanged && !self.frames.is_empty() {
            self.frames = HashMap::default();
        }
    }

    #[inline]
    pub fn frame(&mut self, location: Location) -> FrameId {
        self.frames.get(&location).copied().unwrap_or_else(|| {
            let frame = self.name(location);
            self.frames.insert(location, frame);
            frame
        })
    }

    /// The frame of a function that has only a name.
    pub fn named_frame(&mut self, name: &[u8]) -> FrameId {
        let function = self.symbols.function(ObjectId::UNKNOWN, name);
        self.symbols.bare_frame(function)
    }

    /// A profile with no events yet. Its comments say how the chunk behind each alias begins.
    pub fn into_profile(self, creator: &str, stacks: Stacks) -> Profile {
        let comment = |(index, chunk): (usize, &Vec<u8>)| {
            format!("{} is {}", alias(index), quoted(&chunk.trim_ascii().replace("\n", " ")))
        };
        let comments = self.aliased.iter().enumerate().map(comment).collect();
        let metadata = Metadata { creator: creator.into(), comments, ..Metadata::default() };
        Profile {
            symbols: self.symbols,
            body: Body::Stacks(stacks),
            metadata,
            ..Profile::default()
        }
    }

    fn chunk_name(&mut self, chunk: &[u8]) -> TextId {
        if !chunk.contains(&b'\n') {
            return self.symbols.texts.intern_bytes(chunk);
        }
        let (index, _) = self.aliased.insert_full(chunk.to_vec());
        self.symbols.texts.intern(&alias(index))
    }

    #[cold]
    fn name(&mut self, location: Location) -> FrameId {
        match location {
            Location::Internal => self.named_frame(b"INTERNAL"),
            Location::Lua(at) => match self.prototypes.get(&at.prototype) {
                Some(&prototype) => self.lua_frame(prototype, at.line),
                None => self.c_frame(at.prototype),
            },
            Location::C(address) => self.c_frame(address),
            Location::Builtin(id) => {
                let name = usize::try_from(id).ok().and_then(|id| BUILTINS.lines().nth(id));
                let name = name.map_or_else(|| format!("builtin#{id}"), str::to_owned);
                self.named_frame(name.as_bytes())
            }
            Location::Trace(id) => self.trace_frame(id, self.traces.get(&id).copied()),
            Location::TraceAt(number, start) => {
                self.trace_frame(TraceId { number, code: None }, Some(start))
            }
        }
    }

    fn lua_frame(&mut self, prototype: Prototype, line: u64) -> FrameId {
        let file = self.file(prototype);
        // A builtin that is written in Lua has its name for a chunk, and no line.
        let name = match prototype.line {
            u64::MAX => file.clone(),
            defined => format!("{file}:{defined}"),
        };
        self.source_frame(&name, &file, prototype.line, line)
    }

    fn trace_frame(&mut self, id: TraceId, start: Option<LuaLine>) -> FrameId {
        let code = id.code.map(|code| format!(" {code:#x}")).unwrap_or_default();
        let name = format!("TRACE [{}]{code}", id.number);
        match start.and_then(|at| Some((*self.prototypes.get(&at.prototype)?, at.line))) {
            Some((prototype, line)) => {
                let name =
                    format!("{name} started at {}:{line}", &self.symbols.texts[prototype.chunk]);
                self.source_frame(&name, &self.file(prototype), line, line)
            }
            None => self.named_frame(name.as_bytes()),
        }
    }

    /// The symbols have no sizes, so an address belongs to the nearest at or below it.
    fn c_frame(&mut self, address: u64) -> FrameId {
        let name = match self.c_addresses.range(..=address).next_back() {
            Some(start) => self.c_names[start].clone(),
            None => format!("CFUNC {address:#x}").into_bytes(),
        };
        self.named_frame(&name)
    }

    fn file(&self, prototype: Prototype) -> String {
        let chunk = &self.symbols.texts[prototype.chunk];
        chunk.strip_prefix(['@', '=']).unwrap_or(chunk).to_owned()
    }

    fn source_frame(&mut self, name: &str, file: &str, defined: u64, line: u64) -> FrameId {
        let [name, file] = [name, file].map(|text| self.symbols.texts.intern(text));
        let [defined, line] = [defined, line].map(|line| line.try_into().unwrap_or(0));
        let function = Function { line: defined, ..Function::new(ObjectId::UNKNOWN, name, file) };
        let function = self.symbols.functions.intern(function);
        self.symbols.frames.intern(Frame { function, file, line, ..Frame::default() })
    }
}

fn alias(index: usize) -> String {
    format!("function_alias_{}", index + 1)
}
