//! Following pointers through a function, from where DWARF declares them to where they are used.

use std::ops::Range;

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, Register, UsedMemory};
use indexmap::IndexSet;

use super::flow::{Block, Flow};
use super::machine::{Knowledge, Machine, RSP};
use super::value::{Base, Value};
use super::variables::{Pointer, Variables};
use super::{Operands, memory_operands};
use crate::data::program::{DataSlice, Program, Root};
use crate::data::target::Unresolved;
use crate::data::types::Spot;
use crate::debuginfo::Die;
use crate::model::TypeId;

/// Passes over a function, after which it is given up. Nested loops take a few each.
const MAX_ROUNDS: usize = 64;

/// What an instruction accesses.
#[derive(Clone, Copy)]
pub struct Tracked {
    pub places: Operands<Result<DataSlice, Unresolved>>,
    /// The step of the index in its address, or 0 if there is none.
    pub stride: u64,
}

/// What each instruction of a function accesses, by address. Those that use no memory are left out.
pub fn track(program: &mut Program, function: Die) -> Vec<(u64, Tracked)> {
    let index = &program.catalog.index;
    let code = index.entry(function).map(|entry| index.ranges(function, &entry));
    let flow =
        Flow::new(program.binary, &code.unwrap_or_default(), |callee| program.returns(callee));
    let variables = Variables::of(function, &mut program.catalog);
    let mut tracker = Tracker {
        live_pointers: live(&flow, variables.pointers.iter().map(|pointer| &pointer.code)),
        live_locals: live(&flow, variables.locals.iter().map(|local| &local.code)),
        program,
        flow: &flow,
        variables: &variables,
        position: 0,
        choices: IndexSet::new(),
    };
    let mut accesses = Vec::new();
    let mut starts = tracker.settle().into_iter();
    for block in &flow.blocks {
        let start = starts.next().unwrap_or(Machine::UNKNOWN);
        tracker.run(block, start, |tracker, instruction, machine| {
            let Operands { read, written } = memory_operands(instruction);
            if !(read.is_empty() && written.is_empty()) {
                let addresses =
                    read.iter().chain(&written).map(|it| machine.address(instruction, it, tracker));
                let stride = addresses.map(|it| it.stride.unsigned_abs()).max().unwrap_or(0);
                let [read, written] =
                    [read, written].map(|it| tracker.accessed(instruction, &it, machine));
                accesses.push((
                    instruction.ip(),
                    Tracked { places: Operands { read, written }, stride },
                ));
            }
        });
    }
    accesses
}

/// For each instruction, the positions of the ranges that hold it.
fn live<'a>(flow: &Flow, ranges: impl Iterator<Item = &'a Range<u64>>) -> Vec<Vec<usize>> {
    let mut live = vec![Vec::new(); flow.instructions.len()];
    for (position, range) in ranges.enumerate() {
        flow.within(range).for_each(|instruction| live[instruction].push(position));
    }
    live
}

struct Tracker<'t, 'a> {
    program: &'t mut Program<'a>,
    flow: &'t Flow,
    variables: &'t Variables,
    live_pointers: Vec<Vec<usize>>,
    live_locals: Vec<Vec<usize>>,
    /// The current instruction.
    position: usize,
    /// The lists of [`Base::OneOf`].
    choices: IndexSet<Vec<TypeId>>,
}

impl Tracker<'_, '_> {
    /// The state at the start of each block, or none if they do not settle.
    fn settle(&mut self) -> Vec<Machine> {
        let blocks = &self.flow.blocks;
        let (mut starts, mut ends) = (Vec::<Machine>::new(), Vec::new());
        for _ in 0..MAX_ROUNDS {
            let mut is_settled = true;
            for (position, block) in blocks.iter().enumerate() {
                let start = self.start_of(position, starts.get(position), &ends);
                if starts.get(position) == Some(&start) {
                    continue;
                }
                is_settled = false;
                let end = self.run(block, start.clone(), |_, _, _| {});
                if position == starts.len() {
                    starts.push(start);
                    ends.push(end);
                } else {
                    (starts[position], ends[position]) = (start, end);
                }
            }
            if is_settled {
                return starts;
            }
        }
        Vec::new()
    }

