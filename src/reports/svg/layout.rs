//! Where the boxes of a flame graph go.

use crate::views::{CallTree, TreeNode};

/// A box narrower than this part of the graph is left out.
const SMALLEST_PART: u64 = 10_000;

/// What stands for the calls that are too small to be drawn.
pub const SMALL_CALLS: &str = "(small calls)";

/// A box, with its start and width in units of cost.
#[derive(Clone, Copy, Default)]
pub struct Placed<'a> {
    pub node: TreeNode<'a>,
    pub start: u64,
    pub width: u64,
    /// The part of the width on which no further box can stand.
    pub bare_width: u64,
    /// It stands for several boxes, and has no figures but its width.
    pub is_summary: bool,
}

/// Boxes in depth-first order.
#[derive(Default)]
pub struct Layout<'a> {
    pub boxes: Vec<Placed<'a>>,
    pub width: u64,
    pub has_omissions: bool,
}

/// The width of a stack. In a difference it is the larger side's, so that what vanished shows too.
fn own_width(node: &TreeNode) -> u64 {
    node.own.unsigned_abs().max(node.base_own.unsigned_abs())
}

impl<'a> Layout<'a> {
    fn new(tree: &CallTree) -> Self {
        Self { width: tree.nodes.iter().map(own_width).sum(), ..Self::default() }
    }

    /// Adds a box unless it is too narrow. Returns whether it was added.
    fn place(&mut self, node: TreeNode<'a>, start: u64, width: u64, bare_width: u64) -> bool {
        let is_visible = width > 0 && width >= self.width.div_ceil(SMALLEST_PART);
        self.has_omissions |= !is_visible && width > 0;
        self.boxes.extend(is_visible.then_some(Placed {
            node,
            start,
            width,
            bare_width,
            is_summary: false,
        }));
        is_visible
    }

    /// Callers first.
    pub fn from_roots(tree: &CallTree<'a>) -> Self {
        // Going backwards, `below[d]` is the width of the nodes at depth `d` that have no parent yet.
        let (mut widths, mut below) = (vec![0; tree.nodes.len()], Vec::new());
        for (width, node) in widths.iter_mut().zip(&tree.nodes).rev() {
            let depth = node.depth as usize;
            below.resize(below.len().max(depth + 2), 0);
            *width = own_width(node) + std::mem::take(&mut below[depth + 1]);
            below[depth] += *width;
        }
        let (mut layout, mut next_start) = (Self::new(tree), below);
        next_start.fill(0);
        for (&node, width) in tree.nodes.iter().zip(widths) {
            let depth = node.depth as usize;
            let start = next_start[depth];
            (next_start[depth], next_start[depth + 1]) = (start + width, start);
            layout.place(node, start, width, own_width(&node));
        }
        layout
    }

    /// Leaves first. Stacks are turned over only as far as their boxes are visible.
    pub fn from_leaves(tree: &CallTree<'a>) -> Self {
        let (nodes, mut path) = (&tree.nodes, Vec::new());
        let parent_of = |(index, node): (usize, &TreeNode)| {
            path.truncate(node.depth as usize);
            path.push(index);
            path.iter().rev().nth(1).copied()
        };
        let parents: Vec<_> = nodes.iter().enumerate().map(parent_of).collect();

        // Each stack as its leaf, and the frame that is next to be shown.
        let sampled = (0..nodes.len()).filter(|&index| nodes[index].is_sampled());
        let mut stacks: Vec<_> = sampled.map(|leaf| (leaf, Some(leaf))).collect();
        let name = |stack: &(usize, Option<usize>)| stack.1.map(|at| nodes[at].name);
        let mut layout = Self::new(tree);
        stacks.sort_by_key(name);
        // Runs of stacks that are sorted by their next frame, with the depth and start of that.
        let mut pending = vec![(0..stacks.len(), 0, 0)];
        while let Some((range, depth, start)) = pending.pop() {
            let Some(first) = stacks[range.clone()].first() else { continue };
            let length = stacks[range.clone()].partition_point(|stack| name(stack) <= name(first));
            let (frame, group) = (first.1, range.start..range.start + length);
            let leaves = || stacks[group.clone()].iter().map(|&(leaf, _)| &nodes[leaf]);
            let width: u64 = leaves().map(own_width).sum();
            let (total, base_total) =
                (leaves().map(|leaf| leaf.own).sum(), leaves().map(|leaf| leaf.base_own).sum());
            pending.push((group.end..range.end, depth, start + width));

            let Some(frame) = frame.map(|at| nodes[at]) else { continue };
            let inlined =
                stacks[group.clone()].iter().flat_map(|stack| stack.1).all(|at| nodes[at].inlined);
            let is_uncertain = depth > 0 && leaves().all(|leaf| leaf.is_uncertain);
            let node = TreeNode {
                depth,
                inlined,
                is_uncertain,
                total,
                base_total,
                own: 0,
                base_own: 0,
                ..frame
            };
            let at_root = stacks[group.clone()]
                .iter()
                .filter(|stack| stack.1.is_some_and(|at| parents[at].is_none()));
            if layout.place(
                node,
                start,
                width,
                at_root.map(|&(leaf, _)| own_width(&nodes[leaf])).sum(),
            ) {
                stacks[group.clone()]
                    .iter_mut()
                    .for_each(|stack| stack.1 = stack.1.and_then(|at| parents[at]));
                stacks[group.clone()].sort_by_key(name);
                pending.push((group, depth + 1, start));
            }
        }
        layout
    }

    /// Leaves out the narrowest uncertain boxes until the rest of them take at most so many bytes.
    pub fn fit_into(&mut self, budget: usize, bytes: impl Fn(&Placed) -> usize) {
        let uncertain = self.boxes.iter().filter(|it| it.node.is_uncertain);
        let mut sizes: Vec<_> = uncertain.map(|it| (it.width, bytes(it))).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let mut so_far = 0;
        let first_too_many = sizes.into_iter().find(|&(_, size)| {
            so_far += size;
            so_far > budget
        });
        if let Some((width, _)) = first_too_many {
            // However tall the graph is, a box of 1% is shown.
            self.summarize_below((width + 1).min(self.width.div_ceil(100)));
        }
    }

    /// The narrower uncertain boxes on each box become one, if that is wide enough.
    fn summarize_below(&mut self, least: u64) {
        // For the whole graph and each box on the way: where its next box starts, and where the last ends.
        let mut open = vec![(0, self.width)];
        let close = |open: &mut Vec<(u64, u64)>, depth: usize, boxes: &mut Vec<Placed>| {
            while let Some((start, end)) = open.get(depth).and(open.last()).copied() {
                open.pop();
                let node =
                    TreeNode { name: SMALL_CALLS, depth: open.len() as u32, ..TreeNode::default() };
                let summary = Placed {
                    node,
                    start,
                    width: end - start,
                    is_summary: true,
                    ..Placed::default()
                };
                boxes.extend((summary.width >= least).then_some(summary));
            }
        };
        let mut left_out_at = usize::MAX;
        for placed in std::mem::take(&mut self.boxes) {
            let depth = placed.node.depth as usize;
            if depth > left_out_at || (placed.node.is_uncertain && placed.width < least) {
                left_out_at = left_out_at.min(depth);
                continue;
            }
            left_out_at = usize::MAX;
            close(&mut open, depth + 1, &mut self.boxes);
            let start = open[depth].0;
            open[depth].0 += placed.width;
            open.push((start, start + placed.width - placed.bare_width));
            self.boxes.push(Placed { start, ..placed });
        }
        close(&mut open, 0, &mut self.boxes);
        self.has_omissions = true;
    }
}
