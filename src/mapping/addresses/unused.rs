//! Telling the user which binaries were not used, with one message for each reason.

use std::path::{Path, PathBuf};

use crate::notice::Notices;
use crate::paths::KERNEL;

/// How many files a message lists.
const LISTED_FILES: usize = 4;

#[derive(Default)]
pub struct Report {
    /// Files that are not the recorded build.
    pub wrong: Vec<PathBuf>,
    /// Such files, each with the right one that was found elsewhere.
    pub replaced: Vec<(PathBuf, PathBuf)>,
    /// Files that were found for frames that have names, and do not agree with those.
    pub different: Vec<PathBuf>,
    pub unproved: Vec<PathBuf>,
    pub missing: Vec<PathBuf>,
    /// Files that the user named.
    pub unused: Vec<PathBuf>,
}

impl Report {
    pub fn tell(mut self, notices: &mut Notices) {
        if let Some(files) = listed(&self.wrong) {
            notices.warn(format!(
                "not used, because it does not match the recording: {files}; \
                 if it was rebuilt, pass the recorded build with --symbols"
            ));
        }
        for (wrong, right) in &self.replaced {
            let (wrong, right) = (wrong.display(), right.display());
            notices.note(format!(
                "not used, because it was rebuilt and does not match the recording: {wrong}; \
                 the recorded build is {right}"
            ));
        }
        if let Some(files) = listed(&self.different) {
            notices.note(format!(
                "not used for lines and inline frames, because it does not match the recording: \
                 {files}; if it was rebuilt, pass the recorded build with --symbols"
            ));
        }
        if let Some(files) = listed(&self.unproved) {
            notices.warn(format!(
                "not used, because it may have been rebuilt and the profile has no build id to \
                 tell: {files}; pass it with --symbols if it is the recorded build"
            ));
        }
        if let Some(files) = listed(&self.missing) {
            let for_kernel = self.missing.iter().any(|it| it.to_string_lossy().starts_with(KERNEL));
            let kernel = if for_kernel { " (for the kernel, its kallsyms or vmlinux)" } else { "" };
            notices.warn(format!(
                "no binary was found for {files}, so those frames show offsets; pass the binaries \
                 or their folder with --symbols{kernel}, or give their new place with --remap-path"
            ));
        }
        let explained = || self.wrong.iter().chain(self.replaced.iter().map(|(wrong, _)| wrong));
        self.unused.retain(|file| explained().all(|other| other != file));
        for file in &self.unused {
            let text =
                format!("not used, because no address in the profile is in it: {}", file.display());
            notices.warn_unused(file, text);
        }
    }
}

/// Nothing for no files. Libraries come last, being the least likely to be the user's own.
fn listed(files: &[PathBuf]) -> Option<String> {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| is_library(file));
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    match names.len().saturating_sub(LISTED_FILES) {
        _ if names.is_empty() => None,
        0 => Some(names.join(", ")),
        more => Some(format!("{} and {more} more", names[..LISTED_FILES].join(", "))),
    }
}

pub fn is_library(path: impl AsRef<Path>) -> bool {
    path.as_ref().file_name().is_some_and(|name| name.to_string_lossy().contains(".so"))
}
