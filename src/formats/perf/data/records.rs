//! The records that tell of processes, their memory, and what was lost.

use linux_perf_event_reader::CpuMode;
use linux_perf_event_reader::constants::{
    PERF_RECORD_MISC_COMM_EXEC, PERF_RECORD_MISC_FORK_EXEC, PERF_RECORD_MISC_MMAP_BUILD_ID,
    PERF_RECORD_MISC_MMAP_DATA, PERF_RECORD_MISC_SWITCH_OUT, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};
use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::{rest, success};
use nom::number::complete::{le_i32, le_u16, le_u32, le_u64};

use super::sample::{Task, Words, task, words};
use super::stream::{RawRecord, kind};
use super::{Parsed, until_nul};
use crate::debuginfo::hex;
use crate::formats::perf::handovers::Reason;

const PROT_EXEC: u32 = 4;
/// simpleperf's mark for code that Android's runtime compiled.
const PROT_JIT: u32 = 0x4000;
const KSYMBOL_UNREGISTER: u16 = 1;
/// In a count of lost samples: `perf record --filter` dropped them on purpose.
const DROPPED_BY_FILTER: u16 = 1 << 15;

/// What tells a mapped file from others that have had its path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileIdentity {
    Unknown,
    Inode(u64),
    BuildId(String),
}

#[derive(Clone, Debug)]
pub struct Mmap<'a> {
    pub pid: i32,
    pub mode: CpuMode,
    pub start: u64,
    pub len: u64,
    pub file_offset: u64,
    pub executable: bool,
    pub identity: FileIdentity,
    pub path: &'a [u8],
}

/// Something that happened on the recorded machine.
#[derive(Clone, Debug)]
pub enum Change<'a> {
    Mapped(Mmap<'a>),
    Named {
        task: Task,
        name: &'a [u8],
        by_exec: bool,
    },
    /// Unless it `shares_memory`, perf made the record up for a process that was already running.
    Forked {
        child: Task,
        parent: Task,
        shares_memory: bool,
    },
    Exited(Task),
    /// The thread that the record is of left its CPU, or came back.
    SwitchedOut(Reason),
    SwitchedIn,
    /// The kernel generated code, such as a BPF program.
    KernelCode {
        start: u64,
        len: u64,
        name: &'a [u8],
    },
    /// A buffer was full.
    LostRecords(u64),
    LostSamples(u64),
    /// The user's frames of the earlier samples that have this cookie.
    DeferredChain {
        cookie: u64,
        frames: Words<'a>,
    },
    /// A piece of a processor trace.
    Trace,
    Other,
}

pub fn change(RawRecord { kind, misc, body, .. }: RawRecord<'_>) -> Parsed<'_, Change<'_>> {
    match kind {
        kind::MMAP | kind::MMAP2 => {
            mmap(kind, misc, body).map(|(rest, it)| (rest, Change::Mapped(it)))
        }
        kind::COMM => {
            let by_exec = misc & PERF_RECORD_MISC_COMM_EXEC != 0;
            (task, text).map(|(task, name)| Change::Named { task, name, by_exec }).parse(body)
        }
        kind::FORK => {
            let shares_memory = misc & PERF_RECORD_MISC_FORK_EXEC == 0;
            family
                .map(|(child, parent)| Change::Forked { child, parent, shares_memory })
                .parse(body)
        }
        kind::EXIT => family.map(|(task, _)| Change::Exited(task)).parse(body),
        kind::SWITCH | kind::SWITCH_CPU_WIDE => Ok((body, switch(misc))),
        kind::KSYMBOL => (le_u64, le_u32, le_u16, le_u16, text)
            .map(|(start, len, _, flags, name)| match flags & KSYMBOL_UNREGISTER {
                0 => Change::KernelCode { start, len: len.into(), name },
                _ => Change::Other,
            })
            .parse(body),
        kind::LOST => (le_u64, le_u64).map(|(_id, count)| Change::LostRecords(count)).parse(body),
        kind::LOST_SAMPLES if misc & DROPPED_BY_FILTER == 0 => {
            le_u64.map(Change::LostSamples).parse(body)
        }
        kind::CALLCHAIN_DEFERRED => (le_u64, le_u64.flat_map(words))
            .map(|(cookie, frames)| Change::DeferredChain { cookie, frames })
            .parse(body),
        kind::AUX | kind::AUXTRACE => success(Change::Trace).parse(body),
        _ => success(Change::Other).parse(body),
    }
}

fn switch(misc: u16) -> Change<'static> {
    if misc & PERF_RECORD_MISC_SWITCH_OUT == 0 {
        Change::SwitchedIn
    } else if misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT == 0 {
        Change::SwitchedOut(Reason::Blocked)
    } else {
        Change::SwitchedOut(Reason::Preempted)
    }
}

/// A task and its parent.
fn family(input: &[u8]) -> Parsed<'_, (Task, Task)> {
    let (input, (pid, parent_pid, tid, parent_tid)) =
        (le_i32, le_i32, le_i32, le_i32).parse(input)?;
    Ok((input, (Task { pid, tid }, Task { pid: parent_pid, tid: parent_tid })))
}

fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    rest.map(until_nul).parse(input)
}

fn mmap(kind: u32, misc: u16, input: &[u8]) -> Parsed<'_, Mmap<'_>> {
    let (input, (task, start, len, file_offset)) = (task, le_u64, le_u64, le_u64).parse(input)?;
    let (input, (identity, executable)) = if kind == kind::MMAP {
        (input, (FileIdentity::Unknown, misc & PERF_RECORD_MISC_MMAP_DATA == 0))
    } else {
        let (input, identity) = file_identity(misc, input)?;
        let (input, (protection, _flags)) = (le_u32, le_u32).parse(input)?;
        (input, (identity, protection & (PROT_EXEC | PROT_JIT) != 0))
    };
    let (input, path) = text(input)?;
    let (pid, mode) = (task.pid, CpuMode::from_misc(misc));
    // perf makes up the kernel's mappings, and leaves their protection empty.
    let executable =
        executable || (mode == CpuMode::Kernel && misc & PERF_RECORD_MISC_MMAP_DATA == 0);
    Ok((input, Mmap { pid, mode, start, len, file_offset, executable, identity, path }))
}

fn file_identity(misc: u16, input: &[u8]) -> Parsed<'_, FileIdentity> {
    if misc & PERF_RECORD_MISC_MMAP_BUILD_ID == 0 {
        let (input, (_device, inode, _generation)) = (le_u64, le_u64, le_u64).parse(input)?;
        return Ok((input, FileIdentity::Inode(inode)));
    }
    let (input, (size, id)) = (le_u32, take(20_usize)).parse(input)?;
    Ok((input, FileIdentity::BuildId(hex(id.get(..size as usize & 0xff).unwrap_or(id)))))
}
