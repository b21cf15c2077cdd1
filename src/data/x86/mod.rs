//! What an x86-64 instruction accesses, from its operands and the types of its function's variables.

mod code;
mod flow;
mod machine;
mod tracker;
mod value;
mod variables;

use std::ops::Range;

pub use code::{Code, Direction};
use iced_x86::{
    Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind,
    UsedMemory,
};
use object::Architecture;
pub use tracker::{Tracked, track};

use crate::debuginfo::Binary;

/// One thing for what an instruction reads and one for what it writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operands<T> {
    pub read: T,
    pub written: T,
}

pub fn can_decode(binary: &Binary) -> bool {
    binary.architecture() == Architecture::X86_64
}

/// The instructions that start in a range of addresses.
pub fn decode(binary: &Binary, code: Range<u64>) -> impl Iterator<Item = Instruction> {
    let bytes = binary.bytes_at(code.start).unwrap_or_default();
    let decoder = Decoder::with_ip(64, bytes, code.start, DecoderOptions::NONE);
    decoder.into_iter().take_while(move |instruction| code.contains(&instruction.ip()))
}

/// The memory that an instruction reads and writes.
pub fn memory_operands(instruction: &Instruction) -> Operands<Vec<UsedMemory>> {
    let mut factory = InstructionInfoFactory::new();
    let used = factory.info(instruction).used_memory();
    let those =
        |does: fn(OpAccess) -> bool| used.iter().filter(|it| does(it.access())).copied().collect();
    Operands { read: those(reads), written: those(writes) }
}

pub fn is_atomic(instruction: &Instruction) -> bool {
    let uses_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
    instruction.has_lock_prefix() || (instruction.mnemonic() == Mnemonic::Xchg && uses_memory)
}

/// Whether an instruction is of the kind that takes a lock. Counters add instead.
pub fn is_atomic_exchange(instruction: &Instruction) -> bool {
    is_atomic(instruction) && matches!(instruction.mnemonic(), Mnemonic::Xchg | Mnemonic::Cmpxchg)
}

fn reads(access: OpAccess) -> bool {
    use OpAccess::{CondRead, Read, ReadCondWrite, ReadWrite};
    matches!(access, Read | CondRead | ReadWrite | ReadCondWrite)
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}