    /// Joins the ends of the blocks that lead to one. What a loop has lost, it does not get back.
    fn start_of(&self, block: usize, earlier: Option<&Machine>, ends: &[Machine]) -> Machine {
        let predecessors = &self.flow.blocks[block].predecessors;
        let (before, after) = predecessors.split_at(predecessors.partition_point(|&it| it < block));
        let mut start = match before.first() {
            Some(&first) => ends[first].clone(),
            None if block == 0 => Machine::at_entry(),
            None => Machine::UNKNOWN,
        };
        let size = |ty: TypeId| self.program.catalog.types[ty].size;
        for &other in before.iter().skip(1) {
            start.join(&ends[other], |one, other| {
                self.chosen(one, other).either(self.chosen(other, one), size)
            });
        }
        if !after.is_empty() {
            let later = after.iter().filter_map(|&other| ends.get(other)).chain(earlier);
            let join = |one, other| self.chosen(one, other).or_later(self.chosen(other, one));
            later.for_each(|later| start.join(later, join));
        }
        start
    }

    /// A pointer from a union that meets one to a member's type came from that member.
    fn chosen(&self, value: Value, other: Value) -> Value {
        match (value.base, other.base) {
            (Base::OneOf(list), Base::Pointee(ty)) if self.choices[list].contains(&ty) => {
                Value { base: other.base, ..value }
            }
            _ => value,
        }
    }

    fn run(
        &mut self,
        block: &Block,
        mut machine: Machine,
        mut visit: impl FnMut(&mut Self, &Instruction, &Machine),
    ) -> Machine {
        let mut factory = InstructionInfoFactory::new();
        for position in block.instructions.clone() {
            self.position = position;
            machine.name_terms(position);
            for live in 0..self.live_pointers[position].len() {
                self.declare(
                    &self.variables.pointers[self.live_pointers[position][live]],
                    &mut machine,
                );
            }
            let instruction = &self.flow.instructions[position];
            visit(self, instruction, &machine);
            machine.step(instruction, factory.info(instruction), self);
        }
        machine
    }

    /// Takes DWARF's word for a register, unless what is known already says that and more: that
    /// the value pointed to is a part of a variable or of a larger value.
    fn declare(&mut self, pointer: &Pointer, machine: &mut Machine) {
        let &Pointer { register, addend, pointee, .. } = pointer;
        let known = machine.registers[register];
        let declared = Value::at(Base::Pointee(pointee), addend.wrapping_neg());
        let is_frame_pointer = known.base == Base::Frame && (register == RSP || addend != 0);
        // LLVM may declare a pointer in the register that it has turned into an offset.
        let is_offset = known.base == Base::Number && known.stride.unsigned_abs() != 1;
        if known == declared
            || is_frame_pointer
            || is_offset
            || self.leads_to(known.shifted(addend), pointee, machine)
        {
            return;
        }
        // A pointer past the end of a value, to where the next has this very record, is in an array.
        if let Base::Pointee(outer) = known.base
            && known.stride == 0
        {
            let types = &self.program.catalog.types;
            let in_array = Value { stride: types[outer].size as i64, ..known };
            if !types.members(pointee).is_empty()
                && self.leads_to(in_array.shifted(addend), pointee, machine)
            {
                return machine.learn(register, in_array);
            }
        }
        // A variable that is only computed from the register says less about it than one that is
        // in it, unless the one contains the other, as with `container_of`.
        if addend != 0
            && let Some(place) = self.place(known, 1, machine)
            && !self.leads_to(declared, place.spot.ty, machine)
        {
            return;
        }
        machine.learn(register, declared);
    }

    /// Whether an address is known to be that of a value of this type. Any will do for a scalar.
    fn leads_to(&mut self, address: Value, ty: TypeId, machine: &Machine) -> bool {
        let Some(DataSlice { spot, .. }) = self.place(address, 1, machine) else { return false };
        let types = &self.program.catalog.types;
        let is_record = |ty| !types.members(types.element(ty).0).is_empty();
        let mut spots = types.walk(spot).map(|step| step.inner).chain([spot]);
        !is_record(ty) && (is_record(spot.ty) || !matches!(address.base, Base::Pointee(_)))
            || spots.any(|spot| spot.offset == 0 && types.are_alike(spot.ty, ty))
    }

    fn accessed(
        &mut self,
        by: &Instruction,
        operands: &[UsedMemory],
        machine: &Machine,
    ) -> Result<DataSlice, Unresolved> {
        let [memory] = operands else { return Err(Unresolved::NoType) };
        if by.is_stack_instruction()
            && (memory.base() == Register::RSP || by.mnemonic() == Mnemonic::Leave)
        {
            return Err(Unresolved::StackSlot);
        }
        let address = machine.address(by, memory, self);
        let reason =
            if address.base == Base::Frame { Unresolved::StackSlot } else { Unresolved::NoType };
        self.place(address, memory.memory_size().size() as u64, machine).ok_or(reason)
    }

