//! Telling the user which binaries were not used, with one message for each reason.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::mapped_file::Doubt;
use crate::message::{Message, Setting, message};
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
    /// Files that may not be those which a memory map names.
    pub doubted: BTreeMap<Doubt, Vec<PathBuf>>,
    /// Files that are used on the user's word, though some of the profile speaks against them.
    pub misfitting: Vec<PathBuf>,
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
        for (&doubt, files) in &self.doubted {
            listed(files).into_iter().for_each(|files| remarks.warn(explain(doubt, &files)));
        }
        if let Some(files) = listed(&self.misfitting) {
            remarks.warn(format!(
                "used as you ask, but names may be wrong, because some of its code is not where the \
                 recording has it: {files}; was it rebuilt?"
            ));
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

fn explain(doubt: Doubt, files: &str) -> Message {
    let (cause, advice) = match doubt {
        Doubt::OtherCode => (
            "it does not match the recording",
            "if it was rebuilt, record again or pass the recorded build",
        ),
        Doubt::Replaced => {
            ("it was replaced while the program ran", "record again, or pass the recorded build")
        }
        Doubt::Changed => (
            "it has changed since the profile was written",
            "record again, or pass the recorded build",
        ),
        Doubt::OtherFile => (
            "it is not the very file that ran, and the profile has no build id to tell a copy from a rebuild",
            "if it is the recorded build, pass it",
        ),
        Doubt::Undated => (
            "it may have been rebuilt, and a profile from a stream has no date to tell",
            "name the profile's file, or pass the recorded build",
        ),
    };
    message![format!("not used, because {cause}: {files}; {advice} with "), Setting::Symbols]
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
