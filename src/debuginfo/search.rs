//! The places on this machine where binaries and debug files are kept.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use object::Object;
use walkdir::WalkDir;

use super::archive::{Member, is_archive, members};
use super::elf::{Elf, hex};
use crate::error::{Error, ErrorKind, Result};
use crate::io::files::read_file;
use crate::options::MapOptions;

const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// A file that the user named with `--symbols`, or one in a folder that they named.
pub struct Supplied {
    pub path: PathBuf,
    /// The file was itself an argument.
    pub named: bool,
    /// Nothing if it is not ELF.
    pub build_id: Option<String>,
    /// The content of an argument that is no ELF file. A pipe gives it only once.
    text: OnceLock<std::io::Result<Vec<u8>>>,
}

impl Supplied {
    pub fn text(&self) -> Result<&[u8]> {
        let text = self.text.get_or_init(|| read_file(&self.path)).as_deref();
        text.map_err(|error| {
            ErrorKind::Io.because(format!("cannot read: {error}")).in_file(&self.path)
        })
    }
}

/// Where to look, given the user's options. Nothing here reaches a network.
pub struct Search {
    options: MapOptions,
    supplied: OnceLock<Vec<Supplied>>,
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
        Ok(Self { options: options.clone(), supplied: OnceLock::new(), archived })
    }

    pub fn supplied(&self) -> &[Supplied] {
        self.supplied.get_or_init(|| {
            let walk = |root| WalkDir::new(root).sort_by_file_name().into_iter().flatten();
            let entries =
                self.options.symbols.iter().filter(|path| !is_archive(path)).flat_map(walk);
            let describe = |entry: walkdir::DirEntry| Supplied {
                named: entry.depth() == 0,
                build_id: Elf::open(entry.path()).map(|elf| elf.build_id),
                path: entry.into_path(),
                text: OnceLock::new(),
            };
            // An argument may be a pipe.
            entries
                .filter(|entry| {
                    entry.path().is_file() || (entry.depth() == 0 && !entry.path().is_dir())
                })
                .map(describe)
                .collect()
        })
    }

    /// The supplied files that have the last component of `path` as their name, before any
    /// `.debug`. Those that share more of its folders come first.
    fn supplied_as(&self, path: &Path) -> Vec<PathBuf> {
        let fits = |file: &&PathBuf| {
            let is_debug_file = file.extension() == Some(OsStr::new("debug"));
            file.file_name() == path.file_name()
                || is_debug_file && file.file_stem() == path.file_name()
        };
        let files = self.supplied().iter().map(|file| &file.path);
        let mut files: Vec<_> = files.filter(fits).cloned().collect();
        files.sort_by_key(|file| {
            let pairs = file.iter().rev().zip(path.iter().rev());
            std::cmp::Reverse(pairs.take_while(|(ours, theirs)| ours == theirs).count())
        });
        files
    }

    /// What the user offers for a recorded path: files of its name, then its `--remap-path`.
    pub fn offered_for(&self, path: &str) -> Vec<PathBuf> {
        let mut paths = self.supplied_as(Path::new(path));
        paths.extend(self.options.remap_path(path).map(PathBuf::from));
        paths
    }

    /// The files with this build id: supplied ones, then those in perf's cache and in the
    /// folders that debug packages and debuginfod clients fill.
    pub fn with_build_id(&self, build_id: &str) -> impl Iterator<Item = Elf> {
        let has_id = move |id: &str| same_build(id, build_id);
        let supplied = self.supplied().iter();
        let supplied = supplied.filter(move |file| file.build_id.as_deref().is_some_and(has_id));
        let paths = supplied.map(|file| file.path.clone()).chain(cache_paths(build_id));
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
        let paths = self.supplied_as(name).into_iter().chain(usual);
        Some(paths.filter_map(|path| Elf::open(&path)).filter(belongs).collect())
    }
}

/// Whether two build ids are known and equal. Older versions of perf pad them with zeros.
pub fn same_build(a: &str, b: &str) -> bool {
    !a.is_empty() && !b.is_empty() && a.trim_end_matches('0') == b.trim_end_matches('0')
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
