//! Paths as profiles and mapping files spell them, which may be from another machine.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::io::files::decoded;
use crate::options::MapOptions;
use crate::paths::{SEPARATORS, file_name};

/// The file's name up to its last dot.
pub fn file_stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The number of components at their ends that two paths share.
pub fn common_suffix(one: &str, other: &str) -> usize {
    one.rsplit(SEPARATORS).zip(other.rsplit(SEPARATORS)).take_while(|(a, b)| a == b).count()
}

/// Whether `path` is `end`, or ends with it after a separator.
pub fn is_suffix(end: &str, path: &str) -> bool {
    let before = path.strip_suffix(end.trim_start_matches("./"));
    before.is_some_and(|before| before.is_empty() || before.ends_with(SEPARATORS))
}

/// The absolute path that `reference` means inside the file at `base`.
pub fn resolve(base: &Path, reference: &str) -> PathBuf {
    absolute(&base.with_file_name("").join(reference))
}

/// A path from the root, with no `..` in it.
pub fn absolute(relative: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in std::path::absolute(relative).as_deref().unwrap_or(relative).components() {
        if component == Component::ParentDir { _ = path.pop() } else { path.push(component) }
    }
    path
}

/// Where a recorded path leads on this machine.
pub fn local(recorded: &str, options: &MapOptions) -> PathBuf {
    options.remap_path(recorded).unwrap_or_else(|| recorded.to_owned()).into()
}

/// Up to `limit` bytes of a file's text.
pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(limit as usize);
    decoded(File::open(path)?).take(limit).read_to_end(&mut text)?;
    Ok(text)
}
