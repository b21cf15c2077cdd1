//! Cutting bytes into records, and unpacking the compressed ones.

use std::io::{self, Read};

use nom::Parser;
use nom::multi::length_data;
use nom::number::complete::{le_u32, le_u64};
use zstd::stream::raw::{Decoder, Operation};

use super::{MAGIC, or_damaged, second_recording};
use crate::error::{Error, Result};

const HEADER_BYTES: usize = 8;

/// Room for several records of the largest size, and small enough to stay in the cache.
const BUFFER_BYTES: usize = 256 << 10;

/// The types of record that matter here.
pub mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const AUX: u32 = 11;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const KSYMBOL: u32 = 17;
    pub const CALLCHAIN_DEFERRED: u32 = 22;
    pub const HEADER_ATTR: u32 = 64;
    pub const HEADER_TRACING_DATA: u32 = 66;
    pub const HEADER_BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const AUXTRACE: u32 = 71;
    pub const HEADER_FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED2: u32 = 83;
    /// simpleperf's record of nothing but tracing data.
    pub const TRACING_DATA: u32 = 0x8009;
}

/// A record that has yet to be parsed.
#[derive(Clone, Copy, Debug)]
pub struct RawRecord<'a> {
    pub kind: u32,
    pub misc: u16,
    pub body: &'a [u8],
    /// Where it starts in the input, or where the compressed record that ends it does.
    pub offset: u64,
}

impl RawRecord<'_> {
    pub fn is_sample(self) -> bool {
        self.kind == kind::SAMPLE
    }

    /// Whether the kernel defines this type of record. The others are perf's own.
    pub fn is_from_kernel(self) -> bool {
        self.kind < kind::HEADER_ATTR
    }
}

/// How the records ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordsEnd {
    Whole,
    CutAt(u64),
    /// Text follows them, as when perf's messages went to the same file.
    BeforeText(u64),
}

type Visit<'a> = dyn FnMut(RawRecord) -> Result<()> + 'a;

/// Visits the records of a source that stands at offset `start` and has `size` bytes of them.
/// An error from `visit` gets the record's offset.
pub fn for_each_record(
    source: &mut dyn Read,
    start: u64,
    size: Option<u64>,
    visit: &mut Visit,
) -> Result<RecordsEnd> {
    let mut source = source.take(size.unwrap_or(u64::MAX));
    let (mut outer, mut unpacker) = (Framer::new(start), None);
    loop {
        let count = match source.read(outer.room()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            count => count?,
        };
        if count == 0 {
            break;
        }
        outer.split(count, &mut |record| match record.kind {
            kind::COMPRESSED | kind::COMPRESSED2 => match &mut unpacker {
                Some(unpacker) => unpacker,
                None => unpacker.insert(Unpacker::new()?),
            }
            .unpack(record, visit),
            _ => visit(record),
        })?;
        if outer.is_at_text {
            return Ok(RecordsEnd::BeforeText(outer.offset));
        }
    }
    let inner_is_whole = unpacker.is_none_or(|it: Unpacker| it.framer.is_between_records());
    let whole =
        outer.is_between_records() && inner_is_whole && (size.is_none() || source.limit() == 0);
    Ok(if whole { RecordsEnd::Whole } else { RecordsEnd::CutAt(outer.offset) })
}

/// A buffer that is filled with pieces of a stream and gives its whole records.
struct Framer {
    buffer: Vec<u8>,
    filled: usize,
    /// Where the buffer starts in the stream.
    offset: u64,
    /// How much is still to come of the trace data that follows some records.
    to_skip: u64,
    /// The tracing data that is being passed, which is visited as one record at its end.
    tracing_data: Option<Vec<u8>>,
    is_at_text: bool,
}

impl Framer {
    fn new(offset: u64) -> Self {
        Self {
            buffer: vec![0; BUFFER_BYTES],
            filled: 0,
            offset,
            to_skip: 0,
            tracing_data: None,
            is_at_text: false,
        }
    }

    fn room(&mut self) -> &mut [u8] {
        &mut self.buffer[self.filled..]
    }

    fn is_between_records(&self) -> bool {
        self.filled == 0 && self.to_skip == 0
    }

