//! A unit's line table: the line at an address, and the paths of files.

use std::sync::{Arc, OnceLock};

use gimli::LineProgramHeader;

use super::units::Unit;
use super::{SourceFrame, within};
use crate::debuginfo::Reader;

/// A line of a file in a unit's list.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub file: Option<u64>,
    pub line: u32,
}

impl Place {
    /// This place, in no known function.
    pub fn frame(self, unit: Unit) -> SourceFrame {
        SourceFrame { function: None, file: unit.files().path(unit, self.file), line: self.line }
    }
}

/// The file and line of each of the sorted addresses.
pub fn lines_at(unit: Unit, addresses: &[u64]) -> gimli::Result<Vec<SourceFrame>> {
    let mut places = vec![Place::default(); addresses.len()];
    let Some(program) = unit.gimli().line_program.clone() else {
        return Ok(vec![SourceFrame::default(); addresses.len()]);
    };
    let mut rows = program.rows();
    // The addresses that the current sequence has yet to pass, and its latest row.
    let mut sequence: Option<(std::ops::Range<usize>, Place)> = None;
    while let Some((_, row)) = rows.next_row()? {
        let rest = gimli::Range { begin: row.address(), end: u64::MAX };
        let (ahead, latest) =
            sequence.get_or_insert_with(|| (within(addresses, rest), Place::default()));
        while ahead.start < ahead.end && addresses[ahead.start] < row.address() {
            if places[ahead.start].file.is_none() {
                places[ahead.start] = *latest;
            }
            ahead.start += 1;
        }
        let line = row.line().map_or(0, |line| u32::try_from(line.get()).unwrap_or(0));
        *latest = Place { file: Some(row.file_index()), line };
        if row.end_sequence() {
            sequence = None;
        }
    }
    // `perf inject` defines files in the program itself, so only now does its header have them.
    let with_late_file = |place: Place| {
        let frame = place.frame(unit);
        let late = place.file.filter(|_| frame.file.is_empty());
        let late = late.and_then(|index| full_path(unit, rows.header(), index));
        SourceFrame { file: late.map_or(frame.file, Arc::from), ..frame }
    };
    Ok(places.into_iter().map(with_late_file).collect())
}

/// The paths of a unit's files, each built on first use.
pub struct Files(Vec<OnceLock<Arc<str>>>);

impl Files {
    pub fn new(unit: &gimli::Unit<Reader>) -> Self {
        let count = unit.line_program.as_ref().map_or(0, |it| it.header().file_names().len() + 1);
        Self(vec![OnceLock::new(); count])
    }

    /// The files of a skeleton, for the unit that was split from it and has no line table.
    pub fn all_of(skeleton: Unit) -> Self {
        let files = skeleton.files();
        let path = |index| OnceLock::from(files.path(skeleton, Some(index)));
        Self((0..files.0.len() as u64).map(path).collect())
    }

    /// Empty if there is no such file.
    pub fn path(&self, unit: Unit, index: Option<u64>) -> Arc<str> {
        let known = index.and_then(|index| {
            let slot = self.0.get(usize::try_from(index).ok()?)?;
            let header = unit.gimli().unit.line_program.as_ref().map(|program| program.header());
            let build = || header.and_then(|header| full_path(unit, header, index));
            Some(slot.get_or_init(|| build().unwrap_or_default().into()).clone())
        });
        known.unwrap_or_default()
    }
}

fn full_path<'a>(
    unit: Unit<'_, 'a>,
    header: &LineProgramHeader<Reader<'a>>,
    index: u64,
) -> Option<String> {
    let unit = unit.gimli();
    // Before DWARF 5, file 0 means that there is none.
    let file = header.file(index).filter(|_| index != 0 || header.version() >= 5)?;
    let text = |value| Some(unit.attr_string(value).ok()?.to_string_lossy());
    let folder = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
    let parts = [unit.comp_dir.map(|it| it.to_string_lossy()), folder, text(file.path_name())];
    Some(parts.iter().flatten().fold(String::new(), |path, part| joined(path, part)))
}

/// Units in different folders reach one header by different relative paths, so `.` and `..` are
/// worked out. An absolute path stays as it is, since `/bin/../lib` may pass through a link.
fn joined(mut path: String, more: &str) -> String {
    if more.starts_with('/') {
        return more.to_owned();
    }
    for component in more.split('/').filter(|component| !matches!(*component, "" | ".")) {
        let last = path.rfind('/').map_or(0, |slash| slash + 1);
        if component == ".." && !matches!(&path[last..], "" | "..") {
            path.truncate(if last > 1 { last - 1 } else { last });
        } else {
            if !path.is_empty() && !path.ends_with('/') {
                path.push('/');
            }
            path.push_str(component);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_are_worked_out() {
        for (folder, name, path) in [
            ("/src/a", "../include/./x.h", "/src/include/x.h"),
            ("/src", "../x.h", "/x.h"),
            ("csu", "../../x.h", "../x.h"),
            ("", "./csu", "csu"),
            ("/src", "/bin/../lib/x.h", "/bin/../lib/x.h"),
        ] {
            assert_eq!(joined(folder.to_owned(), name), path);
        }
    }
}
