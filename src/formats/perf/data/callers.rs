//! The addresses on a sample's stack, from its call chain or by unwinding.

use linux_perf_event_reader::CpuMode;
use linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER,
};

use super::attr::Attr;
use super::sample::{Sample, Words};
use crate::debuginfo::{Processor, Registers};

/// Whose memory an address is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Process,
    Kernel,
    /// A hypervisor or a guest, whose memory the recording does not describe.
    Other,
}

/// One address on a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub address: u64,
    pub owner: Owner,
    pub is_return_address: bool,
}

impl Step {
    pub fn in_process(address: u64, is_return_address: bool) -> Self {
        Self { address, owner: Owner::Process, is_return_address }
    }

    /// An address within the instruction that was running.
    pub fn instruction(self) -> u64 {
        self.address.wrapping_sub(self.is_return_address.into())
    }
}

/// Stands for the user's frames, which come in a later record. A cookie follows it, not an address.
const PERF_CONTEXT_USER_DEFERRED: u64 = -640i64 as u64;

/// What ties a sample to the later record that has its user's frames, if those are deferred.
pub fn cookie(sample: &Sample) -> Option<u64> {
    let [marker, cookie] = *sample.call_chain.last_chunk()?;
    (u64::from_le_bytes(marker) == PERF_CONTEXT_USER_DEFERRED).then_some(u64::from_le_bytes(cookie))
}

/// The chain of a sample that has a [`cookie`], with the user's frames in the place of that.
pub fn with_deferred(sample: &Sample, frames: Words) -> Vec<[u8; 8]> {
    let own = &sample.call_chain[..sample.call_chain.len().saturating_sub(2)];
    [own, &[PERF_CONTEXT_USER.to_le_bytes()], frames].concat()
}

/// Replaces `steps` with those that the kernel recorded, innermost first.
#[inline]
pub fn recorded(sample: &Sample, steps: &mut Vec<Step>) {
    let sampled = match sample.mode {
        CpuMode::User | CpuMode::Unknown => Owner::Process,
        CpuMode::Kernel => Owner::Kernel,
        _ => Owner::Other,
    };
    steps.clear();
    // The first address after a marker is where the code was interrupted, and no return address.
    let (mut owner, mut is_return_address) = (sampled, false);
    for address in sample.call_chain.iter().map(|&word| u64::from_le_bytes(word)) {
        if address == PERF_CONTEXT_USER_DEFERRED {
            break;
        } else if address < PERF_CONTEXT_MAX {
            steps.push(Step { address, owner, is_return_address });
            is_return_address = true;
            continue;
        }
        is_return_address = false;
        owner = match address {
            PERF_CONTEXT_USER => Owner::Process,
            PERF_CONTEXT_KERNEL => Owner::Kernel,
            _ => Owner::Other,
        };
    }
    // A precise event has the exact address in the sample, and a later one in the chain.
    let own = sample.ip.map(|address| Step { address, owner: sampled, is_return_address: false });
    match (steps.first_mut(), own) {
        (Some(first), Some(own)) if first.owner == own.owner => *first = own,
        (_, Some(own)) => steps.insert(0, own),
        (_, None) => {}
    }
}

/// Puts the call sites that the processor recorded, if any, in the place of the user's callers.
pub fn use_call_sites(sample: &Sample, steps: &mut Vec<Step>) {
    let mut sites = sample.call_sites().map(|site| Step::in_process(site, false)).peekable();
    if sites.peek().is_some() {
        let user = steps.iter().position(|step| step.owner == Owner::Process);
        steps.truncate(user.map_or(steps.len(), |first| first + 1));
        steps.extend(sites);
    }
}

/// For each of DWARF's numbers, perf's. On aarch64 they are the same.
const X86_64_REGISTERS: [u32; 16] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23];

/// The user's instruction pointer and other registers, as far as a sample has them.
pub fn user_registers(
    processor: Processor,
    attr: &Attr,
    sample: &Sample,
) -> (Option<u64>, Registers) {
    let mut registers = Registers::unknown(processor);
    let mut copy = |(own, perfs)| registers.set(own, register(attr, sample, perfs));
    let ip = match processor {
        Processor::X86_64 => {
            (0..).zip(X86_64_REGISTERS).for_each(&mut copy);
            8
        }
        Processor::Aarch64 => {
            (0..).zip(0..32).for_each(&mut copy);
            32
        }
    };
    (register(attr, sample, ip), registers)
}

fn register(attr: &Attr, sample: &Sample, number: u32) -> Option<u64> {
    if attr.user_registers >> number & 1 == 0 {
        return None;
    }
    let position = (attr.user_registers & ((1 << number) - 1)).count_ones() as usize;
    sample.user_registers.get(position).map(|&value| u64::from_le_bytes(value))
}
