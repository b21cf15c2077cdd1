//! What instructions do to the [`Value`]s in registers and in stack slots.

use iced_x86::{
    Code, FlowControl, Instruction, InstructionInfo, Mnemonic, OpKind, Register, UsedMemory,
};

use super::value::{Base, Value};
use super::writes;

pub const RSP: usize = 4;
const RBP: usize = 5;

/// Realigning the stack pointer moves it by an unknown amount. This one is too large to be real,
/// so what is then counted from it stays apart from the rest of the frame.
const REALIGNMENT: i64 = -(1 << 40);

/// What the binary knows about the values that instructions produce.
pub trait Knowledge {
    /// A number in the code, which in a binary at a fixed address may be a variable's address.
    fn constant(&mut self, number: i64) -> Value;
    /// The pointer that is declared to lie at an address.
    fn pointer_at(&mut self, address: Value, machine: &Machine) -> Option<Value>;
    /// The pointer that the function at an address is declared to return.
    fn result_of(&mut self, function: u64) -> Option<Value>;
}

/// The state before an instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub registers: [Value; 16],
    /// Eight-byte values by their offset from the frame address.
    slots: Vec<(i64, Value)>,
    /// The lowest offset whose address was taken. A callee may change the slots from there up.
    exposed: i64,
}

impl Machine {
    pub const UNKNOWN: Self =
        Self { registers: [Value::UNKNOWN; 16], slots: Vec::new(), exposed: i64::MAX };

    /// On entry, the return address lies just below the frame address.
    pub fn at_entry() -> Self {
        let mut machine = Self::UNKNOWN;
        machine.registers[RSP] = Value::at(Base::Frame, -8);
        machine
    }

