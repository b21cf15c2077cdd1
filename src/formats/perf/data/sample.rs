//! `PERF_RECORD_SAMPLE`, whose fields depend on its event.

use linux_perf_event_reader::{BranchSampleFormat, CpuMode, ReadFormat, SampleFormat as Field};
use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::cond;
use nom::multi::length_data;
use nom::number::complete::{le_i32, le_u32, le_u64};

use super::Parsed;
use super::attr::Attr;

/// Flags that are newer than the library that names the others.
const READ_LOST: ReadFormat = ReadFormat::from_bits_retain(1 << 4);
const BRANCH_COUNTERS: BranchSampleFormat = BranchSampleFormat::from_bits_retain(1 << 19);

const REGISTERS_OF_64_BITS: u64 = 2;
const WORDS_IN_BRANCH: usize = 3;

/// A thread of a process. The first has the process's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub pid: i32,
    pub tid: i32,
}

pub fn task(input: &[u8]) -> Parsed<'_, Task> {
    (le_i32, le_i32).map(|(pid, tid)| Task { pid, tid }).parse(input)
}

/// Little-endian 64-bit numbers, which need not be aligned.
pub type Words<'a> = &'a [[u8; 8]];

#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub mode: CpuMode,
    pub ip: Option<u64>,
    pub task: Option<Task>,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: Option<u64>,
    /// A tracepoint's arguments.
    pub raw: &'a [u8],
    pub counters: Option<Counters<'a>>,
    /// Innermost first, with markers where the mode changes.
    pub call_chain: Words<'a>,
    /// The processor's record of the calls that have not returned, innermost first.
    pub calls: Words<'a>,
    /// Those of a 64-bit process, as [`Attr::user_registers`] lists them.
    pub user_registers: Words<'a>,
    /// A copy of the user stack, from the stack pointer up.
    pub user_stack: &'a [u8],
    pub data_address: Option<u64>,
    pub data_source: Option<u64>,
    pub weight: Option<u64>,
}

/// The running counts of a group of events, all read when one of them is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Counters<'a> {
    words: Words<'a>,
    words_in_each: usize,
    id_position: usize,
}

impl Counters<'_> {
    /// Each counter's id and value.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let pair =
            |it: Words| (u64::from_le_bytes(it[self.id_position]), u64::from_le_bytes(it[0]));
        self.words.chunks_exact(self.words_in_each).map(pair)
    }
}

