//! A unit's line table: the line at an address.

use std::sync::Arc;

use super::file_paths::full_path;
use super::units::Unit;
use super::{SourceFrame, within};

/// A line of a file in a unit's list.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileLine {
    pub file: Option<u64>,
    pub line: u32,
}

impl FileLine {
    /// This place, in no known function.
    pub fn frame(self, unit: Unit) -> SourceFrame {
        SourceFrame { function: None, file: unit.file_path(self.file), line: self.line }
    }
}

/// The file and line of each of the sorted addresses.
pub fn lines_at(unit: Unit, addresses: &[u64]) -> gimli::Result<Vec<SourceFrame>> {
    let mut places = vec![FileLine::default(); addresses.len()];
    let Some(program) = unit.gimli().line_program.clone() else {
        return Ok(vec![SourceFrame::default(); addresses.len()]);
    };
    let mut rows = program.rows();
    // The addresses that the current sequence has yet to pass, and its latest row.
    let mut sequence: Option<(std::ops::Range<usize>, FileLine)> = None;
    while let Some((_, row)) = rows.next_row()? {
        let rest = gimli::Range { begin: row.address(), end: u64::MAX };
        let (ahead, latest) =
            sequence.get_or_insert_with(|| (within(addresses, rest), FileLine::default()));
        while ahead.start < ahead.end && addresses[ahead.start] < row.address() {
            if places[ahead.start].file.is_none() {
                places[ahead.start] = *latest;
            }
            ahead.start += 1;
        }
        let line = row.line().map_or(0, |line| u32::try_from(line.get()).unwrap_or(0));
        *latest = FileLine { file: Some(row.file_index()), line };
        if row.end_sequence() {
            sequence = None;
        }
    }
    // `perf inject` defines files in the program itself, so only now does its header have them.
    let with_late_file = |place: FileLine| {
        let frame = place.frame(unit);
        let late = if frame.file.is_empty() { place.file } else { None };
        let late = late.and_then(|index| full_path(unit.gimli(), rows.header(), index));
        SourceFrame { file: late.map_or(frame.file, Arc::from), ..frame }
    };
    Ok(places.into_iter().map(with_late_file).collect())
}
