//! The memprof and sysprof streams of Tarantool's LuaJIT: a symbol table, then a body.

mod join;
mod memprof;
mod names;
mod stream;
mod symbols;
mod sysprof;

use std::io::Read;

use self::memprof::Memprof;
use self::stream::{Ending, Records, Stream};
use self::symbols::SymbolTable;
use self::sysprof::Sysprof;
use crate::error::{Error, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::model::Profile;
use crate::notice::Notices;

/// A part of the stream: its three letters, what to call it, and its newest version.
type Part = (&'static [u8; 3], &'static str, u8);

const SYMBOL_TABLE: Part = (b"ljs", "symbol table", 3);
const MEMPROF: Part = (b"ljm", "memprof", 3);
const SYSPROF: Part = (b"ljp", "sysprof", 2);

pub fn recognises(head: &[u8]) -> bool {
    matches!(head, [b'l', b'j', b's', _, 0, 0, 0, ..])
}

pub fn read(input: &mut Input, context: &mut ReadContext) -> Result<Profile> {
    let mut stream = Stream::new(input);
    let (_, table_version) = prologue(&mut stream, &[SYMBOL_TABLE])?;
    let mut table = SymbolTable::new(table_version);
    if stream.read(&mut table)? == Ending::CutShort {
        return Err(cut_before_body(&stream));
    }
    match prologue(&mut stream, &[MEMPROF, SYSPROF])? {
        (MEMPROF, 3) if table_version == 2 => Err(Error::new(
            "memprof version 3 with symbol table version 2 was never released, and has two \
             layouts that cannot be told apart; record with a release of Tarantool",
        )),
        (MEMPROF, version) => body(&mut stream, Memprof::new(table, version), context.notices)?
            .finish(context.notices),
        (_, version) => body(&mut stream, Sysprof::new(table, version), context.notices)?.finish(),
    }
}

/// Reads the start of one of these parts. Returns which it is, and its version.
fn prologue(stream: &mut Stream<impl Read>, parts: &[Part]) -> Result<(Part, u8)> {
    let offset = stream.offset();
    let [magic @ .., version, _, _, _] =
        stream.take::<7>()?.ok_or_else(|| cut_before_body(stream))?;
    let cause = match parts.iter().find(|(letters, ..)| **letters == magic) {
        Some(&part) if (1..=part.2).contains(&version) => return Ok((part, version)),
        Some((_, name, newest)) => {
            format!("LuaJIT {name} version {version} is not known; symconv reads 1 to {newest}")
        }
        None => {
            let names: Vec<_> = parts.iter().map(|&(_, name, _)| name).collect();
            format!("{} is not the start of a LuaJIT {} stream", quoted(&magic), names.join(" or "))
        }
    };
    Err(Error::new(cause).at_offset(offset))
}

fn body<L: Records>(
    stream: &mut Stream<impl Read>,
    mut list: L,
    notices: &mut Notices,
) -> Result<L> {
    let start = stream.offset();
    let ending = stream.read(&mut list)?;
    let offset = stream.offset();
    match ending {
        Ending::CutShort if offset == start => return Err(cut_before_body(stream)),
        Ending::CutShort => notices.warn(format!(
            "the stream is cut short, as that of a killed process is; \
             the whole records before offset {offset} were read"
        )),
        Ending::Whole if stream.take::<1>()?.is_some() => {
            notices.warn(format!("the stream ends at offset {offset}; what follows was not read"));
        }
        Ending::Whole => {}
    }
    Ok(list)
}

fn cut_before_body(stream: &Stream<impl Read>) -> Error {
    Error::new(
        "no samples: the stream is cut short before its first event; was the profiler stopped?",
    )
    .at_offset(stream.offset())
}