    /// Visits the records that are whole now that `count` bytes were put in the room.
    fn split(&mut self, count: usize, visit: &mut Visit) -> Result<()> {
        let end = self.filled + count;
        let mut rest = &self.buffer[..end];
        loop {
            let skipped = self.to_skip.min(rest.len() as u64);
            if let Some(data) = &mut self.tracing_data {
                data.extend_from_slice(&rest[..skipped as usize]);
            }
            (rest, self.to_skip) = (&rest[skipped as usize..], self.to_skip - skipped);
            let offset = self.offset + (end - rest.len()) as u64;
            let at_record = |error: Error| error.at_offset(offset);
            if let Some(body) = self.tracing_data.take_if(|_| self.to_skip == 0) {
                visit(RawRecord { kind: kind::TRACING_DATA, misc: 0, body: &body, offset })
                    .map_err(at_record)?;
            }
            let record = first_record(rest, offset);
            self.is_at_text = record.is_err() && rest.starts_with(b"[ perf ");
            let Some(record) = (if self.is_at_text { None } else { record.map_err(at_record)? })
            else {
                break;
            };
            self.to_skip = attached_bytes(record).map_err(at_record)?;
            if record.kind == kind::HEADER_TRACING_DATA && self.to_skip > 0 {
                self.tracing_data = Some(Vec::new());
            }
            visit(record).map_err(at_record)?;
            rest = &rest[HEADER_BYTES + record.body.len()..];
        }
        let used = end - rest.len();
        self.buffer.copy_within(used..end, 0);
        (self.filled, self.offset) = (end - used, self.offset + used as u64);
        Ok(())
    }
}

/// The record that the bytes start with, if they hold all of it.
#[inline]
fn first_record(bytes: &[u8], offset: u64) -> Result<Option<RawRecord<'_>>> {
    let Some(&header) = bytes.first_chunk::<HEADER_BYTES>() else { return Ok(None) };
    let header = u64::from_le_bytes(header);
    let (kind, misc, size) = (header as u32, (header >> 32) as u16, (header >> 48) as usize);
    // The high numbers are those of Android's simpleperf, whose sizes go on in `misc`.
    let size = if kind >= 0x8000 { size | usize::from(misc) << 16 } else { size };
    if !(HEADER_BYTES..=BUFFER_BYTES).contains(&size) || !matches!(kind, 1..256 | 0x8000..0x8100) {
        if bytes.starts_with(MAGIC) {
            return Err(second_recording());
        }
        return Err(Error::new(format!(
            "a record is damaged: its type is {kind}, its size {size}"
        )));
    }
    Ok(bytes.get(HEADER_BYTES..size).map(|body| RawRecord { kind, misc, body, offset }))
}

/// The bytes that follow a record without counting toward its size.
fn attached_bytes(record: RawRecord) -> Result<u64> {
    match record.kind {
        // simpleperf has the data inside the record.
        kind::HEADER_TRACING_DATA if record.body.len() <= 8 => {
            or_damaged(le_u32(record.body), "a record").map(u64::from)
        }
        kind::AUXTRACE => or_damaged(le_u64(record.body), "a record"),
        _ => Ok(0),
    }
}

/// The compressed records are pieces of one zstd stream, and a record may span several.
struct Unpacker {
    decoder: Decoder<'static>,
    framer: Framer,
}

impl Unpacker {
    fn new() -> Result<Self> {
        Ok(Self { decoder: Decoder::new()?, framer: Framer::new(0) })
    }

    fn unpack(&mut self, packed: RawRecord, visit: &mut Visit) -> Result<()> {
        let mut rest = match packed.kind {
            kind::COMPRESSED2 => or_damaged(length_data(le_u64).parse(packed.body), "a record")?,
            _ => packed.body,
        };
        loop {
            let step = self.decoder.run_on_buffers(rest, self.framer.room());
            let step = step.map_err(|error| Error::new(format!("a record is damaged: {error}")))?;
            if step.bytes_read == 0 && step.bytes_written == 0 {
                return Ok(());
            }
            rest = &rest[step.bytes_read..];
            self.framer.offset = packed.offset;
            let mut visit_inner =
                |record: RawRecord| visit(RawRecord { offset: packed.offset, ..record });
            self.framer.split(step.bytes_written, &mut visit_inner)?;
        }
    }
}
