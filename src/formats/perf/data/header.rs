//! What a recording says of itself. A file has it in sections around the records, and a pipe has
//! it in records of its own.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use bstr::ByteSlice;
use foldhash::HashMap;
use linux_perf_event_reader::constants::PERF_RECORD_MISC_BUILD_ID_SIZE;
use nom::Parser;
use nom::bytes::complete::{tag, take};
use nom::combinator::rest;
use nom::multi::{count, length_count, length_data, many0};
use nom::number::complete::{le_u16, le_u32, le_u64};

use super::attr::{Attr, TRACEPOINT};
use super::sample::Task;
use super::simpleperf::{self, StoredSymbols};
use super::stream::{RawRecord, kind};
use super::tracepoints::{Tracepoint, tracepoints};
use super::{MAGIC, Parsed, or_damaged, second_recording, until_nul};
use crate::debuginfo::hex;
use crate::error::{Error, Result};
use crate::limits::check_room_for_event;

pub const PIPE_HEADER_BYTES: u64 = 16;
const FILE_HEADER_BYTES: u64 = 104;
const SECTION_BYTES: usize = 16;

/// The numbers of the features that matter here.
mod feature {
    pub const TRACING_DATA: u64 = 1;
    pub const BUILD_IDS: u64 = 2;
    pub const HOST: u64 = 3;
    pub const RELEASE: u64 = 4;
    pub const VERSION: u64 = 5;
    pub const ARCHITECTURE: u64 = 6;
    pub const COMMAND_LINE: u64 = 11;
    pub const EVENT_NAMES: u64 = 12;
    pub const FOLDER_FORMAT: u64 = 24;
    pub const SIMPLEPERF_FILES: u64 = 128;
    pub const SIMPLEPERF_FACTS: u64 = 129;
    pub const SIMPLEPERF_FILES_2: u64 = 132;
}

/// A range of the file.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub offset: u64,
    pub size: u64,
}

/// The events of a recording and the machine that it was made on. Missing texts are empty.
#[derive(Default)]
pub struct Header {
    pub attrs: Vec<Attr>,
    /// The event behind each id. An event has an id for each CPU or thread.
    events: HashMap<u64, usize>,
    /// By path.
    pub build_ids: HashMap<String, String>,
    pub host: String,
    pub kernel_release: String,
    pub perf_version: String,
    pub architecture: String,
    /// The arguments of perf itself.
    pub command_line: Vec<String>,
    /// By path.
    pub stored_symbols: HashMap<String, StoredSymbols>,
    /// The samples are in the files beside this one, as `perf record --threads` leaves them.
    pub is_of_folder: bool,
    /// The file ends before the sections that follow the records.
    pub lacks_trailer: bool,
}

pub fn is_pipe(head: &[u8]) -> bool {
    head.strip_prefix(MAGIC).is_some_and(|rest| rest.starts_with(&PIPE_HEADER_BYTES.to_le_bytes()))
}

impl Header {
    /// The header of a file, and where its records lie.
    pub fn read(file: &mut File) -> Result<(Self, Section)> {
        let start = load(file, Section { offset: 0, size: FILE_HEADER_BYTES })?;
        let mut layout = (tag(MAGIC), le_u64, le_u64, section, section, section, take(32_usize));
        let (_, _, attr_size, attrs, data, _, features) =
            or_damaged(layout.parse(&start), "the header").map_err(|error| error.at_offset(0))?;

        let mut header = Self::default();
        let entry_size = usize::try_from(attr_size).unwrap_or(usize::MAX).max(SECTION_BYTES);
        for entry in load(file, attrs)?.chunks(entry_size) {
            let parsed = or_damaged((Attr::parse, section).parse(entry), "the list of events");
            let (attr, ids) = parsed.map_err(|error| error.at_offset(attrs.offset))?;
            header.add_event(attr, &load(file, ids)?)?;
        }
        header.lacks_trailer = data.size == 0 || !header.read_features(file, data, features)?;
        Ok((header, data))
    }

