//! The memprof and sysprof streams of Tarantool's LuaJIT: a symbol table, then a body.

mod join;
mod ledger;
mod memprof;
mod names;
mod stream;
mod symbols;
mod sysprof;

use std::io::Read;

use self::memprof::Memprof;
use self::stream::Stream;
use self::symbols::SymbolTable;
use self::sysprof::Sysprof;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::model::{Ending, Profile, ProfileHead};

/// A part of the stream: its three letters, what to call it, and its newest version.
type Part = (&'static [u8; 3], &'static str, u8);

const SYMBOL_TABLE: Part = (b"ljs", "symbol table", 3);
const MEMPROF: Part = (b"ljm", "memprof", 3);
const SYSPROF: Part = (b"ljp", "sysprof", 2);

pub fn recognises(head: &[u8]) -> bool {
    matches!(head, [b'l', b'j', b's', _, 0, 0, 0, ..])
}

pub fn read(input: &mut Input, _: ReadContext) -> Result<Profile> {
    let mut stream = Stream::new(input);
    let (_, table_version) = prologue(&mut stream, &[SYMBOL_TABLE])?;
    let mut table = SymbolTable::new(table_version);
    if stream.read(&mut table)? == Ending::CutShort {
        return Err(cut_before_body(&stream));
    }
    match prologue(&mut stream, &[MEMPROF, SYSPROF])? {
        (MEMPROF, 3) if table_version == 2 => Err(ErrorKind::Unsupported.because(
            "memprof version 3 with symbol table version 2 was never released, and has two \
             layouts that cannot be told apart; record with a release of Tarantool",
        )),
        (MEMPROF, version) => {
            let mut memprof = Memprof::new(table, version);
            let ending = read_body(&mut stream, |stream| memprof.read(stream))?;
            report_ending(ending, &mut stream, &mut memprof.table.builder.head)?;
            memprof.finish()
        }
        (_, version) => {
            let mut sysprof = Sysprof::new(table, version);
            let ending = read_body(&mut stream, |stream| stream.read(&mut sysprof))?;
            report_ending(ending, &mut stream, &mut sysprof.table.builder.head)?;
            sysprof.finish()
        }
    }
}

/// Reads the start of one of these parts. Returns which it is, and its version.
fn prologue(stream: &mut Stream<impl Read>, parts: &[Part]) -> Result<(Part, u8)> {
    let offset = stream.offset();
    let [magic @ .., version, _, _, _] =
        stream.take::<7>()?.ok_or_else(|| cut_before_body(stream))?;
    let error = match parts.iter().find(|(letters, ..)| **letters == magic) {
        Some(&part) if (1..=part.2).contains(&version) => return Ok((part, version)),
        Some((_, name, newest)) => ErrorKind::Unsupported.because(format!(
            "LuaJIT {name} version {version} is not known; symconv reads 1 to {newest}"
        )),
        None => {
            let names: Vec<_> = parts.iter().map(|&(_, name, _)| name).collect();
            let (magic, names) = (quoted(&magic), names.join(" or "));
            Error::new(format!("{magic} is not the start of a LuaJIT {names} stream"))
        }
    };
    Err(error.at_offset(offset))
}

fn read_body<R: Read>(
    stream: &mut Stream<R>,
    read: impl FnOnce(&mut Stream<R>) -> Result<Ending>,
) -> Result<Ending> {
    let start = stream.offset();
    match read(stream)? {
        Ending::CutShort if stream.offset() == start => Err(cut_before_body(stream)),
        ending => Ok(ending),
    }
}

fn report_ending(
    ending: Ending,
    stream: &mut Stream<impl Read>,
    head: &mut ProfileHead,
) -> Result<()> {
    let offset = stream.offset();
    if ending == Ending::CutShort {
        head.cut_short(format!(
            "the stream is cut short, as that of a killed process is; \
             the whole records before offset {offset} were read"
        ));
    } else if stream.take::<1>()?.is_some() {
        head.mark_gap();
        head.remarks.warn(format!("the stream ends at offset {offset}; what follows was not read"));
    }
    Ok(())
}

fn cut_before_body(stream: &Stream<impl Read>) -> Error {
    ErrorKind::Empty
        .because(
            "no samples: the stream is cut short before its first event; was the profiler stopped?",
        )
        .at_offset(stream.offset())
}
