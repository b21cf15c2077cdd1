//! The files that were mapped, and which files on this machine they provably are.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use foldhash::HashMap;
use linux_perf_event_reader::CpuMode;

use super::header::Header;
use super::records::{FileIdentity, Mmap};
use crate::debuginfo::{Binaries, Binary, Found, RunningKernel};
use crate::io::ownership::inode;
use crate::model::{IdVec, MappingId, ObjectKind, Symbols, Table, typed_id};
use crate::paths::{KERNEL, VDSO};

typed_id! {
    /// A part of a file that was mapped.
    pub RegionId
}

/// A mapping, less what differs between the processes that have it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FileRegion {
    path: String,
    identity: FileIdentity,
    file_offset: u64,
    len: u64,
    executable: bool,
    in_kernel: bool,
    /// Set where each process must keep its own addresses.
    start: Option<u64>,
}

struct Details {
    /// Where it was first mapped. Its frames have their addresses there, in every process.
    start: u64,
    mapping: Option<MappingId>,
    binary: Option<Option<Arc<Binary>>>,
}

/// Every mapped file. One enters the profile only when an address in it is met.
pub struct Objects<'a> {
    regions: Table<RegionId, FileRegion>,
    details: IdVec<RegionId, Details>,
    binaries: &'a Binaries,
    /// Whether addresses will be looked up, so that binaries are worth preparing.
    will_look_up: bool,
    /// When the profile's file was last written.
    recorded: Option<SystemTime>,
}

impl<'a> Objects<'a> {
    pub fn new(binaries: &'a Binaries, will_look_up: bool, profile: Option<&Path>) -> Self {
        let recorded = profile.and_then(|path| path.metadata().ok()?.modified().ok());
        let (regions, details) = Default::default();
        Self { regions, details, binaries, will_look_up, recorded }
    }

    /// Unless it must `keep_addresses`, equal mappings at different addresses are one.
    pub fn add(&mut self, mmap: &Mmap, keep_addresses: bool) -> RegionId {
        let id = self.regions.intern(FileRegion {
            path: mmap.path.to_str_lossy().into_owned(),
            identity: mmap.identity.clone(),
            file_offset: mmap.file_offset,
            len: mmap.len,
            executable: mmap.executable,
            in_kernel: mmap.mode == CpuMode::Kernel,
            start: keep_addresses.then_some(mmap.start),
        });
        if self.details.len() < self.regions.len() {
            self.details.push(Details { start: mmap.start, mapping: None, binary: None });
        }
        id
    }

    pub fn mapping(&mut self, id: RegionId, header: &Header, symbols: &mut Symbols) -> MappingId {
        if let Some(mapping) = self.details[id].mapping {
            return mapping;
        }
        let (region, start) = (&self.regions[id], self.details[id].start);
        let path = &*region.path;
        let build_id = match &region.identity {
            FileIdentity::BuildId(build_id) if !build_id.is_empty() => Some(build_id.clone()),
            _ => {
                header.build_ids.get(if path.starts_with(KERNEL) { KERNEL } else { path }).cloned()
            }
        };
        let build_id = build_id.or_else(|| self.local_build_id(id, header)).unwrap_or_default();
        if self.will_look_up && path.starts_with(KERNEL) {
            self.binaries.prepare_kernel(&build_id);
        } else if self.will_look_up && !region.in_kernel {
            self.binaries.trusted(path, &build_id).inspect(Binary::prepare);
        }
        let kind =
            if region.in_kernel { ObjectKind::in_kernel(path) } else { ObjectKind::of_path(path) };
        let addresses = start..start.saturating_add(region.len);
        let mapping = symbols.mapping(path, &build_id, kind, addresses, region.file_offset);
        *self.details[id].mapping.insert(mapping)
    }

    pub fn path(&self, id: RegionId) -> &str {
        &self.regions[id].path
    }

    /// The paths with samples at which more than one file was mapped, as far as inodes tell.
    pub fn replaced_paths(&self) -> BTreeSet<String> {
        let mut first = HashMap::default();
        let sampled = self
            .regions
            .iter()
            .filter(|&(id, region)| region.executable && self.details[id].mapping.is_some());
        let differs = |(_, region): (_, &FileRegion)| {
            let FileIdentity::Inode(inode) = region.identity else { return None };
            (*first.entry(region.path.clone()).or_insert(inode) != inode)
                .then(|| region.path.clone())
        };
        sampled.filter_map(differs).collect()
    }

    /// The binary that was mapped, and the linked address of the byte `inside` the mapping.
    #[inline]
    pub fn binary_at(
        &mut self,
        id: RegionId,
        inside: u64,
        header: &Header,
        symbols: &mut Symbols,
    ) -> Option<(&Arc<Binary>, u64)> {
        if self.details[id].binary.is_none() {
            let mapping = self.mapping(id, header, symbols);
            let object = symbols.objects[symbols.mappings[mapping].object];
            let (path, build_id) = (&symbols.texts[object.path], &symbols.texts[object.build_id]);
            self.details[id].binary = Some(self.binaries.trusted(path, build_id));
        }
        let binary = self.details[id].binary.as_ref()?.as_ref()?;
        Some((binary, binary.linked_address(self.regions[id].file_offset.wrapping_add(inside))?))
    }

    /// perf lists a build id only for a file that a sample fell in, and for none in a pipe. This
    /// gives that of the file on this machine, if the mapping's other facts prove it the same.
    fn local_build_id(&self, id: RegionId, header: &Header) -> Option<String> {
        let (region, binaries) = (&self.regions[id], self.binaries);
        if region.in_kernel {
            let is_running = region.path.starts_with(KERNEL)
                && is_this_kernel(header)
                && RunningKernel::text_address() == Some(region.file_offset);
            return is_running.then(RunningKernel::build_id)?;
        }
        let Ok(Found::Unproved(binary)) = binaries.find(&region.path, "") else { return None };
        let is_same = if region.path == VDSO {
            // A 32-bit process has another vDSO.
            is_this_kernel(header) && self.details[id].start > u32::MAX.into()
        } else {
            self.is_unchanged(region, &binary)
        };
        is_same.then(|| binaries.mark_verified(&region.path, binary))
    }

    /// File systems soon use an inode's number again, so the time and the layout must agree too.
    fn is_unchanged(&self, region: &FileRegion, binary: &Binary) -> bool {
        let Ok(file) = binary.path().metadata() else { return false };
        let is_older =
            self.recorded.is_none_or(|end| file.modified().is_ok_and(|time| time <= end));
        let fits = !region.executable || binary.has_code_at(region.file_offset, region.len);
        inode(&file).map(FileIdentity::Inode).as_ref() == Some(&region.identity) && is_older && fits
    }
}

fn is_this_kernel(header: &Header) -> bool {
    match header.build_ids.get(KERNEL) {
        Some(recorded) => RunningKernel::build_id().as_ref() == Some(recorded),
        None => RunningKernel::is_known_as(&header.host, &header.kernel_release),
    }
}
