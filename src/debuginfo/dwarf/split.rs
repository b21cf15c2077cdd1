//! Split DWARF: entries that lie in a `.dwo` file beside the object, or in a `.dwp` package.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gimli::{DwarfPackage, SectionId};

use super::units::{Unit, Units};
use crate::debuginfo::Dwarf;
use crate::debuginfo::elf::Elf;
use crate::debuginfo::search::Search;

/// Finds the other halves of one binary's skeleton units.
pub struct SplitFiles<'a> {
    search: &'a Search,
    package_path: PathBuf,
    package: OnceLock<Option<Elf>>,
}

impl<'a> SplitFiles<'a> {
    pub fn new(search: &'a Search, package_path: PathBuf) -> Self {
        Self { search, package_path, package: OnceLock::new() }
    }

    /// Visits the unit with a skeleton's entries, if it is a skeleton and its id is found.
    pub(super) fn with_entries<T>(&self, skeleton: Unit, visit: impl Fn(Unit) -> T) -> Option<T> {
        let unit = skeleton.gimli();
        let id = unit.dwo_id?;
        let visit_in = |dwarf: Dwarf| Units::new(dwarf).split(skeleton).map(&visit);
        let in_package = self.package().and_then(|file| {
            let section = |id: SectionId| Ok::<_, gimli::Error>(file.reader(id.dwo_name()));
            let package = DwarfPackage::load(section, file.reader(None)).ok()?;
            visit_in(package.find_cu(id, unit.dwarf).ok()??)
        });
        in_package.or_else(|| {
            let name = unit.attr_string(unit.dwo_name().ok()??).ok()?.to_string_lossy();
            let folder = unit.comp_dir.map(|it| it.to_string_lossy()).unwrap_or_default();
            self.files_like(&Path::new(&*folder).join(&*name)).find_map(|file| {
                let mut dwarf = file.dwarf(SectionId::dwo_name);
                dwarf.make_dwo(unit.dwarf);
                visit_in(dwarf)
            })
        })
    }

    fn package(&self) -> Option<&Elf> {
        self.package.get_or_init(|| self.files_like(&self.package_path).next()).as_ref()
    }

    /// The files at a path, at its replacement, and of its name in `--symbols` or by the binary.
    fn files_like(&self, path: &Path) -> impl Iterator<Item = Elf> {
        let mut paths = self.search.offered_for(&path.to_string_lossy());
        paths.push(path.to_owned());
        paths.extend(path.file_name().map(|name| self.package_path.with_file_name(name)));
        paths.into_iter().filter_map(|path| Elf::open(&path))
    }
}