impl<'a> Sample<'a> {
    #[inline]
    pub fn parse(attr: &Attr, misc: u16, input: &'a [u8]) -> Parsed<'a, Self> {
        let has = |field| attr.sample_format.intersects(field);
        let word = |field| cond(has(field), le_u64);
        let (input, (_, ip, task, time)) = (
            word(Field::IDENTIFIER),
            word(Field::IP),
            cond(has(Field::TID), task),
            word(Field::TIME),
        )
            .parse(input)?;
        let (input, (data_address, _, _, cpu)) =
            (word(Field::ADDR), word(Field::ID), word(Field::STREAM_ID), word(Field::CPU))
                .parse(input)?;
        let (input, (period, counters, call_chain, raw, calls)) = (
            word(Field::PERIOD),
            cond(has(Field::READ), |input| counters(attr.read_format, input)),
            cond(has(Field::CALLCHAIN), le_u64.flat_map(words)),
            cond(has(Field::RAW), length_data(le_u32)),
            cond(has(Field::BRANCH_STACK), |input| calls(attr.branch_format, input)),
        )
            .parse(input)?;
        let (input, (user_registers, user_stack, weight, data_source)) = (
            cond(has(Field::REGS_USER), |input| registers(attr.user_registers, input)),
            cond(has(Field::STACK_USER), stack),
            word(Field::WEIGHT | Field::WEIGHT_STRUCT),
            word(Field::DATA_SRC),
        )
            .parse(input)?;
        let weight_bits = if has(Field::WEIGHT) { u64::MAX } else { u32::MAX.into() };
        let sample = Self {
            mode: CpuMode::from_misc(misc),
            ip,
            task,
            time,
            cpu: cpu.map(|cpu| cpu as u32),
            period: period.or(attr.period),
            raw: raw.unwrap_or_default(),
            counters: counters.flatten(),
            call_chain: call_chain.unwrap_or_default(),
            calls: calls.unwrap_or_default(),
            user_registers: user_registers.unwrap_or_default(),
            user_stack: user_stack.unwrap_or_default(),
            data_address,
            data_source,
            weight: weight.map(|weight| weight & weight_bits),
        };
        match raw {
            Some(raw) if attr.has_fields_in_raw_data() => sample.off_cpu(raw),
            _ => Ok((input, sample)),
        }
    }

    /// The outer fields are those of the task that ran next, and the raw data has the one that waited.
    fn off_cpu(self, raw: &'a [u8]) -> Parsed<'a, Self> {
        let (rest, (task, waited, call_chain)) =
            (task, le_u64, le_u64.flat_map(words)).parse(raw)?;
        let (task, period) = (Some(task), Some(waited));
        Ok((
            rest,
            Self {
                mode: CpuMode::User,
                ip: None,
                task,
                period,
                call_chain,
                user_registers: &[],
                ..self
            },
        ))
    }

    /// The addresses of the call instructions that `--call-graph lbr` recorded, innermost first.
    pub fn call_sites(&self) -> impl Iterator<Item = u64> {
        self.calls.iter().step_by(WORDS_IN_BRANCH).map(|&from| u64::from_le_bytes(from))
    }
}

pub fn words<'a>(count: u64) -> impl Parser<&'a [u8], Output = Words<'a>, Error = ()> {
    let bytes = usize::try_from(count.saturating_mul(8)).unwrap_or(usize::MAX);
    take(bytes).map(|bytes: &[u8]| bytes.as_chunks().0)
}

/// Nothing if the counters have no ids to tell their events by.
fn counters(format: ReadFormat, input: &[u8]) -> Parsed<'_, Option<Counters<'_>>> {
    let count = |fields: ReadFormat| (format & fields).bits().count_ones() as usize;
    let times = count(ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING);
    let size = 1 + count(ReadFormat::ID | READ_LOST);
    let (input, counters) = if format.contains(ReadFormat::GROUP) {
        let (input, (members, _)) = (le_u64, words(times as u64)).parse(input)?;
        let (input, words) = words(members.saturating_mul(size as u64)).parse(input)?;
        (input, Counters { words, words_in_each: size, id_position: 1 })
    } else {
        let (input, words) = words((size + times) as u64).parse(input)?;
        (input, Counters { words, words_in_each: size + times, id_position: 1 + times })
    };
    Ok((input, format.contains(ReadFormat::ID).then_some(counters)))
}

/// The branch stack, if it is a stack of calls.
fn calls(format: BranchSampleFormat, input: &[u8]) -> Parsed<'_, Words<'_>> {
    let has_index = format.contains(BranchSampleFormat::HW_INDEX);
    let (input, (count, _)) = (le_u64, cond(has_index, le_u64)).parse(input)?;
    let (input, branches) = words(count.saturating_mul(WORDS_IN_BRANCH as u64)).parse(input)?;
    let (input, _) = cond(format.contains(BRANCH_COUNTERS), words(count)).parse(input)?;
    Ok((input, if format.contains(BranchSampleFormat::CALL_STACK) { branches } else { &[] }))
}

fn registers(mask: u64, input: &[u8]) -> Parsed<'_, Words<'_>> {
    let (input, abi) = le_u64(input)?;
    let (input, values) = cond(abi != 0, words(mask.count_ones().into())).parse(input)?;
    Ok((input, if abi == REGISTERS_OF_64_BITS { values.unwrap_or_default() } else { &[] }))
}

/// The part of the copy that the kernel filled.
fn stack(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (input, copy) = length_data(le_u64).parse(input)?;
    let (input, filled) = cond(!copy.is_empty(), le_u64).parse(input)?;
    Ok((input, &copy[..filled.unwrap_or(0).min(copy.len() as u64) as usize]))
}
