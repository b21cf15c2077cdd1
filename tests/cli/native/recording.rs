//! Writing perf.data in pipe mode, for what cannot be recorded at will.

use crate::support::{Run, piped};

pub const IN_KERNEL: u64 = -128_i64 as u64;
pub const IN_USER: u64 = -512_i64 as u64;

pub const KERNEL_MODE: u16 = 1;
pub const USER_MODE: u16 = 2;

/// Bits of `sample_type`. Every event has the identifier, address, thread, time, period and chain.
const USUAL_FIELDS: u64 = 1 << 16 | 1 | 1 << 1 | 1 << 2 | 1 << 8 | 1 << 5;
pub const BRANCHES: u64 = 1 << 11;
pub const REGISTERS: u64 = 1 << 12;
pub const STACK: u64 = 1 << 13;

const SAMPLE_ID_ALL: u64 = 1 << 18;
const USE_CLOCKID: u64 = 1 << 25;
const BRANCHES_ARE_CALLS: u64 = 1 << 11;

pub fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Two 32-bit numbers as one word.
pub fn pair(first: u32, second: u32) -> u64 {
    u64::from(second) << 32 | u64::from(first)
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

/// A recording of `cpu-clock`. Each record is a tick later than the one before.
pub struct Recording {
    pub bytes: Vec<u8>,
    pub time: u64,
}

impl Recording {
    pub fn new() -> Self {
        Self::with_fields(0, 0)
    }

    /// With more fields in each sample, and a mask of the registers among them.
    pub fn with_fields(fields: u64, registers: u64) -> Self {
        let mut recording = Self { bytes: [b"PERFILE2", &words(&[16])[..]].concat(), time: 100 };
        let (fields, flags) = (USUAL_FIELDS | fields, SAMPLE_ID_ALL | USE_CLOCKID);
        let attr = [pair(1, 96), 0, 0, fields, 0, flags, 0, 0, 0, BRANCHES_ARE_CALLS, registers, 0];
        recording.record(64, 0, &[words(&attr), words(&[1])].concat());
        recording
    }

    pub fn record(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        let size = u16::try_from(body.len() + 8).unwrap();
        self.bytes.extend(
            [&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat(),
        );
        self
    }

    /// A record of the kernel's, which ends with a thread, the time and the event.
    pub fn side_record(&mut self, kind: u32, misc: u16, fields: &[u64], text: &str) -> &mut Self {
        self.time += 1;
        let text = if text.is_empty() { Vec::new() } else { padded(text) };
        self.record(kind, misc, &[words(fields), text, words(&[0, self.time, 1])].concat())
    }

    pub fn architecture(&mut self, name: &str) -> &mut Self {
        let name = padded(name);
        self.record(80, 0, &[&words(&[6])[..], &(name.len() as u32).to_le_bytes(), &name].concat())
    }

    pub fn at(&mut self, time: u64) -> &mut Self {
        self.time = time - 1;
        self
    }

    pub fn end_round(&mut self) -> &mut Self {
        self.record(68, 0, &[])
    }

    pub fn exec(&mut self, pid: u32, name: &str) -> &mut Self {
        self.side_record(3, 1 << 13, &[pair(pid, pid)], name)
    }

    pub fn fork(&mut self, parent: u32, pid: u32, tid: u32) -> &mut Self {
        self.side_record(7, 0, &[pair(pid, parent), pair(tid, parent), 0], "")
    }

    /// Maps a page of code.
    pub fn map(&mut self, pid: u32, start: u64, file_offset: u64, path: &str) -> &mut Self {
        self.side_record(1, USER_MODE, &[pair(pid, pid), start, 0x1000, file_offset], path)
    }

    pub fn map_in_kernel(&mut self, start: u64, len: u64, offset: u64, path: &str) -> &mut Self {
        self.side_record(1, KERNEL_MODE, &[pair(u32::MAX, 0), start, len, offset], path)
    }

    /// A sample of period 1 in a process's first thread, with its user addresses innermost first.
    pub fn sample(&mut self, pid: u32, addresses: &[u64]) -> &mut Self {
        self.sample_with(pair(pid, pid), &[&[IN_USER], addresses].concat(), &[])
    }

    /// A sample whose chain starts with a marker, and which has more fields after it.
    pub fn sample_with(&mut self, task: u64, chain: &[u64], more: &[u8]) -> &mut Self {
        self.time += 1;
        let fields = [1, chain[1], task, self.time, 1, chain.len() as u64];
        let mode = if chain[0] == IN_KERNEL { KERNEL_MODE } else { USER_MODE };
        self.record(9, mode, &[&words(&fields), &words(chain), more].concat())
    }

    #[track_caller]
    pub fn folded(&self, args: &[&str]) -> Run {
        piped(&self.bytes, &[&["-", "--to", "folded"], args].concat()).ok()
    }
}