    /// What lies at an address, whatever the unknown number in it is.
    fn place(&mut self, address: Value, size: u64, machine: &Machine) -> Option<DataSlice> {
        let mut stride = address.stride.unsigned_abs();
        let place = match address.base {
            Base::Number | Base::OneOf(_) => None,
            Base::Binary => {
                self.program.global_at(address.offset as u64)?.place(address.offset as u64, size)
            }
            Base::Frame => self.local_at(address.offset, size, machine),
            Base::Pointee(ty) => {
                let types = &self.program.catalog.types;
                let (length, is_open_ended) = (types[ty].size, types.is_open_ended(ty));
                let spot = if stride != 0 && stride.is_multiple_of(length) && !is_open_ended {
                    stride = 0;
                    let offset = address.offset.checked_rem_euclid(length.try_into().ok()?)?;
                    types.in_element(ty, offset as u64, size)?
                } else {
                    // Beyond its ends may lie a neighbour, a container or a derived class.
                    let offset = u64::try_from(address.offset).ok();
                    Spot { ty, offset: offset.filter(|&it| it < length || is_open_ended)?, size }
                };
                // An access to padding shows that the value is of another type.
                (!types.is_padding(spot)).then_some(DataSlice { root: Root::Pointee(ty), spot })
            }
        }?;
        (stride == 0 || self.is_in_array(place.spot, stride)).then_some(place)
    }

    /// Whether steps of `stride` from a spot lead to the same field in other elements of an array.
    /// From the last element they may rather lead into what follows, as in `next_array[i - 1]`.
    fn is_in_array(&self, spot: Spot, stride: u64) -> bool {
        let types = &self.program.catalog.types;
        let mut elements =
            types.walk(Spot { size: 1, ..spot }).filter(|step| step.member.is_none());
        elements.find(|step| stride.is_multiple_of(types[step.inner.ty].size)).is_some_and(|step| {
            let start = step.outer.offset - step.inner.offset;
            start == 0
                || start.saturating_add(types[step.inner.ty].size) != types[step.outer.ty].size
        })
    }

    /// The variable at an offset from the frame address, unless ones of other types claim it too.
    fn local_at(&self, offset: i64, size: u64, machine: &Machine) -> Option<DataSlice> {
        let live = self.live_locals[self.position].iter().map(|&it| &self.variables.locals[it]);
        let mut places = live.filter_map(|local| {
            let anchor = local.register.map_or(Some(0), |it| machine.registers[it].frame_slot())?;
            let inside =
                u64::try_from(offset.checked_sub(anchor.checked_add(local.offset)?)?).ok()?;
            let size = size.min(local.piece.size.checked_sub(inside).filter(|&rest| rest > 0)?);
            let spot =
                Spot { offset: local.piece.offset.checked_add(inside)?, size, ..local.piece };
            Some(DataSlice { root: Root::Local(local.variable), spot })
        });
        let first = places.next()?;
        places.all(|other| other.spot == first.spot).then_some(first)
    }
}

impl Knowledge for Tracker<'_, '_> {
    fn constant(&mut self, number: i64) -> Value {
        let is_address =
            self.program.is_at_fixed_address && self.program.global_at(number as u64).is_some();
        Value::at(if is_address { Base::Binary } else { Base::Number }, number)
    }

    fn pointer_at(&mut self, address: Value, machine: &Machine) -> Option<Value> {
        if address == Value::at(Base::Binary, address.offset)
            && let Some(variable) = self.program.offset_table_entry(address.offset as u64)
        {
            return Some(Value::at(Base::Binary, variable as i64));
        }
        let place = self.place(address, 8, machine)?;
        let pointees = self.program.catalog.pointees(place.spot);
        let base = match pointees[..] {
            [] => return None,
            [only] if self.program.catalog.types[only].size == 0 => return None,
            [only] => Base::Pointee(only),
            _ => Base::OneOf(self.choices.insert_full(pointees).0),
        };
        Some(Value::at(base, 0))
    }

    fn result_of(&mut self, function: u64) -> Option<Value> {
        let catalog = &mut self.program.catalog;
        let ty = catalog.type_of(catalog.index.function_at(function)?);
        let whole = (catalog.types[ty].size == 8).then_some(Spot { ty, offset: 0, size: 8 })?;
        Some(Value::at(Base::Pointee(catalog.pointee(whole)?), 0))
    }
}
