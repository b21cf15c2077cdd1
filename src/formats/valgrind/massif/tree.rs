//! A snapshot's tree. Its root stands for the allocator, and a node's children are its callers.

use std::ops::Range;

use foldhash::HashMap;

use crate::error::{Error, Result, quoted};
use crate::formats::valgrind::frames::{FrameTable, cut_stacks_note};
use crate::model::{Cost, OriginId, Sample, StackId, StacksBuilder, check_depth, overflow};

/// Stands for the callers that Massif left out.
const BELOW_THRESHOLD: &str = "[below threshold]";

struct Node {
    parent: usize,
    /// Its bytes less its children's.
    own: Cost,
    text: Range<usize>,
    line: u64,
}

/// The nodes in the order of the file. Few trees are used, so their frames are parsed only then.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    texts: Vec<u8>,
    /// From the root to the last node, each with the number of children that it still lacks.
    open: Vec<(usize, u64)>,
    pub total: Cost,
}

impl Tree {
    /// An empty tree with room for as much as this one holds, since the next is usually alike.
    pub fn empty_like(&self) -> Self {
        let (nodes, texts) = (self.nodes.capacity(), self.texts.capacity());
        Self {
            nodes: Vec::with_capacity(nodes),
            texts: Vec::with_capacity(texts),
            ..Self::default()
        }
    }

    pub fn is_whole(&self) -> bool {
        !self.nodes.is_empty() && self.open.is_empty()
    }

    /// Adds the next line of a tree that is not yet whole.
    pub fn add_line(&mut self, line: &[u8], number: u64) -> Result<()> {
        let depth = self.open.len();
        let parts = line.split_at_checked(depth).filter(|(indent, _)| is_spaces(indent));
        let Some((children, bytes, text)) = parts.and_then(|(_, rest)| split_node(rest)) else {
            return Err(Error::new(format!(
                "the counts of children call for a node that is indented by {depth}, not for {}",
                quoted(line)
            )));
        };
        check_depth(depth)?;
        let own = Cost::try_from(bytes).map_err(|_| overflow())?;
        let mut parent = 0;
        if let Some((last, lacking)) = self.open.last_mut() {
            (parent, *lacking) = (*last, *lacking - 1);
            if own > self.nodes[parent].own {
                return Err(Error::new("the children of a node have more bytes than it has"));
            }
            self.nodes[parent].own -= own;
        } else {
            self.total = own;
        }
        self.open.push((self.nodes.len(), children));
        while self.open.pop_if(|&mut (_, lacking)| lacking == 0).is_some() {}

        let start = self.texts.len();
        self.texts.extend_from_slice(text.trim_ascii_start());
        self.nodes.push(Node { parent, own, text: start..self.texts.len(), line: number });
        Ok(())
    }

    /// What the root says is counted.
    pub fn caption(&self) -> &[u8] {
        self.text(&self.nodes[0])
    }

    /// The bytes whose callers Massif left out.
    pub fn below_threshold(&self) -> Cost {
        self.nodes[1..].iter().filter(|node| self.is_marker(node)).map(|node| node.own).sum()
    }

    fn text(&self, node: &Node) -> &[u8] {
        &self.texts[node.text.clone()]
    }

    /// `in 3 places, all below massif's threshold (1.00%)`.
    fn is_marker(&self, node: &Node) -> bool {
        self.text(node).starts_with(b"in ")
    }

    /// The position in `table` of each node's frame. The root and the markers have none.
    fn frames<'a>(
        &'a self,
        table: &mut FrameTable,
        known: &mut HashMap<&'a [u8], usize>,
        builder: &mut StacksBuilder,
    ) -> Result<Vec<Option<usize>>> {
        let mut frames = vec![None];
        let mut is_leaf = vec![true; self.nodes.len()];
        self.nodes.iter().for_each(|node| is_leaf[node.parent] = false);
        for (node, is_leaf) in self.nodes.iter().zip(is_leaf).skip(1) {
            let text = self.text(node);
            let frame = match known.get(text) {
                Some(&frame) => Some(frame),
                None if self.is_marker(node) => None,
                None => {
                    let added = table.add(text, &mut builder.head.symbols);
                    Some(*known.entry(text).or_insert(added.map_err(|it| it.at_line(node.line))?))
                }
            };
            if let Some(callee) = frames[node.parent] {
                table.note_caller(callee, frame);
            }
            if let Some(frame) = frame
                && (is_leaf || node.own > 0)
            {
                table.note_outermost(frame);
            }
            frames.push(frame);
        }
        Ok(frames)
    }
}

/// Adds each tree's stacks, with their costs in the column of the tree's position.
pub fn add_trees(trees: &[&Tree], origin: OriginId, builder: &mut StacksBuilder) -> Result<()> {
    let (mut table, mut known) = (FrameTable::default(), HashMap::default());
    let positions = trees.iter().map(|tree| tree.frames(&mut table, &mut known, builder));
    let positions = positions.collect::<Result<Vec<_>>>()?;
    if table.has_cut_stacks() {
        builder.head.remarks.note(cut_stacks_note("--depth, or for an xtree --num-callers"));
    }
    let frames = table.finish(&mut builder.head.symbols);
    let marker = builder.head.symbols.synthetic_frame(BELOW_THRESHOLD);
    for (column, (tree, positions)) in trees.iter().zip(positions).enumerate() {
        for (mut index, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.own > 0) {
            let mut stack = StackId::ROOT;
            while index != 0 {
                stack = builder.child(stack, positions[index].map_or(marker, |it| frames[it]));
                index = tree.nodes[index].parent;
            }
            builder.add_one(Sample { stack, origin, ..Sample::default() }, column, node.own)?;
        }
    }
    Ok(())
}

/// Without an early exit, this compiles to vector instructions.
#[inline]
fn is_spaces(text: &[u8]) -> bool {
    text.iter().fold(0, |others, byte| others | byte ^ b' ') == 0
}

/// `nCHILDREN: BYTES TEXT`.
#[inline]
fn split_node(text: &[u8]) -> Option<(u64, u64, &[u8])> {
    let (children, rest) = split_number(text.strip_prefix(b"n")?)?;
    let (bytes, rest) = split_number(rest.strip_prefix(b": ")?)?;
    Some((children, bytes, rest))
}

#[inline]
fn split_number(mut text: &[u8]) -> Option<(u64, &[u8])> {
    text.first().filter(|byte| byte.is_ascii_digit())?;
    let mut value = 0_u64;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (value, text) = (value.saturating_mul(10).saturating_add((digit - b'0').into()), rest);
    }
    Some((value, text))
}
