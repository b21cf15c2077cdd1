//! The files that this process has read beside its inputs, such as binaries and mapping files.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::ownership::inode;

/// The size and the time of a file, and its number on its file system.
type State = (u64, Option<SystemTime>, Option<u64>);

/// A file that is mapped into memory has its state at that time.
static FILES: Mutex<BTreeMap<PathBuf, Option<State>>> = Mutex::new(BTreeMap::new());

pub fn note_read(path: &Path) {
    files().entry(path.to_owned()).or_default();
}

pub fn note_mapped(path: &Path, file: &Metadata) {
    files().insert(path.to_owned(), Some(state(file)));
}

/// The binaries, mapping files and sources that any [`Converter`](crate::Converter) has read. An
/// output should replace none of them.
pub fn consulted_files() -> Vec<PathBuf> {
    files().keys().cloned().collect()
}

/// A binary that has been written to in place since it was opened. What was read of it may be wrong.
pub fn overwritten_binary() -> Option<PathBuf> {
    let has_changed = |(path, then): &(&PathBuf, &Option<State>)| {
        let states = then.zip(path.metadata().ok().as_ref().map(state));
        states.is_some_and(|(then, now)| then != now && then.2 == now.2)
    };
    files().iter().find(has_changed).map(|(path, _)| path.clone())
}

fn state(file: &Metadata) -> State {
    (file.len(), file.modified().ok(), inode(file))
}

fn files() -> MutexGuard<'static, BTreeMap<PathBuf, Option<State>>> {
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}
