//! One executable or library, with whatever debug information goes with it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::SectionId;
use object::{Architecture, Object, ObjectKind};

use super::dwarf::{self, SourceFrame, Units};
use super::elf::{Dwarf, Elf, Segment};
use super::go::GoTable;
use super::jit::INJECT_OFFSET;
use super::search::Search;
use super::{SymbolTable, elf_symbols};
use crate::io::parallel;

const PAGE_SIZES: [u64; 3] = [4 << 10, 16 << 10, 64 << 10];

/// An ELF binary. Addresses are linked ones, as in its symbol table. Each part is read on first use.
pub struct Binary {
    /// The binary itself, or its debug file if that is all there is.
    pub main: Elf,
    search: Arc<Search>,
    segments: Vec<Segment>,
    architecture: Architecture,
    has_code: bool,
    debug_file: OnceLock<Option<Elf>>,
    /// What `dwz` moved out of the debug information of several binaries.
    shared_debug_file: OnceLock<Option<Elf>>,
    functions: OnceLock<SymbolTable>,
    data_objects: OnceLock<SymbolTable>,
}

impl Binary {
    pub(super) fn new(main: Elf, search: Arc<Search>) -> Self {
        let (debug_file, shared_debug_file, functions, data_objects) = Default::default();
        let (segments, architecture, has_code) =
            (main.segments(), main.file().architecture(), main.has_code());
        Self {
            main,
            search,
            segments,
            architecture,
            has_code,
            debug_file,
            shared_debug_file,
            functions,
            data_objects,
        }
    }

    /// Where it was found.
    pub fn path(&self) -> &Path {
        &self.main.path
    }

    /// In lower-case hex. Empty if it has none.
    pub fn build_id(&self) -> &str {
        &self.main.build_id
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// Whether it may be loaded at other addresses than its linked ones.
    pub fn is_position_independent(&self) -> bool {
        self.main.file().kind() != ObjectKind::Executable
    }

    /// Whether it is a shared library, rather than a program or a part of the kernel.
    pub fn is_library(&self) -> bool {
        self.main.is_library()
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The linked address of the byte at an offset in the file.
    pub fn linked_address(&self, file_offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let inside = file_offset.checked_sub(segment.file_offset)?;
            (inside < segment.file_size).then(|| segment.address.wrapping_add(inside))
        })
    }

    /// Whether a loader could have mapped its code from this range of the file.
    pub fn has_code_at(&self, file_offset: u64, len: u64) -> bool {
        let ends = self.segments.iter().map(|it| it.address.saturating_add(it.memory_size));
        let span = ends
            .max()
            .unwrap_or(0)
            .saturating_sub(self.segments.first().map_or(0, |it| it.address));
        let fits = |segment: &Segment, page: u64| {
            let end_page = |len| segment.file_offset.saturating_add(len).div_ceil(page);
            let mapped_end = file_offset.saturating_add(len).div_ceil(page);
            // The first segment is mapped with the length of all, to reserve their place.
            segment.file_offset / page == file_offset / page
                && (mapped_end == end_page(segment.file_size) || mapped_end == end_page(span))
        };
        let mut code = self.segments.iter().filter(|segment| segment.executable);
        code.any(|segment| PAGE_SIZES.iter().any(|&page| fits(segment, page)))
    }

    /// The offset in the file of the byte at an address, and how many more its segment has there.
    pub fn file_range(&self, address: u64) -> Option<(u64, u64)> {
        self.segments.iter().find_map(|segment| {
            let inside = address.checked_sub(segment.address)?;
            let len = segment.file_size.checked_sub(inside).filter(|&len| len > 0)?;
            Some((segment.file_offset.checked_add(inside)?, len))
        })
    }

