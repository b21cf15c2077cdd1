//! The files that `--symbols` names, and those in the folders that it names.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use walkdir::{DirEntry, WalkDir};

use super::elf::{Elf, significant_digits};
use crate::error::{ErrorKind, Result};
use crate::io::files::read_file;

/// One such file. It is not opened until something is asked about its content.
pub struct Supplied {
    pub path: PathBuf,
    /// The file was itself an argument.
    pub named: bool,
    build_id: OnceLock<Option<String>>,
    /// The content of an argument that is no ELF file. A pipe gives it only once.
    text: OnceLock<std::io::Result<Vec<u8>>>,
}

impl Supplied {
    /// Nothing if it is not ELF.
    pub fn build_id(&self) -> Option<&str> {
        self.build_id.get_or_init(|| Elf::build_id_of(&self.path)).as_deref()
    }

    pub fn text(&self) -> Result<&[u8]> {
        let text = self.text.get_or_init(|| read_file(&self.path)).as_deref();
        text.map_err(|error| {
            ErrorKind::Io.because(format!("cannot read: {error}")).in_file(&self.path)
        })
    }
}

/// All of them, in the order of the arguments and then of their names.
pub struct SuppliedFiles {
    pub all: Vec<Supplied>,
    /// Positions by the file's name, and by that without `.debug`.
    by_name: HashMap<OsString, Vec<usize>>,
    by_build_id: OnceLock<HashMap<String, Vec<usize>>>,
}

impl SuppliedFiles {
    pub fn below<'a>(arguments: impl Iterator<Item = &'a PathBuf>) -> Self {
        let by_path =
            |one: &DirEntry, other: &DirEntry| one.path().as_os_str().cmp(other.path().as_os_str());
        let entries = arguments.flat_map(|root| WalkDir::new(root).sort_by(by_path)).flatten();
        let describe = |entry: DirEntry| Supplied {
            named: entry.depth() == 0,
            path: entry.into_path(),
            build_id: OnceLock::new(),
            text: OnceLock::new(),
        };
        let all: Vec<_> = entries.filter(is_readable).map(describe).collect();

        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (position, Supplied { path, .. }) in all.iter().enumerate() {
            let is_debug_file = path.extension() == Some(OsStr::new("debug"));
            let stem = if is_debug_file { path.file_stem() } else { None };
            for name in path.file_name().into_iter().chain(stem) {
                by_name.entry(name.to_owned()).or_default().push(position);
            }
        }
        Self { all, by_name, by_build_id: OnceLock::new() }
    }

    /// The files that have the last component of `path` as their name, before any `.debug`. Those
    /// that share more of its folders come first.
    pub fn named_like(&self, path: &Path) -> Vec<PathBuf> {
        let mut files = self.paths(path.file_name().and_then(|name| self.by_name.get(name)));
        files.sort_by_key(|file| {
            let pairs = file.iter().rev().zip(path.iter().rev());
            std::cmp::Reverse(pairs.take_while(|(ours, theirs)| ours == theirs).count())
        });
        files
    }

    /// The first call opens every file.
    pub fn with_build_id(&self, build_id: &str) -> Vec<PathBuf> {
        let index = self.by_build_id.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (position, file) in self.all.iter().enumerate() {
                if let Some(id) = file.build_id() {
                    index.entry(significant_digits(id).to_owned()).or_default().push(position);
                }
            }
            index
        });
        self.paths(index.get(significant_digits(build_id)))
    }

    fn paths(&self, positions: Option<&Vec<usize>>) -> Vec<PathBuf> {
        positions.into_iter().flatten().map(|&position| self.all[position].path.clone()).collect()
    }
}

/// An argument may be a pipe. In a folder, only regular files and links to them count.
fn is_readable(entry: &DirEntry) -> bool {
    match entry.depth() {
        0 => !entry.path().is_dir(),
        _ => entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file(),
    }
}
