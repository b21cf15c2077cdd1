//! Telling the user which binaries were not used, with one message for each reason.

use std::path::{Path, PathBuf};

use crate::message::{Setting, message};
use crate::model::{ObjectKind, Remarks};

/// How many files a message lists.
const LISTED_FILES: usize = 4;

#[derive(Default)]
pub struct UnusedFiles {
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

impl UnusedFiles {
    pub fn tell(mut self, remarks: &mut Remarks) {
        let if_rebuilt =
            || message!["; if it was rebuilt, pass the recorded build with ", Setting::Symbols];
        if let Some(files) = listed(&self.wrong) {
            remarks.warn(message![
                "not used, because it does not match the recording: ",
                files,
                if_rebuilt()
            ]);
        }
        for (wrong, right) in &self.replaced {
            let (wrong, right) = (wrong.display(), right.display());
            remarks.note(format!(
                "not used, because it was rebuilt and does not match the recording: {wrong}; \
                 the recorded build is {right}"
            ));
        }
        if let Some(files) = listed(&self.different) {
            remarks.note(message![
                "not used for lines and inline frames, because it does not match the recording: ",
                files,
                if_rebuilt(),
            ]);
        }
        if let Some(files) = listed(&self.unproved) {
            remarks.warn(message![
                "not used, because it may have been rebuilt and the profile has no build id to tell: ",
                format!("{files}; pass it with "),
                Setting::Symbols,
                " if it is the recorded build",
            ]);
        }
        if let Some(files) = listed(&self.missing) {
            let lacks_kernel = self.missing.iter().any(|file| kind_of(file) == ObjectKind::Kernel);
            remarks.warn(message![
                format!("no binary was found for {files}, so those frames show offsets; "),
                "pass the binaries or their folder with ",
                Setting::Symbols,
                if lacks_kernel { " (for the kernel, its kallsyms or vmlinux)" } else { "" },
                ", or give their new place with ",
                Setting::PathPrefixes,
            ]);
        }
        let explained = || self.wrong.iter().chain(self.replaced.iter().map(|(wrong, _)| wrong));
        self.unused.retain(|file| explained().all(|other| other != file));
        for file in &self.unused {
            let text =
                format!("not used, because no address in the profile is in it: {}", file.display());
            remarks.warn_unused(file, text);
        }
    }
}

/// Nothing for no files. Libraries come last, being the least likely to be the user's own.
fn listed(files: &[PathBuf]) -> Option<String> {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| matches!(kind_of(file), ObjectKind::Library | ObjectKind::Jit));
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    match names.len().saturating_sub(LISTED_FILES) {
        _ if names.is_empty() => None,
        0 => Some(names.join(", ")),
        more => Some(format!("{} and {more} more", names[..LISTED_FILES].join(", "))),
    }
}

fn kind_of(file: &Path) -> ObjectKind {
    ObjectKind::of_path(&file.to_string_lossy())
}
