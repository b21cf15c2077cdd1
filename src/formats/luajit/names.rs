//! The names, files and lines of frames.

use crate::model::{Frame, FrameId, Function, ObjectId, Symbols, TextId};

/// The names of the builtins, one a line, in the order of their ids.
const BUILTINS: &str = include_str!("builtins.txt");

/// Version 2 tells traces with one number apart by the address of their machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TraceId {
    pub number: u64,
    pub code: Option<u64>,
}

/// A Lua function, which has no name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Prototype {
    /// With its leading `@` or `=`.
    pub chunk: TextId,
    pub line: u64,
}

/// The frame of a function that has only a name.
#[cold]
pub fn named_frame(symbols: &mut Symbols, name: &[u8]) -> FrameId {
    let function = symbols.function(ObjectId::UNKNOWN, name);
    symbols.bare_frame(function)
}

#[cold]
pub fn builtin_frame(symbols: &mut Symbols, id: u64) -> FrameId {
    let name = usize::try_from(id).ok().and_then(|id| BUILTINS.lines().nth(id));
    named_frame(symbols, name.map_or_else(|| format!("builtin#{id}"), str::to_owned).as_bytes())
}

#[cold]
pub fn lua_frame(symbols: &mut Symbols, prototype: Prototype, line: u64) -> FrameId {
    let file = file(symbols, prototype);
    // A builtin that is written in Lua has its name for a chunk, and no line.
    let name = match prototype.line {
        u64::MAX => file.clone(),
        defined => format!("{file}:{defined}"),
    };
    source_frame(symbols, &name, &file, prototype.line, line)
}

#[cold]
pub fn trace_frame(symbols: &mut Symbols, id: TraceId, start: Option<(Prototype, u64)>) -> FrameId {
    let code = id.code.map(|code| format!(" {code:#x}")).unwrap_or_default();
    let name = format!("TRACE [{}]{code}", id.number);
    let Some((prototype, line)) = start else { return named_frame(symbols, name.as_bytes()) };
    let name = format!("{name} started at {}:{line}", &symbols.texts[prototype.chunk]);
    let file = file(symbols, prototype);
    source_frame(symbols, &name, &file, line, line)
}

fn file(symbols: &Symbols, prototype: Prototype) -> String {
    let chunk = &symbols.texts[prototype.chunk];
    chunk.strip_prefix(['@', '=']).unwrap_or(chunk).to_owned()
}

fn source_frame(symbols: &mut Symbols, name: &str, file: &str, defined: u64, line: u64) -> FrameId {
    let [name, file] = [name, file].map(|text| symbols.texts.intern(text));
    let [defined, line] = [defined, line].map(|line| line.try_into().unwrap_or(0));
    let function = Function { line: defined, ..Function::new(ObjectId::UNKNOWN, name, file) };
    let function = symbols.functions.intern(function);
    symbols.frames.intern(Frame { function, file, line, ..Frame::default() })
}
