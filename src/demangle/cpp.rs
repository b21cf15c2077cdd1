//! C++ in the Itanium ABI, as GCC and Clang mangle it.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::{MAX_NAME_BYTES, is_word_byte, length_prefixed};

/// Deep enough for heavily templated code, and shallow enough for a 2 MiB stack.
const MAX_DEPTH: u32 = 192;

pub fn demangle(symbol: &str) -> Option<String> {
    let encoding = encoding(symbol)?;
    match thunk(encoding) {
        Some((kind, target)) => Some(format!("{kind} to {}", decode(&format!("_Z{target}"))?)),
        None => template_constructor(symbol).or_else(|| decode(symbol)),
    }
}

pub fn has_internal_linkage(symbol: &str) -> bool {
    let marks_static = |pair: &[u8]| pair[0] == b'L' && pair[1].is_ascii_digit();
    encoding(symbol).is_some_and(|encoding| {
        encoding.contains("_GLOBAL__N") || encoding.as_bytes().windows(2).any(marks_static)
    })
}

/// What follows `_Z`, or macOS's `__Z`.
fn encoding(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("_Z").or_else(|| symbol.strip_prefix("__Z"))
}

/// A thunk's kind and target, so that it can be worded as Valgrind, perf and `c++filt` word it.
fn thunk(encoding: &str) -> Option<(&'static str, &str)> {
    match encoding.split_at_checked(2)? {
        ("Th", rest) => Some(("non-virtual thunk", rest.split_once('_')?.1)),
        ("Tv", rest) => Some(("virtual thunk", rest.splitn(3, '_').nth(2)?)),
        _ => None,
    }
}

/// The library takes a constructor template's first parameter for a return type, and drops it.
/// Overloads would then merge, so this gives it a `void` to drop.
fn template_constructor(symbol: &str) -> Option<String> {
    const MAX_TRIES: usize = 64;
    let start = symbol.find("C1I").or_else(|| symbol.find("C2I"))?;
    let name = decode_with(symbol, DemangleOptions::new().no_params().no_return_type())?;
    let has_the_name =
        |text: &String| text.strip_prefix(&name).is_some_and(|rest| rest.starts_with('('));
    decode(symbol).filter(|text| name.ends_with('>') && has_the_name(text))?;
    // The name ends at the first place where `void` does not become one of its arguments.
    let ends = (start..symbol.len()).filter(|&at| symbol.as_bytes()[at..].starts_with(b"EE"));
    let splits = ends.map(|at| symbol.split_at(at + 2)).take(MAX_TRIES);
    splits.filter_map(|(name, rest)| decode(&format!("{name}v{rest}"))).find(has_the_name)
}

/// The name alone of a function that is in no namespace: `_Z3fibl` or `fib(long)`.
pub fn global_function_name(symbol: &str) -> Option<&str> {
    if let Some(encoding) = encoding(symbol) {
        return Some(length_prefixed(encoding.strip_prefix('L').unwrap_or(encoding))?.0);
    }
    let (name, rest) = symbol.split_at(symbol.bytes().position(|byte| !is_word_byte(byte))?);
    let is_call = rest.starts_with('(') && rest.ends_with(')') && !rest.contains(")::");
    (is_call && !name.is_empty()).then_some(name)
}

fn decode(symbol: &str) -> Option<String> {
    decode_with(symbol, DemangleOptions::new())
}

fn decode_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    let parsing = ParseOptions::default().recursion_limit(MAX_DEPTH);
    let parsed = Symbol::new_with_options(symbol, &parsing).ok()?;
    let mut name = BoundedName::default();
    parsed.structured_demangle(&mut name, &options.recursion_limit(MAX_DEPTH)).ok()?;
    Some(name.0)
}

/// A name being written, which refuses to grow without end.
#[derive(Default)]
struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}
