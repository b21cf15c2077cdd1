//! C++ in the Itanium ABI, as GCC and Clang mangle it.
//!
//! `parse` turns a symbol into a `tree`, and `print` spells that as `c++filt -i` does. Valgrind,
//! perf and `nm -C` spell it so too, which gives a function one name whoever demangled it.

mod operators;
mod parse;
mod print;
mod tree;

use super::{is_word_byte, length_prefixed};

/// Deep enough for heavily templated code, and shallow enough for a 2 MiB stack.
const MAX_DEPTH: u32 = 512;

pub fn demangle(symbol: &str) -> Option<String> {
    match encoding(symbol) {
        Some(encoding) => decode(encoding),
        None => block(symbol).or_else(|| initializer(symbol)),
    }
}

fn decode(encoding: &str) -> Option<String> {
    let (tree, root) = parse::parse(encoding)?;
    print::print(&tree, root, encoding.len())
}

/// An Apple block: `___Z1fv_block_invoke_2`. Its number stays, as it tells two blocks apart.
fn block(symbol: &str) -> Option<String> {
    let encoding = symbol.strip_prefix("___Z").or_else(|| symbol.strip_prefix("____Z"))?;
    let (function, suffix) = encoding.rsplit_once("_block_invoke")?;
    let name = format!("invocation function for block in {}", decode(function)?);
    Some(match suffix {
        "" => name,
        _ => format!("{name} [block {}]", suffix.strip_prefix(['_', '.'])?),
    })
}

/// `_GLOBAL__I_main`, which runs the constructors of a file's variables.
fn initializer(symbol: &str) -> Option<String> {
    let (kind, key) = match symbol.strip_prefix("_GLOBAL__")?.split_at_checked(2)? {
        ("I_", key) => ("constructors", key),
        ("D_", key) => ("destructors", key),
        _ => return None,
    };
    let name = encoding(key).and_then(decode);
    Some(format!("global {kind} keyed to {}", name.as_deref().unwrap_or(key)))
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

/// The name alone of a function that is in no namespace: `_Z3fibl` or `fib(long)`.
pub fn global_function_name(symbol: &str) -> Option<&str> {
    if let Some(encoding) = encoding(symbol) {
        return Some(length_prefixed(encoding.strip_prefix('L').unwrap_or(encoding))?.0);
    }
    let (name, rest) = symbol.split_at(symbol.bytes().position(|byte| !is_word_byte(byte))?);
    let is_call = rest.starts_with('(') && rest.ends_with(')') && !rest.contains(")::");
    (is_call && !name.is_empty()).then_some(name)
}

#[cfg(test)]
mod tests;
