//! The folder that `perf record --threads` writes: the header in `data`, and records in `data.N`.
//!
//! Each file has the records of some CPUs, and any of them may tell of a process. So all that is no
//! sample is read first, and is then applied anew along with each file's samples.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::header::Header;
use super::order::Sorter;
use super::session::Session;
use super::stream::{RawRecord, RecordsEnd, for_each_record, kind};
use crate::error::{Error, ErrorKind, Result};

/// The records that tell of the recorded machine.
#[derive(Default)]
pub struct Changes(Vec<(u64, RawRecord<'static>, Vec<u8>)>);

impl Changes {
    pub fn add(&mut self, header: &Header, record: RawRecord) {
        if !stays_in_its_file(record) {
            let bare = RawRecord {
                kind: record.kind,
                misc: record.misc,
                body: &[],
                offset: record.offset,
            };
            self.0.push((header.time_of(record).unwrap_or(0), bare, record.body.to_vec()));
        }
    }
}

fn stays_in_its_file(record: RawRecord) -> bool {
    matches!(
        record.kind,
        kind::SAMPLE
            | kind::CALLCHAIN_DEFERRED
            | kind::LOST
            | kind::LOST_SAMPLES
            | kind::SWITCH
            | kind::SWITCH_CPU_WIDE
    )
}

/// Applies the files beside `data`, whose own records are the `changes` so far.
pub fn read_beside(
    data: Option<&Path>,
    header: &Header,
    mut changes: Changes,
    session: &mut Session,
) -> Result<RecordsEnd> {
    let numbered =
        |number| Some(data?.with_file_name(format!("data.{number}"))).filter(|it| it.is_file());
    let files: Vec<PathBuf> = (0..).map_while(numbered).collect();
    if files.is_empty() {
        let cause = "`perf record --threads` keeps the samples in the files data.0, data.1 and so on; name their folder";
        return Err(ErrorKind::NotFound.because(cause));
    }
    let read = |path: &Path, visit: &mut dyn FnMut(RawRecord) -> Result<()>| {
        let records = File::open(path)
            .map_err(Error::from)
            .and_then(|mut file| for_each_record(&mut file, 0, None, visit));
        records.map_err(|error| error.in_file(path))
    };
    for path in &files {
        read(path, &mut |record| {
            changes.add(header, record);
            Ok(())
        })?;
    }
    changes.0.sort_by_key(|&(time, ..)| time);

    let mut ending = RecordsEnd::Whole;
    for path in &files {
        session.restart();
        let (mut sorter, mut changes) = (Sorter::default(), changes.0.iter().peekable());
        let mut apply = |record: RawRecord| {
            let time = header.time_of(record).unwrap_or(0);
            while let Some((_, bare, body)) = changes.next_if(|change| change.0 <= time) {
                session.apply(header, RawRecord { body, ..*bare })?;
            }
            session.apply(header, record)
        };
        let end = read(path, &mut |record| {
            if stays_in_its_file(record) {
                sorter.push(record, header.time_of(record), &mut apply)
            } else {
                Ok(())
            }
        })?;
        sorter.finish(&mut apply)?;
        ending = if end == RecordsEnd::Whole { ending } else { end };
    }
    Ok(ending)
}
