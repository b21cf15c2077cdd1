//! Making one stack of a sample's Lua stack and its host stack.
//!
//! A C function or a builtin that Lua called is on both, and pins them together. Between two such
//! pins the host entered the interpreter, and that is where the Lua frames between them ran.

use crate::model::{FrameId, Symbols, TextId};

/// The functions through which C runs Lua.
const ENTRY_POINTS: [&str; 4] = ["lua_call", "lua_pcall", "lua_cpcall", "lua_resume"];

/// How the labels in the interpreter's own code begin.
const INTERPRETER: [&str; 6] = ["lj_BC_", "lj_vm_", "lj_vmeta_", "lj_ff_", "lj_fff_", "lj_cont_"];

/// The interpreter's code that calls a C function.
const CALLS_C: &str = "lj_BC_FUNCC";

/// How the C code of a builtin begins: `lj_cf_table_sort` for `table.sort`.
const BUILTIN_CODE: [&str; 2] = ["lj_cf_", "lj_ffh_"];

/// How far down the host stack a pin is looked for, which keeps the work linear.
const MAX_PIN_DISTANCE: usize = 256;

/// All three stacks are outermost first. Each input keeps its order in the result.
pub fn join(lua: &[FrameId], mut host: &[FrameId], symbols: &Symbols) -> Vec<FrameId> {
    let name = |frame: FrameId| symbols.name(symbols.frames[frame].function);
    let is_native = |frame: FrameId| symbols.frames[frame].file == TextId::EMPTY;
    let mut joined = Vec::with_capacity(lua.len() + host.len());
    let mut add = |lua: &[FrameId], host: &[FrameId]| {
        let (outer, inner) = host.split_at(entry(host, name));
        joined.extend(outer.iter().chain(lua).chain(inner));
    };
    let mut waiting = 0;
    for (depth, &frame) in lua.iter().enumerate().filter(|&(_, &frame)| is_native(frame)) {
        let pins = |&other: &FrameId| other == frame || implements(name(other), name(frame));
        if let Some(pin) = host.iter().take(MAX_PIN_DISTANCE).position(pins) {
            let is_on_both = host[pin] == frame;
            add(&lua[waiting..depth + usize::from(!is_on_both)], &host[..pin]);
            add(&[], &host[pin..=pin]);
            (waiting, host) = (depth + 1, &host[pin + 1..]);
        }
    }
    // A backtrace may stop just short of the C function that the rest of the Lua stack starts with.
    let stops_at_call = host.last().is_some_and(|&last| name(last) == CALLS_C);
    if stops_at_call && lua.get(waiting).is_some_and(|&frame| is_native(frame)) {
        add(&[], std::mem::take(&mut host));
    }
    add(&lua[waiting..], host);
    joined
}

/// How many of these host frames come before the innermost run of the interpreter. With no sign
/// of one, the backtrace stopped short of it.
fn entry<'a>(host: &[FrameId], name: impl Fn(FrameId) -> &'a str) -> usize {
    let interprets =
        |&frame: &FrameId| INTERPRETER.iter().any(|start| name(frame).starts_with(start));
    let enters = |frame: &FrameId| interprets(frame) || ENTRY_POINTS.contains(&name(*frame));
    match host.iter().rposition(enters) {
        Some(last) => {
            last + 1 - host[..=last].iter().rev().take_while(|frame| interprets(frame)).count()
        }
        None => host.len(),
    }
}

fn implements(symbol: &str, builtin: &str) -> bool {
    let in_c = builtin.bytes().map(|byte| if byte == b'.' { b'_' } else { byte });
    let name = BUILTIN_CODE.iter().find_map(|start| symbol.strip_prefix(start));
    name.is_some_and(|name| name.bytes().eq(in_c))
}
