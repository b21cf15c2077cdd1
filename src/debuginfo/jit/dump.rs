//! `jit-PID.dump`: generated functions with their times and lines. See `grammars/jitdump.ebnf`.

use std::sync::Arc;

use foldhash::HashMap;
use nom::bytes::complete::{tag, take, take_until};
use nom::combinator::{iterator, rest, verify};
use nom::multi::length_count;
use nom::number::complete::{le_u32, le_u64};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::{INJECT_OFFSET, Line, Load, julia};

const CODE_LOAD: u32 = 0;
const CODE_MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;
const UNWINDING_INFO: u32 = 4;

/// Stands for the file of the entry before.
const SAME_FILE: &[u8] = &[0xff];

/// How the names of V8's functions start. It puts a column where others put a discriminator.
const V8_PREFIXES: &[&[u8]] = &[b"JS:", b"Script:", b"Eval:"];

const RECORD_HEADER_BYTES: u32 = 16;

/// The flag that says that times are those of the processor's counter, which samples do not use.
const PROCESSOR_CLOCK: u64 = 1;

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// The functions by time. The process may still be writing, so reading stops at a cut record.
pub fn loads(bytes: &[u8]) -> Vec<Load> {
    let Ok((records, flags)) = header(bytes) else { return Vec::new() };
    let mut dump = Dump::default();
    for (kind, time, body) in iterator(records, record) {
        let time = if flags & PROCESSOR_CLOCK == 0 { time } else { 0 };
        // A record that cannot be read leaves its function without a name or without lines.
        _ = match kind {
            CODE_LOAD => dump.load(time, body),
            CODE_MOVE => dump.relocate(time, body),
            DEBUG_INFO => dump.lines(body),
            UNWINDING_INFO => dump.unwind_table(body),
            _ => continue,
        };
    }
    dump.finish()
}

#[derive(Default)]
struct Dump {
    loads: Vec<Load>,
    /// The position in `loads` of the code with each number.
    numbered: HashMap<u64, usize>,
    /// Lines come before their code, which has this address.
    pending: HashMap<u64, Vec<Line>>,
    /// So does the unwind table, which is for the next code.
    unwind_table: Option<Arc<[u8]>>,
}

impl Dump {
    fn load<'a>(&mut self, time: u64, input: &'a [u8]) -> Parsed<'a, ()> {
        let (input, (_task, _, start, size, number, name)) =
            (le_u64, le_u64, le_u64, le_u64, le_u64, text).parse(input)?;
        let mut lines = self.pending.remove(&start).unwrap_or_default();
        if !V8_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            lines.iter_mut().for_each(|line| line.column = 0);
        }
        self.numbered.insert(number, self.loads.len());
        let unwind_table = self.unwind_table.take();
        let name = name.into();
        self.loads.push(Load { time, start, size, name, lines, declaration: None, unwind_table });
        Ok((input, ()))
    }

    /// `.eh_frame`, and then an `.eh_frame_hdr` that is of no use for one function.
    fn unwind_table<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let (input, (size, header_size, _mapped)) = (le_u64, le_u64, le_u64).parse(input)?;
        let (input, table) = take(size.saturating_sub(header_size) as usize).parse(input)?;
        self.unwind_table = (!table.is_empty()).then(|| table.into());
        Ok((input, ()))
    }

    fn relocate<'a>(&mut self, time: u64, input: &'a [u8]) -> Parsed<'a, ()> {
        let (input, (_task, _, _old, start, size, number)) =
            (le_u64, le_u64, le_u64, le_u64, le_u64, le_u64).parse(input)?;
        if let Some(&position) = self.numbered.get(&number) {
            self.loads.push(Load { time, start, size, ..self.loads[position].clone() });
        }
        Ok((input, ()))
    }

    fn lines<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        // Node 20 writes freed memory for file names, after which no entry can be trusted.
        let is_path = |name: &[u8]| {
            name == SAME_FILE || str::from_utf8(name).is_ok_and(|it| !it.contains(char::is_control))
        };
        let entries = length_count(le_u64, (le_u64, le_u32, le_u32, verify(text, is_path)));
        let padding = verify(rest, |rest: &[u8]| rest.len() < 8);
        let (input, (start, entries, _)) = (le_u64, entries, padding).parse(input)?;
        let mut file: Arc<[u8]> = Arc::default();
        let mut lines = Vec::new();
        for (address, line, column, name) in entries {
            if name != SAME_FILE && name != &*file {
                file = name.into();
            }
            let offset = address.wrapping_sub(start);
            lines.push(Line { offset, file: file.clone(), line, column });
        }
        lines.sort_by_key(|line| line.offset);
        self.pending.insert(start, lines);
        Ok((input, ()))
    }

    /// A producer that adds the offset has no line before it, in any function.
    fn finish(mut self) -> Vec<Load> {
        let firsts = self.loads.iter().filter_map(|load| load.lines.first());
        if firsts.map(|line| line.offset).min().is_some_and(|least| least >= INJECT_OFFSET) {
            let lines = self.loads.iter_mut().flat_map(|load| &mut load.lines);
            lines.for_each(|line| line.offset -= INJECT_OFFSET);
        }
        self.loads.iter_mut().for_each(julia::complete);
        self.loads.sort_by_key(|load| load.time);
        self.loads
    }
}

/// Gives the flags.
fn header(input: &[u8]) -> Parsed<'_, u64> {
    let (_, (_, _version, size, _, flags)) =
        (tag("DTiJ"), le_u32, le_u32, take(20_usize), le_u64).parse(input)?;
    take(size).map(|_| flags).parse(input)
}

/// Gives the type, time and body.
fn record(input: &[u8]) -> Parsed<'_, (u32, u64, &[u8])> {
    let size = verify(le_u32, |&size| size >= RECORD_HEADER_BYTES);
    let (input, (kind, size, time)) = (le_u32, size, le_u64).parse(input)?;
    take(size - RECORD_HEADER_BYTES).map(|body| (kind, time, body)).parse(input)
}

fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    terminated(take_until("\0"), take(1_usize)).parse(input)
}
