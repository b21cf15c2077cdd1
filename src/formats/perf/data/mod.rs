//! perf.data, as `perf record` writes it to a file or a pipe. See `grammars/perf-data.ebnf`.
//!
//! Records flow from [`stream`] through [`order`] to a [`Session`], which follows the recorded
//! machine's processes and turns each sample into a stack of addresses. Only generated code is
//! named here, since what lay at its addresses depends on the time.

mod attr;
mod callers;
mod cut_stacks;
mod folder;
mod frames;
mod generated;
mod header;
mod losses;
mod machine;
mod objects;
mod order;
mod records;
mod regions;
mod sample;
mod session;
mod simpleperf;
mod stream;
mod switches;
mod tracepoints;
mod unwinding;

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use folder::Changes;
use header::{Header, PIPE_HEADER_BYTES};
use order::Sorter;
use session::Session;
use stream::RecordsEnd;

use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::model::Profile;

const MAGIC: &[u8] = b"PERFILE2";
const BIG_ENDIAN_MAGIC: &[u8] = b"2ELIFREP";

type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.starts_with(BIG_ENDIAN_MAGIC)
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    if input.head().starts_with(BIG_ENDIAN_MAGIC) {
        return Err(ErrorKind::Unsupported.because(
            "it was recorded on a big-endian machine; convert the output of `perf script` instead",
        ));
    }
    let path = input.path().map(|path| path.to_owned());
    let session = Session::new(context, path.as_deref());
    if header::is_pipe(input.head()) {
        input.read_exact(&mut [0; PIPE_HEADER_BYTES as usize])?;
        return read_records(
            input,
            PIPE_HEADER_BYTES,
            None,
            Header::default(),
            session,
            path.as_deref(),
        );
    }
    let mut file = input.seekable()?;
    let (header, data) = Header::read(&mut file)?;
    file.seek(SeekFrom::Start(data.offset))?;
    // perf writes the size when it finishes. Until then the records run to the end of the file.
    let size = (data.size != 0).then_some(data.size);
    read_records(&mut file, data.offset, size, header, session, path.as_deref())
}

fn read_records(
    source: &mut dyn Read,
    start: u64,
    size: Option<u64>,
    mut header: Header,
    mut session: Session,
    path: Option<&Path>,
) -> Result<Profile> {
    let (mut sorter, mut changes) = (Sorter::default(), Changes::default());
    let mut ending = stream::for_each_record(source, start, size, &mut |record| {
        if header.absorb(record)? {
            return Ok(());
        }
        if header.is_of_folder {
            changes.add(&header, record);
        }
        sorter.push(record, header.time_of(record), |record| session.apply(&header, record))
    })?;
    sorter.finish(|record| session.apply(&header, record))?;
    if header.is_of_folder && ending == RecordsEnd::Whole {
        ending = folder::read_beside(path, &header, changes, &mut session)?;
    }
    let cut = match ending {
        RecordsEnd::CutAt(offset) => Some(format!("at offset {offset}")),
        RecordsEnd::BeforeText(offset) => {
            Some(format!("at offset {offset}, where perf's messages start"))
        }
        RecordsEnd::Whole if header.lacks_trailer => Some("before the list of binaries".to_owned()),
        RecordsEnd::Whole => None,
    };
    session.finish(&header, cut)
}

fn second_recording() -> Error {
    Error::new(
        "a second recording starts here; keep each in a file of its own, and name both to add them up",
    )
}

/// The text before the first zero byte.
fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// The value of a parse, or else an error that says what is damaged.
fn or_damaged<T>(parsed: Parsed<T>, what: &str) -> Result<T> {
    parsed.map(|(_, value)| value).map_err(|_| Error::new(format!("{what} is damaged")))
}