    /// Keeps what `join` finds true of both states.
    pub fn join(&mut self, other: &Self, join: impl Fn(Value, Value) -> Value) {
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            *ours = join(*ours, theirs);
        }
        self.slots.retain_mut(|(offset, ours)| {
            other.slot(*offset).map(|theirs| *ours = join(*ours, theirs)).is_some()
        });
        self.exposed = self.exposed.min(other.exposed);
    }

    /// Names the unknown numbers that first appear before the instruction at `position`.
    pub fn name_terms(&mut self, position: usize) {
        for (register, value) in self.registers.iter_mut().enumerate() {
            *value = value.named((position as u32, register as u8));
        }
    }

    /// Says what a register holds, and so what the copies of its unknown value hold.
    pub fn learn(&mut self, register: usize, learnt: Value) {
        let old = std::mem::replace(&mut self.registers[register], learnt);
        if old.base != Base::Number || old.stride != 1 || old.term.is_none() {
            return;
        }
        for value in self.registers.iter_mut().chain(self.slots.iter_mut().map(|slot| &mut slot.1))
        {
            if (Value { offset: old.offset, ..*value }) == old {
                *value = learnt.shifted(value.offset.wrapping_sub(old.offset));
            }
        }
    }

    /// The address of one of an instruction's memory operands.
    pub fn address(
        &self,
        of: &Instruction,
        memory: &UsedMemory,
        known: &mut impl Knowledge,
    ) -> Value {
        match (memory.segment(), memory.base()) {
            (Register::FS | Register::GS, _) => Value::UNKNOWN,
            (_, Register::None) if of.is_ip_rel_memory_operand() => {
                self.explicit_address(of, known)
            }
            (_, base) => {
                self.sum(base, memory.index(), memory.scale(), memory.displacement(), known)
            }
        }
    }

    /// Moves to the state after an instruction.
    ///
    /// A call keeps all registers but those of its result. Code reads no other that the callee
    /// changed, and compilers do keep values there across calls to functions that they can see.
    pub fn step(
        &mut self,
        instruction: &Instruction,
        info: &InstructionInfo,
        known: &mut impl Knowledge,
    ) {
        if matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall) {
            let result = known.result_of(instruction.near_branch_target());
            self.registers[Register::RAX.number()] = result.unwrap_or(Value::UNKNOWN);
            self.registers[Register::RDX.number()] = Value::UNKNOWN;
            return self.slots.retain(|&(offset, _)| offset < self.exposed);
        }
        let before = self.clone();
        for memory in info.used_memory().iter().filter(|memory| writes(memory.access())) {
            let stored = match instruction.mnemonic() {
                Mnemonic::Mov => Some(before.operand(instruction, 1, known)),
                Mnemonic::Push => Some(before.operand(instruction, 0, known)),
                _ => None,
            };
            self.store(
                before.address(instruction, memory, known),
                memory.memory_size().size(),
                stored,
            );
        }
        self.learn_from_store(instruction, known);
        let changed = info.used_registers().iter().filter(|used| writes(used.access()));
        for register in changed.filter_map(|used| general(used.register())) {
            self.registers[register] = Value::UNKNOWN;
        }
        match (instruction.mnemonic(), instruction.stack_pointer_increment()) {
            (Mnemonic::Leave, _) => self.registers[RSP] = before.registers[RBP].shifted(8),
            (_, 0) => {}
            (_, bytes) => self.registers[RSP] = before.registers[RSP].shifted(bytes.into()),
        }
        if let Some((register, value)) = before.result(instruction, known) {
            self.set(register, value);
        }
        if instruction.mnemonic() == Mnemonic::Xchg && instruction.op0_kind() == OpKind::Register {
            self.set(instruction.op1_register(), before.register(instruction.op0_register()));
        }
    }

    /// What is stored in a pointer of a declared type, such as the result of `malloc`, has that type.
    fn learn_from_store(&mut self, store: &Instruction, known: &mut impl Knowledge) {
        let is_store = store.code() == Code::Mov_rm64_r64 && store.op0_kind() == OpKind::Memory;
        if is_store
            && let Some(register) = general(store.op1_register())
            && let Value { base: Base::Number, stride: 1, .. } = self.registers[register]
            && let field = self.explicit_address(store, known)
            && let Some(pointer) = known.pointer_at(field, self)
        {
            self.learn(register, pointer);
        }
    }

    /// The register that an instruction computes, and its value, for the instructions that
    /// addresses are made with.
    fn result(
        &self,
        instruction: &Instruction,
        known: &mut impl Knowledge,
    ) -> Option<(Register, Value)> {
        use Mnemonic as M;
        let (mnemonic, count) = (instruction.mnemonic(), instruction.op_count());
        let target = if mnemonic == M::Cdqe { Register::RAX } else { instruction.op0_register() };
        general(target)?;
        let mut operand = |index| self.operand(instruction, index, known);
        let number = |value: Value| (value == Value::number(value.offset)).then_some(value.offset);
        let value = match mnemonic {
            M::Cdqe => self.register(Register::EAX),
            M::Mov | M::Movsxd | M::Xchg => operand(1),
            M::Lea => self.explicit_address(instruction, known),
            M::Pop => self.load(self.registers[RSP], known),
            M::Xor | M::Sub if target == instruction.op1_register() => Value::number(0),
            M::Add => operand(0).plus(operand(1)),
            M::Sub => operand(0).minus(operand(1)),
            M::Inc => operand(0).shifted(1),
            M::Dec => operand(0).shifted(-1),
            M::Neg => operand(0).times(-1),
            M::Shl | M::Sal => operand(0).times(1 << (number(operand(1))? & 63)),
            M::Imul if count == 3 => operand(1).times(instruction.immediate(2) as i64),
            M::And if target == Register::RSP => operand(0).shifted(REALIGNMENT),
            // A negative mask may align a pointer.
            M::And => {
                let mask = number(operand(1)).filter(|&mask| mask > 0)?;
                Value::multiple_of(1 << mask.trailing_zeros())
            }
            _ if is_conditional_move(mnemonic) => operand(0).either(operand(1), |_| 0),
            _ => return None,
        };
        Some((target, value))
    }

    fn operand(&self, instruction: &Instruction, index: u32, known: &mut impl Knowledge) -> Value {
        let is_pointer_sized = instruction.memory_size().size() == 8;
        match (instruction.op_kind(index), instruction.try_immediate(index)) {
            (OpKind::Register, _) => self.register(instruction.op_register(index)),
            (OpKind::Memory, _) if is_pointer_sized && !instruction.has_segment_prefix() => {
                self.load(self.explicit_address(instruction, known), known)
            }
            (_, Ok(immediate)) => known.constant(immediate as i64),
            _ => Value::UNKNOWN,
        }
    }

    fn explicit_address(&self, of: &Instruction, known: &mut impl Knowledge) -> Value {
        let displacement = of.memory_displacement64();
        if of.is_ip_rel_memory_operand() {
            return Value::at(Base::Binary, displacement as i64);
        }
        self.sum(of.memory_base(), of.memory_index(), of.memory_index_scale(), displacement, known)
    }

    fn sum(
        &self,
        base: Register,
        index: Register,
        scale: u32,
        displacement: u64,
        known: &mut impl Knowledge,
    ) -> Value {
        let term = |register| {
            if register == Register::None { Value::number(0) } else { self.register(register) }
        };
        term(base).plus(term(index).times(scale.into())).plus(known.constant(displacement as i64))
    }

    fn register(&self, register: Register) -> Value {
        general(register).map_or(Value::UNKNOWN, |full| narrowed(self.registers[full], register))
    }

    fn set(&mut self, register: Register, value: Value) {
        let Some(full) = general(register) else { return };
        let is_frame_pointer = full == RSP || full == RBP && value == self.registers[RSP];
        if value.base == Base::Frame && !is_frame_pointer {
            self.exposed = self.exposed.min(value.offset);
        }
        let is_lost = full == RSP && value.frame_slot().is_none();
        self.registers[full] = if is_lost { Value::UNKNOWN } else { narrowed(value, register) };
    }

    fn load(&self, address: Value, known: &mut impl Knowledge) -> Value {
        let spilled = || self.slot(address.frame_slot()?);
        known.pointer_at(address, self).or_else(spilled).unwrap_or(Value::UNKNOWN)
    }

    fn store(&mut self, address: Value, size: usize, value: Option<Value>) {
        match address.frame_slot() {
            Some(start) if size > 0 => {
                let overwritten = start.saturating_sub(7)..start.saturating_add(size as i64);
                self.slots.retain(|(offset, _)| !overwritten.contains(offset));
                if let Some(value) = value
                    && size == 8
                {
                    self.slots.push((start, value));
                }
            }
            _ if address.base == Base::Frame => self.slots.retain(|slot| slot.0 < address.offset),
            _ => {}
        }
    }

    fn slot(&self, offset: i64) -> Option<Value> {
        self.slots.iter().find(|slot| slot.0 == offset).map(|slot| slot.1)
    }
}

/// The position of the 64-bit register that holds a general one.
fn general(register: Register) -> Option<usize> {
    register.is_gpr().then(|| register.full_register().number())
}

/// A value in a part of a register. 32 bits hold an index, or an address in a small binary.
fn narrowed(value: Value, register: Register) -> Value {
    match (register.size(), value.base) {
        (8, _) | (4, Base::Number | Base::Binary) => value,
        _ => Value::UNKNOWN,
    }
}

fn is_conditional_move(mnemonic: Mnemonic) -> bool {
    (Mnemonic::Cmova..=Mnemonic::Cmovs).contains(&mnemonic)
}
