//! Which ids are different functions under one name, as comments at the start of a file.
//!
//! Without them, one such function inside another would be read back as unmarked recursion, and be
//! counted twice. Each comment is `#symconv variant FUNCTION NUMBER`, with a function's id.

use std::io::Write;
use std::num::NonZeroU32;

use nom::bytes::complete::tag;
use nom::character::complete::{char, u32, u64};
use nom::sequence::{preceded, separated_pair};

use crate::error::Result;
use crate::io::parsers::whole;
use crate::model::{CallGraph, Id};

const PREFIX: &str = "#symconv variant ";

pub fn write(graph: &CallGraph, out: &mut dyn Write) -> Result<()> {
    for (id, node) in graph.nodes.iter() {
        if let Some(variant) = node.variant {
            writeln!(out, "{PREFIX}{} {variant}", id.index() + 1)?;
        }
    }
    Ok(())
}

/// The id and the variant on a comment.
pub fn parse(line: &[u8]) -> Option<(u64, NonZeroU32)> {
    let (id, variant) = whole(preceded(tag(PREFIX), separated_pair(u64, char(' '), u32)), line)?;
    Some((id, NonZeroU32::new(variant)?))
}
