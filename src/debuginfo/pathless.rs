//! Finding the binaries of a profile that says where code lay, and gives no paths.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use object::elf::DT_NEEDED;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};

use super::binaries::Builds;
use super::elf::Elf;
use super::search::same_build;
use super::{Binaries, Binary};

/// Only profiles of x86-64 give code in pages. Allowing larger ones would let small libraries look alike.
const PAGE_BYTES: u64 = 4096;

/// A segment of code, as a profile describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoadedCode {
    /// As the program header has it. The build id may be empty.
    Linked { build_id: String, address: u64, len: u64 },
    /// As it was mapped, in whole pages.
    InFile { file_offset: u64, len: u64 },
}

impl LoadedCode {
    pub fn build_id(&self) -> &str {
        if let Self::Linked { build_id, .. } = self { build_id } else { "" }
    }

    fn fits(&self, binary: &Binary) -> bool {
        let mut code = binary.segments().iter().filter(|segment| segment.executable);
        code.any(|segment| match *self {
            Self::Linked { address, len, .. } => {
                (segment.address, segment.memory_size) == (address, len)
            }
            Self::InFile { file_offset, len } => {
                let end = segment.file_offset.saturating_add(segment.file_size);
                segment.file_offset / PAGE_BYTES == file_offset / PAGE_BYTES
                    && end.div_ceil(PAGE_BYTES) == file_offset.saturating_add(len) / PAGE_BYTES
            }
        })
    }
}

impl Binaries {
    /// A path for each segment of a process, the program's first. [`Self::find`] still judges the
    /// file there. Only a build id lets one be taken that the user did not supply.
    pub fn paths_of(&self, codes: &[LoadedCode], profile: Option<&Path>) -> Vec<Option<String>> {
        let Some(program) = codes.first() else { return Vec::new() };
        let mut paths = self.by_layout(codes);
        if !program.build_id().is_empty() {
            let known = self.known_builds(program.build_id(), profile);
            for (path, code) in paths.iter_mut().zip(codes) {
                let found = known.iter().find(|(id, _)| same_build(id, code.build_id()));
                *path = path.take().or(found.map(|(_, path)| path.clone()));
            }
        }
        // Naming a program that does not fit lets the user hear why it is not used.
        paths[0] = paths[0].take().or_else(|| self.sole_program());
        paths.iter().map(|path| Some(path.as_ref()?.to_string_lossy().into_owned())).collect()
    }

    /// The supplied files, those beside the profile, and the libraries of the program among them.
    fn known_builds(&self, program: &str, profile: Option<&Path>) -> Builds {
        let supplied = self.search.supplied().iter();
        let mut known: Builds =
            supplied.filter_map(|it| Some((it.build_id()?.to_owned(), it.path.clone()))).collect();
        let profile = profile.and_then(|path| std::path::absolute(path).ok());
        if let Some(folder) = profile.as_deref().and_then(Path::parent) {
            let mut folders = self.folders.lock().expect("a panic ends the run");
            let beside = folders.entry(folder.to_owned()).or_insert_with(|| builds_in(folder));
            known.extend_from_slice(beside);
        }
        known.sort_by_key(|(_, path)| path.extension().is_some_and(|it| it == "debug"));
        let program = known.iter().find(|(id, _)| same_build(id, program));
        let program = program.and_then(|(_, path)| Elf::open(path));
        known.extend(program.iter().flat_map(needed_libraries).map(|it| (it.build_id, it.path)));
        known
    }

    /// For each segment with no build id, the supplied file that has its layout, if no other file
    /// has that and the file fits no other segment.
    fn by_layout(&self, codes: &[LoadedCode]) -> Vec<Option<PathBuf>> {
        if codes.iter().all(|code| !code.build_id().is_empty()) {
            return vec![None; codes.len()];
        }
        let files = self.search.supplied().iter().filter_map(|file| Elf::open(&file.path));
        let (libraries, programs): (Vec<_>, Vec<_>) =
            files.filter(Elf::has_code).map(|it| self.adopt(it)).partition(|it| it.is_library());
        let sole_fit = |(index, code): (usize, &LoadedCode)| {
            let binaries = if index == 0 { &programs } else { &libraries };
            let mut fitting =
                binaries.iter().filter(|it| code.build_id().is_empty() && code.fits(it));
            let first = fitting.next()?;
            fitting.all(|other| other.path() == first.path()).then(|| first.path().to_owned())
        };
        let fits: Vec<_> = codes.iter().enumerate().map(sole_fit).collect();
        let mut uses = BTreeMap::<_, usize>::new();
        fits.iter().flatten().for_each(|path| *uses.entry(path).or_default() += 1);
        fits.iter().map(|path| path.clone().filter(|path| uses[path] == 1)).collect()
    }

    fn sole_program(&self) -> Option<PathBuf> {
        let mut programs = self.named().iter().filter(|binary| !binary.is_library());
        let first = programs.next()?;
        programs.next().is_none().then(|| first.path().to_owned())
    }
}

/// In the order of their names.
fn builds_in(folder: &Path) -> Builds {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let paths: BTreeSet<_> = entries.map(|entry| entry.path()).collect();
    paths.iter().filter_map(|path| Elf::open(path)).map(|it| (it.build_id, it.path)).collect()
}

/// The libraries that a program loads at its start, as far as they lie with its loader.
fn needed_libraries(program: &Elf) -> Vec<Elf> {
    let folder = loader(program).and_then(|it| Some(it.canonicalize().ok()?.parent()?.to_owned()));
    let Some(folder) = folder else { return Vec::new() };
    let (mut libraries, mut seen) = (Vec::new(), BTreeSet::new());
    let mut names = needed_names(program).unwrap_or_default();
    while let Some(name) = names.pop() {
        if seen.insert(name.clone())
            && let Some(library) = Elf::open(&folder.join(name))
        {
            names.extend(needed_names(&library).unwrap_or_default());
            libraries.push(library);
        }
    }
    libraries
}

fn loader(program: &Elf) -> Option<PathBuf> {
    let object::File::Elf64(file) = program.file() else { return None };
    let interpreter = |header: &object::elf::ProgramHeader64<_>| {
        header.interpreter(file.endian(), file.data()).ok()?
    };
    let path = file.elf_program_headers().iter().find_map(interpreter)?;
    Some(std::str::from_utf8(path).ok()?.into())
}

fn needed_names(binary: &Elf) -> Option<Vec<String>> {
    let object::File::Elf64(file) = binary.file() else { return None };
    let (endian, data) = (file.endian(), file.data());
    let sections = file.elf_header().sections(endian, data).ok()?;
    let (entries, link) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, link).ok()?;
    let needed = entries.iter().filter(|entry| entry.d_tag(endian) == DT_NEEDED);
    let names = needed.filter_map(|entry| entry.string(endian, strings).ok());
    Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}
