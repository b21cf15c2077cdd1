//! The body of a CPU profile: samples, each with the state of the virtual machine and its stacks.

use nom::Parser;
use nom::combinator::{fail, verify};
use nom::multi::many_till;

use super::join::join;

use super::stream::{END, Parsed, Records, byte, number};
use super::symbols::{Location, Symbol, SymbolTable, c_function, lua_line, prototype, trace};
use crate::error::{ErrorKind, Result};
use crate::model::{Event, Label, LabelValue, Profile, Sample, Unit, check_depth};

/// The states of the virtual machine, by the first byte of their samples.
const STATES: [&str; 10] =
    ["INTERP", "LFUNC", "FFUNC", "CFUNC", "GC", "EXIT", "RECORD", "OPT", "ASM", "TRACE"];

const STATE_LABEL: &str = "vmstate";

pub enum SysprofRecord<'a> {
    Symbol(Symbol<'a>),
    /// Both stacks are innermost first.
    Sample {
        state: &'static str,
        lua: Vec<Location>,
        host: Vec<Location>,
    },
}

pub struct Sysprof {
    version: u8,
    pub table: SymbolTable,
}

impl Records for Sysprof {
    type Record<'a> = SysprofRecord<'a>;

    const NAME: &str = "a sysprof stream";

    fn parse<'a>(&self, bytes: &'a [u8]) -> Parsed<'a, SysprofRecord<'a>> {
        let (bytes, header) = byte(bytes)?;
        let Some(&state) = STATES.get(usize::from(header)) else {
            let (bytes, symbol) = match (self.version, header) {
                (1, 10) | (2, 11) => c_function(bytes)?,
                (2, 10) => prototype(bytes)?,
                (2, 12) => trace(bytes, false)?,
                _ => return fail().parse(bytes),
            };
            return Ok((bytes, SysprofRecord::Symbol(symbol)));
        };
        let (bytes, (lua, host)) = match state {
            "LFUNC" | "FFUNC" | "CFUNC" => (lua_stack, host_stack).parse(bytes)?,
            "TRACE" => (number, lua_line)
                .map(|(number, function)| (vec![Location::TraceIn(number, function)], Vec::new()))
                .parse(bytes)?,
            _ => host_stack.map(|host| (Vec::new(), host)).parse(bytes)?,
        };
        Ok((bytes, SysprofRecord::Sample { state, lua, host }))
    }

    fn apply(&mut self, record: SysprofRecord) -> Result<()> {
        match record {
            SysprofRecord::Symbol(symbol) => self.table.define(symbol),
            SysprofRecord::Sample { state, lua, host } => self.add(state, &lua, &host)?,
        }
        Ok(())
    }
}

fn lua_stack(bytes: &[u8]) -> Parsed<'_, Vec<Location>> {
    many_till(lua_frame, verify(byte, |&tag| tag == END)).map(|(frames, _)| frames).parse(bytes)
}

fn lua_frame(bytes: &[u8]) -> Parsed<'_, Location> {
    match byte(bytes)? {
        (bytes, 1) => lua_line.map(Location::Lua).parse(bytes),
        (bytes, 2) => number.map(Location::C).parse(bytes),
        (bytes, 3) => number.map(Location::Builtin).parse(bytes),
        _ => fail().parse(bytes),
    }
}

fn host_stack(bytes: &[u8]) -> Parsed<'_, Vec<Location>> {
    let end = verify(number, |&address| address == 0);
    many_till(number.map(Location::C), end).map(|(frames, _)| frames).parse(bytes)
}

impl Sysprof {
    pub fn new(table: SymbolTable, version: u8) -> Self {
        Self { version, table }
    }

    pub fn finish(self) -> Result<Profile> {
        let mut builder = self.table.into_builder("LuaJIT sysprof");
        if builder.is_empty() {
            return Err(
                ErrorKind::Empty.because("no samples: sysprof ran for less than its interval")
            );
        }
        let column = builder.head.events.add(Event::new("samples", Unit::Count))?;
        builder.stacks.count_samples(column, 1);
        builder.finish()
    }

    fn add(&mut self, state: &str, lua: &[Location], host: &[Location]) -> Result<()> {
        check_depth(lua.len() + host.len())?;
        let [lua, host] = [lua, host].map(|stack| -> Vec<_> {
            stack.iter().rev().map(|&location| self.table.frame(location)).collect()
        });
        let builder = &mut self.table.builder;
        let symbols = &mut builder.head.symbols;
        let mut frames = join(&lua, &host, symbols);
        if frames.is_empty() {
            frames.push(symbols.synthetic_frame(&format!("[{state}]")));
        }
        let label =
            Label { key: symbols.text(STATE_LABEL), value: LabelValue::Text(symbols.text(state)) };
        let sample = Sample {
            stack: builder.stack(&frames)?,
            labels: builder.labels([label]),
            ..Sample::default()
        };
        builder.add(sample, &[1])
    }
}