    /// The bytes from an address to the end of its segment.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        if !self.has_code {
            return None;
        }
        let (offset, len) = self.file_range(address)?;
        let rest = self.main.bytes().get(usize::try_from(offset).ok()?..)?;
        rest.get(..usize::try_from(len).ok()?)
    }

    /// Functions, assembly labels, and stubs such as `memcpy@plt`.
    pub fn functions(&self) -> &SymbolTable {
        self.functions.get_or_init(|| elf_symbols::functions(self.symbol_file(), &self.main))
    }

    /// Variables and constants.
    pub fn data_objects(&self) -> &SymbolTable {
        self.data_objects.get_or_init(|| elf_symbols::data_objects(self.symbol_file()))
    }

    /// Starts reading, on other threads, what names and inline chains will need.
    pub fn prepare(self: &Arc<Self>) {
        let (binary, again) = (self.clone(), self.clone());
        parallel::in_background(move || binary.decompress());
        parallel::in_background(move || _ = again.functions());
    }

    /// Decompressing takes longer than all else, so the sections are done side by side.
    fn decompress(&self) {
        if let Some(file) = self.dwarf_file().filter(|file| file.is_compressed()) {
            parallel::map(&dwarf::SECTIONS, true, |id| _ = file.section(id.name()));
        }
    }

    pub fn has_dwarf(&self) -> bool {
        self.dwarf_file().is_some()
    }

    /// Whether only the symbols that it exports are left, even with its debug file.
    pub fn is_stripped(&self) -> bool {
        !self.symbol_file().has_full_symbol_table()
            && !self.has_dwarf()
            && self.main.section(".gnu_debugdata").is_empty()
    }

    /// All its DWARF, unless it has none.
    pub fn all_units(&self) -> Option<Units<'_>> {
        let is_wanted = |id| !matches!(id, SectionId::DebugMacro | SectionId::DebugMacinfo);
        self.dwarf_sections(is_wanted).map(Units::new)
    }

    /// For each address, the function that holds it and then those inlined there, outermost
    /// first. The addresses must be sorted. One call reads each unit once, so ask for all at once.
    pub fn inline_chains(&self, addresses: &[u64]) -> Vec<Vec<SourceFrame>> {
        if addresses.is_empty() {
            return Vec::new();
        }
        self.decompress();
        let Some(units) = self.dwarf_sections(|id| dwarf::SECTIONS.contains(&id)).map(Units::new)
        else {
            let go = GoTable::of(&self.main);
            return addresses
                .iter()
                .map(|&it| go.iter().filter_map(|table| table.frame(it)).collect())
                .collect();
        };
        let chains_at =
            |addresses: &[u64]| dwarf::inline_chains(&units, &self.split_files(), addresses);
        let has_line = |address| chains_at(&[address]).concat().iter().any(|it| it.line != 0);
        let first_late =
            self.main.injected_code().and_then(|it| it.address.checked_add(INJECT_OFFSET));
        if first_late.is_some_and(|first| has_line(first) && !has_line(first - 1)) {
            let late: Vec<_> =
                addresses.iter().map(|it| it.saturating_add(INJECT_OFFSET)).collect();
            return chains_at(&late);
        }
        chains_at(addresses)
    }

    /// The file with the DWARF, which may be the binary itself.
    pub(super) fn dwarf_file(&self) -> Option<&Elf> {
        let own = self.main.has_dwarf().then_some(&self.main);
        own.or_else(|| self.debug_file().filter(|file| file.has_dwarf()))
    }

    fn debug_file(&self) -> Option<&Elf> {
        self.debug_file.get_or_init(|| self.search.debug_file(&self.main)).as_ref()
    }

    fn symbol_file(&self) -> &Elf {
        let separate = (!self.main.has_full_symbol_table()).then(|| self.debug_file()).flatten();
        separate.filter(|file| file.has_full_symbol_table()).unwrap_or(&self.main)
    }

    fn dwarf_sections(&self, wanted: fn(SectionId) -> bool) -> Option<Dwarf<'_>> {
        // The DWARF of a kernel module means nothing until it is relocated.
        let file = self.dwarf_file().filter(|it| it.file().kind() != ObjectKind::Relocatable)?;
        let name = |id: SectionId| wanted(id).then(|| id.name());
        let mut dwarf = file.dwarf(name);
        if let Some(shared) = self.shared_debug_file.get_or_init(|| self.search.shared_file(file)) {
            dwarf.set_sup(shared.dwarf(name));
        }
        Some(dwarf)
    }

    fn split_files(&self) -> dwarf::SplitFiles<'_> {
        let mut package = self.path().as_os_str().to_owned();
        package.push(".dwp");
        dwarf::SplitFiles::new(&self.search, PathBuf::from(package))
    }
}
