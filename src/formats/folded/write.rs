//! Writing folded stacks.

use std::io::Write;

use crate::error::Result;
use crate::formats::{Report, printable};
use crate::model::CallTree;

pub fn write(_report: &Report, tree: &CallTree, out: &mut dyn Write) -> Result<()> {
    let mut stack = Vec::new();
    // Where the name at each depth of `stack` ends.
    let mut ends: Vec<usize> = Vec::new();
    for node in &tree.nodes {
        ends.truncate(node.depth as usize);
        stack.truncate(ends.last().copied().unwrap_or(0));
        if node.depth > 0 {
            stack.push(b';');
        }
        stack.extend(
            printable(node.name).bytes().map(|byte| if byte == b';' { b':' } else { byte }),
        );
        ends.push(stack.len());
        if node.own != 0 {
            out.write_all(&stack)?;
            writeln!(out, " {}", node.own)?;
        }
    }
    Ok(())
}
