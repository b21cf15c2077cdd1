//! The callers that a sample's registers and its copy of the stack tell of.

use super::attr::Attr;
use super::callers::{Owner, Step, user_registers};
use super::frames::{Frames, Moment};
use super::regions::Region;

use super::sample::Sample;
use crate::debuginfo::{Processor, Registers, Rules, StackCopy, Stop};

impl Frames<'_> {
    /// Adds the callers to the steps that the kernel recorded.
    pub(super) fn unwind(
        &mut self,
        at: Moment,
        attr: &Attr,
        sample: &Sample,
        steps: &mut Vec<Step>,
    ) {
        let Some(processor) = Processor::named(&at.header.architecture) else { return };
        let first = steps.iter().position(|step| step.owner == Owner::Process);
        let (ip, mut registers) = user_registers(processor, attr, sample);
        let [sp, ..] = processor.sp_fp_and_return();
        if let (Some(ip), Some(address), false) =
            (ip, registers.get(sp), sample.user_stack.is_empty())
        {
            steps.truncate(first.map_or(steps.len(), |first| first + 1));
            steps.extend(first.is_none().then_some(Step::in_process(ip, false)));
            self.unwind_from(
                at,
                ip,
                registers,
                StackCopy { address, bytes: sample.user_stack },
                steps,
            );
        } else if let (Some(first), Processor::Aarch64) = (first, processor) {
            // A function that has stored no frame hides its caller from the chain of frames.
            registers.set(sp, Some(0));
            let hidden =
                self.caller(at, steps[first], &mut registers, StackCopy { address: 0, bytes: &[] });
            if let Some(hidden) = hidden.ok().filter(|hidden| steps.get(first + 1) != Some(hidden))
            {
                steps.insert(first + 1, hidden);
            }
        }
    }

    fn unwind_from(
        &mut self,
        at: Moment,
        ip: u64,
        mut registers: Registers,
        stack: StackCopy,
        steps: &mut Vec<Step>,
    ) {
        let mut step = Step::in_process(ip, false);
        self.cut_stacks.unwound += 1;
        // Each caller but the first keeps its return address on the stack.
        for _ in 0..=stack.bytes.len() / 8 {
            match self.caller(at, step, &mut registers, stack) {
                Ok(next) => {
                    // Nothing called the code that returns from a signal: its address is its start.
                    if let Some(trampoline) = steps.last_mut().filter(|_| !next.is_return_address) {
                        trampoline.is_return_address = false;
                    }
                    steps.push(next);
                    step = next;
                }
                Err(Stop::CopyEnds) => return self.cut_stacks.by_copy += 1,
                Err(Stop::NoFile) => {
                    if let Some(Region::File { id, .. }) = self.region(at, step.instruction()) {
                        *self.cut_stacks.by_file.entry(id).or_default() += 1;
                    }
                    return;
                }
                Err(Stop::Outermost | Stop::NoRule | Stop::Failed) => return,
            }
        }
    }

    /// Takes the registers to those of a frame's caller.
    #[inline]
    fn caller(
        &mut self,
        at: Moment,
        step: Step,
        registers: &mut Registers,
        stack: StackCopy,
    ) -> Result<Step, Stop> {
        let (space, instruction) =
            (self.machine.space(Some(at.pid), at.jit_time), step.instruction());
        if registers.processor == Processor::X86_64 {
            // The rules of a linkage table go by the instruction pointer.
            let [.., ip] = registers.processor.sp_fp_and_return();
            registers.set(ip, Some(step.address));
        }
        let (rules, is_compiled) = match *space.regions.at(instruction).ok_or(Stop::Failed)? {
            Region::File { id, start } => {
                let found = self.objects.binary_at(
                    id,
                    instruction - start,
                    at.header,
                    &mut self.builder.head.symbols,
                );
                (
                    found
                        .ok_or(Stop::NoFile)
                        .and_then(|(binary, linked)| self.unwinder.in_binary(binary, linked)),
                    true,
                )
            }
            _ => {
                let table = self
                    .generated
                    .at(space, at.pid, at.jit_time, instruction)
                    .unwind_table(instruction);
                (
                    table
                        .ok_or(Stop::NoRule)
                        .and_then(|(table, offset)| self.unwinder.in_generated(table, offset)),
                    false,
                )
            }
        };
        match rules {
            Ok(rules) => {
                let next = Step::in_process(rules.apply(registers, stack)?, !rules.is_signal_frame);
                space.regions.at(next.instruction()).map(|_| next).ok_or(Stop::Failed)
            }
            Err(Stop::NoRule) => {
                self.guess_caller(at, is_compiled && !step.is_return_address, registers, stack)
            }
            Err(stop) => Err(stop),
        }
    }

    /// Code with no rules mostly keeps a frame pointer, unless it is a leaf. A guess counts only if
    /// it leads to an address that can be returned to.
    fn guess_caller(
        &mut self,
        at: Moment,
        may_be_leaf: bool,
        registers: &mut Registers,
        stack: StackCopy,
    ) -> Result<Step, Stop> {
        let (processor, mut stop) = (registers.processor, Stop::Failed);
        let as_leaf = may_be_leaf.then(|| Rules::frameless(processor));
        for rules in as_leaf.into_iter().chain([Rules::by_frame_pointer(processor)]) {
            let mut tried = *registers;
            match rules.apply(&mut tried, stack) {
                Ok(address) if self.may_return_to(at, address) => {
                    *registers = tried;
                    return Ok(Step::in_process(address, true));
                }
                other => stop = other.err().unwrap_or(Stop::Failed),
            }
        }
        Err(stop)
    }

    fn may_return_to(&mut self, at: Moment, address: u64) -> bool {
        match self.region(at, address - 1) {
            Some(Region::File { id, start }) => {
                let found = self.objects.binary_at(
                    id,
                    address - 1 - start,
                    at.header,
                    &mut self.builder.head.symbols,
                );
                found
                    .and_then(|(binary, linked)| binary.follows_call(linked.wrapping_add(1)))
                    .unwrap_or(true)
            }
            other => other.is_some(),
        }
    }

    fn region(&mut self, at: Moment, address: u64) -> Option<Region> {
        self.machine.space(Some(at.pid), at.jit_time).regions.at(address).cloned()
    }
}
