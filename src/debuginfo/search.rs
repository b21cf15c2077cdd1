//! The places on this machine where binaries and debug files are kept.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use object::Object;

use super::archive::{Member, is_archive, members};
use super::elf::{Elf, hex, significant_digits};
use super::jit::JitCode;
use super::supplied::{Supplied, SuppliedFiles};
use crate::error::{Error, Result};
use crate::options::MapOptions;

const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// Where to look, given the user's options. Nothing here reaches a network.
pub struct Search {
    options: MapOptions,
    supplied: OnceLock<SuppliedFiles>,
    /// The generated code in the files that were named, which any process may take for its own.
    pub named_code: OnceLock<JitCode>,
    pub archived: Vec<Member>,
}

impl Search {
    /// Fails if something that `--symbols` names does not exist, or is a damaged archive.
    pub fn new(options: &MapOptions) -> Result<Self> {
        let mut archived = Vec::new();
        for path in &options.symbols {
            let unpacked =
                if is_archive(path) { members(path) } else { path.metadata().map(|_| Vec::new()) };
            archived.extend(unpacked.map_err(|error| Error::from(error).in_file(path))?);
        }
        let (supplied, named_code) = Default::default();
        Ok(Self { options: options.clone(), supplied, named_code, archived })
    }

    pub fn supplied(&self) -> &[Supplied] {
        &self.files().all
    }

    fn files(&self) -> &SuppliedFiles {
        let arguments = self.options.symbols.iter().filter(|path| !is_archive(path));
        self.supplied.get_or_init(|| SuppliedFiles::below(arguments))
    }

    /// What the user offers for a recorded path: files of its name, then its `--remap-path`.
    pub fn offered_for(&self, path: &str) -> Vec<PathBuf> {
        let mut paths = self.files().named_like(Path::new(path));
        paths.extend(self.options.remap_path(path).map(PathBuf::from));
        paths
    }

    /// The files with this build id: supplied ones, then those in perf's cache and in the
    /// folders that debug packages and debuginfod clients fill.
    pub fn with_build_id(&self, build_id: &str) -> impl Iterator<Item = Elf> {
        let has_id = move |id: &str| same_build(id, build_id);
        let supplied =
            if build_id.is_empty() { Vec::new() } else { self.files().with_build_id(build_id) };
        let paths = supplied.into_iter().chain(cache_paths(build_id));
        let archived = self.archived.iter().filter(move |member| has_id(member.build_id()));
        let archived =
            archived.filter_map(|member| Elf::new(&member.path, Arc::clone(&member.bytes)));
        archived
            .chain(paths.filter_map(|path| Elf::open(&path)))
            .filter(move |elf| has_id(&elf.build_id))
    }

    /// The separate debug file of a binary, by its build id or else by its debug link.
    pub fn debug_file(&self, binary: &Elf) -> Option<Elf> {
        let mut fuller: Vec<_> = (self.with_build_id(&binary.build_id))
            .chain(self.linked_files(binary).into_iter().flatten())
            .filter(|file| file.has_dwarf() || file.has_full_symbol_table())
            .collect();
        fuller.sort_by_key(|file| !file.has_dwarf());
        fuller.into_iter().next()
    }

    /// The file that `.gnu_debugaltlink` names.
    pub fn shared_file(&self, debug_file: &Elf) -> Option<Elf> {
        let (path, build_id) = debug_file.file().gnu_debugaltlink().ok()??;
        let (path, build_id) = (path.to_path().ok()?, hex(build_id));
        let beside = Elf::open(&debug_file.path.canonicalize().ok()?.parent()?.join(path));
        beside.filter(|it| it.build_id == build_id).or_else(|| self.with_build_id(&build_id).next())
    }

    /// The files that `.gnu_debuglink` names and that are proved to belong.
    fn linked_files(&self, binary: &Elf) -> Option<Vec<Elf>> {
        let (name, checksum) = binary.file().gnu_debuglink().ok()??;
        let (name, real_path) = (name.to_path().ok()?, binary.path.canonicalize().ok()?);
        let folder = real_path.parent()?;
        let mirror = Path::new(SYSTEM_DEBUG_FOLDER).join(folder.strip_prefix("/").ok()?);
        let usual = [folder, &folder.join(".debug"), &mirror].map(|folder| folder.join(name));
        let belongs = |file: &Elf| match &*binary.build_id {
            "" => crc32fast::hash(file.bytes()) == checksum,
            build_id => file.build_id == build_id,
        };
        let paths = self.files().named_like(name).into_iter().chain(usual);
        Some(paths.filter_map(|path| Elf::open(&path)).filter(belongs).collect())
    }
}

/// Whether two build ids are known and equal.
pub fn same_build(a: &str, b: &str) -> bool {
    !a.is_empty() && !b.is_empty() && significant_digits(a) == significant_digits(b)
}

/// The folder in which `perf record` keeps its copies of the file with this build id.
pub fn perf_cache_entry(build_id: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".debug").join(build_id_path(build_id)?))
}

/// `.build-id/ab/cdef`. An id comes from a profile, so one that is not hex gives no path.
fn build_id_path(build_id: &str) -> Option<String> {
    let is_hex = build_id.len() > 2 && build_id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex.then(|| format!(".build-id/{}/{}", &build_id[..2], &build_id[2..]))
}

fn cache_paths(build_id: &str) -> Vec<PathBuf> {
    let Some(relative) = build_id_path(build_id) else { return Vec::new() };
    let mut paths = Vec::new();
    if let Some(entry) = perf_cache_entry(build_id) {
        paths.extend(["elf", "vdso", "debug"].map(|name| entry.join(name)));
    }
    paths.push(Path::new(SYSTEM_DEBUG_FOLDER).join(relative + ".debug"));
    if let Some(home) = std::env::home_dir() {
        let entry = home.join(".cache/debuginfod_client").join(build_id);
        paths.extend(["executable", "debuginfo"].map(|name| entry.join(name)));
    }
    paths
}
