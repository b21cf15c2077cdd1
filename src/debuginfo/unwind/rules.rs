//! How to get from a frame's registers to its caller's, as DWARF's call frame information says it.

use gimli::{
    Encoding, EndianSlice, EvaluationResult, Expression, Format, LittleEndian, Location, Value,
};

use super::registers::{Processor, Registers};

/// An expression that loops is given up after this many operations.
const MAX_OPERATIONS: u32 = 200;

/// Why a frame has no caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The rules say that it is the first of its thread.
    Outermost,
    /// Its return address lies beyond the copy of the stack.
    CopyEnds,
    /// The file with its rules is not at hand.
    NoFile,
    /// The tables have nothing for its instruction.
    NoRule,
    /// The rules need a register that is lost, or lead nowhere.
    Failed,
}

/// The top of a stack.
#[derive(Clone, Copy)]
pub struct StackCopy<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

impl StackCopy<'_> {
    #[inline]
    fn word(self, address: u64) -> Result<u64, Stop> {
        let offset = address.checked_sub(self.address).ok_or(Stop::Failed)?;
        let word = self
            .bytes
            .get(usize::try_from(offset).unwrap_or(usize::MAX)..)
            .and_then(|rest| rest.first_chunk());
        word.map(|&word| u64::from_le_bytes(word)).ok_or(Stop::CopyEnds)
    }
}

/// A way to work out a value.
#[derive(Clone, Debug)]
pub(super) enum Formula {
    Lost,
    /// The canonical frame address, which is the caller's stack pointer, plus an offset.
    FromFrame(i64),
    FromRegister(u16, i64),
    Expression(Box<[u8]>),
}

/// Where the caller's value of a register is.
#[derive(Clone, Debug)]
pub(super) struct Saved {
    pub register: u16,
    pub formula: Formula,
    /// The formula gives the value's address, and not the value.
    pub is_in_memory: bool,
}

/// The rules for one instruction. A register that they do not name keeps its value.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(super) frame: Formula,
    pub(super) saved: Vec<Saved>,
    pub(super) return_register: u16,
    /// The caller was interrupted, so its address is that of an instruction that has yet to run.
    pub is_signal_frame: bool,
}

impl Rules {
    /// Those of a function that has stored nothing.
    pub fn frameless(processor: Processor) -> Self {
        let [sp, _, link] = processor.sp_fp_and_return();
        match processor {
            Processor::X86_64 => {
                Self::on_stack(processor, Formula::FromRegister(sp, 8), &[(link, -8)])
            }
            Processor::Aarch64 => Self::on_stack(processor, Formula::FromRegister(sp, 0), &[]),
        }
    }

    /// Those of a function that keeps a frame pointer.
    pub fn by_frame_pointer(processor: Processor) -> Self {
        let [_, fp, link] = processor.sp_fp_and_return();
        Self::on_stack(processor, Formula::FromRegister(fp, 16), &[(fp, -16), (link, -8)])
    }

    fn on_stack(processor: Processor, frame: Formula, offsets: &[(u16, i64)]) -> Self {
        let saved = |&(register, offset)| Saved {
            register,
            formula: Formula::FromFrame(offset),
            is_in_memory: true,
        };
        let [.., return_register] = processor.sp_fp_and_return();
        Self {
            frame,
            saved: offsets.iter().map(saved).collect(),
            return_register,
            is_signal_frame: false,
        }
    }

    /// Takes the registers to the caller's, and returns the address at which that goes on.
    #[inline]
    pub fn apply(&self, registers: &mut Registers, stack: StackCopy) -> Result<u64, Stop> {
        let (old, [sp, _, link]) = (*registers, registers.processor.sp_fp_and_return());
        let frame = self.frame.value(None, &old, stack)?;
        if Some(frame) < old.get(sp) && !self.is_signal_frame {
            return Err(Stop::Failed);
        }
        registers.set(sp, Some(frame));
        let mut address = old.get(self.return_register).ok_or(Stop::Failed);
        for Saved { register, formula, is_in_memory } in &self.saved {
            let value = match formula.value(Some(frame), &old, stack) {
                // An epilogue has popped it, and the tables need not say so.
                Ok(place) if *is_in_memory && place < stack.address => {
                    old.get(*register).ok_or(Stop::Failed)
                }
                Ok(place) if *is_in_memory => stack.word(place),
                other => other,
            };
            registers.set(*register, value.ok());
            if *register == self.return_register {
                address =
                    if matches!(formula, Formula::Lost) { Err(Stop::Outermost) } else { value };
            }
        }
        // The call has overwritten the caller's own return address, if that was in a register.
        if !self.is_signal_frame || self.return_register == link {
            registers.set(link, None);
        }
        Some(old.processor.without_signature(address?)).filter(|&it| it != 0).ok_or(Stop::Outermost)
    }
}

impl Formula {
    #[inline]
    fn value(
        &self,
        frame: Option<u64>,
        registers: &Registers,
        stack: StackCopy,
    ) -> Result<u64, Stop> {
        match *self {
            Self::Lost => Err(Stop::Failed),
            Self::FromFrame(offset) => Ok(frame.ok_or(Stop::Failed)?.wrapping_add_signed(offset)),
            Self::FromRegister(number, offset) => {
                Ok(registers.get(number).ok_or(Stop::Failed)?.wrapping_add_signed(offset))
            }
            Self::Expression(ref code) => evaluate(code, frame, registers, stack),
        }
    }
}

#[cold]
fn evaluate(
    code: &[u8],
    frame: Option<u64>,
    registers: &Registers,
    stack: StackCopy,
) -> Result<u64, Stop> {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
    let mut evaluation = Expression(EndianSlice::new(code, LittleEndian)).evaluation(encoding);
    evaluation.set_max_iterations(MAX_OPERATIONS);
    frame.into_iter().for_each(|frame| evaluation.set_initial_value(frame));
    let mut state = evaluation.evaluate();
    loop {
        state = match state.map_err(|_| Stop::Failed)? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                evaluation.resume_with_memory(Value::Generic(stack.word(address)?))
            }
            EvaluationResult::RequiresRegister { register, .. } => evaluation.resume_with_register(
                Value::Generic(registers.get(register.0).ok_or(Stop::Failed)?),
            ),
            _ => return Err(Stop::Failed),
        };
    }
    match evaluation.as_result().first().map(|piece| &piece.location) {
        Some(&Location::Address { address }) => Ok(address),
        _ => Err(Stop::Failed),
    }
}
