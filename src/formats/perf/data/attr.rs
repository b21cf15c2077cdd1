//! `perf_event_attr`: what an event counts, and which fields its records have.

use linux_perf_event_reader::{AttrFlags, BranchSampleFormat, ReadFormat, SampleFormat};
use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::{peek, verify};
use nom::number::complete::{le_u32, le_u64};

use super::Parsed;
use super::tracepoints::SwitchFields;
use crate::formats::perf::events::BPF_OFF_CPU;

pub const TRACEPOINT: u32 = 2;
pub const CONTEXT_SWITCHES: (u32, u64) = (1, 3);
const BPF_OUTPUT: (u32, u64) = (1, 10);

/// A flag that is newer than the library that names the others.
const DEFER_CALLCHAIN: AttrFlags = AttrFlags::from_bits_retain(1 << 38);

/// The size of the first version of the structure. Later ones add fields at its end.
const MIN_BYTES: u32 = 64;

/// The fields that matter here lie within this many bytes.
const KNOWN_BYTES: usize = 88;

const HARDWARE_EVENTS: [&str; 10] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];

const SOFTWARE_EVENTS: [&str; 10] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
];

/// The settings of one event.
#[derive(Clone, Debug)]
pub struct Attr {
    /// As the user gave it, or else worked out from the settings.
    pub name: String,
    /// The type and the config, which say what is counted.
    pub counter: (u32, u64),
    /// The period of a sample that states none.
    pub period: Option<u64>,
    pub sample_format: SampleFormat,
    pub read_format: ReadFormat,
    pub branch_format: BranchSampleFormat,
    pub flags: AttrFlags,
    /// Which user registers a sample has, a bit for each.
    pub user_registers: u64,
    /// Present if the event is `sched:sched_switch`.
    pub switch_fields: Option<SwitchFields>,
}

impl Attr {
    pub fn parse(input: &[u8]) -> Parsed<'_, Self> {
        let (_, (_, size)) =
            peek((le_u32, verify(le_u32, |&size| size >= MIN_BYTES))).parse(input)?;
        let (rest, stored) = take(size).parse(input)?;
        let mut padded = stored[..stored.len().min(KNOWN_BYTES)].to_vec();
        padded.resize(KNOWN_BYTES, 0);
        Ok((rest, Self::fields(&padded)?.1))
    }

    fn fields(input: &[u8]) -> Parsed<'_, Self> {
        let (input, (kind, _size, config, period)) =
            (le_u32, le_u32, le_u64, le_u64).parse(input)?;
        let (input, (sample, read, flags)) = (le_u64, le_u64, le_u64).parse(input)?;
        let (input, (_wakeup, _access, address, _len)) =
            (le_u32, le_u32, le_u64, le_u64).parse(input)?;
        let (input, (branch, user_registers)) = (le_u64, le_u64).parse(input)?;
        let flags = AttrFlags::from_bits_retain(flags);
        let attr = Self {
            name: default_name(kind, config, address),
            counter: (kind, config),
            period: (!flags.contains(AttrFlags::FREQ) && period != 0).then_some(period),
            sample_format: SampleFormat::from_bits_retain(sample),
            read_format: ReadFormat::from_bits_retain(read),
            branch_format: BranchSampleFormat::from_bits_retain(branch),
            flags,
            user_registers,
            switch_fields: None,
        };
        Ok((input, attr))
    }

    /// Gives the event a name, unless the recording has told a better one than its settings do.
    pub fn name_if_unknown(&mut self, counter: (u32, u64), name: &str) {
        if self.counter == counter && self.name == numbered_name(counter) {
            name.clone_into(&mut self.name);
        }
    }

    /// Whether a BPF program wrote the samples' true fields into their raw data.
    pub fn has_fields_in_raw_data(&self) -> bool {
        self.counter == BPF_OUTPUT && self.name.starts_with(BPF_OFF_CPU)
    }

    pub fn defers_call_chains(&self) -> bool {
        self.flags.contains(DEFER_CALLCHAIN)
    }

    /// The process id and the thread id at the end of a record that is no sample.
    pub fn ids_in(&self, body: &[u8]) -> Option<(i32, i32)> {
        use SampleFormat as F;
        let after = F::TIME | F::ID | F::STREAM_ID | F::CPU | F::IDENTIFIER;
        let ids = self.word(body, false, F::TID, F::empty(), after)?;
        Some((ids as i32, (ids >> 32) as i32))
    }

    /// The event id in the body of a sample or of another record.
    pub fn id_in(&self, body: &[u8], is_sample: bool) -> Option<u64> {
        use SampleFormat as F;
        if self.sample_format.contains(F::IDENTIFIER) {
            return self.word(body, is_sample, F::IDENTIFIER, F::empty(), F::empty());
        }
        self.word(body, is_sample, F::ID, F::IP | F::TID | F::TIME | F::ADDR, F::STREAM_ID | F::CPU)
    }

    /// The time in the body of a sample or of another record.
    pub fn time_in(&self, body: &[u8], is_sample: bool) -> Option<u64> {
        use SampleFormat as F;
        let after = F::ID | F::STREAM_ID | F::CPU | F::IDENTIFIER;
        self.word(body, is_sample, F::TIME, F::IDENTIFIER | F::IP | F::TID, after)
    }

    /// A field, which a sample has behind those `before` it, and other records have at their end,
    /// ahead of those `after` it.
    fn word(
        &self,
        body: &[u8],
        is_sample: bool,
        field: SampleFormat,
        before: SampleFormat,
        after: SampleFormat,
    ) -> Option<u64> {
        let bytes = |fields: SampleFormat| (self.sample_format & fields).bits().count_ones() * 8;
        if !self.sample_format.contains(field) {
            return None;
        }
        let offset = if is_sample {
            bytes(before) as usize
        } else if self.flags.contains(AttrFlags::SAMPLE_ID_ALL) {
            body.len().checked_sub(bytes(after | field) as usize)?
        } else {
            return None;
        };
        Some(u64::from_le_bytes(*body.get(offset..)?.first_chunk()?))
    }
}

/// The name for a file that was cut before perf wrote the names.
fn default_name(kind: u32, config: u64, breakpoint: u64) -> String {
    let listed = |names: &[&str]| Some((*names.get(usize::try_from(config).ok()?)?).to_owned());
    let known = match kind {
        0 => listed(&HARDWARE_EVENTS),
        1 => listed(&SOFTWARE_EVENTS),
        5 => Some(format!("mem:{breakpoint:#x}")),
        _ => None,
    };
    known.unwrap_or_else(|| numbered_name((kind, config)))
}

fn numbered_name((kind, config): (u32, u64)) -> String {
    format!("event-{kind}-{config:#x}")
}
