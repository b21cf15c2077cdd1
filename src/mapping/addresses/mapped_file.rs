//! Whether a file is the one that a process had mapped, when a memory map is all that tells of it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::locate::locate;
use super::proof::call_fit;
use super::subject::ObjectQueries;
use super::symbol_source::{Names, SymbolSource};
use crate::debuginfo::{Binaries, Binary, Found};
use crate::io::files::modified;
use crate::io::memory_map::MapLine;
use crate::io::ownership::{inode, status_changed};
use crate::model;
use crate::paths::without_deleted;

/// How many folders above a profile, and how many of a recorded path, are tried for a moved binary.
const MAX_FOLDERS: usize = 8;

/// A signal or a broken frame pointer leaves addresses in a stack that follow no call. At most one
/// in this many may, so in a small program none.
const CALLS_PER_MISFIT: usize = 50;

/// Why a file is not believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// Its segments or its calls are not where the process had them.
    OtherCode,
    /// The process's file was gone from its path before the profile was written.
    Replaced,
    Changed,
    /// It has another inode, as a copy does.
    OtherFile,
    /// The profile came from a stream.
    Undated,
}

/// What a profile knows of the files that its process had mapped.
pub struct MappedFiles<'a> {
    binaries: &'a Binaries,
    metadata: &'a model::Metadata,
    /// When the profile was written.
    recorded: Option<SystemTime>,
}

impl<'a> MappedFiles<'a> {
    pub fn new(binaries: &'a Binaries, metadata: &'a model::Metadata) -> Self {
        let file = metadata.path.as_deref().filter(|path| path.is_file());
        Self { binaries, metadata, recorded: file.and_then(modified) }
    }

    pub fn has(&self, subject: &ObjectQueries) -> bool {
        subject.build_id.is_empty() && self.metadata.inodes.contains_key(subject.path)
    }

    /// The proved binary, or else the likeliest file with the doubt about it. Nothing if there is
    /// no file at the recorded path, or where a move of the whole folder would have put it.
    pub fn find(&self, subject: &ObjectQueries) -> Option<Result<Arc<Binary>, (PathBuf, Doubt)>> {
        let recorded = Path::new(without_deleted(subject.path));
        let mut doubted = Vec::new();
        for path in std::iter::once(recorded.to_owned()).chain(self.places_after_move(recorded)) {
            let Ok(Found::Unproved(binary)) = self.binaries.find(&path.to_string_lossy(), "")
            else {
                continue;
            };
            match self.doubt(&binary, subject, !recorded.exists()) {
                None => return Some(Ok(binary)),
                Some(doubt) => doubted.push((path, doubt)),
            }
        }
        // A copy that fits is worth more to the user than a rebuild that does not.
        doubted.into_iter().min_by_key(|&(_, doubt)| doubt == Doubt::OtherCode).map(Err)
    }

    /// Each end of a recorded path, under the profile's folder and those above it.
    fn places_after_move(&self, recorded: &'a Path) -> impl Iterator<Item = PathBuf> {
        let profile = self.metadata.path.iter().filter_map(|path| path.canonicalize().ok());
        profile.flat_map(move |profile| {
            let above = recorded.ancestors().skip(1).take(MAX_FOLDERS);
            let ends: Vec<_> = above.filter_map(|it| recorded.strip_prefix(it).ok()).collect();
            let folders = profile.ancestors().skip(1).take(MAX_FOLDERS);
            let places = folders.flat_map(|folder| ends.iter().map(|end| folder.join(end)));
            places.filter(|place| place != recorded && place.is_file()).collect::<Vec<_>>()
        })
    }

    /// File systems soon use an inode's number again, and a copy of a profile is younger than its
    /// run. So inode, age and code must all agree.
    fn doubt(
        &self,
        binary: &Arc<Binary>,
        subject: &ObjectQueries,
        has_moved: bool,
    ) -> Option<Doubt> {
        let Ok(file) = binary.path().metadata() else { return Some(Doubt::OtherFile) };
        let mapped = self.metadata.inodes.get(subject.path).copied().filter(|&inode| inode != 0);
        let is_same_file =
            mapped.is_some() && (inode(&file) == mapped || inode_in_map(binary) == mapped);
        if !fits_closely(&SymbolSource::binary(binary.clone()), subject) {
            Some(Doubt::OtherCode)
        } else if subject.path != without_deleted(subject.path) {
            Some(Doubt::Replaced)
        } else if !is_same_file {
            Some(Doubt::OtherFile)
        } else {
            match self.recorded {
                Some(time) if has_changed_since(&file, time, has_moved) => Some(Doubt::Changed),
                None if !is_installed(subject.path) => Some(Doubt::Undated),
                _ => None,
            }
        }
    }
}

/// Whether a binary's code has the recorded layout, and nearly all return addresses follow its calls.
pub fn fits_closely(source: &SymbolSource, subject: &ObjectQueries) -> bool {
    let Names::Binary(binary) = &source.names else { return true };
    let is_laid_out = |it: &model::Mapping| binary.has_code_at(it.file_offset, it.end - it.start);
    // A file of debug information has no offsets to compare.
    if binary.main.has_code() && !subject.mappings().iter().all(is_laid_out) {
        return false;
    }
    // Signal handlers return into the C library, where a stack has few other addresses.
    if is_installed(subject.path) && binary.path() == Path::new(subject.path) {
        return true;
    }
    let (misfits, calls) = call_fit(source, subject, &locate(source, subject));
    misfits <= calls / CALLS_PER_MISFIT
}

/// A package manager puts a new file in the place of an old one, which therefore has another inode.
fn is_installed(path: &str) -> bool {
    ["/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|it| Path::new(path).starts_with(it))
}

/// `cp -p` and `touch` can make new content look old, but not its change of status. Moving a file
/// changes that too, so a moved one goes by its birth.
fn has_changed_since(file: &Metadata, time: SystemTime, has_moved: bool) -> bool {
    let birth = if has_moved { file.created().ok() } else { None };
    let times = [file.modified().ok(), birth.or_else(|| status_changed(file))];
    times.iter().any(|it| it.is_none_or(|changed| changed > time))
}

/// The inode that a memory map shows for a binary, which this process has mapped too. On an overlay
/// file system that may be the inode of the file underneath, and not what `stat` gives.
fn inode_in_map(binary: &Binary) -> Option<u64> {
    let address = binary.main.bytes().as_ptr().addr() as u64;
    let map = std::fs::read("/proc/self/maps").ok()?;
    let mut lines = map.split(|&byte| byte == b'\n').filter_map(MapLine::parse);
    lines.find(|line| line.addresses.contains(&address)).map(|line| line.inode)
}
