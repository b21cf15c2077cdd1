//! Exact stacks from Xdebug, which writes a block for every call, callees before their caller.
//!
//! Read backwards, that order is a walk from the root. So the blocks go to a log, which is then
//! unwound. A long log goes on in a temporary file, so memory does not follow its size.

use crate::error::Result;
use crate::io::spill::ChunkStack;
use crate::model::{Call, Cost, FrameId, Id, IdVec, NodeId, Sample, StackId, Stacks};

const CHUNK_BYTES: usize = 64 << 10;

/// The blocks of a file, as numbers that can be taken back from the end.
pub struct CallLog {
    chunk: Vec<u8>,
    /// Each holds whole blocks.
    earlier: ChunkStack,
    block: Option<OpenBlock>,
    /// Every block so far had one self cost line and only single calls.
    is_regular: bool,
}

struct OpenBlock {
    node: NodeId,
    calls: u64,
    has_own_cost: bool,
}

/// A block is logged as its costs, their number and frame, then a frame and callee for each call,
/// then the number of calls and its node.
impl CallLog {
    pub fn new() -> Self {
        Self { chunk: Vec::new(), earlier: ChunkStack::default(), block: None, is_regular: true }
    }

    #[inline]
    pub fn start_block(&mut self, node: NodeId) -> Result<()> {
        self.end_block(true);
        self.block = Some(OpenBlock { node, calls: 0, has_own_cost: false });
        if self.chunk.len() >= CHUNK_BYTES { self.store_chunk() } else { Ok(()) }
    }

    #[inline]
    pub fn own_cost(&mut self, frame: FrameId, costs: &[Cost]) {
        let Some(block) = &mut self.block else { return };
        self.is_regular &= !std::mem::replace(&mut block.has_own_cost, true) && block.calls == 0;
        costs.iter().rev().for_each(|&cost| self.push(cost as u64));
        self.push(costs.len() as u64);
        self.push(frame.index() as u64);
    }

    #[inline]
    pub fn call(&mut self, call: &Call) {
        let Some(block) = &mut self.block else { return };
        block.calls += 1;
        self.is_regular &= call.count == 1;
        self.push(call.from.frame.index() as u64);
        self.push(call.to.node.index() as u64);
    }

    pub fn is_regular(&self) -> bool {
        self.is_regular
    }

    /// Closes the open block. If it is not whole, its calls cannot be matched to their blocks.
    #[inline]
    pub fn end_block(&mut self, is_whole: bool) {
        let Some(block) = self.block.take() else { return };
        self.is_regular &= block.has_own_cost;
        self.push(block.calls << 1 | u64::from(is_whole));
        self.push(block.node.index() as u64);
    }

    /// The stacks, unless the file is not a block for each call after all. `bound` gives the node
    /// that each callee turned out to be.
    pub fn unwind(mut self, bound: &IdVec<NodeId, NodeId>) -> Result<Option<Stacks>> {
        if !self.is_regular {
            return Ok(None);
        }
        self.store_chunk()?;
        let mut stacks = Stacks::default();
        // Calls whose blocks are still to come, the last call on top.
        let mut open_calls: Vec<(StackId, NodeId)> = Vec::new();
        let mut costs = Vec::new();
        while let Some(chunk) = self.earlier.pop()? {
            let mut rest = &chunk[..];
            while !rest.is_empty() {
                let mut next = || pop(&mut rest);
                let node: NodeId = id(next());
                let parent = match open_calls.pop() {
                    Some((stack, callee)) if bound[callee] == node => stack,
                    Some(_) => return Ok(None),
                    None => StackId::ROOT,
                };
                let (calls, first_call) = (next(), open_calls.len());
                for _ in 0..calls >> 1 {
                    let callee = id(next());
                    open_calls.push((stacks.child(parent, id(next())), callee));
                }
                let is_whole = calls & 1 == 1;
                if is_whole {
                    open_calls[first_call..].reverse()
                } else {
                    open_calls.truncate(first_call)
                }

                let stack = stacks.child(parent, id(next()));
                costs.clear();
                (0..next()).for_each(|_| costs.push(next() as Cost));
                stacks.samples.add(Sample { stack, ..Sample::default() }, &costs)?;
            }
        }
        Ok(open_calls.is_empty().then_some(stacks))
    }

    #[inline]
    fn push(&mut self, number: u64) {
        if number < 0x80 {
            return self.chunk.push(number as u8);
        }
        // Seven bits to a byte, highest first. The top bit marks a byte that has more before it.
        let mut shift = number.ilog2() / 7 * 7;
        self.chunk.push((number >> shift) as u8);
        while shift > 0 {
            shift -= 7;
            self.chunk.push((number >> shift) as u8 | 0x80);
        }
    }

    fn store_chunk(&mut self) -> Result<()> {
        self.earlier.push(&self.chunk)?;
        self.chunk.clear();
        Ok(())
    }
}

/// Takes the last number off a chunk.
#[inline]
fn pop(chunk: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = chunk.split_off_last() {
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
        shift += 7;
    }
    number
}

fn id<I: Id>(number: u64) -> I {
    I::from_index(number as usize)
}
