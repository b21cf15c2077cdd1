//! The memory map at the end of a dump.

use std::ops::Range;

use bstr::ByteSlice;

use crate::formats::ReadContext;
use crate::io::lines::Line;
use crate::io::memory_map::MapLine;
use crate::model::{Address, Frame, MappingId, ObjectId, ObjectKind, ProfileHead};
use crate::paths::object_name;

/// Where a process had code.
#[derive(Default)]
pub struct CodeMap {
    regions: Vec<Region>,
    stack_end: Option<u64>,
    has_lines: bool,
}

struct Region {
    addresses: Range<u64>,
    file_offset: u64,
    inode: u64,
    path: String,
    /// Set when the first address in it is met.
    mapping: Option<MappingId>,
}

/// Whether a line may have lost its end. A map's last lines are the kernel's, such as `[vsyscall]`.
pub fn may_be_cut(line: Line) -> bool {
    let is_whole_entry = || line.text.ends_with(b"]") && MapLine::parse(line.text).is_some();
    !line.terminated && !line.text.is_empty() && !is_whole_entry()
}

impl CodeMap {
    /// Returns false if this is no line of a map.
    pub fn add(&mut self, line: &[u8]) -> bool {
        let Some(line) = MapLine::parse(line) else { return false };
        let MapLine { addresses, is_executable, file_offset, inode, path } = line;
        self.has_lines = true;
        if path == b"[stack]" {
            self.stack_end = Some(addresses.end);
        }
        if !is_executable || path.is_empty() || addresses.is_empty() {
            return true;
        }
        let path = path.to_str_lossy().into_owned();
        // `mprotect` and `madvise` split a segment.
        let goes_on = |last: &&mut Region| {
            let len = last.addresses.end - last.addresses.start;
            (last.addresses.end, last.file_offset.wrapping_add(len), &last.path)
                == (addresses.start, file_offset, &path)
        };
        match self.regions.last_mut().filter(goes_on) {
            Some(last) => last.addresses.end = addresses.end,
            None => {
                self.regions.push(Region { addresses, file_offset, inode, path, mapping: None })
            }
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        !self.has_lines
    }

    /// Whether it goes on to the main stack, above which Linux maps no file.
    pub fn reaches_stack(&self) -> bool {
        self.stack_end.is_some()
    }

    /// A hash of the places that are drawn at random when a process starts, and then stay.
    pub fn layout(&self) -> Option<u32> {
        let loader = self.regions.iter().find(|it| object_name(&it.path).starts_with("ld-"));
        let [program, loader] =
            [self.program(), loader].map(|region| region.map_or(0, |it| it.addresses.start));
        Some(crc32fast::hash(
            [program, loader, self.stack_end?].map(u64::to_le_bytes).as_flattened(),
        ))
    }

    /// Starts reading the binaries that are sure to be needed, while stacks are still being entered.
    pub fn prepare(&self, context: ReadContext) {
        if context.will_look_up() {
            self.regions.iter().for_each(|it| context.binaries.prepare_if_libc(&it.path, ""));
        }
    }

    pub fn program_path(&self) -> Option<&str> {
        self.program().map(|region| &*region.path)
    }

    fn program(&self) -> Option<&Region> {
        self.regions.iter().find(|region| ObjectKind::of_path(&region.path) == ObjectKind::Program)
    }

    /// Must come between the last line and the first frame.
    pub fn sort(&mut self) {
        self.regions.sort_by_key(|region| region.addresses.start);
    }

    /// The frame at an address, named for its object and offset.
    pub fn frame(
        &mut self,
        address: u64,
        is_return_address: bool,
        head: &mut ProfileHead,
    ) -> Frame {
        let symbols = &mut head.symbols;
        let instruction = address.saturating_sub(is_return_address.into());
        let after = self.regions.partition_point(|region| region.addresses.start <= instruction);
        let holder = self.regions[..after].last_mut();
        let Some(region) = holder.filter(|region| region.addresses.contains(&instruction)) else {
            let function = symbols.function(ObjectId::UNKNOWN, format!("{address:#x}"));
            let address = Address::Runtime(address);
            return Frame { function, address, is_return_address, ..Frame::default() };
        };
        let Region { addresses, file_offset, inode, path, mapping } = region;
        let mapping = *mapping.get_or_insert_with(|| {
            // Of several dumps, each may have had another file there. Then none can be proved.
            let known = head.metadata.inodes.entry(path.clone()).or_insert(*inode);
            if known != inode {
                *known = 0;
            }
            symbols.mapping(path, "", ObjectKind::of_path(path), addresses.clone(), *file_offset)
        });
        let object = symbols.mappings[mapping].object;
        if !matches!(symbols.objects[object].kind, ObjectKind::Program | ObjectKind::Library) {
            // No file is behind it, and nothing tells whether the vDSO was that of this kernel.
            return Frame { function: symbols.unknown_function(object), ..Frame::default() };
        }
        let offset = file_offset.wrapping_add(address - addresses.start);
        let (function, address) =
            (symbols.function_at_offset(object, offset), Address::Mapped { address, mapping });
        Frame { function, address, is_return_address, ..Frame::default() }
    }
}
