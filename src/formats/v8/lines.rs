//! The lines of a node's samples, from `positionTicks`.
//!
//! V8 counts a node's samples by line, and does not say which sample was where. It also gives a
//! node the lines of code that was inlined into it, without saying of which script they are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use rangemap::RangeInclusiveSet;

use super::call_tree::{CallTree, NodeIndex, Ticks};
use crate::model::{Frame, IdVec, StackId, StacksBuilder};

/// Deals a node's samples out to its lines: evenly over the run, and in the end as V8 counted.
#[derive(Clone, Default)]
pub struct Dealer(BinaryHeap<Reverse<Turn>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    due: u128,
    stack: StackId,
    interval: u64,
}

impl Dealer {
    fn add(&mut self, stack: StackId, ticks: u32) {
        let interval = u64::MAX / u64::from(ticks);
        self.0.push(Reverse(Turn { due: u128::from(interval / 2), stack, interval }));
    }

    /// The stack for the next sample, unless the node has no lines.
    pub fn deal(&mut self) -> Option<StackId> {
        let mut first = self.0.peek_mut()?;
        first.0.due += u128::from(first.0.interval);
        Some(first.0.stack)
    }
}

/// A dealer for each node, or none at all if the tree has no ticks. A line that may be another
/// script's is replaced by the function's declaration.
pub fn dealers(
    tree: &CallTree,
    stacks: &IdVec<NodeIndex, StackId>,
    builder: &mut StacksBuilder,
) -> Option<IdVec<NodeIndex, Dealer>> {
    if tree.ticks.is_empty() {
        return None;
    }
    let foreign = foreign_lines(tree);
    let mut dealers = IdVec::filled(Dealer::default(), tree.nodes.len());
    for &Ticks { node, line, count } in &tree.ticks {
        let Some((callers, frame)) = builder.stacks.link(stacks[node]) else { continue };
        let declaration = builder.head.symbols.frames[frame];
        let is_own = (1..=line).contains(&declaration.line)
            && !foreign.get(&node).is_some_and(|lines| lines.contains(&line));
        let mut stack = stacks[node];
        if is_own {
            let frame = builder.head.symbols.frame(Frame { line, column: 0, ..declaration });
            stack = builder.child(callers, frame);
        }
        dealers[node].add(stack, count);
    }
    Some(dealers)
}

/// For each node, the lines that its callees in other scripts are known to span.
fn foreign_lines(tree: &CallTree) -> HashMap<NodeIndex, RangeInclusiveSet<u32>> {
    let mut last_lines = HashMap::default();
    for ticks in &tree.ticks {
        let last = last_lines.entry(tree.nodes[ticks.node].call_frame).or_insert(0);
        *last = ticks.line.max(*last);
    }
    let mut foreign = HashMap::<_, RangeInclusiveSet<_>>::default();
    for node in tree.nodes.iter() {
        let callee = node.call_frame;
        if let Some(parent) = node.parent
            && callee.line > 0
            && callee.url != tree.nodes[parent].call_frame.url
        {
            let last = last_lines.get(&callee).map_or(callee.line, |&it| callee.line.max(it));
            foreign.entry(parent).or_default().insert(callee.line..=last);
        }
    }
    foreign
}