    /// Takes in a record that belongs to the header, and says whether it was one.
    pub fn absorb(&mut self, record: RawRecord) -> Result<bool> {
        match record.kind {
            kind::HEADER_ATTR => {
                let (attr, ids) = or_damaged((Attr::parse, rest).parse(record.body), "an event")?;
                self.add_event(attr, ids)?;
            }
            kind::HEADER_FEATURE => {
                let (feature, content) =
                    or_damaged((le_u64, rest).parse(record.body), "a feature")?;
                self.add_feature(feature, content)?;
            }
            kind::HEADER_BUILD_ID => {
                or_damaged(self.add_build_id(record.misc, record.body), "a build id")?;
            }
            kind::TRACING_DATA => self.name_tracepoints(record.body),
            kind::HEADER_TRACING_DATA => {
                self.name_tracepoints(record.body.get(4..).unwrap_or_default())
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The position in `attrs` of the event with an id.
    pub fn event_with_id(&self, id: u64) -> Option<usize> {
        self.events.get(&id).copied()
    }

    /// The position in `attrs` of the event that a record belongs to.
    #[inline]
    pub fn event_of(&self, record: RawRecord) -> Option<usize> {
        // perf makes sure that all events have the id in the same place.
        let first = self.attrs.first()?;
        match (self.attrs.len() > 1).then(|| first.id_in(record.body, record.is_sample())) {
            None | Some(None | Some(0)) => Some(0),
            Some(Some(id)) => self.event_with_id(id),
        }
    }

    /// When a record was made. Those that perf made up for what was already there have no time.
    #[inline]
    pub fn time_of(&self, record: RawRecord) -> Option<u64> {
        if !record.is_from_kernel() {
            return None;
        }
        let attr = &self.attrs[self.event_of(record)?];
        attr.time_in(record.body, record.is_sample()).filter(|time| !matches!(*time, 0 | u64::MAX))
    }

    /// The thread that was running when a record other than a sample was made.
    pub fn task_of(&self, record: RawRecord) -> Option<Task> {
        let (pid, tid) = self.attrs[self.event_of(record)?].ids_in(record.body)?;
        Some(Task { pid, tid })
    }

    fn add_event(&mut self, attr: Attr, ids: &[u8]) -> Result<()> {
        check_room_for_event(self.attrs.len())?;
        let ids = ids.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id));
        self.events.extend(ids.map(|id| (id, self.attrs.len())));
        self.attrs.push(attr);
        Ok(())
    }

    /// Reads the sections after the records. Returns false if the file ends before they do.
    fn read_features(&mut self, file: &mut File, data: Section, present: &[u8]) -> Result<bool> {
        let is_present = |feature: &u64| present[*feature as usize / 8] >> (feature % 8) & 1 == 1;
        let features = (0..present.len() as u64 * 8).filter(is_present);
        let size = (features.clone().count() * SECTION_BYTES) as u64;
        let table = Section { offset: data.offset.saturating_add(data.size), size };
        let mut end = table.offset.saturating_add(size);
        let Ok(table) = load(file, table) else { return Ok(false) };
        let sections = or_damaged(many0(section).parse(&table), "the table of features")?;
        for (feature, section) in features.zip(sections) {
            let Ok(content) = load(file, section) else { return Ok(false) };
            self.add_feature(feature, &content).map_err(|error| error.at_offset(section.offset))?;
            end = end.max(section.offset + section.size);
        }
        // perf leaves some padding.
        let size = file.metadata()?.len().saturating_sub(end).min(4096);
        match load(file, Section { offset: end, size })?.find(MAGIC) {
            Some(gap) => Err(second_recording().at_offset(end + gap as u64)),
            None => Ok(true),
        }
    }

    fn name_tracepoints(&mut self, tracing_data: &[u8]) {
        for Tracepoint { id, name, switch_fields } in tracepoints(tracing_data) {
            for attr in self.attrs.iter_mut().filter(|attr| attr.counter == (TRACEPOINT, id)) {
                attr.name_if_unknown((TRACEPOINT, id), &name);
                attr.switch_fields = switch_fields;
            }
        }
    }

    fn add_feature(&mut self, feature: u64, content: &[u8]) -> Result<()> {
        let text = |what| or_damaged(string(content), what);
        match feature {
            feature::HOST => self.host = text("the host name")?,
            feature::RELEASE => self.kernel_release = text("the kernel's release")?,
            feature::VERSION => self.perf_version = text("perf's version")?,
            feature::ARCHITECTURE => self.architecture = text("the architecture")?,
            feature::COMMAND_LINE => {
                let arguments = length_count(le_u32, string).parse(content);
                self.command_line = or_damaged(arguments, "the command line")?;
            }
            feature::EVENT_NAMES => or_damaged(self.add_names(content), "the list of event names")?,
            feature::BUILD_IDS => or_damaged(self.add_build_ids(content), "the list of build ids")?,
            feature::TRACING_DATA => self.name_tracepoints(content),
            feature::FOLDER_FORMAT => self.is_of_folder = content.first() == Some(&1),
            feature::SIMPLEPERF_FILES => self
                .stored_symbols
                .extend(or_damaged(simpleperf::older_files(content), "the symbols")?),
            feature::SIMPLEPERF_FILES_2 => {
                self.stored_symbols.extend(or_damaged(simpleperf::files(content), "the symbols")?)
            }
            feature::SIMPLEPERF_FACTS => {
                for (name, counter) in simpleperf::event_names(content) {
                    self.attrs.iter_mut().for_each(|attr| attr.name_if_unknown(counter, &name));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_names<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let (mut input, (events, attr_size)) = (le_u32, le_u32).parse(input)?;
        for position in 0..events as usize {
            let (after_name, (_, ids, name)) = (take(attr_size), le_u32, string).parse(input)?;
            let (after_ids, ids) = count(le_u64, ids as usize).parse(after_name)?;
            let event = ids.first().and_then(|&id| self.event_with_id(id)).unwrap_or(position);
            if let Some(attr) = self.attrs.get_mut(event) {
                attr.name = name;
            }
            input = after_ids;
        }
        Ok((input, ()))
    }

    fn add_build_ids<'a>(&mut self, mut input: &'a [u8]) -> Parsed<'a, ()> {
        while !input.is_empty() {
            let (after_header, (_, misc, size)) = (le_u32, le_u16, le_u16).parse(input)?;
            let (after_body, body) = take(size.saturating_sub(8)).parse(after_header)?;
            self.add_build_id(misc, body)?;
            input = after_body;
        }
        Ok((input, ()))
    }

    fn add_build_id<'a>(&mut self, misc: u16, body: &'a [u8]) -> Parsed<'a, ()> {
        let (path, (_pid, id, size)) = (le_u32, take(20_usize), le_u32).parse(body)?;
        let size = if misc & PERF_RECORD_MISC_BUILD_ID_SIZE == 0 { 20 } else { size & 0xff };
        let id = hex(id.get(..size as usize).unwrap_or(id));
        self.build_ids.insert(until_nul(path).to_str_lossy().into_owned(), id);
        Ok((&[], ()))
    }
}

fn section(input: &[u8]) -> Parsed<'_, Section> {
    (le_u64, le_u64).map(|(offset, size)| Section { offset, size }).parse(input)
}

fn string(input: &[u8]) -> Parsed<'_, String> {
    length_data(le_u32).map(|bytes| until_nul(bytes).to_str_lossy().into_owned()).parse(input)
}

/// The bytes of a section, which must lie within the file.
fn load(file: &mut File, Section { offset, size }: Section) -> Result<Vec<u8>> {
    if offset.saturating_add(size) > file.metadata()?.len() {
        let cause = format!("a section of {size} bytes is cut short or damaged");
        return Err(Error::new(cause).at_offset(offset));
    }
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}
