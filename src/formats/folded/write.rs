//! Writing folded stacks. A difference has two costs on a line: the base's, then the profile's.

use std::io::Write;

use super::count::parse_count;
use crate::error::Result;
use crate::io::printable;
use crate::limits::check_repeated_frames;
use crate::reports::Report;
use crate::views::TreeNode;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let tree = report.call_tree()?;
    check_repeated_frames(tree.repeated_frames(), "folded output")?;
    let mut line = Vec::new();
    // Where the name at each depth of `line` ends.
    let mut ends: Vec<usize> = Vec::new();
    for node in &tree.nodes {
        ends.truncate(node.depth as usize);
        line.truncate(ends.last().copied().unwrap_or(0));
        if node.depth > 0 {
            line.push(b';');
        }
        push_name(&mut line, node);
        ends.push(line.len());
        if node.is_sampled() {
            for cost in tree.base_total.map(|_| node.base_own).into_iter().chain([node.own]) {
                line.push(b' ');
                line.extend_from_slice(itoa::Buffer::new().format(cost).as_bytes());
            }
            line.push(b'\n');
            out.write_all(&line)?;
        }
    }
    Ok(())
}

fn push_name(line: &mut Vec<u8>, node: &TreeNode) {
    const NO_BREAK_SPACE: &str = "\u{a0}";
    let (start, name) = (line.len(), printable(node.name));
    // Readers would take a number at the end of the last frame for a cost, and `# ` for a comment.
    let is_number = |word: &str| {
        parse_count(word.as_bytes()).is_some()
            || word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    let name = match name.strip_prefix("# ").or((name == "#").then_some("")) {
        Some(rest) if node.depth == 0 => ["#", NO_BREAK_SPACE, rest].concat().into(),
        _ => name,
    };
    match name.rsplit_once(' ') {
        Some((before, last)) if node.is_sampled() && is_number(last) => {
            line.extend([before, NO_BREAK_SPACE, last].concat().bytes());
        }
        _ => line.extend_from_slice(name.as_bytes()),
    }
    line[start..].iter_mut().for_each(|byte| *byte = if *byte == b';' { b':' } else { *byte });
}
