//! What Unix knows of a file. Elsewhere every file counts as the user's own, and as public.

use std::fs::Metadata;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

pub fn inode(file: &Metadata) -> Option<u64> {
    cfg_select! {
        unix => Some(file.ino()),
        _ => None,
    }
}

/// When a file was last written, renamed, linked or given other times. Nobody can set this back.
pub fn status_changed(file: &Metadata) -> Option<SystemTime> {
    cfg_select! {
        unix => SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(
            file.ctime().try_into().ok()?,
            file.ctime_nsec().try_into().ok()?,
        )),
        _ => file.modified().ok(),
    }
}

/// Whether the user or root owns a file, so that nobody else can have planted it.
pub fn is_trusted(file: &Metadata) -> bool {
    cfg_select! {
        unix => file.uid() == 0 || file.uid() == rustix::process::geteuid().as_raw(),
        _ => true,
    }
}

/// Whether every user may read a file.
pub fn is_public(file: &Metadata) -> bool {
    cfg_select! {
        unix => file.mode() & 0o004 != 0,
        _ => true,
    }
}
