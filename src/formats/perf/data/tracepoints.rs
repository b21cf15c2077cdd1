//! Tracepoints, from the copy of the kernel's tracing files in a recording.

use bstr::ByteSlice;
use nom::Parser;
use nom::bytes::complete::{tag, take, take_until};
use nom::multi::{length_count, length_data};
use nom::number::complete::{le_u32, le_u64};
use nom::sequence::terminated;

use super::Parsed;
use crate::formats::perf::events::SCHED_SWITCH;
use crate::formats::perf::handovers::{Handover, Reason};

/// In the first byte of `prev_state`, which is 0 for a thread that can still run.
const DEAD: u8 = 0x30;

pub struct Tracepoint {
    pub id: u64,
    /// As `system:event`.
    pub name: String,
    pub switch_fields: Option<SwitchFields>,
}

/// Where the arguments of `sched:sched_switch` lie in a sample's raw data.
#[derive(Clone, Copy, Debug)]
pub struct SwitchFields {
    previous: usize,
    state: usize,
    next: usize,
}

impl SwitchFields {
    /// From lines like `field:pid_t prev_pid; offset:24; size:4; signed:1;`, with tabs.
    fn parse(format: &[u8]) -> Option<Self> {
        let offset = |name: &str| {
            let (_, rest) = format.split_once_str(&format!(" {name};\toffset:"))?;
            rest.split_str(";").next()?.to_str().ok()?.parse().ok()
        };
        Some(Self {
            previous: offset("prev_pid")?,
            state: offset("prev_state")?,
            next: offset("next_pid")?,
        })
    }

    pub fn read(self, raw: &[u8], cpu: Option<u32>) -> Option<Handover> {
        let id =
            |offset: usize| Some(i32::from_le_bytes(*raw.get(offset..)?.first_chunk()?).into());
        let reason = match *raw.get(self.state)? {
            0 => Reason::Preempted,
            state if state & DEAD != 0 => Reason::Died,
            _ => Reason::Blocked,
        };
        Some(Handover { cpu, previous: id(self.previous)?, reason, next: id(self.next)? })
    }
}

/// Nothing if the data is damaged.
pub fn tracepoints(data: &[u8]) -> Vec<Tracepoint> {
    let parse = |system: &[u8], format: &[u8]| {
        let field = |key| format.lines().find_map(|line| line.strip_prefix(key)?.to_str().ok());
        let name = format!("{}:{}", system.as_bstr(), field(&b"name: "[..])?);
        let switch_fields = if name == SCHED_SWITCH { SwitchFields::parse(format) } else { None };
        Some(Tracepoint { id: field(b"ID: ")?.parse().ok()?, name, switch_fields })
    };
    let systems = systems(data).map(|(_, systems)| systems).unwrap_or_default();
    systems
        .iter()
        .flat_map(|(system, formats)| formats.iter().filter_map(|it| parse(system, it)))
        .collect()
}

/// The name of a system, and the text of each event's `format` file.
type System<'a> = (&'a [u8], Vec<&'a [u8]>);

fn systems(input: &[u8]) -> Parsed<'_, Vec<System<'_>>> {
    let text = || terminated(take_until("\0"), take(1_usize));
    let (file, sizes) = (|| length_data(le_u64), take(6_usize));
    let start = (tag(&b"\x17\x08Dtracing"[..]), text(), sizes, text(), file(), text(), file());
    let (input, _) = (start, length_count(le_u32, file())).parse(input)?;
    length_count(le_u32, (text(), length_count(le_u32, file()))).parse(input)
}
