//! One ELF file: its identity, segments and sections.

use std::borrow::Cow;
use std::fs::File;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{EndianSlice, RunTimeEndian, SectionId};
use memmap2::Mmap;
use object::elf::{DF_1_PIE, DT_FLAGS_1, DT_SONAME, PT_INTERP};
use object::read::elf::{Dyn, ElfFile, FileHeader, ProgramHeader};
use object::{FileKind, Object, ObjectKind, ObjectSection, ObjectSegment, ReadCache, SectionKind};

use crate::io::consulted;

/// How DWARF sections are read.
pub type SectionBytes<'a> = EndianSlice<'a, RunTimeEndian>;

/// The DWARF of one file.
pub type Dwarf<'a> = gimli::Dwarf<SectionBytes<'a>>;

type Bytes = Arc<dyn Deref<Target = [u8]> + Send + Sync>;

/// A piece of a binary that is loaded into memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The linked address of its first byte.
    pub address: u64,
    pub memory_size: u64,
    pub file_offset: u64,
    pub file_size: u64,
    pub executable: bool,
}

/// A valid ELF file: an executable, a library or their separate debug information.
pub struct Elf {
    pub path: PathBuf,
    /// In lower-case hex. Empty if it has none.
    pub build_id: String,
    bytes: Bytes,
    /// By section index.
    decompressed: Vec<OnceLock<Vec<u8>>>,
}

impl Elf {
    /// Nothing unless the path names a regular file that is ELF.
    pub fn open(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path).ok())??;
        let state = file.metadata().ok()?;
        #[expect(
            unsafe_code,
            reason = "a file that changes is noticed, and ends the run in an error"
        )]
        let bytes = unsafe { Mmap::map(&file) }.ok()?;
        Self::new(path, bytes).inspect(|_| consulted::note_mapped(path, &state))
    }

    /// The build id that [`Self::open`] would give. This reads only the file's headers, which is
    /// much quicker in a folder of thousands.
    pub fn build_id_of(path: &Path) -> Option<String> {
        let bytes = ReadCache::new(path.is_file().then(|| File::open(path).ok())??);
        let build_id = match FileKind::parse(&bytes).ok()? {
            FileKind::Elf32 | FileKind::Elf64 => object::File::parse(&bytes).ok()?.build_id(),
            _ => return None,
        };
        consulted::note_read(path);
        Some(hex(build_id.ok().flatten().unwrap_or_default()))
    }

    pub fn new(
        path: &Path,
        bytes: impl Deref<Target = [u8]> + Send + Sync + 'static,
    ) -> Option<Self> {
        let file = object::File::parse(&*bytes).ok()?;
        let build_id = hex(file.build_id().ok().flatten().unwrap_or_default());
        let decompressed = (0..=file.sections().count()).map(|_| OnceLock::new()).collect();
        Some(Self { path: path.to_owned(), build_id, bytes: Arc::new(bytes), decompressed })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn file(&self) -> object::File<'_> {
        object::File::parse(self.bytes()).expect("it was parsed when it was opened")
    }

    /// False for a file of debug information alone.
    pub fn has_code(&self) -> bool {
        let has_text = |section: object::Section| {
            section.kind() == SectionKind::Text && section.file_range().is_some()
        };
        let file = self.file();
        file.sections().next().is_none() || file.sections().any(has_text)
    }

    /// A position-independent program has a library's type of file. It differs in the flag that
    /// newer linkers give it, or else in having an interpreter and no name to be loaded by.
    pub fn is_library(&self) -> bool {
        match self.file() {
            file if file.kind() != ObjectKind::Dynamic => false,
            object::File::Elf32(file) => !is_position_independent_program(&file),
            object::File::Elf64(file) => !is_position_independent_program(&file),
            _ => true,
        }
    }

    pub fn has_dwarf(&self) -> bool {
        self.file().has_debug_symbols()
    }

    /// Whether its DWARF is compressed, as that of debug packages is.
    pub fn is_compressed(&self) -> bool {
        let range = self.file().section_by_name(".debug_info").map(|it| it.compressed_file_range());
        matches!(range, Some(Ok(range)) if range.format != object::CompressionFormat::None)
    }

    pub fn has_full_symbol_table(&self) -> bool {
        self.file().symbol_table().is_some()
    }

    /// A file of debug information has lost the offsets, so they are laid out as a linker does.
    pub fn segments(&self) -> Vec<Segment> {
        let (has_code, mut end) = (self.has_code(), 0_u64);
        let convert = |segment: object::Segment| {
            let (address, memory_size) = (segment.address(), segment.size());
            let (mut file_offset, mut file_size) = segment.file_range();
            if !has_code {
                let padding = address.wrapping_sub(end) % segment.align().max(1);
                (file_offset, file_size) = (end.saturating_add(padding), memory_size);
                end = file_offset.saturating_add(file_size);
            }
            let executable = segment.permissions().executable();
            Segment { address, memory_size, file_offset, file_size, executable }
        };
        let segments: Vec<_> = self.file().segments().map(convert).collect();
        if segments.is_empty() { self.injected_code().into_iter().collect() } else { segments }
    }

    /// The function in a file that `perf inject --jit` made. Older versions give it no segment.
    pub fn injected_code(&self) -> Option<Segment> {
        let file = self.file();
        let is_injected =
            file.kind() == ObjectKind::Dynamic && file.section_by_name(".dynamic").is_none();
        if !is_injected {
            return None;
        }
        let text = file.section_by_name(".text")?;
        let (address, (file_offset, size)) = (text.address(), text.file_range()?);
        Some(Segment { address, memory_size: size, file_offset, file_size: size, executable: true })
    }

    /// The content of a section, decompressed. Empty if it is missing or damaged.
    pub fn section(&self, name: &str) -> &[u8] {
        let file = self.file();
        let gnu_compressed = || file.section_by_name(&name.replacen(".debug", ".zdebug", 1));
        let Some(section) = file.section_by_name(name).or_else(gnu_compressed) else { return &[] };
        match section.compressed_data() {
            Ok(data) if data.format == object::CompressionFormat::None => data.data,
            Ok(data) => self.decompressed[section.index().0]
                .get_or_init(|| data.decompress().map(Cow::into_owned).unwrap_or_default()),
            Err(_) => &[],
        }
    }

    pub fn reader(&self, section: Option<&str>) -> SectionBytes<'_> {
        let little = self.file().is_little_endian();
        let endian = if little { RunTimeEndian::Little } else { RunTimeEndian::Big };
        SectionBytes::new(section.map_or(&[], |name| self.section(name)), endian)
    }

    /// The DWARF in the sections that `name` gives a name for.
    pub fn dwarf(&self, name: impl Fn(SectionId) -> Option<&'static str>) -> Dwarf<'_> {
        let Ok(dwarf) = Dwarf::load(|id| Ok::<_, std::convert::Infallible>(self.reader(name(id))));
        dwarf
    }
}

