//! The addresses on a sample's stack, from its call chain or by unwinding.

use linux_perf_event_reader::CpuMode;
use linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER,
};

use super::attr::Attr;
use super::sample::Sample;
use crate::debuginfo::Registers;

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

pub fn is_deferred(sample: &Sample) -> bool {
    sample.call_chain.iter().rev().nth(1) == Some(&PERF_CONTEXT_USER_DEFERRED.to_le_bytes())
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

/// perf's numbers for the registers that unwinding needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterSet {
    X86_64,
    Aarch64,
}

impl RegisterSet {
    /// The set of an architecture as `uname` calls it. An empty name means this machine's.
    pub fn of(architecture: &str) -> Option<Self> {
        match if architecture.is_empty() { std::env::consts::ARCH } else { architecture } {
            "x86_64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::Aarch64),
            _ => None,
        }
    }

    /// The user's instruction pointer, stack pointer and other registers, if a sample has them.
    pub fn all(self, attr: &Attr, sample: &Sample) -> Option<(u64, u64, Registers)> {
        let get = |number| register(attr, sample, number);
        Some(match self {
            Self::X86_64 => (get(8)?, get(7)?, Registers::x86_64(get(8)?, get(7)?, get(6)?)),
            Self::Aarch64 => (get(32)?, get(31)?, Registers::aarch64(get(30)?, get(31)?, get(29)?)),
        })
    }

    /// The link register alone, which perf adds to frame-pointer recordings on aarch64.
    pub fn link_only(self, attr: &Attr, sample: &Sample) -> Option<Registers> {
        match self {
            Self::X86_64 => None,
            Self::Aarch64 => Some(Registers::aarch64(register(attr, sample, 30)?, 0, 0)),
        }
    }
}

fn register(attr: &Attr, sample: &Sample, number: u32) -> Option<u64> {
    if attr.user_registers >> number & 1 == 0 {
        return None;
    }
    let position = (attr.user_registers & ((1 << number) - 1)).count_ones() as usize;
    sample.user_registers.get(position).map(|&value| u64::from_le_bytes(value))
}
