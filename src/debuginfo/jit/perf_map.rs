//! `perf-PID.map`: a line for each generated function. See `grammars/symbol-lists.ebnf`.

use bstr::ByteSlice;
use nom::Parser;
use nom::character::complete::space1;
use nom::combinator::rest;

use super::Load;
use crate::io::parsers::hex_number;

/// The functions in the order they were written. A name with a line feed in it, as of a regular
/// expression, runs on into lines that are no entries and is known by its first line.
pub fn loads(text: &[u8]) -> Vec<Load> {
    let load = |line| {
        let (_, (start, _, size, _, name)) =
            (hex_number, space1, hex_number, space1, rest).parse(line).ok()?;
        (!name.is_empty()).then(|| Load { start, size, name: name.into(), ..Load::default() })
    };
    text.lines().map(<[u8]>::trim_ascii).filter_map(load).collect()
}
