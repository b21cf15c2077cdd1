//! jemalloc's heap profiles. `grammars/jemalloc.ebnf` has the format.

use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1, u64};
use nom::combinator::rest;
use nom::sequence::preceded;

use super::address_stacks::AddressStacks;
use super::heap::Heap;
use super::syntax::{counts, read_addresses};
use super::text::{self, Finished, ProcessName, Records};
use super::{gperftools_heap, symbol_section};
use crate::error::Result;
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::lines_starting;
use crate::io::parsers::whole;
use crate::model::{HeapProfiler, Profile};

const HEADER_START: &[u8] = b"heap_v2/";

/// Symbols may push the header out of sight. gperftools' dumps can have them too.
pub fn recognises(head: &[u8]) -> bool {
    lines_starting(head, HEADER_START).any(|line| interval(line).is_some())
        || lines_starting(head, symbol_section::START).any(|line| line == symbol_section::START)
            && lines_starting(head, gperftools_heap::HEADER_START).next().is_none()
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    text::read::<JemallocRecords>(input, context)
}

fn interval(line: &[u8]) -> Option<u64> {
    whole(preceded(tag(HEADER_START), u64), line)
}

struct JemallocRecords {
    heap: Heap,
    addresses: Vec<u64>,
    /// The addresses are those of a record whose counts are still to come.
    awaits_counts: bool,
    has_records: bool,
}

impl Records for JemallocRecords {
    const PROFILER: HeapProfiler = HeapProfiler::Jemalloc;
    const HEADER: &str = "heap_v2/524288";

    fn start(line: &[u8]) -> Option<Result<Self>> {
        let heap = Heap::new(interval(line)?);
        Some(Ok(Self { heap, addresses: Vec::new(), awaits_counts: false, has_records: false }))
    }

    fn line(&mut self, line: &[u8], stacks: &mut AddressStacks) -> Result<bool> {
        if let Some(addresses) = line.strip_prefix(b"@") {
            let lacked_counts = self.awaits_counts;
            self.has_records = true;
            self.awaits_counts = read_addresses(addresses, &mut self.addresses);
            if lacked_counts {
                let head = &mut stacks.builder.head;
                head.mark_gap();
                head.remarks.warn("a stack has no `t*` line that can be read, and is left out");
            }
            return Ok(self.awaits_counts);
        }
        let Some(all_threads) = line.strip_prefix(b"t*:") else {
            return Ok(whole((char('t'), digit1, char(':'), rest), line).is_some());
        };
        let Some(counts) = whole(counts, all_threads) else { return Ok(false) };
        // The header's own sums cannot be scaled, since they mix all sizes.
        if !std::mem::take(&mut self.awaits_counts) {
            return Ok(!self.has_records);
        }
        self.heap.push(&self.addresses, counts, stacks).map(|()| true)
    }

    fn finish(self, stacks: &mut AddressStacks) -> Result<Finished> {
        stacks.builder.head.metadata.creator = "jemalloc".to_owned();
        Ok(Finished { heap: self.heap, expects_map: true })
    }

    /// `PREFIX.PID.SEQUENCE.KIND`, where the kind is `f`, or `i`, `m` or `u` and a number.
    fn process_in(file_name: &str) -> Option<ProcessName> {
        let mut parts = file_name.rsplit('.');
        let (kind, sequence, pid) = (parts.next()?, parts.next()?, parts.next()?.parse().ok()?);
        let is_number = |text: &str| text.parse::<u64>().is_ok();
        let is_kind = kind == "f" || kind.strip_prefix(['i', 'm', 'u']).is_some_and(is_number);
        (is_kind && is_number(sequence))
            .then(|| ProcessName { pid: Some(pid), series: pid.to_string() })
    }
}
