//! The paths of the files that a unit lists.

use std::sync::{Arc, OnceLock};

use gimli::{LineProgramHeader, UnitRef};

use crate::debuginfo::SectionBytes;

/// The paths of a unit's files, each built on first use.
pub struct FilePaths(Vec<OnceLock<Arc<str>>>);

impl FilePaths {
    pub fn new(unit: &gimli::Unit<SectionBytes>) -> Self {
        let count = unit.line_program.as_ref().map_or(0, |it| it.header().file_names().len() + 1);
        Self(vec![OnceLock::new(); count])
    }

    /// The files of a skeleton, for the unit that was split from it and has no line table.
    pub fn all_of(files: &Self, skeleton: UnitRef<SectionBytes>) -> Self {
        let path = |index| OnceLock::from(files.path(skeleton, Some(index)));
        Self((0..files.0.len() as u64).map(path).collect())
    }

    /// Empty if there is no such file.
    pub fn path(&self, unit: UnitRef<SectionBytes>, index: Option<u64>) -> Arc<str> {
        let known = index.and_then(|index| {
            let slot = self.0.get(usize::try_from(index).ok()?)?;
            let header = unit.line_program.as_ref().map(|program| program.header());
            let build = || header.and_then(|header| full_path(unit, header, index));
            Some(slot.get_or_init(|| build().unwrap_or_default().into()).clone())
        });
        known.unwrap_or_default()
    }
}

pub fn full_path<'a>(
    unit: UnitRef<SectionBytes<'a>>,
    header: &LineProgramHeader<SectionBytes<'a>>,
    index: u64,
) -> Option<String> {
    // Before DWARF 5, file 0 means that there is none.
    if index == 0 && header.version() < 5 {
        return None;
    }
    let file = header.file(index)?;
    let text = |value| Some(unit.attr_string(value).ok()?.to_string_lossy());
    let folder =
        if file.directory_index() == 0 { None } else { file.directory(header).and_then(text) };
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
