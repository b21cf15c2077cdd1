//! What runs before and after an instruction, and what changes from one execution of it to the next.

use std::collections::BTreeSet;

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Register, UsedMemory};

use super::flow::Flow;
use super::{is_atomic_exchange, reads, writes};
use crate::debuginfo::Binary;

/// The instructions that an address is traced through. One that depends on itself uses them up.
const MAX_DEFINITIONS: usize = 32;

/// A function, and what each of its instructions reads and writes.
pub struct Code {
    flow: Flow,
    effects: Vec<Effects>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Before,
    After,
}

struct Effects {
    block: usize,
    inputs: Vec<Register>,
    outputs: Vec<Register>,
    loads: Vec<UsedMemory>,
    stores: Vec<UsedMemory>,
}

/// The code that runs between two executions of an instruction, but for what runs rarely.
pub struct Loop<'c> {
    code: &'c Code,
    /// That instruction.
    position: usize,
    blocks: BTreeSet<usize>,
}

impl Code {
    /// The function whose symbol covers an address.
    pub fn around(binary: &Binary, address: u64) -> Option<Self> {
        let function = binary.functions().at(address)?;
        let range = function.address..function.address.saturating_add(function.size);
        let flow = Flow::new(binary, &[range], |_| true);
        let mut factory = InstructionInfoFactory::new();
        let effects = flow.instructions.iter().map(|it| Effects::of(it, &mut factory));
        let mut effects: Vec<_> = effects.collect();
        for (number, block) in flow.blocks.iter().enumerate() {
            effects[block.instructions.clone()].iter_mut().for_each(|it| it.block = number);
        }
        Some(Self { flow, effects })
    }

    /// The addresses of the instructions that may run after, or before, the one at an address.
    pub fn reachable(&self, address: u64, direction: Direction) -> Vec<u64> {
        let Some(position) = self.flow.position(address) else { return Vec::new() };
        let (blocks, own) = (&self.flow.blocks, self.effects[position].block);
        let Some(own_block) = blocks.get(own) else { return Vec::new() };
        let mut neighbours = vec![Vec::new(); blocks.len()];
        for (later, block) in blocks.iter().enumerate() {
            for &earlier in &block.predecessors {
                match direction {
                    Direction::After => neighbours[earlier].push(later),
                    Direction::Before => neighbours[later].push(earlier),
                }
            }
        }
        let (mut reached, mut pending) = (BTreeSet::new(), vec![own]);
        while let Some(number) = pending.pop() {
            pending.extend(neighbours[number].iter().filter(|&&next| reached.insert(next)));
        }
        let in_own_block = match direction {
            Direction::After => position + 1..own_block.instructions.end,
            Direction::Before => own_block.instructions.start..position,
        };
        let in_others = reached.into_iter().flat_map(|it| blocks[it].instructions.clone());
        in_own_block.chain(in_others).map(|at| self.flow.instructions[at].ip()).collect()
    }

    /// `is_frequent` tells whether the instruction at an address ran about as often as this one.
    /// There is no such loop if the function was entered that often.
    pub fn loop_around(&self, address: u64, is_frequent: impl Fn(u64) -> bool) -> Option<Loop<'_>> {
        let position = self.flow.position(address)?;
        let (mut blocks, mut pending) = (BTreeSet::new(), vec![self.effects[position].block]);
        while let Some(number) = pending.pop() {
            let block = self.flow.blocks.get(number)?;
            if is_frequent(self.flow.instructions[block.instructions.start].ip())
                && blocks.insert(number)
            {
                if number == 0 || block.predecessors.is_empty() {
                    return None;
                }
                pending.extend(&block.predecessors);
            }
        }
        Some(Loop { code: self, position, blocks })
    }
}

impl Effects {
    fn of(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> Self {
        let info = factory.info(instruction);
        let registers = |does: fn(_) -> bool| {
            let used = info.used_registers().iter().filter(|it| does(it.access()));
            used.map(|it| it.register().full_register()).collect::<Vec<_>>()
        };
        let memory = |does: fn(_) -> bool| {
            info.used_memory().iter().filter(|it| does(it.access())).copied().collect()
        };
        let mut outputs = registers(writes);
        if is_call(instruction) {
            outputs = vec![Register::RAX, Register::RDX];
        }
        let (loads, stores) = (memory(reads), memory(writes));
        Self { block: 0, inputs: registers(reads), outputs, loads, stores }
    }
}

impl Loop<'_> {
    pub fn has_call(&self) -> bool {
        self.positions().any(|at| is_call(&self.code.flow.instructions[at]))
    }

    /// Whether it has a call or an instruction that may take a lock.
    pub fn may_lock(&self) -> bool {
        self.has_call()
            || self.positions().any(|at| is_atomic_exchange(&self.code.flow.instructions[at]))
    }

    /// Whether the instruction's address is the same each time round. `loads_changing_data` is
    /// asked of the instructions, by address, that load a part of it.
    pub fn keeps_address(&self, loads_changing_data: impl Fn(u64) -> bool) -> bool {
        let Code { flow, effects } = self.code;
        let instruction = &flow.instructions[self.position];
        let registers = [instruction.memory_base(), instruction.memory_index()];
        let mut pending: Vec<_> = registers.map(|it| (self.position, it.full_register())).into();
        let mut budget = MAX_DEFINITIONS;
        while let Some((position, register)) = pending.pop() {
            let definition = match self.definitions(position, register)[..] {
                [] => continue,
                [only] if budget > 0 => only,
                _ => return false,
            };
            budget -= 1;
            let (instruction, effects) = (&flow.instructions[definition], &effects[definition]);
            let is_pure = !is_call(instruction)
                && instruction.rflags_read() == 0
                && effects.stores.is_empty();
            let is_changed = |load| loads_changing_data(instruction.ip()) || self.stores_to(load);
            if !is_pure || effects.loads.iter().any(is_changed) {
                return false;
            }
            pending.extend(effects.inputs.iter().map(|&input| (definition, input)));
        }
        true
    }

    /// The instructions of the loop whose result a register may hold at a position.
    fn definitions(&self, position: usize, register: Register) -> Vec<usize> {
        let Code { flow, effects } = self.code;
        let (mut found, mut visited) = (Vec::new(), BTreeSet::new());
        let mut pending = vec![(effects[position].block, position)];
        while let Some((number, end)) = pending.pop() {
            let block = &flow.blocks[number];
            let mut before = block.instructions.start..end;
            if let Some(definition) = before.rfind(|&at| effects[at].outputs.contains(&register)) {
                found.push(definition);
                continue;
            }
            for &earlier in &block.predecessors {
                if self.blocks.contains(&earlier) && visited.insert(earlier) {
                    pending.push((earlier, flow.blocks[earlier].instructions.end));
                }
            }
        }
        found.dedup();
        found
    }

    /// Whether it writes a slot of the frame, which may have no name.
    fn stores_to(&self, load: &UsedMemory) -> bool {
        let operand = |it: &UsedMemory| (it.base(), it.index(), it.displacement());
        let mut stores = self.positions().flat_map(|at| &self.code.effects[at].stores);
        matches!(load.base(), Register::RSP | Register::RBP)
            && stores.any(|store| operand(store) == operand(load))
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|&number| self.code.flow.blocks[number].instructions.clone())
    }
}

fn is_call(instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
}
