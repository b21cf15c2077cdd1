//! The binaries that `perf archive` packs for another machine.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::io::files::read_whole;

/// A file in an archive, whose path there ends in `BUILD-ID/elf`, `BUILD-ID/kallsyms` or the like.
pub struct Member {
    /// The archive's path, and then the member's own.
    pub path: PathBuf,
    pub bytes: Arc<[u8]>,
}

impl Member {
    pub fn build_id(&self) -> &str {
        self.path
            .parent()
            .and_then(Path::file_name)
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}

pub fn is_archive(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".tar.bz2")
}

pub fn members(path: &Path) -> io::Result<Vec<Member>> {
    unpack(path, &mut BufReader::new(File::open(path)?), true)
}

/// `perf archive --all` puts the archive of binaries inside another.
fn unpack(path: &Path, source: &mut dyn Read, is_outer: bool) -> io::Result<Vec<Member>> {
    let (mut archive, mut members) =
        (tar::Archive::new(bzip2::read::MultiBzDecoder::new(source)), Vec::new());
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (inner, size) = (path.join(entry.path()?), entry.size());
        if is_outer && is_archive(&inner) {
            members.extend(unpack(&inner, &mut entry, false)?);
        } else if ["elf", "debug", "vdso", "kallsyms"].iter().any(|name| inner.ends_with(name))
            && size > 0
        {
            members.push(Member { path: inner, bytes: read_whole(entry, size)?.into() });
        }
    }
    Ok(members)
}
