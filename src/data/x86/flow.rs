//! A function's instructions, cut into basic blocks.

use std::ops::Range;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::decode;
use crate::debuginfo::Binary;

/// Instructions that run one after another.
pub struct Block {
    pub instructions: Range<usize>,
    /// The blocks that lead here. Those not before this one close a loop.
    pub predecessors: Vec<usize>,
}

/// The code of a function.
pub struct Flow {
    /// In order of address.
    pub instructions: Vec<Instruction>,
    /// The entry first, and then each block after those that lead to it, loops apart. Last come
    /// the blocks to which no path is known, such as exception handlers.
    pub blocks: Vec<Block>,
}

impl Flow {
    /// Reads the code in `ranges`, of which the first is the entry.
    pub fn new(binary: &Binary, ranges: &[Range<u64>], returns: impl Fn(u64) -> bool) -> Self {
        let mut instructions: Vec<_> =
            ranges.iter().flat_map(|range| decode(binary, range.clone())).collect();
        instructions.sort_by_key(Instruction::ip);
        instructions.dedup_by_key(|instruction| instruction.ip());
        let mut flow = Self { instructions, blocks: Vec::new() };
        if let Some(entry) = ranges.first().and_then(|range| flow.position(range.start)) {
            let cases = flow.switch_cases(binary);
            let successors: Vec<_> = flow
                .instructions
                .iter()
                .map(|from| flow.successors(from, &cases, &returns))
                .collect();
            flow.blocks = blocks(&successors, entry);
        }
        flow
    }

    /// The positions of the instructions that start in a range of addresses.
    pub fn within(&self, range: &Range<u64>) -> Range<usize> {
        let before = |address| self.instructions.partition_point(|known| known.ip() < address);
        before(range.start)..before(range.end)
    }

    pub fn position(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::ip).ok()
    }

    fn successors(
        &self,
        from: &Instruction,
        cases: &[usize],
        returns: impl Fn(u64) -> bool,
    ) -> Vec<usize> {
        let next = || self.position(from.next_ip());
        let target = || self.position(from.near_branch_target());
        match from.flow_control() {
            FlowControl::Return | FlowControl::Exception => Vec::new(),
            FlowControl::Call if !returns(from.near_branch_target()) => Vec::new(),
            FlowControl::IndirectBranch if !from.is_ip_rel_memory_operand() => cases.to_vec(),
            FlowControl::IndirectBranch => Vec::new(),
            FlowControl::UnconditionalBranch => target().into_iter().collect(),
            FlowControl::ConditionalBranch => next().into_iter().chain(target()).collect(),
            _ => next().into_iter().collect(),
        }
    }

    /// Where indirect jumps may go: the entries of every table of this function's addresses that
    /// it refers to, be they absolute or relative to the table.
    fn switch_cases(&self, binary: &Binary) -> Vec<usize> {
        let mut cases = Vec::new();
        for instruction in &self.instructions {
            let table = instruction.memory_displacement64();
            let bytes = || binary.bytes_at(table).unwrap_or_default();
            let is_address =
                instruction.mnemonic() == Mnemonic::Lea && instruction.is_ip_rel_memory_operand();
            let is_indexed = instruction.op_kinds().any(|kind| kind == OpKind::Memory)
                && instruction.memory_base() == Register::None;
            if is_address {
                let offsets = bytes().as_chunks().0.iter().map(|&entry| i32::from_le_bytes(entry));
                let targets = offsets.map(|offset| table.wrapping_add_signed(offset.into()));
                cases.extend(targets.map_while(|target| self.position(target)));
            }
            if is_address || is_indexed {
                let targets = bytes().as_chunks().0.iter().map(|&entry| u64::from_le_bytes(entry));
                cases.extend(targets.map_while(|target| self.position(target)));
            }
        }
        cases.sort_unstable();
        cases.dedup();
        cases
    }
}

/// Groups instructions into blocks, given where each one leads.
fn blocks(successors: &[Vec<usize>], entry: usize) -> Vec<Block> {
    let mut is_first = vec![false; successors.len() + 1];
    (is_first[0], is_first[entry], is_first[successors.len()]) = (true, true, true);
    for (position, targets) in successors.iter().enumerate() {
        if *targets != [position + 1] {
            targets.iter().chain([&(position + 1)]).for_each(|&first| is_first[first] = true);
        }
    }
    let firsts: Vec<_> = (0..is_first.len()).filter(|&position| is_first[position]).collect();
    let block_at = |position: usize| firsts.partition_point(|&first| first < position);
    let exits = |block: usize| successors[firsts[block + 1] - 1].iter().map(|&to| block_at(to));

    let count = firsts.len() - 1;
    let (mut is_reached, mut order) = (vec![false; count], Vec::new());
    let mut path = vec![(block_at(entry), exits(block_at(entry)))];
    is_reached[block_at(entry)] = true;
    while let Some((block, remaining)) = path.last_mut() {
        match remaining.find(|&next| !is_reached[next]) {
            Some(next) => {
                is_reached[next] = true;
                path.push((next, exits(next)));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();

    let mut predecessors = vec![Vec::new(); count];
    for (rank, &block) in order.iter().enumerate() {
        exits(block).for_each(|next| predecessors[next].push(rank));
    }
    order.extend((0..count).filter(|&block| !is_reached[block]));
    let block = |block: usize| Block {
        instructions: firsts[block]..firsts[block + 1],
        predecessors: std::mem::take(&mut predecessors[block]),
    };
    order.into_iter().map(block).collect()
}