/// The content of a section, for those who cannot borrow it.
#[derive(Clone)]
pub struct SharedSection(Bytes, Range<usize>);

impl SharedSection {
    /// Nothing if the section is missing or empty.
    pub fn new(file: &Elf, name: &str) -> Option<Self> {
        let content = file.section(name);
        Some(match file.bytes().element_offset(content.first()?) {
            Some(start) => Self(file.bytes.clone(), start..start + content.len()),
            None => Self(Arc::new(content.to_vec()), 0..content.len()),
        })
    }
}

impl Deref for SharedSection {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

/// Bytes in lower-case hex, as build ids are written.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A build id without the zeros that older versions of perf pad it with.
pub fn significant_digits(build_id: &str) -> &str {
    build_id.trim_end_matches('0')
}

fn is_position_independent_program<H: FileHeader>(file: &ElfFile<H>) -> bool {
    let (endian, segments) = (file.endian(), file.elf_program_headers());
    let dynamic = segments.iter().find_map(|it| it.dynamic(endian, file.data()).ok()?);
    let value = |tag| {
        let entry = dynamic?.iter().find(|entry| entry.tag(endian) == tag)?;
        Some(entry.val(endian))
    };
    let has_interpreter = segments.iter().any(|segment| segment.p_type(endian) == PT_INTERP);
    value(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE.0 != 0)
        || has_interpreter && value(DT_SONAME).is_none()
}
